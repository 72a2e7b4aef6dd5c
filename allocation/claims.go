package allocation

import (
	"slices"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/holds"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/internal/resources"
)

// claims evicts for entitled units. A claim is the hold of such a unit on the agents where room is being made for it.
//
// Claims are worked out in a supposed future, in which the tasks that are being
// killed have gone and the earlier claims have been placed. That is what keeps
// one task from evicting twice, and two from counting on the same room.
type claims struct {
	c      *cluster
	placer *placer
	passes *passes
	holds  *holds.Keeper
	// charged is what the claims that stand will cost their roles. Until then nobody else may spend it.
	charged []charge
}

type charge struct {
	member int
	ask    resources.Scalars
}

// placeReady places the claims whose room has come, and charges the others to their roles.
func (cl *claims) placeReady() {
	cl.placer.forget()
	for _, u := range cl.c.holds.Claims() {
		cl.placer.place(u)
	}
	cl.charge()
}

func (cl *claims) charge() {
	for _, u := range cl.c.holds.Claims() {
		cl.charged = append(cl.charged, charge{u.Member(), u.Ask})
	}
	cl.book(take)
}

func (cl *claims) uncharge() {
	cl.book(give)
	cl.charged = nil
}

func (cl *claims) book(sign resources.Sign) {
	for i := range cl.charged {
		member, ask := cl.charged[i].member, &cl.charged[i].ask
		cl.c.shares.Charge(member, ask, sign)
		cl.c.quota.ChargeClaim(cl.c.roleOf(member), ask, sign)
	}
}

// evict checks the claims that stand, and makes new ones for the entitled units that found no room.
func (cl *claims) evict() {
	c := cl.c
	standing := c.holds.Claims()
	if len(standing) == 0 && (!cl.passes.entitledWaits || len(c.holds.All()) == 0 && !c.anyYields()) {
		return
	}
	cl.uncharge()
	present := c.mark()
	cl.placer.takeback.startEvicting()
	cl.openHeldAgents()
	for _, u := range cl.recheck(standing) {
		cl.holds.Release(u)
	}
	cl.passes.startWith(stageGuarantees, cl.claim)
	cl.passes.serveAll()

	c.undo(present)
	c.holds.CloseToClaims()
	cl.placer.takeback.dropLists()
	cl.placeReady()
}

// recheck places claims on trial, and returns those that fail. One may need the headroom that a later one has ceased to be owed.
func (cl *claims) recheck(units []*queue.Unit) (failed []*queue.Unit) {
	tried := len(units)
	failed = slices.DeleteFunc(units, func(u *queue.Unit) bool { return cl.c.isEntitled(u) && cl.placer.arrange(u) != nil })
	if len(failed) == tried {
		return failed
	}
	return cl.recheck(failed)
}

// anyYields reports whether any task is preemptible or is being killed.
func (c *cluster) anyYields() bool {
	return slices.ContainsFunc(c.index.Agents(), func(a *fit.Agent) bool { return len(a.Yielding) > 0 })
}

// openHeldAgents opens those that are claimed, since claims share their agents, and
// those on which a unit that is owed nothing keeps idle what others are owed.
func (cl *claims) openHeldAgents() {
	c := cl.c
	for _, h := range c.holds.All() {
		for _, t := range h.Unit.Tasks {
			a := c.holds.AgentOf(t)
			if a != nil && (h.Claim || a.Free.Resources.Unreserved.Scalars.Overlaps(c.quota.Owed()) && !c.isEntitled(h.Unit)) {
				c.holds.OpenToClaims(a)
			}
		}
	}
}

// claim finds a unit room in the supposed future, evicts what is in its way and holds the agents.
func (cl *claims) claim(u *queue.Unit) bool {
	ar := cl.placer.arrange(u)
	if ar == nil {
		return false
	}
	step := cl.holds.Claim(u, ar.tasks)
	step.Grace = cl.c.options.PreemptionGrace
	for _, b := range ar.takenBack {
		// Offers stay open until the unit can be placed.
		if b.task != nil {
			step.Evict = append(step.Evict, b.task)
			cl.placer.takeback.evicted(b)
		}
	}
	// An eviction frees more than its task needs, so what did not fit may now.
	cl.placer.forget()
	return true
}
