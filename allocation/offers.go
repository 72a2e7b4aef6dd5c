package allocation

import (
	"math/bits"
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// offerAgents visits each agent once, and offers it down the fair order until too little is left.
func (r *run) offerAgents(stage stage, takes func(*member) bool) {
	if len(r.takers) == 0 || stage == stageGuarantees && r.root.childOwed.IsZero() {
		return
	}
	defer r.offerLane.clear()
	var a *agent
	var linedUpIn uint64
	visit := func(m *member) bool { return !r.tryOffer(stage, m, a) || r.offerable(stage, a) }
	for _, agents := range [][]*agent{r.agents[r.firstAgent:], r.agents[:r.firstAgent]} {
		for _, a = range agents {
			if a.settled == r.epoch || !r.offerable(stage, a) {
				continue
			}
			// Members that quota had ruled out may be back in when the epoch has risen.
			if linedUpIn != r.epoch {
				linedUpIn = r.epoch
				r.lineUpTakers(stage, takes)
			}
			top := r.offerLane.top()
			if top == nil {
				return
			}
			top.forward(visit)
		}
	}
}

// startOfRound returns the slot of the agent that a run visits first. A fixed order could give
// one framework the same useless agent in every run, so it moves with the number of offers made.
func (p *Planner) startOfRound() int {
	const golden = 0x9E3779B97F4A7C15
	start, _ := bits.Mul64(p.mirror.Offers*golden, uint64(len(p.agents)))
	return int(start)
}

func (r *run) lineUpTakers(stage stage, takes func(*member) bool) {
	r.offerLane.fill(&r.tree, func(yield func(*member) bool) {
		for _, m := range r.takers {
			if takes(m) && (stage == stageRest || m.role.underQuota) && !yield(m) {
				return
			}
		}
	})
}

// markSettled notes the agents that have been through the whole run unchanged. Later runs pass
// them over until they change or the epoch does, since grants elsewhere only shrink what they could offer.
func (r *run) markSettled(epochAtStart uint64) {
	if len(r.takers) == 0 || r.epoch != epochAtStart {
		return
	}
	for _, a := range r.agents {
		if a.changedIn != r.runs && !a.isHeld() {
			a.settled = r.epoch
		}
	}
}

// offerable reports whether anyone could be offered some of an agent in this stage.
func (r *run) offerable(stage stage, a *agent) bool {
	free := &a.Free.Resources
	if free.IsZero() || !a.Open || stage == stageGuarantees && !free.Unreserved.Scalars.Overlaps(&r.root.childOwed) {
		return false
	}
	return r.openToOffers(stage, a) && r.floor.MetBy(free)
}

// openToOffers reports whether holds allow an offer of an agent. A hold yields
// only to guarantees, and only when the agents that are not held cannot cover them.
func (p *Planner) openToOffers(stage stage, a *agent) bool {
	if !a.isHeld() {
		return !a.cooling
	}
	if stage != stageGuarantees || a.isClaimed() || p.isEntitled(a.holders[0]) {
		return false
	}
	spare, _ := p.spare(nil)
	short := p.root.childKept.Minus(spare.free)
	return short.Overlaps(&a.Free.Resources.Unreserved.Scalars)
}

// tryOffer offers a member what it may have of an agent, and reports whether anything has changed.
func (r *run) tryOffer(stage stage, m *member, a *agent) bool {
	var grant resources.Grant
	if !r.draftOffer(stage, m, a, &grant) {
		return false
	}
	if r.serveBefore(m) && (!r.offerable(stage, a) || !r.draftOffer(stage, m, a, &grant)) {
		return true
	}
	offer := &store.Offer{Agent: a.Record, Member: m.record, Grant: grant}
	if a.offeredIn != r.runs {
		a.offeredIn, a.firstNew = r.runs, len(a.Offers)
	}
	a.Offers = offer.After(a.Offers)
	r.book(&holding{agent: a, member: m, grant: &offer.Grant}, take)
	m.countGrant()
	r.moved(m)
	r.mirror.Offers++
	r.plan.Steps = append(r.plan.Steps, offer)
	return true
}

func (r *run) draftOffer(stage stage, m *member, a *agent, grant *resources.Grant) bool {
	var al allowance
	if r.hasQuota {
		al = r.allowance(m.role, kindOffer, nil)
	}
	if r.checkOffer(m, a, &al, grant) == "" && (stage == stageRest || grant.Resources.Unreserved.Scalars.Overlaps(&al.entitled)) {
		// What is left of GPUs after one offer could make a second. It waits for the next run.
		return a.offeredIn != r.runs || !slices.ContainsFunc(a.Offers[a.firstNew:], func(o *store.Offer) bool { return o.Member == m.record })
	}
	if r.hasQuota && m.isSated(stage, &al) {
		r.offerLane.drop(m)
	}
	return false
}

// isSated reports whether quota rules out every further offer to m in this stage, whichever the agent.
func (m *member) isSated(stage stage, al *allowance) bool {
	if stage == stageGuarantees {
		within := al.entitled
		if al.room.Cut(&within); within.IsZero() {
			return true
		}
	}
	headroom := al.headroom.WithoutGPUs()
	return m.reservedTo == "" && len(m.minimum) > 0 && !slices.ContainsFunc(m.minimum, func(least resources.Scalars) bool {
		return al.room.Allows(&least) && headroom.Allows(&least)
	})
}
