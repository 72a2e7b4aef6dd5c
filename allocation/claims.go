package allocation

import (
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// A claim is the hold of an entitled task on the agent where room is being made
// for it. Claims are worked out in a supposed future, in which the tasks that
// are being killed have gone and the earlier claims have been placed. That is
// what keeps one task from evicting twice, and two from counting on the same room.

func (p *Planner) claimants() []*unit {
	var units []*unit
	for _, u := range p.holders {
		if u.claims {
			units = append(units, u)
		}
	}
	return units
}

// settleClaims places the claims whose room has come, and charges the others to their roles.
func (r *run) settleClaims() {
	r.passes++
	r.stage, r.pass = stageGuarantees, r.passes
	for _, u := range r.claimants() {
		r.place(u)
	}
	r.noteClaims()
}

func (r *run) noteClaims() {
	r.charged = r.charged[:0]
	for _, u := range r.claimants() {
		r.charged = append(r.charged, charge{u.queue.member, resources.Resources{Unreserved: resources.Bundle{Scalars: u.ask}}})
	}
	r.chargeClaims(take)
}

// charge is what a claim will cost its role. Until then nobody else may spend it.
type charge struct {
	member *member
	amount resources.Resources
}

func (r *run) chargeClaims(sign sign) {
	for i := range r.charged {
		c := &r.charged[i]
		r.charge(c.member, &c.amount, false, sign)
		r.claimedGPUs += resources.Quantity(sign) * c.amount.GPUs()
	}
}

// reclaim checks the claims that stand, and evicts for the entitled tasks that found no room.
func (r *run) reclaim() {
	standing := r.claimants()
	if len(standing) == 0 && (!r.owedRoom || r.yielding == 0 && len(r.holders) == 0) {
		return
	}
	r.chargeClaims(give)
	mark := len(r.journal)
	r.listLoans()
	r.openHeldAgents()
	r.stage, r.reclaiming = stageReclaim, true
	for _, u := range standing {
		if !r.isEntitled(u) || !r.arrange(u, &arrangement{}) {
			r.release(u, false)
		}
	}
	r.startPass(stageReclaim)
	r.serveBefore(nil)

	r.undo(mark)
	r.reclaiming = false
	r.closeHeldAgents()
	r.dropLists()
	r.settleClaims()
}

// openToClaims puts a held agent in the index, so that claims can be placed on it.
func (r *run) openToClaims(a *agent) {
	if !a.claimable {
		a.claimable, r.claimable = true, append(r.claimable, a)
		r.index.markStale(a)
	}
}

// openHeldAgents opens those that are claimed, since claims share their agents, and
// those on which a task that is owed nothing has gathered what others are owed.
func (r *run) openHeldAgents() {
	for _, u := range r.holders {
		for _, t := range u.tasks {
			if a := t.held; u.claims || a.Free.Resources.Unreserved.Scalars.Overlaps(&r.root.childOwed) && !r.isEntitled(u) {
				r.openToClaims(a)
			}
		}
	}
}

func (r *run) closeHeldAgents() {
	for _, a := range r.claimable {
		a.claimable = false
		r.index.markStale(a)
	}
	r.claimable = nil
}

// claim finds a unit room in the supposed future, evicts what is in its way and holds the agents.
func (r *run) claim(u *unit) bool {
	var ar arrangement
	if !r.arrange(u, &ar) {
		return false
	}
	r.release(u, false)
	holds := make([]*store.Hold, len(ar.tasks))
	for i, as := range ar.tasks {
		for _, other := range slices.Clone(r.agents[as.Agent.Slot()].holders) {
			if !other.claims {
				r.release(other, false)
			}
		}
		r.openToClaims(r.agents[as.Agent.Slot()])
		holds[i] = &store.Hold{Agent: as.Agent, Claim: true}
	}
	step := r.changeHolds(u, holds)
	step.Grace = r.options.PreemptionGrace
	for _, h := range ar.freed {
		// Offers stay open until the task can be placed.
		if r.moved(h.member); h.task != nil {
			step.Evict = append(step.Evict, h.task)
			forget(r.loans, &r.borrowers, h.member)
		}
	}
	r.moved(u.queue.member)
	// An eviction frees more than its task needs, so what did not fit may now.
	r.passes++
	r.pass = r.passes
	return true
}
