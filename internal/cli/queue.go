package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/terminal"
)

type queueView struct {
	listing
	states        stateFilter
	watch, asJSON bool
}

// queued is a task that has not ended.
type queued struct {
	*api.Task
	api.Estimate
	// Why is the code of the deciding reason for a wait.
	Why     string `json:"waiting_for,omitzero"`
	amounts string
	// more counts the copies that were folded into this row.
	more int
}

func (a *app) queueCommand() *cobra.Command {
	v := &queueView{}
	cmd := &cobra.Command{
		Use: "queue [TASK...]", Short: "List running and waiting tasks", Args: takes(0, math.MaxInt), ValidArgsFunction: a.completing(taskNames),
		Long: `Lists running tasks, and then waiting ones in the order in which they are expected to start.
TIME is how long each has run or waited. A start marked ~ rests on guesses, and not on time limits alone.
On a terminal, many waiting copies share the row of the first, and MORE counts the others. Name their submission to list each.`,
		Example: "  allot queue\n  allot queue k3x7q2mf\n  allot queue --all --role ml --state waiting --watch",
		RunE: a.calling(func(ctx context.Context, c *client.Client, _ []string) error {
			if v.watch {
				return a.watch(ctx, func(screen terminal.Screen) error { _, err := v.print(ctx, c, screen); return err })
			}
			count, err := v.print(ctx, c, terminal.ScreenOf(a.stdout))
			if err == nil && count == 0 && !v.asJSON {
				a.sayNone(&v.listing, "history")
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
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	estimates := v.askEarly(ctx, c)
	tasks, err := v.active(ctx, c)
	if err != nil {
		return 0, err
	}
	name := namer(tasks)
	rows, err := inOrder(v.states.apply(tasks), estimates)
	if err != nil {
		return 0, err
	}
	if err := addReasons(ctx, c, rows); err != nil {
		return 0, err
	}
	if v.asJSON {
		return len(rows), printJSON(screen, rows)
	}
	// What reads a pipe counts on a row for each task.
	if screen.IsTerminal && len(v.ids) == 0 {
		rows = fold(rows)
	}
	table := terminal.Table{Columns: []terminal.Column{
		{Title: "TASK", Whole: true}, {Title: "MORE", Right: true, Optional: true, Whole: true},
		{Title: "NAME", Optional: true}, {Title: "USER", Optional: true}, {Title: "ROLE", Spare: true},
		{Title: "STATE", Whole: true, Colour: stateColour}, {Title: "ATTEMPT", Right: true, Optional: true},
		{Title: "TIME", Right: true}, {Title: "LIMIT", Right: true, Optional: true, Spare: true},
		{Title: "START", Right: true, Optional: true}, {Title: "WHERE/WHY", Whole: true}, {Title: "RESOURCES"},
	}}
	now := time.Now()
	for _, q := range rows {
		t, more, user, limit := q.Task, "", "", ""
		if q.more > 0 {
			more = fmt.Sprintf("+%d", q.more)
		}
		if !v.isOwn() {
			user = owner(t)
		}
		if t.TimeLimit > 0 {
			limit = terminal.Span(t.TimeLimit.Duration())
		}
		table.Add(name(t), more, t.Name, user, t.Role, stateWord(t), laterAttempt(t), terminal.Span(now.Sub(cmp.Or(t.PlacedAt, t.SubmittedAt))), limit,
			startIn(q.Estimate, now), cmp.Or(place(t), q.Why), q.amounts)
	}
	return len(rows), table.Print(screen)
}

type queueCall func(client.QueueFilter) (api.Queue, error)

// askEarly has the server work out the queue while the tasks are being read, if the list may be long.
func (v *queueView) askEarly(ctx context.Context, c *client.Client) queueCall {
	ask := func(filter client.QueueFilter) (api.Queue, error) { return c.Queue(ctx, filter) }
	if v.isOwn() || v.states.given != nil && !slices.Contains(v.states.given, "waiting") {
		return ask
	}
	wide := client.QueueFilter{Role: string(v.role), User: string(v.user)}
	early := sync.OnceValues(func() (api.Queue, error) { return ask(wide) })
	go func() { _, _ = early() }()
	return func(narrow client.QueueFilter) (api.Queue, error) {
		if queue, err := early(); err != nil || narrow == wide || queue.Total <= len(queue.Tasks) {
			return queue, err
		}
		return ask(narrow)
	}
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
func inOrder(tasks []api.Task, estimates queueCall) ([]*queued, error) {
	type key struct{ framework, id string }
	rows, waiting := make([]*queued, len(tasks)), map[key]*queued{}
	var filter client.QueueFilter
	for i := range tasks {
		t := &tasks[i]
		rows[i] = &queued{Task: t}
		// Copies of a task are listed together.
		if i > 0 && maps.Equal(t.Resources, tasks[i-1].Resources) {
			rows[i].amounts = rows[i-1].amounts
		} else {
			rows[i].amounts = amounts(t.Resources)
		}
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
		queue, err := estimates(filter)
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

// kind is what tasks that wait for the same have in common.
type kind struct {
	framework, role, gang, resources, constraints string
	preemptible, hasCommand                       bool
	limit                                         api.Seconds
}

// addReasons explains the first task of each kind, since those that ask for the same under the same terms wait for the same.
func addReasons(ctx context.Context, c *client.Client, rows []*queued) error {
	reasons := map[kind]string{}
	agents := sync.OnceValues(func() ([]api.Agent, error) { return c.Agents(ctx) })
	for _, q := range rows {
		if q.State != api.TaskPending {
			continue
		}
		if q.Blocked {
			q.Why = "dependency"
			continue
		}
		k := kind{q.FrameworkID, q.Role, q.GangID, q.amounts, "", q.Preemptible, q.HasCommand, q.TimeLimit}
		if len(q.Constraints) > 0 {
			k.constraints = fmt.Sprint(q.Constraints)
		}
		code, known := reasons[k]
		if !known && len(reasons) < maxExplained {
			var err error
			if code, err = decidingCode(ctx, c, q.Task, agents); err != nil {
				return err
			}
			reasons[k] = code
		}
		q.Why = code
	}
	return nil
}

func decidingCode(ctx context.Context, c *client.Client, t *api.Task, agents func() ([]api.Agent, error)) (string, error) {
	why, err := c.Explain(ctx, t.FrameworkID, t.ID)
	switch {
	case client.Code(err) == api.CodeNotFound:
		return "", nil
	case err != nil || len(why.Reasons) == 0:
		return "", err
	case tiedTo(t) == "":
		return why.Reasons[0].Code, nil
	}
	all, err := agents()
	return onItsMachine(why, t, all).Reasons[0].Code, err
}
