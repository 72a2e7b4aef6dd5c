package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

// listing chooses the tasks of queue and history, by their ids or by flags.
type listing struct {
	selection
	ids  []string
	name word
}

func (l *listing) declare(cmd *cobra.Command) {
	l.selection.declare(cmd)
	cmd.Flags().Var(&l.name, "name", "only the tasks with this name")
	cmd.PreRunE = func(_ *cobra.Command, ids []string) error {
		if len(ids) > 0 && (!l.isOwn() || l.role != "" || l.name != "") {
			return wrongUse("name tasks, or choose them by flags, but not both")
		}
		l.ids = ids
		return nil
	}
}

// ended returns the chosen tasks that have ended, and active the others.
func (l *listing) ended(ctx context.Context, c *client.Client) ([]api.Task, error) {
	return l.list(ctx, c, client.TaskFilter{States: []api.TaskState{api.TaskFinished, api.TaskFailed, api.TaskKilled, api.TaskLost}})
}

func (l *listing) active(ctx context.Context, c *client.Client) ([]api.Task, error) {
	return l.list(ctx, c, client.TaskFilter{Active: true})
}

func (l *listing) list(ctx context.Context, c *client.Client, filter client.TaskFilter) (tasks []api.Task, err error) {
	if len(l.ids) == 0 {
		filter.Name = string(l.name)
		return l.tasks(ctx, c, filter)
	}
	// A copy may be named beside its submission.
	seen := map[string]bool{}
	for _, id := range l.ids {
		t, err := findTarget(ctx, c, id)
		if err != nil {
			return nil, err
		}
		for _, task := range t.tasks {
			if name := fullName(&task); !seen[name] {
				seen[name] = true
				tasks = append(tasks, task)
			}
		}
	}
	return slices.DeleteFunc(tasks, func(t api.Task) bool { return t.State.Ended() == filter.Active }), nil
}

// sayNone follows an empty list, which is easily taken for an idle cluster. other is the list that has the rest.
func (a *app) sayNone(l *listing, other string) {
	switch {
	case len(l.ids) > 0:
		a.say("none of those tasks is in this list; see allot " + other)
	case l.isOwn():
		a.say("you have no such tasks; --all shows everyone's")
	}
}
