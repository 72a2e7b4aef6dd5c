package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

// usualGrace is how long a task has to stop. Without a grace, the GPUs of a command that is still stopping would be granted again.
const usualGrace = 30 * time.Second

const whoMayCancel = "only its owner, the lead of its role or an admin may cancel"

type cancellation struct {
	*app
	selection
	waiting, mine bool
	name          word
	grace         span
}

func (a *app) cancelCommand() *cobra.Command {
	x := &cancellation{app: a, grace: spanOf(usualGrace)}
	cmd := &cobra.Command{
		Use: "cancel [TASK...]", Short: "End tasks", Args: takes(0, math.MaxInt), ValidArgsFunction: a.completing(taskNames),
		Long: `Ends the tasks that are named, or all that match the flags. Those are your own, unless you give --user or --all.
The id of a submission names all its copies.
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
			return fmt.Errorf("nothing was cancelled: %s %s", whoMayCancel, fullName(&t))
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
		line, err := x.one(ctx, c, name)
		switch {
		case isUnreached(err) || client.Code(err) == api.CodeUnauthenticated:
			return err
		case err != nil:
			x.say("cannot cancel " + name + ": " + x.words(nil, err))
			result = exitWith(statusFailed)
		default:
			err = x.print(line)
		}
		if err != nil && result == nil {
			return err
		}
	}
	return result
}

// one cancels what a name stands for, and returns a line that says so.
func (x *cancellation) one(ctx context.Context, c *client.Client, name string) (string, error) {
	t, err := findTarget(ctx, c, name)
	if err != nil {
		return "", err
	}
	if task := t.foremost(); task.State.Ended() && !t.isCopies() {
		return name + " had ended already: " + outcome(&task) + ".", nil
	}
	switch count, err := cancelTarget(ctx, c, t, x.grace.Duration); {
	case err != nil || !t.isCopies():
		return "Cancelled " + name + ".", err
	case count > 0:
		return "Cancelled " + counted(count, "task") + " of " + name + ".", nil
	}
	// The server passes over what the caller may not end.
	left, err := c.Tasks(ctx, t.activeCopies())
	if slices.ContainsFunc(left, func(task api.Task) bool { return task.State != api.TaskKilling }) {
		return "", errors.New(whoMayCancel + " it")
	}
	return "All copies of " + name + " had ended already, or are stopping.", err
}

// cancelTarget ends copies in one call, so that none starts in the place of one that was just cancelled.
func cancelTarget(ctx context.Context, c *client.Client, t target, grace time.Duration) (count int, err error) {
	if t.isCopies() {
		return c.CancelTasks(ctx, t.activeCopies(), grace)
	}
	return 1, c.CancelTask(ctx, t.framework, t.id, grace)
}
