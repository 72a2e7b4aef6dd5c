package cli

import (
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
		Long:    "Changes the priority of a waiting task, or a time limit. Only an admin can give a running task more time.",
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
		task, err := findTask(ctx, c, args[0])
		if err != nil {
			return err
		}
		task, err = c.UpdateTask(ctx, task.FrameworkID, task.ID, patch)
		if err != nil {
			return err
		}
		ending := "no time limit"
		if task.TimeLimit > 0 {
			ending = "a time limit of " + terminal.Span(task.TimeLimit.Duration())
		}
		return a.print(fmt.Sprintf("%s has the priority %d and %s.", args[0], task.Priority, ending))
	})
	cmd.Flags().Var(&priority, "priority", "a higher `N` goes first among its owner's tasks in the role")
	cmd.Flags().Var(&limit, "time", "the time limit, which counts from the start; 0 removes it")
	return cmd
}
