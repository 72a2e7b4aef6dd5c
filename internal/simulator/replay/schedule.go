package replay

import (
	"time"

	"github.com/allot/allot/internal/simulator/trace"
)

// slowdownFloor is the least run time that a slowdown is measured against, so that the briefest jobs do not decide the mean.
const slowdownFloor = 10 * time.Second

// Entry is what became of one row or job of the trace.
type Entry struct {
	ID, Role, User string
	// Wait is the longest of its tasks' waits, and RunTime of their run times.
	// For a job whose stages follow each other, both are summed over the stages.
	Submit, Wait, RunTime time.Duration
	// Evictions counts those of all its tasks.
	Evictions int
	// Placed says that all its tasks were placed. Without that, Wait means nothing.
	Placed bool
}

// slowdown is the bounded slowdown: how many times longer it took than if it had not waited.
func (e *Entry) slowdown() float64 {
	return max(1, (e.Wait+e.RunTime).Seconds()/max(e.RunTime, slowdownFloor).Seconds())
}

// schedule returns the entries in the order of the trace.
func (r *replay) schedule() []Entry {
	entries := make([]Entry, 0, len(r.Trace.Batches))
	for first := 0; first < len(r.tasks); {
		b := r.batchOf(int32(first))
		entry, end := Entry{ID: b.ID, Role: b.Role, User: r.jobs[b.Job].User, Submit: b.Submit, Placed: true}, first+b.Count
		if j := &r.jobs[b.Job]; b.Stage == trace.Master {
			entry.ID, end = j.Name, int(j.end)
		}
		r.sumTasks(&entry, int32(first), int32(end))
		entries, first = append(entries, entry), end
	}
	return entries
}

func (r *replay) sumTasks(e *Entry, first, end int32) {
	var stages [trace.Reduce + 1]struct{ wait, run time.Duration }
	for i := first; i < end; i++ {
		t, stage := &r.tasks[i], &stages[r.batchOf(i).Stage]
		stage.wait, stage.run = max(stage.wait, t.waited), max(stage.run, r.runTimeOf(i))
		e.Evictions += int(t.evictions)
		e.Placed = e.Placed && t.placed
	}
	for _, stage := range stages {
		e.Wait += stage.wait
		e.RunTime += stage.run
	}
}

// means returns the mean wait in seconds and the mean slowdown of the entries that were placed, or zeros if none was.
func means(entries []Entry) (wait, slowdown float64) {
	placed := 0.0
	for i := range entries {
		if e := &entries[i]; e.Placed {
			placed++
			wait += e.Wait.Seconds()
			slowdown += e.slowdown()
		}
	}
	return rounded(wait / max(placed, 1)), rounded(slowdown / max(placed, 1))
}
