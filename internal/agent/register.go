package agent

import (
	"cmp"
	"context"
	"maps"
	"strconv"
	"strings"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

const modelAttribute = "gpu_model"

// nameTaken is the server's refusal of an id that another machine has.
type nameTaken struct{ error }

func (e nameTaken) Unwrap() error { return e.error }

// register makes one attempt to bring the server's record up to date.
func (a *agent) register(ctx context.Context) error {
	if err := a.identify(ctx); err != nil {
		return err
	}
	record, err := a.record(ctx)
	unknown := client.Code(err) == api.CodeNotFound
	if err != nil && !unknown {
		return err
	}
	// In both cases the server is about to grant what any commands still use.
	if unknown || !a.takesCommands() {
		a.stopCommands(ctx)
	}
	if !a.registered {
		if err := a.gpus.resume(record); err != nil {
			return err
		}
	}
	// Nothing would take back the report of a process after a single registration.
	if !a.Once {
		a.gpus.findStrangers(ctx, a.record)
	}
	now := a.conditionWith(ctx, a.gpus.state())
	if unknown {
		if record, err = a.add(ctx, now); err != nil {
			return err
		}
	}
	// Only a change can set the runner.
	record, err = a.update(ctx, a.placeOver(record), record, now)
	if client.Code(err) == api.CodeNotFound {
		// It has been deleted since it was read.
		return a.register(ctx)
	} else if err != nil {
		return err
	}
	a.registered, a.interval = true, cmp.Or(record.HeartbeatTimeout, a.timeout()).Duration()/4
	a.announce(record)
	return nil
}

func (a *agent) record(ctx context.Context) (api.Agent, error) { return a.Client.Agent(ctx, a.ID) }

// timeout is for an agent that has none yet.
func (a *agent) timeout() api.Seconds {
	if a.Once {
		return 0
	}
	return api.Seconds(cmp.Or(a.HeartbeatTimeout, DefaultHeartbeatTimeout).Seconds())
}

func (a *agent) add(ctx context.Context, now condition) (api.Agent, error) {
	spec := api.AgentSpec{ID: a.ID, Hostname: a.Hostname, Domain: a.Domain, HeartbeatTimeout: a.timeout(), Instance: *a.claim().Instance, Faults: now.faults}
	spec.Resources, spec.Attributes = a.sizeOver(api.Agent{}, now)
	_, refusal := a.Client.AddAgents(ctx, spec)
	if refusal != nil && client.Code(refusal) != api.CodeConflict {
		return api.Agent{}, refusal
	}
	// A conflict may mean that it has been registered meanwhile.
	record, err := a.record(ctx)
	if client.Code(err) == api.CodeNotFound {
		return record, cmp.Or(refusal, err)
	}
	return record, err
}

// claim returns what goes with every change, so that the server refuses it if another machine has the name.
func (a *agent) claim() api.AgentPatch {
	patch := api.AgentPatch{Instance: new("")}
	if a.Runner != nil {
		patch.Instance = new(a.Runner.Instance())
	}
	if a.takesCommands() {
		patch.Runner = new(a.Runner.Spec())
	}
	return patch
}

// placeOver returns the claim, with the hostname, domain and timeout that are to replace those of a record.
func (a *agent) placeOver(record api.Agent) api.AgentPatch {
	patch := a.claim()
	var changed []string
	if a.Named && a.Hostname != record.Hostname {
		patch.Hostname, changed = &a.Hostname, append(changed, "hostname")
	}
	if a.Domain != (api.Domain{}) && a.Domain != record.Domain {
		patch.Domain, changed = &a.Domain, append(changed, "domain")
	}
	if (a.HeartbeatTimeout != 0 || record.HeartbeatTimeout == 0) && a.timeout() != record.HeartbeatTimeout {
		patch.HeartbeatTimeout, changed = new(a.timeout()), append(changed, "heartbeat_timeout_seconds")
	}
	if a.Runner == nil && changed != nil {
		a.Log.Warn().Msgf("the agent keeps its %s. To change that, DELETE /v1/agents/%s while it has no tasks, and run this again", strings.Join(changed, " and "), a.ID)
		return a.claim()
	}
	return patch
}

// sizeOver keeps the resources and attributes that somebody else gave the agent.
func (a *agent) sizeOver(record api.Agent, now condition) (api.Resources, map[string]string) {
	resources, attributes := api.Resources{}, map[string]string{}
	maps.Copy(resources, record.Resources)
	maps.Copy(resources, api.Resources{"cpus": a.CPUs, "mem": a.Mem, "disk": a.Disk, "gpus": api.Amount(strconv.Itoa(now.gpus))})
	maps.Copy(attributes, record.Attributes)
	delete(attributes, modelAttribute)
	if now.model != "" {
		attributes[modelAttribute] = now.model
	}
	maps.Copy(attributes, a.Attributes)
	return resources, attributes
}

// update sends a patch with the machine's size and faults added.
func (a *agent) update(ctx context.Context, patch api.AgentPatch, record api.Agent, now condition) (api.Agent, error) {
	sized := patch
	sized.Resources, sized.Attributes = a.sizeOver(record, now)
	sized.Faults = now.faults
	record, refusal := a.Client.UpdateAgent(ctx, a.ID, sized)
	if refusal == nil {
		a.oversized = false
		a.noteSent(now)
	}
	if client.Code(refusal) != api.CodeConflict || a.Runner == nil {
		return record, refusal
	}

	// Either the name is taken, or the machine has become too small for its tasks. Those must still be looked after
	// and reported, so it stays, and takes no more until it fits.
	patch.Faults = []api.Fault{{Reason: "the machine has become smaller, and waits until its tasks and reservations fit"}}
	record, err := a.Client.UpdateAgent(ctx, a.ID, patch)
	if client.Code(err) == api.CodeConflict {
		return record, nameTaken{err}
	}
	if err == nil && !a.oversized {
		a.oversized = true
		a.Log.Warn().Msgf("this machine takes no new tasks until its new size is accepted: %v", refusal)
	}
	return record, err
}

func (a *agent) announce(record api.Agent) {
	for _, warning := range record.Warnings {
		a.Log.Warn().Msg(warning)
	}
	amount := func(name string) api.Amount { return cmp.Or(record.Resources[name], "0") }
	ending := ""
	if a.takesCommands() {
		ending = ", and takes commands"
	}
	a.Log.Info().Msgf("%s is registered with %s cpus, %s MiB of memory, %s MiB of disk and %s GPUs%s",
		record.ID, amount("cpus"), amount("mem"), amount("disk"), amount("gpus"), ending)
}
