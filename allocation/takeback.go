package allocation

import (
	"slices"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// takeback makes room for a task: by rescinding offers, and while claims are worked out, by evicting too.
type takeback struct {
	c *cluster
	// victims is nil until it is needed.
	victims  *victims
	evicting bool
	// gone has the tasks that this run has evicted, which the mirror still shows as running.
	gone map[*store.TaskBooks]bool
	// noRoom has the demands for which this pass has found that nothing makes room, whoever asks.
	noRoom map[*fit.Demand]bool
	// prospects is the scratch space of clearAgent, by slot.
	prospects []prospect
}

func (tb *takeback) forget() { clear(tb.noRoom) }

// startEvicting lists the preemptible tasks. Those that will be gone within the grace period anyway are given back on trial.
func (tb *takeback) startEvicting(forShares bool) {
	c := tb.c
	soon := c.mirror.Now.Add(c.options.PreemptionGrace)
	var preemptible []*booking
	for _, a := range c.index.Agents() {
		for i := range a.Yielding {
			t := &a.Yielding[i]
			b := &booking{agent: a, member: t.Member, grant: &t.Record.Grant, preemptible: t.Record.Preemptible, task: t}
			if tb.gone[t] || t.Record.State == store.TaskKilling && !t.Record.KillAt.After(soon) {
				c.try(b, give)
			} else if b.preemptible {
				preemptible = append(preemptible, b)
			}
		}
	}
	tb.victims, tb.evicting = listVictims(c, preemptible), true
	tb.victims.forShares = forShares
}

// dropLists ends the evicting, if any.
func (tb *takeback) dropLists() {
	tb.victims, tb.evicting = nil, false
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
	trim(tb.victims.tasks, tb.c.borrowers, b.member)
}

// prepare lists the victims, if that is still to do, and reports whether there may be any. Nothing may be booked on trial.
func (tb *takeback) prepare() bool {
	c := tb.c
	if c.mirror.OpenOffers == 0 && !tb.evicting {
		return false
	}
	if tb.victims == nil {
		tb.victims = listVictims(c, nil)
	}
	if tb.noRoom == nil {
		tb.noRoom, tb.prospects = map[*fit.Demand]bool{}, make([]prospect, len(c.mirror.Agents))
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

// isTypical reports whether a failed search for this task would fail for any other with its demand.
// A gang has already booked part of its room, and a task with a hold may use an agent that others may not.
func (tb *takeback) isTypical(t *queue.Task, ar *arrangement) bool {
	return len(t.Unit.Tasks) == 1 && t.Hold == nil && ar.Group == nil && ar.Models == nil && !tb.c.exhaustive
}

// clearing is an agent to put a task on, and what on it has to go, all from under one bound.
type clearing struct {
	agent   *fit.Agent
	victims []*booking
	within  quota.Bound
}

func (tb *takeback) choose(t *queue.Task, ar *arrangement) clearing {
	c, u, d := tb.c, t.Unit, t.Demand
	// Over a limit, something under it has to go anyway, and that may be enough.
	if over := new(c.allowance(&ar.Asker, c.holds.OnlyModel(u))).OverLimit(d.Size, *d.Unreserved()); over.Blocks() {
		limiter, _ := c.quota.Member(u.Member()).Tightest(u.Kind, over)
		if tb.victims.firstWith(over.Resource, ar, limiter) == nil && !d.MayCostLess() {
			return clearing{}
		}
		if found := tb.clearAgent(t, ar, limiter); found.agent != nil {
			return found
		}
	}
	if a := c.holds.AgentOf(t); a != nil && d.Fits(&a.Free) {
		return clearing{agent: a}
	}
	if a := ar.best(d); a != nil && !c.holds.HasClaim(u) && c.rulesOut(&ar.Asker, d, a) == "" {
		return clearing{agent: a}
	}
	if tb.isTypical(t, ar) && tb.noRoom[d] {
		return clearing{}
	}
	passedOver := tb.victims.passedOver
	found := tb.clearAgent(t, ar, c.quota.Root())
	if tb.isTypical(t, ar) && found.agent == nil && tb.victims.passedOver == passedOver {
		tb.noRoom[d] = true
	}
	return found
}

// mayClear reports whether a task may make room on an agent.
func (tb *takeback) mayClear(t *queue.Task, ar *arrangement, a *fit.Agent) bool {
	c := tb.c
	if !c.holds.Open(a) || a.Record.Maintenance != nil {
		tb.victims.passedOver++
	}
	if c.rulesOut(&ar.Asker, t.Demand, a) != "" {
		return false
	}
	if c.holds.HasClaim(t.Unit) {
		return a == c.holds.AgentOf(t)
	}
	return !tb.victims.forShares || c.holds.MayClaim(t.Unit, a)
}

// prospect is an agent during one search for victims: the candidates on it so far, and what would be free without them.
type prospect struct {
	seen, usable bool
	pool         resources.Pool
	victims      []*booking
}

// clearAgent takes the candidates in order, and stops at the first agent on which those so far make
// room for a task. So no other agent could be cleared without going further down the order.
func (tb *takeback) clearAgent(t *queue.Task, ar *arrangement, within quota.Bound) clearing {
	if !tb.victims.couldMakeRoom(t.Demand) {
		return clearing{}
	}
	var seen []*prospect
	defer func() {
		for _, p := range seen {
			p.seen = false
		}
	}()
	for b := range tb.victims.candidates(ar, within) {
		a, p := b.agent, &tb.prospects[b.agent.Slot]
		if !p.seen {
			*p = prospect{seen: true, usable: tb.mayClear(t, ar, a), pool: a.Free, victims: p.victims[:0]}
			seen = append(seen, p)
		}
		if !p.usable || b.task != nil && !tb.victims.mayTake(b, ar, p.victims...) {
			continue
		}
		p.pool.Return(b.grant)
		p.victims = append(p.victims, b)
		if t.Demand.Fits(tb.c.holds.Room(&ar.Asker, a, &p.pool)) {
			return clearing{a, p.victims, within}
		}
	}
	return clearing{}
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
