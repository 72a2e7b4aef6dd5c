package replay

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/internal/simulator/trace"
	"github.com/allot/allot/store"
)

// This file is what clients do when a rule refuses a submission. The books decide what is refused.

// client is whom the rules count: a user, or a job that has none.
type client struct {
	// backlogs has one entry for each role in which tasks have been held back.
	backlogs []*backlog
	// mayRetry says that it is in [replay.retrying].
	mayRetry bool
}

// backlog is what a client has held back in one role, oldest first. Each entry is of one batch.
type backlog struct {
	role    *role
	entries [][]int32
}

func (c *client) backlogIn(role *role) *backlog {
	if i := slices.IndexFunc(c.backlogs, func(b *backlog) bool { return b.role == role }); i >= 0 {
		return c.backlogs[i]
	}
	return nil
}

// submit submits tasks of one batch, or holds them back until their user may have more waiting.
func (r *replay) submit(tasks []int32) error {
	c, role := r.jobOf(tasks[0]).client, r.tasks[tasks[0]].role
	queue := c.backlogIn(role)
	if queue == nil || len(queue.entries) == 0 {
		if err := r.send(tasks); !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
	if most, ruler := r.mostWaitingIn(role.Role); r.batchOf(tasks[0]).Gang && len(tasks) > most {
		return r.drop(tasks, allocation.Reason{Code: reasonQueueFull, Detail: fmt.Sprintf(
			"It was refused: its gang has %d tasks, and the rule max_waiting_tasks_per_user of the role %q is %d.", len(tasks), ruler, most)})
	}
	if queue == nil {
		queue = &backlog{role: role}
		c.backlogs = append(c.backlogs, queue)
	}
	queue.entries = append(queue.entries, slices.Clone(tasks))
	for _, i := range tasks {
		r.move(i, heldBack)
	}
	// Some of them may fit where all do not.
	r.mayRetry(c)
	return r.retry()
}

// send makes one submission. It returns a [store.ErrConflict] if there is no room in the queue for it.
func (r *replay) send(tasks []int32) error {
	b, specs := r.batchOf(tasks[0]), make([]store.TaskSpec, len(tasks))
	for n, i := range tasks {
		specs[n] = store.TaskSpec{
			ID: r.idOf(i), Role: b.Role, Shape: r.shapeOf(i), Preemptible: b.Preemptible, Priority: b.Priority, TimeLimit: b.TimeLimit,
			Same: b.Same, EndTogether: b.EndTogether,
		}
	}
	submitted, _, err := r.state.Submit(r.jobs[b.Job].ID, specs, b.Gang)
	if refusal, ok := errors.AsType[*store.Error](err); ok && refusal.Field == "time_limit_seconds" {
		return r.drop(tasks, allocation.Reason{Code: reasonLimitTooLong, Detail: "It was refused: its time limit of " + refusal.Detail + "."})
	}
	if err != nil {
		return trace.At(r.Trace.File, b.Line, err)
	}
	r.limits[r.tasks[tasks[0]].batch] = submitted[0].TimeLimit
	for _, i := range tasks {
		r.move(i, waiting)
	}
	return nil
}

// mostWaitingIn returns the strictest bound on a user's waiting tasks, and the role that sets it.
func (r *replay) mostWaitingIn(role string) (most int, ruler string) {
	most = math.MaxInt
	for ; role != ""; role = resources.ParentOf(role) {
		if settings, err := r.state.Rules(role); err == nil && cmp.Or(settings.Rules.MaxWaitingTasksPerUser, most) < most {
			most, ruler = settings.Rules.MaxWaitingTasksPerUser, role
		}
	}
	return most, ruler
}

func (r *replay) mayRetry(c *client) {
	if len(c.backlogs) > 0 && !c.mayRetry {
		c.mayRetry = true
		r.retrying = append(r.retrying, c)
	}
}

// retry has the clients that may have room now submit what they have held back, oldest first.
func (r *replay) retry() error {
	for ; len(r.retrying) > 0; r.retrying = r.retrying[1:] {
		c := r.retrying[0]
		c.mayRetry = false
		if err := r.drain(slices.Clone(c.backlogs)); err != nil {
			return err
		}
	}
	return nil
}

// drain submits from backlogs until each is empty or has been refused.
func (r *replay) drain(open []*backlog) error {
	for {
		open = slices.DeleteFunc(open, func(b *backlog) bool { return !r.trim(b) })
		if len(open) == 0 {
			return nil
		}
		oldest := slices.MinFunc(open, func(a, b *backlog) int { return r.compareAges(a.entries[0][0], b.entries[0][0]) })
		if err := r.send(r.nextOf(oldest)); errors.Is(err, store.ErrConflict) {
			open = slices.DeleteFunc(open, func(b *backlog) bool { return b == oldest })
		} else if err != nil {
			return err
		}
	}
}

func (r *replay) compareAges(a, b int32) int {
	return cmp.Or(cmp.Compare(r.tasks[a].since, r.tasks[b].since), cmp.Compare(a, b))
}

// trim takes from the front of a backlog what is no longer held back, and reports whether anything is left.
func (r *replay) trim(b *backlog) bool {
	for len(b.entries) > 0 {
		switch first := b.entries[0]; {
		case len(first) == 0:
			b.entries = b.entries[1:]
		case r.tasks[first[0]].phase != heldBack:
			b.entries[0] = first[1:]
		default:
			return true
		}
	}
	return false
}

// nextOf returns the least that can be submitted from a backlog: one task, or a gang.
func (r *replay) nextOf(b *backlog) []int32 {
	if first := b.entries[0]; r.batchOf(first[0]).Gang {
		return first
	}
	return b.entries[0][:1]
}

// drop gives up on tasks of one job that are not in the books. The rest of the job goes on.
func (r *replay) drop(tasks []int32, why allocation.Reason) error {
	j := r.jobOf(tasks[0])
	j.incomplete = true
	for _, i := range tasks {
		r.giveUp(i, why)
		j.left[r.batchOf(i).Stage]--
	}
	if j.left == [4]int{} {
		return r.retire(j)
	}
	return nil
}
