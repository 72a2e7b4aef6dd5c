package holds

import (
	"iter"
	"slices"
	"time"

	"github.com/allot/allot/allocation/internal/ends"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/store"
)

// Review comes before a pass. It ends the holds that are no longer earned. The first of a run moves the others to where they are met soonest.
func (k *Keeper) Review() {
	tb := k.Table
	for _, h := range slices.Clone(tb.all) {
		if !k.stands(h) {
			k.Release(h.Unit)
		}
	}
	k.endSecondHolds()
	tb.Foresee()
	steps := len(k.Plan.Steps)
	for _, h := range slices.Clone(tb.all) {
		if !h.Claim {
			k.barOverruns(h)
			if !k.reviewed {
				k.move(h)
			}
			k.watch(h)
		}
	}
	k.reviewed = true
	if len(k.Plan.Steps) > steps {
		tb.Foresee()
	}
	k.last = lastHold{}
}

// endSecondHolds leaves each queue its oldest hold. It can have two where the store has refused
// the step that placed one holder, and has applied the step that began the next hold.
func (k *Keeper) endSecondHolds() {
	tb := k.Table
	if !slices.ContainsFunc(tb.all, func(h *Hold) bool { return !h.Claim && tb.InQueue(h.Unit.Queue) != h }) {
		return
	}
	clear(tb.byQueue)
	for _, h := range slices.Clone(tb.all) {
		switch q := h.Unit.Queue; {
		case h.Claim:
		case tb.byQueue[q] == nil:
			tb.byQueue[q] = h
		default:
			k.Release(h.Unit)
		}
	}
}

func (k *Keeper) stands(h *Hold) bool {
	tb, u := k.Table, h.Unit
	switch {
	case !h.isWhole() || !tb.Mirror.Members[u.Member()].Record.Active:
		return false
	case h.Claim:
		return true
	case !tb.couldRun(u), h.record().Quota && tb.boundsTo(u, h.record().Scope) == nil:
		return false
	}
	if _, limited := tb.limiter(u); limited && !h.record().Quota {
		return false
	}
	for i, a := range tb.agentsOf(h) {
		shared := slices.ContainsFunc(tb.agents[a.Slot].holds, func(other *Hold) bool { return other != h })
		if shared || !u.Tasks[i].Demand.Admits(a) || !tb.Reach.modelSuits(u, a) {
			return false
		}
	}
	return true
}

// barOverruns remembers the frameworks whose tasks have passed a hold on a guess, and now delay it.
func (k *Keeper) barOverruns(h *Hold) {
	record := *h.record()
	var barred []string
	if record.Barred != nil {
		barred = *record.Barred
	}
	known := len(barred)
	for r := range h.blockers {
		framework := r.Task.Record.FrameworkID
		if h.isDelayedBy(r) && r.Start.After(record.Since) && len(barred) < maxBarred && !slices.Contains(barred, framework) {
			barred = append(slices.Clip(barred), framework)
		}
	}
	if len(barred) > known {
		record.Barred = new(barred)
		k.note(h, record)
	}
}

// move takes a hold to better agents, if there are any.
func (k *Keeper) move(h *Hold) {
	tb := k.Table
	if !h.hasRoom() {
		return
	}
	limit := longestLimit(h.Unit)
	if slices.ContainsFunc(tb.agentsOf(h), func(a *fit.Agent) bool { return tb.Closes(a, h.room.at, limit) }) {
		h.room.at, h.foreseen = ends.Never, 0
	}
	if agents := tb.scout.better(h); agents != nil {
		k.change(h.Unit, h.record(), agents)
		tb.foreseeRoom(h)
		k.bringForward(h)
	}
}

// bringForward has the timeout of a hold that has moved count from its new agents, if that is sooner.
// An overdue one is not hurried: it would lose what it has gathered, and start again.
func (k *Keeper) bringForward(h *Hold) {
	record, due := *h.record(), dueOf(h.blockers, k.Table.Mirror.Now)
	if due.Before(record.ProgressAt) && !k.Table.isOverdue(h.Unit) {
		record.ProgressAt = due
		k.note(h, record)
	}
}

// ownPatience is how many timeouts a hold lasts that keeps no agent idle and nobody else waiting.
const ownPatience = 24

// watch notes a hold's progress, and drops it when it has kept resources idle in vain.
func (k *Keeper) watch(h *Hold) {
	if !h.hasRoom() && h.quota.gathered.IsZero() {
		return
	}
	now, record := k.Table.Mirror.Now, *h.record()
	missing, due := h.room.missing+h.quota.missing, dueOf(h.blockers, now)
	timeout := k.Timeout
	if !record.ProgressAt.Add(timeout).After(now) && k.Table.delaysOnlyItself(h) {
		timeout *= ownPatience
	}
	timedOut := !record.ProgressAt.Add(timeout).After(now)
	switch {
	case h.At().Equal(ends.Never):
		k.drop(h, nil)
		return
	case missing < record.Missing, timedOut && due.After(now) && lateOf(h) == nil:
		record.Missing, record.ProgressAt = min(missing, record.Missing), due
		k.note(h, record)
	case timedOut:
		k.drop(h, lateOf(h))
		return
	}
	k.remindAt(record.ProgressAt.Add(timeout))
	for r := range h.blockers {
		if r.Basis == ends.Guess || r.Basis == ends.Overrun {
			k.remindAt(r.At)
		}
	}
}

// dueOf returns the time from which a hold's timeout counts. Guesses are rough, so each counts double.
func dueOf(blockers iter.Seq[*ends.Release], now time.Time) time.Time {
	due := now.UTC()
	for r := range blockers {
		switch r.Basis {
		case ends.Limit, ends.Overrun:
			due = ends.Later(due, r.At)
		case ends.Guess:
			due = ends.Later(due, r.At.Add(r.At.Sub(r.Start)))
		case ends.None:
		}
	}
	return due
}

// lateOf returns the blockers of a hold that have outlived their guesses, or have none.
func lateOf(h *Hold) (late []*ends.Release) {
	for r := range h.blockers {
		if r.Basis >= ends.Overrun {
			late = append(late, r)
		}
	}
	return late
}

// drop ends a hold that has not been met, and has its unit pause. No hold counts on the late tasks
// until they are twice as old, so that frameworks which take turns cannot keep the same agents idle.
func (k *Keeper) drop(h *Hold, late []*ends.Release) {
	now := k.Table.Mirror.Now
	for _, t := range h.Unit.Tasks {
		t.NoHoldUntil = now.Add(k.Timeout)
	}
	k.Ended++
	step := k.change(h.Unit, nil, nil)
	for _, r := range late {
		if r.Task.Record.State != store.TaskPending {
			r.Task.NoHoldUntil = now.Add(max(k.Timeout, now.Sub(r.Start)))
			step.Late = append(step.Late, *r.Task)
			k.Table.Ends.Changed(r.Agent)
		}
	}
}
