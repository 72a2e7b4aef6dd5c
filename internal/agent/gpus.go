package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/allot/allot/api"
	"github.com/allot/allot/internal/machine"
)

// smiPatience allows for a machine of many GPUs without persistence mode, where each call starts the driver.
const smiPatience = 30 * time.Second

// gpus follows the devices over time. Their number never falls: one that vanishes has a fault.
type gpus struct {
	smi machine.SMI
	log zerolog.Logger
	// share is how many of them are the agent's, or nil for all.
	share *int

	// listing and failure are from the last look.
	listing machine.Listing
	failure error
	// installed is set once nvidia-smi has been found. Without it, share is taken on trust.
	installed bool
	// most is the most devices that there have been, and model their attribute.
	most  int
	model string
	// strangers has a process on each device that is in use without a grant.
	strangers map[int]string
	// blind is set once it has warned that processes cannot be listed.
	blind bool
}

func newGPUs(share *int, log zerolog.Logger) *gpus {
	return &gpus{smi: machine.SMI{Patience: smiPatience}, log: log, share: share}
}

func (g *gpus) count() int { return *cmp.Or(g.share, &g.most) }

func (g *gpus) list(ctx context.Context) {
	if g.share != nil && *g.share == 0 {
		return
	}
	// A look that was cut short says nothing about the devices.
	if listing, err := g.smi.GPUs(ctx); ctx.Err() == nil {
		g.take(listing, err)
	}
}

func (g *gpus) take(listing machine.Listing, err error) {
	if errors.Is(err, machine.ErrNoSMI) && !g.installed {
		return
	}
	g.installed, g.listing, g.failure, g.most = true, listing, err, max(g.most, len(listing.GPUs))
	var models []string
	for _, gpu := range listing.GPUs {
		if gpu.Model != "" {
			models = append(models, gpu.Model)
		}
	}
	// Quotas and constraints name the model, so a device that cannot tell its own must not change it.
	if len(models) == g.most || g.model == "" {
		slices.Sort(models)
		g.model = strings.Join(slices.Compact(models), ", ")
	}
}

func (g *gpus) inDoubt() bool { return g.failure != nil || g.listing.Partial }

// check reports why the first look is no basis for a registration. known is how many GPUs the server has on record.
func (g *gpus) check(known int) error {
	switch {
	case g.failure != nil && known == 0:
		return fmt.Errorf("nvidia-smi failed, so nothing was changed; mend it, or give --gpus 0. %w", g.failure)
	case g.installed && !g.inDoubt() && g.count() > g.most && g.count() > known:
		return fmt.Errorf("--gpus is %d, but nvidia-smi lists %d", g.count(), g.most)
	}
	return nil
}

// resume takes from the server's record what an earlier start knew, and the first look could not tell.
func (g *gpus) resume(record api.Agent) error {
	known := int(record.Resources["gpus"].Float())
	if err := g.check(known); err != nil {
		return err
	}
	if g.inDoubt() {
		g.most, g.model = max(g.most, known), cmp.Or(record.Attributes[modelAttribute], g.model)
	}
	return nil
}

func (g *gpus) state() condition {
	now := condition{gpus: g.count(), model: g.model, faults: []api.Fault{}}
	for index := range now.gpus {
		if reason := g.fault(index); reason != "" {
			now.faults = append(now.faults, api.Fault{GPU: &index, Reason: shorten(reason)})
		}
	}
	return now
}

func (g *gpus) fault(index int) string {
	switch {
	case !g.installed:
		return ""
	case g.failure != nil:
		return "nvidia-smi failed. " + g.failure.Error()
	case index >= len(g.listing.GPUs):
		return machine.NotListed
	case g.listing.GPUs[index].Fault == "" && g.strangers[index] != "":
		return strangerReason + g.strangers[index]
	}
	return g.listing.GPUs[index].Fault
}
