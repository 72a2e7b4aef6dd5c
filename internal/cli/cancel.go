package cli

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

type cancellation struct {
	*app
	selection
	waiting, mine bool
	name          word
	grace         span
}

func (a *app) cancelCommand() *cobra.Command {
	// Without a grace, the GPUs of a command that is still stopping would be granted again.
	x := &cancellation{app: a, grace: spanOf(30 * time.Second)}
	cmd := &cobra.Command{
		Use: "cancel [TASK...]", Short: "End tasks", Args: takes(0, math.MaxInt), ValidArgsFunction: a.completing(taskNames),
		Long: `Ends the tasks that are named, or all that match the flags. Those are your own, unless you give --user or --all.
A running task keeps its resources until its command has stopped, or --grace has passed.`,
		Example: "  allot cancel k3x7q2mf\n  allot cancel --mine\n  allot cancel --waiting --name sweep\n  allot cancel --user NAME",
		RunE:    a.calling(x.run),
	}
	x.declare(cmd)
	cmd.Flags().BoolVar(&x.mine, "mine", false, "all of your own tasks")
	cmd.MarkFlagsMutuallyExclusive("mine", "all")
	cmd.MarkFlagsMutuallyExclusive("mine", "user")
	cmd.Flags().BoolVar(&x.waiting, "waiting", false, "only the tasks that wait")
	cmd.Flags().Var(&x.name, "name", "only the tasks with this name")
	cmd.Flags().Var(&x.grace, "grace", "how long a running task has to stop")
	return cmd
}

func (x *cancellation) run(ctx context.Context, c *client.Client, names []string) error {
	narrowed := x.mine || x.waiting || x.name != "" || x.user != "" || x.role != ""
	switch {
	case len(names) > 0 && (narrowed || x.all):
		return wrongUse("name tasks, or choose them by flags, but not both")
	case len(names) > 0:
		return x.named(ctx, c, names)
	case !narrowed && x.all:
		return wrongUse("--all means everyone's tasks, so narrow it with --waiting, --name or --role; --mine cancels all of your own")
	case !narrowed:
		return wrongUse("name a task, or give --mine, --waiting, --name, --role or --user")
	}
	filter := client.TaskFilter{Name: string(x.name), Active: !x.waiting}
	if x.waiting {
		filter.States = []api.TaskState{api.TaskPending}
	}
	filters, err := x.filters(ctx, c, filter)
	if err != nil {
		return err
	}
	total := 0
	for _, filter := range filters {
		count, err := c.CancelTasks(ctx, filter, x.grace.Duration)
		if err != nil {
			return err
		}
		total += count
	}
	if total == 0 {
		return x.noneCancelled(ctx, c, filter)
	}
	return x.print("Cancelled " + counted(total, "task") + ".")
}

// noneCancelled tells a refusal from an empty queue, since the server passes over what the caller may not end.
func (x *cancellation) noneCancelled(ctx context.Context, c *client.Client, filter client.TaskFilter) error {
	tasks, err := x.tasks(ctx, c, filter)
	if err != nil {
		return err
	}
	for _, t := range tasks {
		if t.State != api.TaskKilling {
			return fmt.Errorf("nothing was cancelled: only its owner, the lead of its role or an admin may cancel %s", fullName(&t))
		}
	}
	if x.name != "" && len(tasks) == 0 {
		return fmt.Errorf("no task named %q is there to cancel; see allot queue", x.name)
	}
	return x.print("Cancelled 0 tasks.")
}

// named goes on past a task that it cannot cancel.
func (x *cancellation) named(ctx context.Context, c *client.Client, names []string) (result error) {
	for _, name := range names {
		task, err := findTask(ctx, c, name)
		if err == nil && !task.State.Ended() {
			err = c.CancelTask(ctx, task.FrameworkID, task.ID, x.grace.Duration)
		}
		switch {
		case isUnreached(err) || client.Code(err) == api.CodeUnauthenticated:
			return err
		case err != nil:
			x.say("cannot cancel " + name + ": " + x.words(nil, err))
			result = exitWith(statusFailed)
		case task.State.Ended():
			err = x.print(name + " had ended already: " + outcome(&task) + ".")
		default:
			err = x.print("Cancelled " + name + ".")
		}
		if err != nil && result == nil {
			return err
		}
	}
	return result
}
