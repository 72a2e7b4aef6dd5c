package cli

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/terminal"
)

type historyView struct {
	listing
	states stateFilter
	since  moment
	asJSON bool
}

func (a *app) historyCommand() *cobra.Command {
	v := &historyView{since: moment{direction: -1}}
	cmd := &cobra.Command{
		Use: "history [TASK...]", Short: "List ended tasks", Args: takes(0, math.MaxInt), ValidArgsFunction: cobra.NoFileCompletions,
		Long:    "Lists the ended tasks that the server still has, the latest last. allot usage goes further back.\nThe id of a submission names all its copies.",
		Example: "  allot history --since 24h\n  allot history k3x7q2mf --state failed\n  allot history --all --state failed,lost",
		RunE:    a.calling(func(ctx context.Context, c *client.Client, _ []string) error { return a.history(ctx, c, v) }),
	}
	v.declare(cmd)
	v.states.declare(cmd, "finished", "failed", "cancelled", "killed", "lost")
	cmd.Flags().Var(&v.since, "since", "only those that ended since then, such as 24h, 7d, 09:00 or 2030-01-31")
	jsonFlag(cmd, &v.asJSON)
	return cmd
}

func (a *app) history(ctx context.Context, c *client.Client, v *historyView) error {
	tasks, err := v.ended(ctx, c)
	if err != nil {
		return err
	}
	name := namer(tasks)
	tasks = slices.DeleteFunc(v.states.apply(tasks), func(t api.Task) bool { return t.EndedAt.Before(v.since.Time) })
	slices.SortStableFunc(tasks, func(a, b api.Task) int { return cmp.Or(a.EndedAt.Compare(b.EndedAt), natural(a.ID, b.ID)) })
	if v.asJSON {
		return printJSON(a.stdout, tasks)
	}
	table := terminal.Table{Columns: []terminal.Column{
		{Title: "TASK", Whole: true}, {Title: "NAME", Optional: true}, {Title: "USER", Optional: true}, {Title: "ROLE", Spare: true},
		{Title: "OUTCOME", Whole: true, Colour: stateColour}, {Title: "EXIT", Right: true, Optional: true}, {Title: "ATTEMPT", Right: true, Optional: true},
		{Title: "WAITED", Right: true}, {Title: "RAN", Right: true}, {Title: "ENDED", Right: true},
		{Title: "WHERE"}, {Title: "RESOURCES"}, {Title: "MESSAGE", Optional: true},
	}}
	now := time.Now()
	for i := range tasks {
		t, user, ran := &tasks[i], "", ""
		if !v.isOwn() {
			user = owner(t)
		}
		if !t.PlacedAt.IsZero() {
			ran = terminal.Span(t.EndedAt.Sub(t.PlacedAt))
		}
		table.Add(name(t), t.Name, user, t.Role, outcome(t), exitCode(t), laterAttempt(t),
			terminal.Span(cmp.Or(t.PlacedAt, t.EndedAt).Sub(t.SubmittedAt)), ran, terminal.Moment(t.EndedAt, now), place(t), amounts(t.Resources), t.Message)
	}
	if err := a.show(&table); err != nil || len(tasks) > 0 {
		return err
	}
	a.sayNone(&v.listing, "queue")
	return nil
}

func outcome(t *api.Task) string {
	if state := stateWord(t); t.Reason == "" || state == "cancelled" {
		return state
	}
	return stateWord(t) + " (" + t.Reason + ")"
}
