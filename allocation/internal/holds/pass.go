package holds

import (
	"slices"
	"time"

	"github.com/allot/allot/allocation/internal/ends"
	"github.com/allot/allot/allocation/internal/fair"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/internal/resources"
)

// Anyone may have what is free beside a hold. This file says who may have what it has set aside.

// Asker is a member that would like a task placed, or an offer.
type Asker struct {
	Member int
	// Unit is nil for an offer. Limit is the time limit of the task, or zero.
	Unit  *queue.Unit
	Limit time.Duration
	// Booked is what the unit's other tasks have added to the member's usage, on trial.
	Booked resources.Scalars
	// Claiming says that the unit looks for room to claim, or has a claim. That goes before any hold on an agent.
	Claiming bool
	// Choice has the agents that the unit may use.
	fit.Choice
	// displacing says that the unit would only hold in another's place.
	displacing bool
}

// Kind returns the kind of grant that is asked for.
func (who *Asker) Kind() quota.Kind {
	if who.Unit == nil {
		return quota.Offer
	}
	return who.Unit.Kind
}

// passes reports whether an asker may have what one part of a hold has set aside.
func (tb *Table) passes(who *Asker, h *Hold, part *forecast) bool {
	return h.Unit == who.Unit || tb.endsInTime(who, h) || tb.outranks(who, h, part)
}

// endsInTime reports whether a task is expected to end before a hold's unit can start.
func (tb *Table) endsInTime(who *Asker, h *Hold) bool {
	u := who.Unit
	if u == nil {
		return false
	}
	end, basis := ends.IfStarted(tb.Mirror, who.Member, who.Limit)
	if end.After(h.From()) {
		return false
	}
	// A priority is its owner's word on what matters, which a guess should not put at risk.
	yields := u.Queue == h.Unit.Queue && u.Yields(h.Unit.Turn)
	return basis == ends.Limit || !yields && !h.bars(u.Tasks[0].Record.FrameworkID)
}

// maxBarred is how many frameworks may delay a hold by a wrong guess before nobody passes it on a guess.
const maxBarred = 8

// isDelayedBy reports whether a task has outlived its guess, and is now the last that the hold waits for.
func (h *Hold) isDelayedBy(r *ends.Release) bool {
	return r.Basis == ends.Overrun && !r.At.Before(h.From())
}

// bars reports whether a framework's guesses have failed the hold.
func (h *Hold) bars(framework string) bool {
	if barred := h.record().Barred; barred != nil && (len(*barred) >= maxBarred || slices.Contains(*barred, framework)) {
		return true
	}
	for r := range h.blockers {
		if h.isDelayedBy(r) && r.Task.Record.FrameworkID == framework {
			return true
		}
	}
	return false
}

// outranks reports whether it is the asker's turn rather than that of a hold's unit.
func (tb *Table) outranks(who *Asker, h *Hold, part *forecast) bool {
	u, holder := who.Unit, h.Unit
	switch {
	case u != nil && u.Queue == holder.Queue:
		return u.Before(holder.Turn)
	case u != nil && u == tb.ahead:
		return !tb.isOverdue(holder) || tb.compareOverdue(u, holder) < 0
	case tb.isOverdue(holder):
		return false
	case u == nil && tb.Mirror.Members[who.Member].Idle, u != nil && !tb.leads(u):
		return false
	}
	// Gathering lowers the shares of those who had the room. If that alone let them
	// back on, a large task could starve, so the asker is charged with what is gathered.
	asker := fair.Supposed{Member: who.Member, More: part.gathered, Less: who.Booked, Submits: u != nil}
	// Once all is gathered, two that would take as much as each other go by the fair order alone.
	if ready := h.At().IsZero(); ready && u == nil {
		asker.More = resources.Scalars{}
	} else if ready {
		asker.More.Sub(&u.Ask)
	}
	// Shares by what each member wants can rank three in a circle, and a hold would go round it. Plain shares cannot.
	if who.displacing && !tb.Shares.HasLess(&asker, &fair.Supposed{Member: holder.Member()}) {
		return false
	}
	return tb.Shares.HasLess(&asker, &fair.Supposed{Member: holder.Member(), Submits: true})
}

// MayOutrankAfter reports whether any unit after one in its queue could have what a hold has set aside, other than by ending in time.
func (tb *Table) MayOutrankAfter(u *queue.Unit) bool {
	if len(tb.all) == 0 {
		return false
	}
	own := tb.byQueue[u.Queue]
	return tb.firstOf(u).Seq != u.Seq() && tb.leads(u) || own != nil && u.Before(own.Unit.Turn)
}

// MayClaim reports whether a unit that is owed nothing may claim an agent, which ends any hold there.
func (tb *Table) MayClaim(u *queue.Unit, a *fit.Agent) bool {
	h := tb.On(a)
	return h == nil || h.Claim || h.Unit == u || tb.displaces(u, h, &h.room)
}

// displaces reports whether a unit may hold in place of one part of a hold.
func (tb *Table) displaces(u *queue.Unit, h *Hold, part *forecast) bool {
	return tb.outranks(&Asker{Member: u.Member(), Unit: u, displacing: true}, h, part)
}

// Closes reports whether an agent's maintenance window rules out a task with a limit, or with none, that starts at a time.
func (tb *Table) Closes(a *fit.Agent, start time.Time, limit time.Duration) bool {
	w := a.Record.Maintenance
	if w == nil {
		return false
	}
	if !ends.Known(start) || start.IsZero() {
		start = tb.Mirror.Now
	}
	if w.Duration > 0 && !w.Start.Add(w.Duration).After(start) {
		return false
	}
	if limit > 0 {
		start = start.Add(limit).Add(tb.Mirror.Grace)
	}
	return w.Start.Before(start)
}
