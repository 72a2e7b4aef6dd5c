package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

// logRetries is how long a log that is being followed may be out of reach, as while the server is away.
const logRetries = 5 * time.Minute

func (a *app) logsCommand() *cobra.Command {
	var follow bool
	var lines decimal
	cmd := &cobra.Command{
		Use: "logs TASK", Short: "Print the output of a submitted command", Args: takes(1, 1), ValidArgsFunction: first(a.completing(commandNames)),
		Long: `Prints a task's log as it is, from whichever machine has it. Only its owner and admins may read it.
With --follow it waits for the task to start, and goes on until it has ended. Each copy has a log of its own.`,
		Example: "  allot logs k3x7q2mf\n  allot logs -f -n 20 k3x7q2mf-0",
	}
	cmd.RunE = a.calling(func(ctx context.Context, c *client.Client, args []string) error {
		var tail *int
		if cmd.Flags().Changed("tail") {
			tail = new(int(lines))
		}
		if lines < 0 {
			return wrongUse("--tail cannot be below 0")
		}
		t, err := findTarget(ctx, c, args[0])
		if err != nil {
			return err
		}
		switch task := t.tasks[0]; {
		case !task.HasCommand:
			return fmt.Errorf("%s has no log, since it was not given a command to run, as by allot submit", args[0])
		case len(t.tasks) > 1 || t.isCopies() && task.ID != t.id+"-0":
			return fmt.Errorf("each copy of %s has its own log, so name one, from %s to %s", args[0], task.ID, t.tasks[len(t.tasks)-1].ID)
		case follow:
			err = (&waiter{app: a, c: c}).followLog(ctx, t, tail)
		default:
			err = c.Log(ctx, t.framework, task.ID, client.LogOptions{Tail: tail}, a.stdout)
		}
		return explainNoLog(ctx, c, t, err)
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the task has ended")
	cmd.Flags().VarP(&lines, "tail", "n", "start this many lines before the end")
	return cmd
}

// explainNoLog adds the cause to a refusal for a command that has ended and left no log. It returns any other error as it is.
func explainNoLog(ctx context.Context, c *client.Client, t target, refusal error) error {
	if client.Code(refusal) != api.CodeConflict {
		return refusal
	}
	task, err := c.Task(ctx, t.framework, t.tasks[0].ID)
	neverRan := task.PlacedAt.IsZero() || task.State == api.TaskFailed && task.ExitCode == nil
	if err != nil || !task.State.Ended() || !neverRan || task.Attempt > 1 {
		return refusal
	}
	return fmt.Errorf("%s has no log, since its command never started; it %s", task.ID, ending(&task))
}

// followLog prints the log of a target's first task until that has ended, and meanwhile says why it waits.
func (w *waiter) followLog(ctx context.Context, t target, tail *int) error {
	// Only a client that retries by itself can go on where the log broke off.
	patient, err := w.connect(logRetries)
	if err != nil {
		return err
	}
	defer patient.Close()
	defer w.tellWhy(ctx, t)()
	return patient.Log(ctx, t.framework, t.tasks[0].ID, client.LogOptions{Follow: true, Tail: tail}, w.stdout)
}
