package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

type drain struct {
	app    *app
	reason string
	gpus   []int
	at     moment
	length span
}

func (a *app) drainCommand() *cobra.Command {
	d := &drain{app: a, at: moment{direction: 1}}
	cmd := &cobra.Command{
		Use: "drain AGENT", Short: "Take a machine or a GPU out of service", Args: takes(1, 1), ValidArgsFunction: first(a.completing(agentNames)),
		Long: `Stops new grants on a machine or some of its GPUs, and ends no task.
With --at or --for it sets a window, and tasks whose time limits reach into that are not placed there.`,
		Example: "  allot drain box-1 --reason 'new fans'\n  allot drain box-1 --gpu 3 --reason 'ECC errors'\n  allot drain box-1 --at 22:00 --for 2h",
		RunE:    a.changingAgent(d.start),
	}
	cmd.Flags().StringVar(&d.reason, "reason", "", "`TEXT` that those who wait are shown")
	cmd.Flags().IntSliceVar(&d.gpus, "gpu", nil, "only the GPU with the index `N`; may be repeated")
	cmd.Flags().Var(&d.at, "at", "when the window starts, such as 22:00, \"2030-01-31 22:00\" or 2h (default: now)")
	cmd.Flags().Var(&d.length, "for", "how long the window lasts (default: until allot undrain)")
	return cmd
}

func (a *app) undrainCommand() *cobra.Command {
	d := &drain{app: a}
	cmd := &cobra.Command{
		Use: "undrain AGENT", Short: "Put a machine or a GPU back in service", Args: takes(1, 1), ValidArgsFunction: first(a.completing(agentNames)),
		Long:    "Ends a machine's drain and removes its window. A disabled GPU comes back only with --gpu.\nA fault that the machine has found itself lasts until it finds it gone.",
		Example: "  allot undrain box-1\n  allot undrain box-1 --gpu 3",
		RunE:    a.changingAgent(d.end),
	}
	cmd.Flags().IntSliceVar(&d.gpus, "gpu", nil, "only the GPU with the index `N`; may be repeated")
	return cmd
}

// changingAgent makes the RunE of a command that changes an agent, and then says how it stands.
func (a *app) changingAgent(change func(context.Context, *client.Client, api.Agent) (api.Agent, error)) func(*cobra.Command, []string) error {
	return a.calling(func(ctx context.Context, c *client.Client, args []string) error {
		agent, err := findAgent(ctx, c, args[0])
		if err != nil {
			return err
		}
		agent, err = change(ctx, c, withoutFaults(agent))
		if err != nil {
			return err
		}
		now := time.Now()
		line := agent.ID + ": " + agentState(&agent, now)
		if note := agentNote(&agent, now); note != "" {
			line += " (" + note + ")"
		}
		return a.print(line)
	})
}

func (d *drain) checkGPUs(agent api.Agent) error {
	count := int(agent.Resources["gpus"].Float())
	for _, gpu := range d.gpus {
		if gpu < 0 || gpu >= count {
			return fmt.Errorf("--gpu: %s has %s, counted from 0, so none is number %d", agent.ID, counted(count, "GPU"), gpu)
		}
	}
	return nil
}

func (d *drain) start(ctx context.Context, c *client.Client, agent api.Agent) (api.Agent, error) {
	why := causesOf(agent)
	if d.gpus == nil {
		why.machine = cmp.Or(d.reason, why.machine)
	} else if d.reason != "" {
		why.blame(d.gpus, d.reason)
	}
	patch := api.AgentPatch{Reason: new(why.String())}
	switch isWindow := d.at.text+d.length.text != ""; {
	case isWindow && d.gpus != nil:
		return agent, wrongUse("a window is for a whole machine, so --gpu does not go with --at or --for")
	case d.length.text != "" && d.length.Duration == 0:
		return agent, wrongUse("--for cannot be 0; leave it out for a window without an end")
	case isWindow:
		window := api.Window{Start: cmp.Or(d.at.Time, time.Now().Truncate(time.Second)), Duration: api.Seconds(d.length.Seconds())}
		return c.SetMaintenance(ctx, agent.ID, api.MaintenanceSpec{Window: window, Reason: why.String()})
	case d.gpus != nil:
		patch.DisabledGPUs = slices.Concat(agent.DisabledGPUs, d.gpus)
	default:
		patch.Active = new(false)
	}
	if err := d.checkGPUs(agent); err != nil {
		return agent, err
	}
	return c.UpdateAgent(ctx, agent.ID, patch)
}

func (d *drain) end(ctx context.Context, c *client.Client, agent api.Agent) (api.Agent, error) {
	agent, err := d.lift(ctx, c, agent)
	if err != nil {
		return agent, err
	}
	for _, fault := range agent.Faults {
		switch {
		case fault.GPU == nil:
			d.app.say(agent.ID + " stays out of service while it reports this fault: " + fault.Reason)
		case d.gpus == nil || slices.Contains(d.gpus, *fault.GPU):
			d.app.say(fmt.Sprintf("GPU %d stays out of service while %s reports this fault: %s", *fault.GPU, agent.ID, fault.Reason))
		}
	}
	return agent, nil
}

func (d *drain) lift(ctx context.Context, c *client.Client, agent api.Agent) (api.Agent, error) {
	if err := d.checkGPUs(agent); err != nil {
		return agent, err
	}
	why := causesOf(agent)
	if d.gpus != nil {
		why.blame(d.gpus, "")
		// A list that is empty but not nil clears the field.
		left := slices.DeleteFunc(append([]int{}, agent.DisabledGPUs...), func(gpu int) bool { return slices.Contains(d.gpus, gpu) })
		return c.UpdateAgent(ctx, agent.ID, api.AgentPatch{DisabledGPUs: left, Reason: new(why.String())})
	}
	if agent.Maintenance != nil {
		if err := c.RemoveMaintenance(ctx, agent.ID); err != nil {
			return agent, err
		}
		d.app.say("removed the " + windowNote(agent.Maintenance.Window, time.Now()))
	}
	why.machine = ""
	return c.UpdateAgent(ctx, agent.ID, api.AgentPatch{Active: new(true), Reason: new(why.String())})
}
