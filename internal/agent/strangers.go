package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

// strangerReason is followed by a pid. An agent that starts again knows its earlier findings by it.
const strangerReason = "in use without a grant, by process "

// findStrangers looks for processes on devices that are not granted. A process counts only if it is there both before
// and after the server is asked. Otherwise it may be a task's, which has ended or started in between.
func (g *gpus) findStrangers(ctx context.Context, ask func(context.Context) (api.Agent, error)) {
	if g.failure != nil || len(g.listing.GPUs) == 0 {
		return
	}
	suspects := g.processes(ctx)
	if len(suspects) > 0 {
		record, err := ask(ctx)
		switch {
		case err == nil:
			g.dropGranted(suspects, record)
		// Nothing is granted on an agent that is not registered.
		case client.Code(err) != api.CodeNotFound:
			return
		}
	}
	var later map[int][]string
	if len(suspects) > 0 {
		later = g.processes(ctx)
	}
	if ctx.Err() == nil {
		g.strangers = g.stayed(suspects, later)
	}
}

// processes returns the pids on the agent's devices, by index.
func (g *gpus) processes(ctx context.Context) map[int][]string {
	byUUID, err := g.smi.Processes(ctx)
	if err != nil && ctx.Err() == nil && !g.blind {
		g.blind = true
		g.log.Warn().Msgf("nvidia-smi does not list processes, so a GPU that is in use without a grant will go unnoticed. %v", err)
	}
	byIndex := map[int][]string{}
	for index, gpu := range g.listing.GPUs {
		if pids := byUUID[gpu.UUID]; len(pids) > 0 && index < g.count() {
			byIndex[index] = pids
		}
	}
	return byIndex
}

// dropGranted leaves the devices that are wholly free, and those that would be but for a stranger.
func (g *gpus) dropGranted(suspects map[int][]string, record api.Agent) {
	for index := range suspects {
		free := index < len(record.GPUsAvailable) && record.GPUsAvailable[index] == 1
		reported := slices.ContainsFunc(record.Faults, func(f api.Fault) bool {
			return f.GPU != nil && *f.GPU == index && strings.HasPrefix(f.Reason, strangerReason)
		})
		if !free && !reported && g.strangers[index] == "" {
			delete(suspects, index)
		}
	}
}

// stayed returns, for each device, a process that is in both lists. On one that had a stranger already, any will do.
func (g *gpus) stayed(before, after map[int][]string) map[int]string {
	strangers := map[int]string{}
	for index, pids := range before {
		both := slices.DeleteFunc(slices.Clone(pids), func(pid string) bool { return !slices.Contains(after[index], pid) })
		switch {
		case len(both) > 0:
			strangers[index] = slices.Min(both)
		case g.strangers[index] != "" && len(after[index]) > 0:
			strangers[index] = slices.Min(after[index])
		}
	}
	return strangers
}
