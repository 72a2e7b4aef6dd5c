package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fvbommel/sortorder"
	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/terminal"
)

func (a *app) agentsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "agents [AGENT]", Short: "List the machines, or show who has one's GPUs", Args: takes(0, 1), ValidArgsFunction: first(a.completing(agentNames)),
		Long:    "Lists the machines, with what is in use of what they have. For one machine, it shows who has each GPU and until when.",
		Example: "  allot agents\n  allot agents box-1",
		RunE: a.calling(func(ctx context.Context, c *client.Client, args []string) error {
			if len(args) == 1 {
				return a.showAgent(ctx, c, args[0], asJSON)
			}
			return a.listAgents(ctx, c, asJSON)
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func natural(a, b string) int {
	switch {
	case a == b:
		return 0
	case sortorder.NaturalLess(a, b):
		return -1
	}
	return 1
}

// findAgent takes a hostname too, if only one agent has it.
func findAgent(ctx context.Context, c *client.Client, name string) (api.Agent, error) {
	agent, err := c.Agent(ctx, name)
	if client.Code(err) != api.CodeNotFound {
		return agent, err
	}
	agents, err := c.Agents(ctx)
	agents = slices.DeleteFunc(agents, func(agent api.Agent) bool { return agent.Hostname != name })
	switch {
	case err != nil:
		return agent, err
	case len(agents) != 1:
		return agent, fmt.Errorf("there is no agent %q; see allot agents", name)
	}
	return agents[0], nil
}

func (a *app) listAgents(ctx context.Context, c *client.Client, asJSON bool) error {
	agents, err := c.Agents(ctx)
	if err != nil {
		return err
	}
	slices.SortFunc(agents, func(a, b api.Agent) int { return natural(a.ID, b.ID) })
	if asJSON {
		return printJSON(a.stdout, agents)
	}
	table := terminal.Table{Columns: []terminal.Column{
		{Title: "AGENT", Whole: true}, {Title: "HOST", Optional: true}, {Title: "STATE", Whole: true, Colour: stateColour},
		{Title: "GPUS", Right: true, Optional: true}, {Title: "CPUS", Right: true}, {Title: "MEM", Right: true, Optional: true},
		{Title: "MODEL", Optional: true}, {Title: "COMMANDS", Optional: true}, {Title: "NOTE", Optional: true},
	}}
	now := time.Now()
	for i := range agents {
		agent, host := &agents[i], ""
		if agent.Hostname != agent.ID {
			host = agent.Hostname
		}
		table.Add(agent.ID, host, agentState(agent, now), inUse(agent, "gpus"), inUse(agent, "cpus"), inUse(agent, "mem"),
			agent.Attributes["gpu_model"], commandsTaken(agent), agentNote(agent, now))
	}
	return a.show(&table)
}

func inUse(agent *api.Agent, resource string) string {
	if agent.Resources[resource].Float() == 0 {
		return ""
	}
	return amount(resource, agent.Allocated[resource].Float()) + "/" + amount(resource, agent.Resources[resource].Float())
}

func windowEnd(w api.Window) time.Time { return w.Start.Add(w.Duration.Duration()) }

func agentState(agent *api.Agent, now time.Time) string {
	switch window := agent.Maintenance; {
	case !agent.Reachable:
		return "unreachable"
	case window != nil && !window.Start.After(now) && (window.Duration == 0 || windowEnd(window.Window).After(now)):
		return "maintenance"
	case agent.Active && agent.Clearing:
		return "clearing"
	case agent.Active:
		return "up"
	case withoutFaults(*agent).Active:
		return "faulty"
	case len(agent.Allocated) > 0:
		return "draining"
	}
	return "drained"
}

// commandsTaken says whose submitted commands an agent runs. It is empty if it runs none.
func commandsTaken(agent *api.Agent) string {
	if agent.Runner == nil {
		return ""
	}
	text := "yes"
	if agent.Runner.User != "" {
		text = "only " + agent.Runner.User + "'s"
	}
	if agent.Runner.Insecure {
		text += " (insecure)"
	}
	return text
}

// agentNote says what is out of service, when, and why.
func agentNote(agent *api.Agent, now time.Time) string {
	var notes []string
	if len(agent.DisabledGPUs) > 0 {
		notes = append(notes, "GPU "+joinInts(agent.DisabledGPUs)+" disabled")
	}
	if window := agent.Maintenance; window != nil {
		notes = append(notes, windowNote(window.Window, now))
	}
	reason := agent.Reason
	// The label adds nothing to a reason that is all about the GPUs just named.
	if !strings.Contains(reason, "; ") && agent.Active && agent.Maintenance == nil {
		reason = strings.TrimPrefix(reason, "GPU "+joinInts(agent.DisabledGPUs)+": ")
	}
	if reason != "" {
		notes = append(notes, reason)
	}
	return strings.Join(notes, "; ")
}

func windowNote(window api.Window, now time.Time) string {
	note := "window from " + terminal.Moment(window.Start, now)
	if window.Duration > 0 {
		note += " for " + terminal.Span(window.Duration.Duration())
	}
	return note
}

type agentWithTasks struct {
	api.Agent
	Tasks []api.Task `json:"tasks"`
}

func (a *app) showAgent(ctx context.Context, c *client.Client, name string, asJSON bool) error {
	agent, err := findAgent(ctx, c, name)
	if err != nil {
		return err
	}
	tasks, err := c.Tasks(ctx, client.TaskFilter{Agent: agent.ID, Active: true})
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(a.stdout, agentWithTasks{agent, tasks})
	}
	var attributes []string
	for _, key := range slices.Sorted(maps.Keys(agent.Attributes)) {
		attributes = append(attributes, key+"="+agent.Attributes[key])
	}
	now := time.Now()
	var f facts
	f.add("Agent", agent.ID)
	f.add("Host", agent.Hostname)
	f.add("State", agentState(&agent, now))
	f.add("Note", agentNote(&agent, now))
	for _, fault := range agent.Faults {
		f.add("Fault", faultWords(fault))
	}
	f.add("Commands", cmp.Or(commandsTaken(&agent), "no"))
	f.add("Attributes", strings.Join(attributes, ","))
	f.add("Has", amounts(agent.Resources))
	f.add("In use", amounts(agent.Allocated))
	if len(tasks) == 0 && agent.Resources["gpus"].Float() == 0 {
		return a.print(f...)
	}
	if err := a.print(append(f, "")...); err != nil {
		return err
	}
	return a.show(holders(&agent, tasks, now))
}

// holders has a row for each task on each GPU, one for each idle GPU, and then the tasks that have none.
func holders(agent *api.Agent, tasks []api.Task, now time.Time) *terminal.Table {
	table := &terminal.Table{Columns: []terminal.Column{
		{Title: "GPU", Right: true, Optional: true}, {Title: "STATE", Whole: true, Colour: stateColour}, {Title: "TASK", Whole: true},
		{Title: "NAME", Optional: true}, {Title: "USER"}, {Title: "ROLE"}, {Title: "UNTIL", Whole: true}, {Title: "RESOURCES"},
	}}
	name := namer(tasks)
	add := func(gpu string, holds func(*api.Task) bool) (found bool) {
		for i := range tasks {
			if t := &tasks[i]; holds(t) {
				until := "no limit"
				if end := cmp.Or(t.KillAt, t.DeadlineAt); !end.IsZero() {
					until = terminal.Moment(end, now)
				}
				table.Add(gpu, stateWord(t), name(t), t.Name, owner(t), t.Role, until, amounts(t.Resources))
				found = true
			}
		}
		return found
	}
	for gpu := range int(agent.Resources["gpus"].Float()) {
		if add(strconv.Itoa(gpu), func(t *api.Task) bool { return slices.Contains(t.GPUIndices, gpu) }) {
			continue
		}
		state := "free"
		if slices.Contains(agent.DisabledGPUs, gpu) {
			state = "disabled"
		}
		table.Add(strconv.Itoa(gpu), state, "", "", "", "", "", "")
	}
	add("", func(t *api.Task) bool { return len(t.GPUIndices) == 0 })
	return table
}
