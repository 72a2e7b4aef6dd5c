package allocation

import (
	"math/bits"
	"slices"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// offerer makes the offers of one run.
type offerer struct {
	c      *cluster
	plan   *store.Plan
	passes *passes
	// first is the slot of the agent that each round visits first.
	first int
	off   bool
}

func newOfferer(c *cluster, plan *store.Plan, passes *passes) *offerer {
	return &offerer{c: c, plan: plan, passes: passes, first: firstAgent(c.mirror)}
}

// firstAgent moves the start of a round with the number of offers made.
// A fixed order could give one framework the same useless agent in every run.
func firstAgent(m *store.Mirror) int {
	const golden = 0x9E3779B97F4A7C15
	start, _ := bits.Mul64(m.Offers*golden, uint64(len(m.Agents)))
	return int(start)
}

// offerAgents is one round: it visits each agent once, and offers it down the fair order until too little is left.
func (o *offerer) offerAgents(stage stage, offerTo func(member int) bool) {
	c := o.c
	if o.off || len(c.members.takers) == 0 || stage == stageGuarantees && c.quota.Owed().IsZero() {
		return
	}
	defer c.takers.Clear()
	var a *fit.Agent
	visit := func(member int) bool { return !o.tryOffer(stage, member, a) || o.offerable(stage, a) }
	agents := c.index.Agents()
	c.offered.linedUp = false
	for _, part := range [][]*fit.Agent{agents[o.first:], agents[:o.first]} {
		for _, a = range part {
			if c.offered.spent[a.Slot] || !o.offerable(stage, a) {
				continue
			}
			if !c.offered.linedUp {
				o.lineUp(stage, offerTo)
			}
			if !c.takers.Walk(visit) {
				return
			}
		}
	}
}

func (o *offerer) lineUp(stage stage, offerTo func(member int) bool) {
	c := o.c
	c.offered.linedUp = true
	c.takers.Fill(func(yield func(int) bool) {
		for _, member := range c.members.takers {
			if offerTo(member) && (stage == stageRest || c.roleOf(member).UnderQuota) && !yield(member) {
				return
			}
		}
	})
}

// offerable reports whether anyone could be offered some of an agent in this stage.
func (o *offerer) offerable(stage stage, a *fit.Agent) bool {
	c, free := o.c, &a.Free.Resources
	if o.passes.over || free.IsZero() || !a.Open || stage == stageGuarantees && !free.Unreserved.Scalars.Overlaps(c.quota.Owed()) {
		return false
	}
	return c.exhaustive || c.members.floor.MetBy(free)
}

// tryOffer offers a member what it may have of an agent, and reports whether anything has changed.
func (o *offerer) tryOffer(stage stage, member int, a *fit.Agent) bool {
	c := o.c
	var grant resources.Grant
	if !o.draft(stage, member, a, &grant) {
		return false
	}
	steps := len(o.plan.Steps)
	o.passes.serveBefore(member)
	if o.passes.over {
		return true
	}
	if len(o.plan.Steps) > steps && (!o.offerable(stage, a) || !o.draft(stage, member, a, &grant)) {
		return true
	}
	offer := &store.Offer{Agent: a.Record, Member: c.member(member).record, Grant: grant}
	a.Offers = offer.After(a.Offers)
	c.offered.made[a.Slot]++
	c.book(&booking{agent: a, member: member, grant: &offer.Grant}, take)
	c.shares.CountGrant(member)
	o.passes.placer.tookGPUs(grant.Resources.GPUs())
	c.mirror.Offers++
	o.plan.Steps = append(o.plan.Steps, offer)
	return true
}

// draft fills in what a member would be offered of an agent in this stage, and reports whether that is anything.
func (o *offerer) draft(stage stage, member int, a *fit.Agent, grant *resources.Grant) bool {
	c, m := o.c, o.c.member(member)
	room, al := c.openTo(member, stage, a)
	if c.checkOffer(m, a, room, al, grant) == "" && (stage == stageRest || grant.Resources.Unreserved.Scalars.Overlaps(&al.Entitled)) {
		// What is left of GPUs after one offer could make a second. It waits for the next run.
		made := a.Offers[len(c.offered.earlier(a)):]
		return !slices.ContainsFunc(made, func(o *store.Offer) bool { return o.Member == m.record })
	}
	if c.quota.InUse() && !c.exhaustive && len(c.holds.Agents())+len(c.mirror.Models) == 0 && m.isAtQuota(stage, al) {
		c.takers.Drop(member)
	}
	return false
}

// isAtQuota reports whether quota rules out every further offer to m in this stage, whichever the agent.
func (m *member) isAtQuota(stage stage, al *quota.Allowance) bool {
	if stage == stageGuarantees {
		entitled := al.Entitled
		al.Limit.Cut(&entitled)
		if entitled.IsZero() {
			return true
		}
	}
	headroom := al.Headroom.WithoutGPUs()
	allowed := func(least resources.Scalars) bool { return al.Limit.Allows(&least) && headroom.Allows(&least) }
	return m.terms.ReservedTo == "" && len(m.minimum) > 0 && !slices.ContainsFunc(m.minimum, allowed)
}

// endRun notes the agents that have been through the whole run unchanged.
func (o *offerer) endRun() {
	c, memo := o.c, &o.c.offered
	if len(c.members.takers) == 0 {
		return
	}
	clear(memo.made)
	if memo.loosened || o.passes.over || c.exhaustive || c.holds.HoldsQuota() {
		return
	}
	for _, a := range c.index.Agents() {
		memo.spent[a.Slot] = !memo.touched[a.Slot] && c.holds.On(a) == nil
	}
}
