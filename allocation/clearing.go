package allocation

import (
	"cmp"
	"slices"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/internal/resources"
)

// This file chooses the agent on which room is made.

// clearing is an agent to put a task on, and what on it has to go, all from under one bound.
type clearing struct {
	agent   *fit.Agent
	victims []*booking
	within  quota.Bound
}

func (tb *takeback) choose(t *queue.Task, ar *arrangement) clearing {
	c, u, d := tb.c, t.Unit, t.Demand
	// Over a limit, something under it has to go anyway, and that may be enough.
	if over := new(c.allowance(&ar.Asker, c.holds.Reach.OnlyModel(u))).OverLimit(d.Size, *d.Unreserved()); over.Blocks() {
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
	if a := c.index.Best(d, ar.Choice); a != nil && !c.holds.HasClaim(u) && c.rulesOut(&ar.Asker, d, a) == "" {
		return clearing{agent: a}
	}
	return tb.clearAgent(t, ar, c.quota.Root())
}

// mayClear reports whether a task may make room on an agent.
func (tb *takeback) mayClear(t *queue.Task, ar *arrangement, a *fit.Agent) bool {
	c := tb.c
	if c.rulesOut(&ar.Asker, t.Demand, a) != "" {
		return false
	}
	if c.holds.HasClaim(t.Unit) {
		return a == c.holds.AgentOf(t)
	}
	return !tb.forShares || c.holds.MayClaim(t.Unit, a)
}

// prospect is an agent during one search for victims: the candidates on it so far, and what would be free without them.
type prospect struct {
	// agent is nil until the search comes by it.
	agent   *fit.Agent
	usable  bool
	missing float64
	pool    resources.Pool
	victims []*booking
}

// patience is how many tasks a search for victims goes through before it settles for an agent that it has come by.
const patience = 32

// clearAgent takes the candidates in order, and stops at the first agent on which those so far make room for a task.
// So no other agent could be cleared without going further down the order. Where that takes too long, it settles.
func (tb *takeback) clearAgent(t *queue.Task, ar *arrangement, within quota.Bound) clearing {
	var seen, recent []*prospect
	defer func() {
		for _, p := range seen {
			p.agent = nil
		}
	}()
	for b := range tb.victims.candidates(ar, within, t.Demand.Scope) {
		a, p := b.agent, &tb.prospects[b.agent.Slot]
		if p.agent == nil {
			*p = prospect{agent: a, usable: tb.mayClear(t, ar, a), pool: a.Free, victims: p.victims[:0]}
			seen = append(seen, p)
		}
		if !p.usable || !tb.add(p, b, ar) {
			continue
		}
		if tb.hasRoom(p, t, ar) {
			return clearing{a, p.victims, within}
		}
		if b.task != nil {
			recent = append(recent, p)
		}
		if len(recent) == patience {
			if found := tb.settle(recent, t, ar, within); found.agent != nil {
				return found
			}
			recent = recent[:0]
		}
	}
	return clearing{}
}

// add supposes that one more candidate on an agent goes, if it may together with the others.
func (tb *takeback) add(p *prospect, b *booking, ar *arrangement) bool {
	if !tb.victims.mayTake(b, ar, p.victims...) {
		return false
	}
	p.pool.Return(b.grant)
	p.victims = append(p.victims, b)
	return true
}

func (tb *takeback) hasRoom(p *prospect, t *queue.Task, ar *arrangement) bool {
	return t.Demand.Fits(tb.c.holds.Room(&ar.Asker, p.agent, &p.pool))
}

// settle takes the agent that lacks least, of those that the rest of their candidates would clear. It rules out those that it finds would not be.
func (tb *takeback) settle(some []*prospect, t *queue.Task, ar *arrangement, within quota.Bound) clearing {
	for _, p := range some {
		p.missing = t.Demand.Missing(&p.pool)
	}
	slices.SortStableFunc(some, func(a, b *prospect) int { return cmp.Compare(a.missing, b.missing) })
	for _, p := range some {
		for b := range tb.victims.standingOn(p.agent, within) {
			if p.usable && !slices.Contains(p.victims, b) && tb.add(p, b, ar) && tb.hasRoom(p, t, ar) {
				return clearing{p.agent, p.victims, within}
			}
		}
		p.usable = false
	}
	return clearing{}
}
