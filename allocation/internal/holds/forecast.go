package holds

import (
	"slices"
	"time"

	"github.com/allot/allot/allocation/internal/ends"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/internal/resources"
)

// prospect is how well some agents, or quota, would serve a unit.
type prospect struct {
	// at is when it is expected to have enough: the zero time for now, a real time, [ends.Unknown] or [ends.Never].
	at time.Time
	// missing measures how far it is from that.
	missing float64
}

// forecast is what is expected of one part of a hold. It stands still during a pass.
type forecast struct {
	prospect
	// from is the real time, or now, before which the unit is not expected to start.
	from time.Time
	// gathered is what is free for the unit already.
	gathered resources.Scalars
	// blockers is the tasks whose ends it waits for.
	blockers []ends.Release
}

// At returns when the unit is expected to start: the zero time for now, a real time, [ends.Unknown] or [ends.Never].
func (h *Hold) At() time.Time { return ends.Later(h.room.at, h.quota.at) }

// From returns the time by which a task has to end in order to pass the hold.
func (h *Hold) From() time.Time { return ends.Later(h.room.from, h.quota.from) }

func (h *Hold) blockers(yield func(*ends.Release) bool) {
	for _, list := range [][]ends.Release{h.room.blockers, h.quota.blockers} {
		for i := range list {
			if !yield(&list[i]) {
				return
			}
		}
	}
}

// Foresee brings the forecasts of all holds up to date, and with them what is set aside. Nothing may be booked on trial.
func (tb *Table) Foresee() {
	clear(tb.byBound)
	for _, h := range tb.all {
		tb.keepQuota(h)
		tb.foreseeRoom(h)
	}
	tb.foreseeQuota()
	tb.ahead = nil
	for _, h := range tb.all {
		if !h.hasRoom() {
			continue
		}
		if h.kept != nil {
			tb.keepRoom(h)
		}
		if tb.isOverdue(h.Unit) && (tb.ahead == nil || tb.compareOverdue(h.Unit, tb.ahead) < 0) {
			tb.ahead = h.Unit
		}
	}
}

func (tb *Table) foreseeRoom(h *Hold) {
	agents := tb.agentsOf(h)
	changed := func(a *fit.Agent) bool { return tb.Ends.HasChanged(a.Slot, h.foreseen) }
	if h.foreseen > 0 && !tb.Index.Exhaustive && !slices.ContainsFunc(agents, changed) {
		return
	}
	h.room = tb.forecastOn(h.Unit, agents, h.room.blockers[:0])
	h.foreseen = tb.Ends.Version()
	tb.keepRoom(h)
}

// forecastOn returns the forecast of a unit with its tasks on the given agents. It appends to blockers.
func (tb *Table) forecastOn(u *queue.Unit, agents []*fit.Agent, blockers []ends.Release) forecast {
	f := forecast{blockers: blockers}
	for a, tasks := range stakes(u, agents) {
		line := tb.Ends.Line(a.Slot)
		enough := func(free *resources.Pool) bool { return fitAll(tasks, free) }
		at := line.When(enough, ends.Unknown)
		f.at, f.missing = ends.Later(f.at, at), f.missing+missingOf(tasks, line.Now())
		if ends.Known(at) {
			f.from = ends.Later(f.from, at)
		} else {
			f.from = ends.Later(f.from, line.NotBefore(enough))
		}
		var size resources.Scalars
		for _, t := range tasks {
			size.Add(&t.Demand.Size)
		}
		free := line.Now().Resources.Scalars()
		f.gathered.Add(new(free.Min(size)))
		// If no amount is lacking, then devices, ports or reservations are, and any task may have them.
		lacking := size.Minus(free)
		for _, r := range line.Releases {
			if !r.At.After(at) && (lacking.IsZero() || new(r.Grant.Resources.Scalars()).Overlaps(&lacking)) {
				f.blockers = append(f.blockers, r)
			}
		}
	}
	return f
}

// fitAll reports whether some tasks fit a pool together.
func fitAll(tasks []*queue.Task, pool *resources.Pool) bool {
	if len(tasks) == 1 {
		return tasks[0].Demand.Fits(pool)
	}
	left := *pool
	for _, t := range tasks {
		grant, ok := t.Demand.Grant(&left)
		if !ok {
			return false
		}
		left.Take(&grant)
	}
	return true
}

// missingOf measures how far some tasks are from fitting a pool together.
func missingOf(tasks []*queue.Task, pool *resources.Pool) (missing float64) {
	for i, t := range tasks {
		missing += t.Demand.Missing(pool)
		if i+1 < len(tasks) {
			got, _ := t.Record.Shape.Request.Draw(&pool.Resources, t.Demand.Terms.ReservedTo)
			pool = new(*pool)
			pool.Take(&resources.Grant{Resources: got, GPUIndices: pool.Devices.Pick(got.GPUs())})
		}
	}
	return missing
}
