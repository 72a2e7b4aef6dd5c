package holds

import (
	"math"
	"time"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
)

// future has an entry for each step in the line of each agent that could be held: the soonest first, and then the emptiest agent.
type future struct {
	steps fit.Sorted
	// byAgent has what is in steps, by slot, as of a version of the timeline.
	byAgent [][]fit.Entry
	version int
}

func levelOf(at time.Time) float64 { return float64(at.UnixMicro()) }

func (sc *scout) updateFuture() {
	f := &sc.future
	if sc.Index.Exhaustive {
		*f = future{}
	}
	f.byAgent = append(f.byAgent, make([][]fit.Entry, len(sc.table.agents)-len(f.byAgent))...)
	if f.version == sc.Ends.Version() {
		return
	}
	changed := sc.Ends.CatchUp(&f.version)
	// All go before any comes, since an id may have moved to another slot.
	for _, slot := range changed {
		for i := range f.byAgent[slot] {
			f.steps.Remove(&f.byAgent[slot][i])
		}
	}
	for _, slot := range changed {
		f.byAgent[slot] = sc.appendSteps(f.byAgent[slot][:0], sc.Index.Agents()[slot])
		for i := range f.byAgent[slot] {
			f.steps.Insert(&f.byAgent[slot][i])
		}
	}
}

func (sc *scout) appendSteps(entries []fit.Entry, a *fit.Agent) []fit.Entry {
	line := sc.Ends.Line(a.Slot)
	if !a.Open || sc.table.On(a) != nil {
		return entries
	}
	total, free := a.Record.Resources.Scalars(), line.Now().Resources.Scalars()
	inUse := 1 - free.Fraction(&total)/max(total.Fraction(&total), 1)
	for i := range line.Steps {
		e := fit.Entry{Level: levelOf(line.Steps[i].At), Tie: uint32(inUse * math.MaxInt32), ID: a.Record.ID, Free: fit.FreeVector(&line.Steps[i].Free), Agent: a}
		// Steps within a microsecond count as the last of them.
		if last := len(entries) - 1; last >= 0 && entries[last].Level == e.Level {
			entries = entries[:last]
		}
		entries = append(entries, e)
	}
	return entries
}

// maxTies is how many agents a search compares that are equally soon.
const maxTies = 8

// considerOpen considers, for a task, the agents that are not held and that it is worth waiting for.
func (sc *scout) considerOpen(best *choice, t *queue.Task, worth func(*fit.Agent) bool) {
	if named, few := sc.Index.Named(t.Demand.Scope); few {
		for _, a := range named {
			// The line is read in any case, so that its next change is logged.
			if sc.Ends.Line(a.Slot) != nil && a.Open && sc.table.On(a) == nil && worth(a) {
				sc.consider(best, t, a)
			}
		}
		return
	}
	sc.updateFuture()
	upTo, ties := levelOf(best.at), 0
	for e := range sc.future.steps.Having(new(t.Demand.Size.Vector()), &upTo) {
		if worth(e.Agent) && sc.consider(best, t, e.Agent) {
			upTo = levelOf(best.at)
			ties++
		}
		if ties == maxTies {
			return
		}
	}
}
