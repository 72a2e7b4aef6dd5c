package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

// selection is the flags that choose whose tasks a command is about. Without any they are one's own.
type selection struct {
	all        bool
	role, user word
}

func (s *selection) declare(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&s.all, "all", "a", false, "everyone's tasks, and not only yours")
	cmd.Flags().Var(&s.role, "role", "only the tasks of this `ROLE` and those under it")
	cmd.Flags().VarP(&s.user, "user", "u", "the tasks of this `USER`, and not yours")
}

func (s *selection) isOwn() bool { return !s.all && s.user == "" }

// filters returns the filters that together cover the selection. There is one, unless the caller is no person.
func (s *selection) filters(ctx context.Context, c *client.Client, filter client.TaskFilter) ([]client.TaskFilter, error) {
	filter.Role, filter.User = string(s.role), string(s.user)
	if !s.isOwn() {
		return []client.TaskFilter{filter}, nil
	}
	me, err := whoAmI(ctx, c)
	if err != nil || me.User != "" {
		filter.User = me.User
		return []client.TaskFilter{filter}, err
	}
	frameworks, err := c.Frameworks(ctx)
	var filters []client.TaskFilter
	for _, f := range frameworks {
		if f.Principal == me.Principal {
			filter.Framework = f.ID
			filters = append(filters, filter)
		}
	}
	return filters, err
}

func (s *selection) tasks(ctx context.Context, c *client.Client, filter client.TaskFilter) (all []api.Task, err error) {
	filters, err := s.filters(ctx, c, filter)
	if err != nil {
		return nil, err
	}
	for _, filter := range filters {
		tasks, err := c.Tasks(ctx, filter)
		if err != nil {
			return nil, err
		}
		if len(filters) == 1 {
			return tasks, nil
		}
		all = append(all, tasks...)
	}
	return all, nil
}

func fullName(t *api.Task) string { return t.FrameworkID + "/" + t.ID }

func owner(t *api.Task) string { return cmp.Or(t.User, t.FrameworkID) }

// namer returns each task's id, or FRAMEWORK/ID if two of the tasks share it.
func namer(tasks []api.Task) func(*api.Task) string {
	count := make(map[string]int, len(tasks))
	for i := range tasks {
		count[tasks[i].ID]++
	}
	return func(t *api.Task) string {
		if count[t.ID] > 1 {
			return fullName(t)
		}
		return t.ID
	}
}

// place returns the machine of a task, and its GPUs there.
func place(t *api.Task) string {
	if len(t.GPUIndices) == 0 {
		return t.AgentID
	}
	return t.AgentID + ":" + joinInts(t.GPUIndices)
}

// stateWord returns the state as people call it. A client need not report a start, so all that is granted is running.
func stateWord(t *api.Task) string {
	switch t.State {
	case api.TaskPending:
		return "waiting"
	case api.TaskStaging, api.TaskStarting:
		return "running"
	case api.TaskKilling:
		return "stopping"
	case api.TaskKilled:
		if t.Reason == "deleted" {
			return "cancelled"
		}
	}
	return strings.ToLower(strings.TrimPrefix(string(t.State), "TASK_"))
}

// stateFilter is the flag --state, which takes some of the words of [stateWord].
type stateFilter struct{ known, given []string }

func (f *stateFilter) declare(cmd *cobra.Command, known ...string) {
	f.known = known
	cmd.Flags().Var(f, "state", "only the tasks in these states: "+strings.Join(known, ", "))
	_ = cmd.RegisterFlagCompletionFunc("state", cobra.FixedCompletions(known, cobra.ShellCompDirectiveNoFileComp))
}

func (f *stateFilter) Type() string   { return "STATE,..." }
func (f *stateFilter) String() string { return strings.Join(f.given, ",") }

func (f *stateFilter) Set(text string) error {
	for state := range strings.SplitSeq(strings.ToLower(text), ",") {
		if state = strings.TrimPrefix(state, "task_"); state == "pending" {
			state = "waiting"
		}
		if !slices.Contains(f.known, state) {
			return fmt.Errorf("the states are %s", strings.Join(f.known, ", "))
		}
		f.given = append(f.given, state)
	}
	return nil
}

func (f *stateFilter) apply(tasks []api.Task) []api.Task {
	if f.given == nil {
		return tasks
	}
	return slices.DeleteFunc(tasks, func(t api.Task) bool { return !slices.Contains(f.given, stateWord(&t)) })
}
