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
		Long:    "Says what is in a task's way, the deciding reason first, and when it is expected to start.",
		Example: "  allot why k3x7q2mf\n  allot why train/worker-0",
		RunE: a.calling(func(ctx context.Context, c *client.Client, args []string) error {
			return a.why(ctx, c, args[0], asJSON)
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) why(ctx context.Context, c *client.Client, name string, asJSON bool) error {
	task, err := findTask(ctx, c, name)
	if err != nil {
		return err
	}
	why, err := c.Explain(ctx, task.FrameworkID, task.ID)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(a.stdout, why)
	}
	if tiedTo(&task) != "" && len(why.Reasons) > 0 {
		agents, err := c.Agents(ctx)
		if err != nil {
			return err
		}
		why = onItsMachine(why, &task, agents)
	}
	lines := []string{summary(why)}
	for _, reason := range why.Reasons {
		lines = append(lines, "  "+reason.Code+": "+plainly(reason.Detail))
	}
	if now := time.Now(); !why.StartAt.IsZero() {
		lines = append(lines, fmt.Sprintf("It is number %d in the queue, and is expected to start %s (%s).",
			why.Position, startIn(why.Estimate, now), terminal.Moment(why.StartAt, now)))
	} else if why.Position > 0 {
		lines = append(lines, fmt.Sprintf("It is number %d in the queue, with no estimate of its start.", why.Position))
	}
	return a.print(lines...)
}

// summary leaves out the advice of a shorter time limit, which the first reason has too.
func summary(why api.Explanation) string {
	text, _, _ := strings.Cut(why.Summary, " With a time_limit_seconds of ")
	return plainly(text)
}
