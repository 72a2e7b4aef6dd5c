package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/terminal"
)

func (a *app) whyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "why TASK", Short: "Explain why a task waits", Args: takes(1, 1), ValidArgsFunction: first(a.completing(taskNames)),
		Long:    "Says what is in a task's way, the deciding reason first, and when it is expected to start.\nOf the copies of a submission, it explains the first that waits.",
		Example: "  allot why k3x7q2mf\n  allot why train/worker-0",
		RunE: a.calling(func(ctx context.Context, c *client.Client, args []string) error {
			return a.why(ctx, c, args[0], asJSON)
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) why(ctx context.Context, c *client.Client, name string, asJSON bool) error {
	t, err := findTarget(ctx, c, name)
	if err != nil {
		return err
	}
	task := t.foremost()
	if asJSON {
		why, err := c.Explain(ctx, task.FrameworkID, task.ID)
		if err != nil {
			return err
		}
		return printJSON(a.stdout, why)
	}
	why, err := explain(ctx, c, &task)
	if err == nil && t.isCopies() && task.State == api.TaskPending && len(why.Reasons) == 0 {
		// In a sweep of short commands, the first that waited has started while the list was read.
		task = t.lastWaiting()
		why, err = explain(ctx, c, &task)
	}
	if err != nil {
		return err
	}
	var lines []string
	if t.isCopies() {
		// Without the outcome, the tally is still true of the copies that are kept.
		all, _ := c.Outcome(ctx, t.framework, t.id, 0)
		lines = append(lines, fmt.Sprintf("The copies of %s are %s. This is about %s.", name, t.tallyOf(all.Tasks), task.ID))
	}
	// The end of a command is told below, in the words of history.
	if !task.State.Ended() || !task.HasCommand {
		lines = append(lines, summary(why))
	}
	for _, reason := range why.Reasons {
		lines = append(lines, "  "+reason.Code+": "+plainly(reason.Detail))
	}
	if now := time.Now(); !why.StartAt.IsZero() {
		lines = append(lines, fmt.Sprintf("It is number %d in the queue, and is expected to start %s (%s).",
			why.Position, startIn(why.Estimate, now), terminal.Moment(why.StartAt, now)))
	} else if why.Position > 0 {
		lines = append(lines, fmt.Sprintf("It is number %d in the queue, with no estimate of its start.", why.Position))
	}
	return a.print(append(lines, pastOf(&task)...)...)
}

// explain returns the server's explanation, reworded if the task is tied to one machine.
func explain(ctx context.Context, c *client.Client, task *api.Task) (api.Explanation, error) {
	why, err := c.Explain(ctx, task.FrameworkID, task.ID)
	if err != nil || tiedTo(task) == "" || len(why.Reasons) == 0 {
		return why, err
	}
	agents, err := c.Agents(ctx)
	return onItsMachine(why, task, agents), err
}

// pastOf returns lines about a task's earlier attempts, and the end of its command.
func pastOf(task *api.Task) (lines []string) {
	now := time.Now()
	for i, attempt := range task.Earlier {
		lines = append(lines, fmt.Sprintf("Attempt %d of at most %d ended on %s at %s (%s).",
			task.Attempt-len(task.Earlier)+i, task.Requeue+1, attempt.AgentID, terminal.Moment(attempt.EndedAt, now), attempt.Reason))
	}
	if task.State.Ended() && task.HasCommand {
		lines = append(lines, "It "+ending(task)+".")
	}
	return lines
}

// summary leaves out the advice of a shorter time limit, which the first reason has too.
func summary(why api.Explanation) string {
	text, _, _ := strings.Cut(why.Summary, " With a time limit of ")
	return plainly(text)
}
