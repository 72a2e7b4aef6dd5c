package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

// target is what an id on the command line names: one task, or the copies of a submission.
type target struct {
	framework, id string
	// tasks is never empty. Copies are in order, without those that have left the history.
	tasks []api.Task
}

type noSuchTask string

func (e noSuchTask) Error() string {
	return fmt.Sprintf("there is no task %q; see allot queue and allot history", string(e))
}

func (t target) isCopies() bool { return t.tasks[0].ID != t.id }

func (t target) fullName() string { return t.framework + "/" + t.id }

// activeCopies selects those that have not ended.
func (t target) activeCopies() client.TaskFilter {
	return client.TaskFilter{Framework: t.framework, CopyOf: t.id, Active: true}
}

// foremost returns the first task that waits, or else the first that has not ended, that did not finish, or of all.
func (t target) foremost() api.Task {
	rank := func(task api.Task) int {
		return slices.Index([]bool{task.State == api.TaskPending, !task.State.Ended(), task.State != api.TaskFinished, true}, true)
	}
	return slices.MinFunc(t.tasks, func(a, b api.Task) int { return cmp.Compare(rank(a), rank(b)) })
}

// tally counts the copies by state, as in "2 running, 5 waiting".
func (t target) tally() string {
	var states []string
	count := map[string]int{}
	for i := range t.tasks {
		state := stateWord(&t.tasks[i])
		if count[state]++; count[state] == 1 {
			states = append(states, state)
		}
	}
	for i, state := range states {
		states[i] = fmt.Sprintf("%d %s", count[state], state)
	}
	return strings.Join(states, ", ")
}

// tallyOf is the tally of a submission that had so many copies, of which the history may have let some go.
func (t target) tallyOf(copies int) string {
	if gone := copies - len(t.tasks); gone > 0 {
		return fmt.Sprintf("%s, and %d no longer in the history", t.tally(), gone)
	}
	return t.tally()
}

// lastWaiting returns the waiting task that is furthest from its start, or else the foremost.
func (t target) lastWaiting() api.Task {
	for _, task := range slices.Backward(t.tasks) {
		if task.State == api.TaskPending {
			return task
		}
	}
	return t.foremost()
}

// findTarget returns what ID or FRAMEWORK/ID names. A bare id means one's own before another's.
func findTarget(ctx context.Context, c *client.Client, name string) (target, error) {
	found, err := targetsNamed(ctx, c, name)
	if err == nil && len(found) > 1 {
		found, err = preferOwn(ctx, c, found)
	}
	switch {
	case err != nil:
		return target{}, err
	case len(found) == 0:
		return target{}, noSuchTask(name)
	case len(found) > 1:
		return target{}, fmt.Errorf("%d tasks have that id, so write it as %s or %s", len(found), found[0].fullName(), found[1].fullName())
	}
	return found[0], nil
}

// targetsNamed returns one target for each framework that has the name.
func targetsNamed(ctx context.Context, c *client.Client, name string) ([]target, error) {
	framework, id, isFull := strings.Cut(name, "/")
	var exact []api.Task
	var err error
	switch {
	case framework == "" || isFull && id == "":
		return nil, wrongUse(fmt.Sprintf("%q is not a task's ID or FRAMEWORK/ID", name))
	case isFull:
		task, err := c.Task(ctx, framework, id)
		if client.Code(err) != api.CodeNotFound {
			return []target{{framework, id, []api.Task{task}}}, err
		}
	default:
		framework, id = "", name
		if exact, err = c.TasksWithID(ctx, id); err != nil {
			return nil, err
		}
	}
	copies, err := c.Tasks(ctx, client.TaskFilter{Framework: framework, CopyOf: id})
	if err != nil && !isOlderServer(err) {
		return nil, err
	}
	slices.SortFunc(copies, func(a, b api.Task) int { return natural(a.ID, b.ID) })
	return byFramework(id, append(exact, copies...)), nil
}

// byFramework groups tasks. One with the very id, which must come first, hides the copies in its framework.
func byFramework(id string, tasks []api.Task) (targets []target) {
	for _, task := range tasks {
		i := slices.IndexFunc(targets, func(t target) bool { return t.framework == task.FrameworkID })
		if i < 0 {
			targets = append(targets, target{task.FrameworkID, id, []api.Task{task}})
		} else if targets[i].isCopies() {
			targets[i].tasks = append(targets[i].tasks, task)
		}
	}
	return targets
}

func preferOwn(ctx context.Context, c *client.Client, targets []target) ([]target, error) {
	filters, err := new(selection).filters(ctx, c, client.TaskFilter{})
	own := slices.DeleteFunc(slices.Clone(targets), func(t target) bool {
		return !slices.ContainsFunc(filters, func(f client.TaskFilter) bool {
			return f.Framework == t.framework || f.User != "" && f.User == t.tasks[0].User
		})
	})
	if len(own) == 0 {
		return targets, err
	}
	return own, err
}
