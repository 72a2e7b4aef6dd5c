package replay

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/internal/simulator/trace"
)

// This file ends tasks at their time limits, whether the trace or a rule gave them.

func (r *replay) limitOf(i int32) time.Duration { return r.limits[r.tasks[i].batch] }

// runTimeOf is how long a task runs once it is placed: its duration, unless its limit ends it sooner.
func (r *replay) runTimeOf(i int32) time.Duration {
	duration := r.batchOf(i).Duration
	return min(duration, cmp.Or(r.limitOf(i), duration))
}

// endingOf returns when a running task ends. A master lasts as long as its job, so only a limit gives it a time.
func (r *replay) endingOf(i int32) (e ending, known bool) {
	if r.batchOf(i).Stage == trace.Master {
		return ending{r.tasks[i].since + r.limitOf(i), i}, r.limitOf(i) > 0
	}
	return ending{r.tasks[i].since + r.runTimeOf(i), i}, true
}

// finishAtLimits ends the tasks whose time limits run out now, an instant before the store would kill them.
// Otherwise one that needs exactly its limit could not finish.
func (r *replay) finishAtLimits() error {
	var due, masters []int32
	r.endings.Scan(func(e ending) bool {
		switch limit := r.limitOf(e.task); {
		case e.at > r.now:
			return false
		case r.batchOf(e.task).Stage == trace.Master:
			masters = append(masters, e.task)
		// A master that runs out now comes just before its job's tasks, which may be its last.
		case limit > 0 && (r.batchOf(e.task).Duration >= limit || len(masters) > 0 && r.jobOf(masters[len(masters)-1]) == r.jobOf(e.task)):
			due = append(due, e.task)
		}
		return true
	})
	for _, i := range slices.Concat(due, masters) {
		r.state.Advance(r.Trace.Origin.Add(r.now - time.Nanosecond))
		end := r.finish
		if r.batchOf(i).Stage == trace.Master {
			end = r.timeOutJob
		}
		if err := end(i); err != nil {
			return err
		}
	}
	return nil
}

// timeOutJob ends a job with its master, unless it has just finished.
func (r *replay) timeOutJob(master int32) error {
	j := r.jobOf(master)
	if r.tasks[master].phase == ended {
		return nil
	}
	for i := master; i < j.end; i++ {
		if r.tasks[i].phase == running {
			r.credit(i, func(o *Outcome) { o.TimedOut++ })
		}
		if r.tasks[i].phase != ended {
			r.giveUp(i, allocation.Reason{Code: reasonUnsent, Detail: "Its job ended first, because its master reached its time limit."})
		}
	}
	return r.retire(j)
}
