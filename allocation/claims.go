package allocation

import (
	"slices"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/holds"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// claims evicts preemptible tasks. A claim is the hold of a unit on the agents where room is being made for it.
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
	// off leaves evictions to the next run.
	off bool
}

type charge struct {
	member int
	ask    *resources.Resources
	model  string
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
		for _, t := range u.Tasks {
			next := charge{member: u.Member(), ask: &t.Record.Shape.Request.Resources}
			if a := cl.c.holds.AgentOf(t); a != nil {
				next.model = a.Model
			}
			cl.charged = append(cl.charged, next)
		}
	}
	cl.book(take)
}

func (cl *claims) uncharge() {
	cl.book(give)
	cl.charged = nil
}

func (cl *claims) book(sign resources.Sign) {
	for _, ch := range cl.charged {
		cl.c.shares.Charge(ch.member, &ch.ask.Unreserved.Scalars, sign)
		cl.c.quota.ChargeClaim(ch.member, ch.ask, ch.model, sign)
	}
}

// evictForGuarantees checks the claims that stand, and makes new ones for the entitled units that found no room.
func (cl *claims) evictForGuarantees() {
	c := cl.c
	if len(c.holds.Claims()) > 0 || cl.passes.owedWaits && (len(c.holds.All()) > 0 || c.anyYields()) {
		cl.evict(stageGuarantees)
	}
}

// evictForShares makes claims for the units that still wait while others have more, if the settings ask for that.
func (cl *claims) evictForShares() {
	if c := cl.c; c.options.PreemptFor == ForShares && c.waiting.Len() > 0 && c.anyYields() {
		cl.evict(stageShares)
	}
}

func (cl *claims) evict(stage stage) {
	if cl.passes.over || cl.off {
		return
	}
	c := cl.c
	cl.uncharge()
	present := c.mark()
	cl.placer.takeback.startEvicting(stage == stageShares)
	cl.openHeldAgents(stage)
	for _, u := range cl.recheck(c.holds.Claims()) {
		cl.holds.Release(u)
	}
	cl.passes.startWith(stage, cl.claim)
	cl.passes.serveAll()

	c.undo(present)
	c.holds.CloseToClaims()
	cl.placer.takeback.dropLists()
	cl.placeReady()
}

// recheck places claims on trial, and returns those that fail. One may need the headroom that a later one has ceased to be owed.
func (cl *claims) recheck(units []*queue.Unit) (failed []*queue.Unit) {
	tried := len(units)
	failed = slices.DeleteFunc(units, func(u *queue.Unit) bool {
		return (cl.c.options.PreemptFor == ForShares || cl.c.isEntitled(u)) && cl.placer.arrange(u) != nil
	})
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
func (cl *claims) openHeldAgents(stage stage) {
	c := cl.c
	for _, h := range c.holds.All() {
		for _, t := range h.Unit.Tasks {
			a := c.holds.AgentOf(t)
			if a != nil && (h.Claim || stage == stageGuarantees && a.Free.Resources.Unreserved.Scalars.Overlaps(c.quota.Owed()) && !c.isEntitled(h.Unit)) {
				c.holds.OpenToClaims(a)
			}
		}
	}
}

// claim finds a unit room in the supposed future, evicts what is in its way and holds the agents.
func (cl *claims) claim(u *queue.Unit) bool {
	if u.Kind != quota.Task {
		return false
	}
	ar := cl.placer.arrange(u)
	// Room that comes anyway goes by the fair order. The unit stays booked, so that no other counts on it.
	if ar == nil || cl.passes.stage == stageShares && !ar.needsEviction() {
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
	return true
}

// needsEviction reports whether an arrangement evicts, or uses what is left of an eviction for another.
func (ar *arrangement) needsEviction() bool {
	return slices.ContainsFunc(ar.takenBack, func(b *booking) bool { return b.task != nil }) ||
		slices.ContainsFunc(ar.tasks, func(as store.Assignment) bool {
			h := ar.c.holds.On(ar.c.index.Agents()[as.Agent.Slot()])
			return h != nil && h.Claim
		})
}
