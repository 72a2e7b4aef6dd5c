package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/internal/simulator/trace"
	"github.com/allot/allot/store"
)

// idDigits is enough for [trace.MaxTasks].
const idDigits = 8

type phase uint8

const (
	unsent phase = iota
	waiting
	running
	// parked tasks were withdrawn to break a stall, and are still waiting as far as their owner is concerned.
	parked
	// heldBack tasks wait for their user to have room in the queue.
	heldBack
	ended
)

// task is one task of the trace. Its id in the books is its position in the replay.
type task struct {
	role *role
	// since is when it began to wait or to run, and waited the sum of its waits so far.
	since, waited time.Duration
	batch         int32
	position      int32 // in role.waiting
	evictions     int32
	phase         phase
	placed        bool
	// wasHeldBack says that time has passed while it was.
	wasHeldBack bool
}

// role is the tasks of exactly one role, without its descendants'.
type role struct {
	RoleResult
	allocated resources.Scalars
	waiting   []int32
	heldBack  int
	waits     []time.Duration
	// mostWaiting is the longest that waiting has been since the last sample.
	mostWaiting int
	// unexplained is the task-seconds of waiting since the last that were explained.
	explained, unexplained float64
}

func (r *replay) listTasks() {
	roles := map[string]*role{}
	r.ids = listIDs(r.Trace.Tasks)
	r.tasks, r.jobs = make([]task, 0, r.Trace.Tasks), make([]job, len(r.Trace.Jobs))
	for i := range r.Trace.Batches {
		b := &r.Trace.Batches[i]
		if roles[b.Role] == nil {
			roles[b.Role] = &role{RoleResult: RoleResult{Role: b.Role, Outcome: newOutcome()}}
		}
		r.firstTask = append(r.firstTask, len(r.tasks))
		r.limits = append(r.limits, b.TimeLimit)
		r.jobs[b.Job].count(&r.Trace.Jobs[b.Job], b, len(r.tasks))
		for range b.Count {
			r.tasks = append(r.tasks, task{role: roles[b.Role], batch: int32(i)})
		}
		if b.Stage == trace.Timed || b.Stage == trace.Master {
			r.arrivals = append(r.arrivals, i)
		}
	}
	slices.SortStableFunc(r.arrivals, func(a, b int) int { return cmp.Compare(r.Trace.Batches[a].Submit, r.Trace.Batches[b].Submit) })
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		r.roles = append(r.roles, roles[name])
	}
}

func (r *replay) batchOf(i int32) *trace.Batch { return &r.Trace.Batches[r.tasks[i].batch] }
func (r *replay) jobOf(i int32) *job           { return &r.jobs[r.batchOf(i).Job] }

// copyOf returns a task's position in its batch.
func (r *replay) copyOf(i int32) int           { return int(i) - r.firstTask[r.tasks[i].batch] }
func (r *replay) shapeOf(i int32) *store.Shape { return r.batchOf(i).ShapeOf(r.copyOf(i)) }

// idOf returns a task's id in the books.
func (r *replay) idOf(i int32) string { return r.ids[i*idDigits:][:idDigits] }

// listIDs numbers the tasks in one string. The books compare ids all the time, which is quicker when neighbours are near in memory.
func listIDs(tasks int) string {
	ids := make([]byte, 0, tasks*idDigits)
	for i := range tasks {
		ids = fmt.Appendf(ids, "%0*d", idDigits, i)
	}
	return string(ids)
}

// nameOf returns what the trace calls a task. Copies are numbered as the API numbers them.
func (r *replay) nameOf(i int32) string {
	if b := r.batchOf(i); b.Count == 1 {
		return b.ID
	}
	return r.batchOf(i).ID + "-" + strconv.Itoa(r.copyOf(i))
}

func (r *replay) arrive(batch int) error {
	b := &r.Trace.Batches[batch]
	if err := r.register(&r.jobs[b.Job]); err != nil {
		return trace.At(r.Trace.File, b.Line, err)
	}
	tasks := make([]int32, b.Count)
	for i := range tasks {
		tasks[i] = int32(r.firstTask[batch] + i)
	}
	return r.submit(tasks)
}

// resubmit submits tasks that are in order, each batch's together.
func (r *replay) resubmit(tasks []int32) error {
	for len(tasks) > 0 {
		n := 1
		for n < len(tasks) && r.tasks[tasks[n]].batch == r.tasks[tasks[0]].batch {
			n++
		}
		if err := r.submit(tasks[:n]); err != nil {
			return err
		}
		tasks = tasks[n:]
	}
	return nil
}

// move takes a task to its next phase, and books the time that it spent in the last.
func (r *replay) move(i int32, next phase) {
	t, size := &r.tasks[i], &r.shapeOf(i).Request.Resources.Unreserved.Scalars
	switch role := t.role; t.phase {
	case waiting:
		last := role.waiting[len(role.waiting)-1]
		role.waiting[t.position], r.tasks[last].position = last, t.position
		role.waiting = role.waiting[:len(role.waiting)-1]
		t.waited += r.now - t.since
		r.mayRetry(r.jobOf(i).client)
	case heldBack:
		role.heldBack--
		r.jobOf(i).heldBack--
		if r.now > t.since {
			t.waited, t.wasHeldBack = t.waited+r.now-t.since, true
			r.blame(i, reasonQueueFull, (r.now - t.since).Seconds())
		}
	case parked:
		t.waited += r.now - t.since
		r.blame(i, reasonMasters, (r.now - t.since).Seconds())
	case running:
		if e, known := r.endingOf(i); known {
			r.endings.Delete(e)
		}
		role.allocated.Sub(size)
		r.allocated.Sub(size)
		r.running--
		r.credit(i, func(o *Outcome) { o.addUse(size, r.now-t.since) })
		r.result.End = r.now
	}
	t.phase, t.since = next, r.now
	r.lastMove = r.now
	switch next {
	case waiting:
		t.position = int32(len(t.role.waiting))
		t.role.waiting = append(t.role.waiting, i)
	case heldBack:
		t.role.heldBack++
		r.jobOf(i).heldBack++
	case running:
		t.placed = true
		t.role.allocated.Add(size)
		r.allocated.Add(size)
		r.running++
	case ended:
		r.done++
	}
}

// credit counts something about a task for its role, and for its user if it has one.
func (r *replay) credit(i int32, count func(*Outcome)) {
	count(&r.tasks[i].role.Outcome)
	if u := r.jobOf(i).user; u != nil {
		count(&u.Outcome)
	}
}

func (r *replay) start(i int32, record *store.Task) error {
	r.move(i, running)
	if r.Placed != nil {
		r.Placed(r.nameOf(i), record.AgentID, r.now)
	}
	if e, known := r.endingOf(i); known {
		r.endings.Set(e)
	}
	if r.batchOf(i).Stage != trace.Master {
		return nil
	}
	return r.submitStage(r.jobOf(i))
}

// evict ends an evicted task at once, unless the lack of a grace period has done so. Its work is lost.
func (r *replay) evict(i int32, record *store.Task) (err error) {
	t := &r.tasks[i]
	t.evictions++
	r.credit(i, func(o *Outcome) {
		o.Preempted++
		o.LostSeconds += (r.now - t.since).Seconds()
	})
	r.move(i, unsent)
	if record.State == store.TaskKilling {
		_, err = r.state.UpdateTask(record.FrameworkID, record.ID, store.TaskKilled, "")
	}
	return err
}

// finish ends a task for good: it has done its work, or has reached its time limit with work left.
func (r *replay) finish(i int32) error {
	j, b, state := r.jobOf(i), r.batchOf(i), store.TaskFinished
	if r.runTimeOf(i) < b.Duration {
		state = store.TaskKilled
		r.credit(i, func(o *Outcome) { o.TimedOut++ })
	}
	r.move(i, ended)
	if _, err := r.state.UpdateTask(j.ID, r.idOf(i), state, ""); err != nil {
		return err
	}
	stage := b.Stage
	j.left[stage]--
	switch {
	case j.left == [4]int{}:
		if !j.incomplete {
			r.result.Jobs = append(r.result.Jobs, JobResult{Job: j.Job, Finished: r.now})
		}
		return r.retire(j)
	case j.left == [4]int{trace.Master: 1}:
		return r.finish(j.master)
	case stage == trace.Map && j.left[trace.Map] == 0:
		return r.submitStage(j)
	}
	return nil
}
