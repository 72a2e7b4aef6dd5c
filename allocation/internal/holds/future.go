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

func (tb *Table) updateFuture() {
	f := &tb.future
	if tb.Index.Exhaustive {
		*f = future{}
	}
	f.byAgent = append(f.byAgent, make([][]fit.Entry, len(tb.agents)-len(f.byAgent))...)
	if f.version == tb.Ends.Version() {
		return
	}
	changed := tb.Ends.CatchUp(&f.version)
	// All go before any comes, since an id may have moved to another slot.
	for _, slot := range changed {
		for i := range f.byAgent[slot] {
			f.steps.Remove(&f.byAgent[slot][i])
		}
	}
	for _, slot := range changed {
		f.byAgent[slot] = tb.appendSteps(f.byAgent[slot][:0], tb.Index.Agents()[slot])
		for i := range f.byAgent[slot] {
			f.steps.Insert(&f.byAgent[slot][i])
		}
	}
}

func (tb *Table) appendSteps(entries []fit.Entry, a *fit.Agent) []fit.Entry {
	line := tb.Ends.Line(a.Slot)
	if !a.Open || tb.On(a) != nil {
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
func (tb *Table) considerOpen(best *choice, t *queue.Task, worth func(*fit.Agent) bool) {
	if named, few := tb.Index.Named(t.Demand.Scope); few {
		for _, a := range named {
			// The line is read in any case, so that its next change is logged.
			if tb.Ends.Line(a.Slot) != nil && a.Open && tb.On(a) == nil && worth(a) {
				tb.consider(best, t, a)
			}
		}
		return
	}
	tb.updateFuture()
	upTo, ties := levelOf(best.at), 0
	for e := range tb.future.steps.Having(new(t.Demand.Size.Vector()), &upTo) {
		if worth(e.Agent) && tb.consider(best, t, e.Agent) {
			upTo = levelOf(best.at)
			ties++
		}
		if ties == maxTies {
			return
		}
	}
}
