package allocation

import (
	"iter"
	"slices"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// takeback makes room for a task: by rescinding offers, and while claims are worked out, by evicting too.
type takeback struct {
	c *cluster
	// victims is nil until it is needed.
	victims *victims
	// evicting says that tasks may go too, and forShares that they may only where that is fair to their owners.
	evicting, forShares bool
	// gone has the tasks that this run has evicted, which the mirror still shows as running.
	gone map[*store.TaskBooks]bool
	// prospects is the scratch space of clearAgent, by slot.
	prospects []prospect
}

// startEvicting gives back on trial the tasks that will be gone within the grace period anyway.
func (tb *takeback) startEvicting(forShares bool) {
	c := tb.c
	tb.dropLists()
	tb.evicting, tb.forShares = true, forShares
	for _, a := range c.index.Agents() {
		for i := range a.Yielding {
			if t := &a.Yielding[i]; tb.isGoing(t) {
				c.try(new(taskBooking(a, t)), give)
			}
		}
	}
}

func (tb *takeback) isGoing(t *store.TaskBooks) bool {
	killing := t.Record.State == store.TaskKilling
	return tb.gone[t] || killing && !t.Record.KillAt.After(tb.c.mirror.Now.Add(tb.c.options.PreemptionGrace))
}

// evictable yields the tasks on an agent that could be evicted now.
func (tb *takeback) evictable(a *fit.Agent) iter.Seq[*store.TaskBooks] {
	return func(yield func(*store.TaskBooks) bool) {
		for i := 0; tb.evicting && i < len(a.Yielding); i++ {
			if t := &a.Yielding[i]; t.Record.Preemptible && !tb.isGoing(t) && !yield(t) {
				return
			}
		}
	}
}

// mostOn returns the most that could be taken back on an agent.
func (tb *takeback) mostOn(a *fit.Agent) (most resources.Vector) {
	for _, o := range a.Offers {
		most.Add(new(o.Resources.Scalars()).Vector())
	}
	for t := range tb.evictable(a) {
		most.Add(new(t.Record.Grant.Resources.Scalars()).Vector())
	}
	return most
}

// dropLists ends the evicting, if any.
func (tb *takeback) dropLists() {
	tb.victims, tb.evicting, tb.forShares = nil, false, false
	tb.c.borrowers.Clear()
	tb.c.offerHolders.Clear()
}

// rescinded follows the plan's taking back of an offer that is already given back in the mirror.
func (tb *takeback) rescinded(b *booking) {
	c := tb.c
	b.agent.Offers = slices.DeleteFunc(slices.Clone(b.agent.Offers), func(o *store.Offer) bool { return o == b.offer })
	c.mirror.OpenOffers--
	trim(tb.victims.offers, c.offerHolders, b.member)
	c.offered.loosen()
}

// evicted follows the plan's eviction of a task that is already given back on trial.
func (tb *takeback) evicted(b *booking) {
	if tb.gone == nil {
		tb.gone = map[*store.TaskBooks]bool{}
	}
	tb.gone[b.task] = true
	tb.c.quota.Evicted(b.agent.Slot, b.grant)
	trim(tb.victims.tasks, tb.c.borrowers, b.member)
}

// prepare lists the victims, if that is still to do, and reports whether there may be any.
func (tb *takeback) prepare() bool {
	c := tb.c
	if c.mirror.OpenOffers == 0 && !tb.evicting {
		return false
	}
	if tb.victims == nil {
		tb.victims = listVictims(tb)
	}
	if tb.prospects == nil {
		tb.prospects = make([]prospect, len(c.mirror.Agents))
	}
	return true
}

// makeRoom gives back on trial just enough that a task can be placed, and returns where. It notes in ar what that was.
func (tb *takeback) makeRoom(t *queue.Task, ar *arrangement) spot {
	c := tb.c
	if !tb.prepare() {
		return spot{}
	}
	c.offerHolders.Refresh()
	c.borrowers.Refresh()
	chosen := tb.choose(t, ar)
	if chosen.agent == nil {
		return spot{}
	}
	start := c.mark()
	taken, enough := tb.takeEnough(t, ar, chosen)
	if enough {
		taken = append(slices.Clip(ar.takenBack), tb.restoreNeedless(t, ar, chosen.agent, taken)...)
	}
	// Each grant that went lowered its holder's share, perhaps to below that of the unit's member.
	if !enough || slices.ContainsFunc(taken, func(b *booking) bool { return !tb.victims.mayTake(b, ar) }) {
		c.undo(start)
		return spot{}
	}
	ar.takenBack = taken
	grant, _ := ar.check(t, chosen.agent)
	return spot{chosen.agent, grant}
}

// takeEnough clears the chosen agent, and then takes back more for as long as quota blocks the task.
func (tb *takeback) takeEnough(t *queue.Task, ar *arrangement, chosen clearing) (taken []*booking, enough bool) {
	for _, b := range chosen.victims {
		if b.offer != nil {
			tb.c.try(b, give)
			taken = append(taken, b)
		}
	}
	for {
		var next *booking
		switch _, why := ar.check(t, chosen.agent); why.Code {
		case "":
			return taken, true
		case verdict.ClusterFull:
			// Tasks are chosen again one by one, since each eviction lowers a share.
			next = tb.victims.nextOn(chosen.agent, ar, chosen.within)
		case verdict.QuotaLimit, verdict.UserLimit:
			limiter, _ := tb.c.quota.Member(ar.Member).Tightest(t.Unit.Kind, why)
			next = tb.victims.firstWith(why.Resource, ar, limiter)
		case verdict.Headroom:
			next = tb.victims.firstWith(why.Resource, ar, tb.c.quota.Root())
		}
		if next == nil {
			return nil, false
		}
		tb.tryWithGang(next, give)
		taken = append(taken, next)
	}
}

// restoreNeedless puts back, last taken first, whatever the task can do without, and returns the rest.
func (tb *takeback) restoreNeedless(t *queue.Task, ar *arrangement, a *fit.Agent, taken []*booking) (needed []*booking) {
	for _, b := range slices.Backward(taken) {
		start := tb.c.mark()
		tb.tryWithGang(b, take)
		if _, why := ar.check(t, a); why.Blocks() {
			tb.c.undo(start)
			needed = append(needed, b.withGang()...)
		}
	}
	return needed
}

// withGang returns the booking and those that go with it: part of a gang is of no use to its owner.
func (b *booking) withGang() []*booking {
	if b.gang != nil {
		return b.gang
	}
	return []*booking{b}
}

func (tb *takeback) tryWithGang(b *booking, sign resources.Sign) {
	for _, mate := range b.withGang() {
		tb.c.try(mate, sign)
	}
}
