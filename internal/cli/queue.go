package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/terminal"
)

type queueView struct {
	selection
	states        stateFilter
	watch, asJSON bool
}

// queued is a task that has not ended.
type queued struct {
	api.Task
	api.Estimate
	// Why is the code of the deciding reason for a wait.
	Why string `json:"waiting_for,omitzero"`
}

func (a *app) queueCommand() *cobra.Command {
	v := &queueView{}
	cmd := &cobra.Command{
		Use: "queue", Short: "List running and waiting tasks", Args: takes(0, 0),
		Long: `Lists running tasks, and then waiting ones in the order in which they are expected to start.
TIME is how long each has run or waited. A start marked ~ rests on guesses, and not on time limits alone.`,
		Example: "  allot queue\n  allot queue --all --role ml --state waiting --watch",
		RunE: a.calling(func(ctx context.Context, c *client.Client, _ []string) error {
			if v.watch {
				return a.watch(ctx, func(screen terminal.Screen) error { _, err := v.print(ctx, c, screen); return err })
			}
			count, err := v.print(ctx, c, terminal.ScreenOf(a.stdout))
			if err == nil && count == 0 && !v.asJSON {
				a.sayNone(&v.selection)
			}
			return err
		}),
	}
	v.declare(cmd)
	v.states.declare(cmd, "running", "waiting", "stopping", "unreachable")
	cmd.Flags().BoolVarP(&v.watch, "watch", "w", false, "keep the list up to date until Ctrl-C")
	jsonFlag(cmd, &v.asJSON)
	return cmd
}

func (v *queueView) print(ctx context.Context, c *client.Client, screen terminal.Screen) (count int, err error) {
	tasks, err := v.tasks(ctx, c, client.TaskFilter{Active: true})
	if err != nil {
		return 0, err
	}
	name := namer(tasks)
	rows, err := inOrder(ctx, c, v.states.apply(tasks))
	if err != nil {
		return 0, err
	}
	if err := addReasons(ctx, c, rows); err != nil {
		return 0, err
	}
	if v.asJSON {
		return len(rows), printJSON(screen, rows)
	}
	table := terminal.Table{Columns: []terminal.Column{
		{Title: "TASK", Whole: true}, {Title: "NAME", Optional: true}, {Title: "USER", Optional: true}, {Title: "ROLE", Spare: true},
		{Title: "STATE", Whole: true, Colour: stateColour}, {Title: "TIME", Right: true}, {Title: "LIMIT", Right: true, Optional: true, Spare: true},
		{Title: "START", Right: true, Optional: true}, {Title: "WHERE/WHY", Whole: true}, {Title: "RESOURCES"},
	}}
	now := time.Now()
	for _, q := range rows {
		t, user, limit := &q.Task, "", ""
		if !v.isOwn() {
			user = owner(t)
		}
		if t.TimeLimit > 0 {
			limit = terminal.Span(t.TimeLimit.Duration())
		}
		table.Add(name(t), t.Name, user, t.Role, stateWord(t), terminal.Span(now.Sub(cmp.Or(t.PlacedAt, t.SubmittedAt))), limit,
			startIn(q.Estimate, now), cmp.Or(place(t), q.Why), amounts(t.Resources))
	}
	return len(rows), table.Print(screen)
}

func startIn(e api.Estimate, now time.Time) string {
	switch {
	case e.StartAt.IsZero():
		return ""
	case !e.StartAt.After(now):
		return "now"
	case e.Basis == "guesses":
		return "in ~" + terminal.Span(e.StartAt.Sub(now))
	}
	return "in " + terminal.Span(e.StartAt.Sub(now))
}

// inOrder returns the tasks that run, oldest first, and then those that wait, with their estimates.
func inOrder(ctx context.Context, c *client.Client, tasks []api.Task) ([]*queued, error) {
	type key struct{ framework, id string }
	rows, waiting := make([]*queued, len(tasks)), map[key]*queued{}
	var filter client.QueueFilter
	for i, t := range tasks {
		rows[i] = &queued{Task: t}
		if t.State != api.TaskPending {
			continue
		}
		// The server lists only so many, so it is asked for no more than these have in common.
		if len(waiting) == 0 {
			filter = client.QueueFilter{Framework: t.FrameworkID, Role: t.Role, User: t.User}
		}
		filter = client.QueueFilter{Framework: common(filter.Framework, t.FrameworkID), Role: common(filter.Role, t.Role), User: common(filter.User, t.User)}
		waiting[key{t.FrameworkID, t.ID}] = rows[i]
	}
	if len(waiting) > 0 {
		queue, err := c.Queue(ctx, filter)
		if err != nil {
			return nil, err
		}
		for _, t := range queue.Tasks {
			if row := waiting[key{t.FrameworkID, t.ID}]; row != nil {
				row.Estimate = t.Estimate
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b *queued) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), a.PlacedAt.Compare(b.PlacedAt), a.SubmittedAt.Compare(b.SubmittedAt))
	})
	return rows, nil
}

func common(a, b string) string {
	if a == b {
		return a
	}
	return ""
}

// rank is 0 for a task that runs, and last for one that came after the queue was worked out.
func (q *queued) rank() uint {
	if q.State == api.TaskPending {
		return cmp.Or(uint(q.Position), ^uint(0))
	}
	return 0
}

// maxExplained bounds the calls for reasons, which cost the server far more than a row of a list.
const maxExplained = 40

// addReasons explains the first task of each kind, since those that ask for the same under the same terms wait for the same.
func addReasons(ctx context.Context, c *client.Client, rows []*queued) error {
	reasons := map[string]string{}
	for _, q := range rows {
		if q.State != api.TaskPending {
			continue
		}
		kind := strings.Join([]string{q.FrameworkID, q.Role, q.GangID, amounts(q.Resources), fmt.Sprint(q.Constraints, q.Preemptible, q.TimeLimit)}, " ")
		if _, known := reasons[kind]; !known && len(reasons) < maxExplained {
			why, err := c.Explain(ctx, q.FrameworkID, q.ID)
			if err != nil && client.Code(err) != api.CodeNotFound {
				return err
			}
			reasons[kind] = ""
			if len(why.Reasons) > 0 {
				reasons[kind] = why.Reasons[0].Code
			}
		}
		q.Why = reasons[kind]
	}
	return nil
}
