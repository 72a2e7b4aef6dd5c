package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/terminal"
)

func (a *app) editCommand() *cobra.Command {
	var priority decimal
	var limit span
	cmd := &cobra.Command{
		Use: "edit TASK", Short: "Change a task's priority or time limit", Args: takes(1, 1), ValidArgsFunction: first(a.completing(taskNames)),
		Long:    "Changes the priority of a waiting task, or a time limit. Only an admin can give a running task more time.\nThe id of a submission names all its copies.",
		Example: "  allot edit k3x7q2mf --priority 10\n  allot edit k3x7q2mf --time 12h",
	}
	cmd.RunE = a.calling(func(ctx context.Context, c *client.Client, args []string) error {
		patch := api.TaskPatch{TimeLimit: limit.ifGiven()}
		if cmd.Flags().Changed("priority") {
			patch.Priority = new(int(priority))
		}
		if patch == (api.TaskPatch{}) {
			return wrongUse("give --priority or --time")
		}
		t, err := findTarget(ctx, c, args[0])
		if err != nil {
			return err
		}
		if t.isCopies() {
			return a.editCopies(ctx, c, t, patch)
		}
		task, err := c.UpdateTask(ctx, t.framework, t.id, patch)
		if err != nil {
			return err
		}
		length := "no time limit"
		if task.TimeLimit > 0 {
			length = "a time limit of " + terminal.Span(task.TimeLimit.Duration())
		}
		return a.print(fmt.Sprintf("%s has the priority %d and %s.", args[0], task.Priority, length))
	})
	cmd.Flags().Var(&priority, "priority", "a higher `N` goes first among its owner's tasks in the role")
	cmd.Flags().Var(&limit, "time", "the time limit, which counts from the start; 0 removes it")
	return cmd
}

// editCopies changes those that have not ended, and the priority only of those that wait.
// It goes on past a refusal, since a copy may start or end meanwhile.
func (a *app) editCopies(ctx context.Context, c *client.Client, t target, patch api.TaskPatch) error {
	var changed int
	var refusal error
	for _, task := range t.tasks {
		own := patch
		if task.State != api.TaskPending {
			own.Priority = nil
		}
		if task.State.Ended() || own == (api.TaskPatch{}) {
			continue
		}
		switch _, err := c.UpdateTask(ctx, t.framework, task.ID, own); {
		case err == nil:
			changed++
		case isOutage(err):
			return fmt.Errorf("stopped after %s: %w", counted(changed, "task"), err)
		case refusal == nil:
			refusal = fmt.Errorf("cannot change %s: %w", task.ID, err)
		}
	}
	if changed == 0 {
		return cmp.Or(refusal, fmt.Errorf("no copy of %s can take that change: %s", t.id, t.tally()))
	}
	return cmp.Or(a.print("Changed "+counted(changed, "task")+" of "+t.id+"."), refusal)
}
