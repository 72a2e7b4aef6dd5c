package allocation

import (
	"slices"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/holds"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// placer finds room for units, and writes their placements into the plan.
type placer struct {
	c        *cluster
	plan     *store.Plan
	holds    *holds.Keeper
	takeback *takeback

	// attempt is the latest try at placing a unit. Most fail, and should cost no memory.
	attempt arrangement
	// tooMany has, for this pass, a number of tasks of a demand that do not fit together.
	tooMany map[*fit.Demand]int
	// rescinded says that a placement has taken an offer back.
	rescinded bool
}

func newPlacer(c *cluster, plan *store.Plan, keeper *holds.Keeper) *placer {
	return &placer{c: c, plan: plan, holds: keeper, takeback: &takeback{c: c}, tooMany: map[*fit.Demand]int{}}
}

// forget drops what is known not to fit.
func (p *placer) forget() {
	clear(p.tooMany)
	p.takeback.forget()
}

// arrangement is the [fit.Site] of the cluster as it stands. It books the tasks
// of a unit on trial, and notes where they go and what has to be taken back for that.
type arrangement struct {
	c    *cluster
	unit *queue.Unit
	// takeback is nil if nothing may be taken back.
	takeback *takeback
	// claiming says that the unit looks for room to claim, or has a claim. That goes before any hold.
	claiming bool

	tasks     []store.Assignment
	takenBack []*booking
	// booked is what the tasks so far add to their member's usage.
	booked resources.Scalars
}

// Put implements [fit.Site].
func (ar *arrangement) Put(i int) bool {
	t := ar.unit.Tasks[i]
	a, grant := ar.find(t)
	if a == nil && ar.takeback != nil {
		a, grant = ar.takeback.makeRoom(t, ar)
	}
	if a != nil {
		ar.assign(t, a, grant)
	}
	return a != nil
}

func (ar *arrangement) assign(t *queue.Task, a *fit.Agent, grant resources.Grant) {
	if ar.tasks == nil {
		ar.tasks = make([]store.Assignment, 0, len(ar.unit.Tasks))
	}
	ar.tasks = append(ar.tasks, store.Assignment{Task: &t.TaskBooks, Agent: a.Record, Grant: grant})
	ar.booked = ar.booked.Plus(grant.Resources.Scalars())
	kept := &ar.tasks[len(ar.tasks)-1].Grant
	ar.c.try(&booking{agent: a, member: ar.unit.Member(), grant: kept, preemptible: t.Record.Preemptible}, take)
}

// arrange books all the tasks of a unit on trial, or none and returns nil. The result is good until the next call.
func (p *placer) arrange(u *queue.Unit) *arrangement {
	c, d := p.c, u.Tasks[0].Demand
	alike := p.failsLikeSmaller(u)
	if alike && p.tooMany[d] > 0 && len(u.Tasks) >= p.tooMany[d] {
		return nil
	}
	if u.Gang {
		p.takeback.prepare()
	}
	start := c.mark()
	p.attempt = arrangement{c: c, unit: u, takeback: p.takeback, claiming: p.takeback.evicting || c.holds.HasClaim(u)}
	placed := fit.PlaceGang(len(u.Tasks), &p.attempt)
	if placed == len(u.Tasks) {
		return &p.attempt
	}
	c.undo(start)
	if alike {
		p.tooMany[d] = placed + 1
	}
	return nil
}

// failsLikeSmaller reports whether a unit is a gang of equal tasks that no quota,
// offer or hold of its own bears on. It fails wherever a smaller such gang has.
func (p *placer) failsLikeSmaller(u *queue.Unit) bool {
	c, d := p.c, u.Tasks[0].Demand
	if len(u.Tasks) == 1 || c.exhaustive || c.quota.InUse() || c.mirror.OpenOffers > 0 || c.holds.Of(u) != nil {
		return false
	}
	return !slices.ContainsFunc(u.Tasks, func(t *queue.Task) bool { return t.Demand != d })
}

// place places a unit if it fits now, or would without some offers.
func (p *placer) place(u *queue.Unit) bool {
	start := p.c.mark()
	ar := p.arrange(u)
	if ar != nil {
		p.commit(ar, start)
	}
	return ar != nil
}

// placeOnHeld places a single task on an agent whose hold has to give way to it, and ends that hold.
func (p *placer) placeOnHeld(u *queue.Unit) bool {
	c, t := p.c, u.Tasks[0]
	for a := range p.holds.GivingWay(u) {
		al := c.quota.Allowance(c.roleOf(u.Member()), u.Kind, c.quota.WithheldOn(a.Slot))
		grant, why := c.checkTask(t.Demand, a, &al)
		if why.Blocks() {
			continue
		}
		p.holds.Yield(c.holds.On(a))
		start := c.mark()
		p.attempt = arrangement{c: c, unit: u}
		p.attempt.assign(t, a, grant)
		p.commit(&p.attempt, start)
		return true
	}
	return false
}

// commit keeps an arrangement, which was booked since start, and adds it to the plan.
func (p *placer) commit(ar *arrangement, start mark) {
	c, u := p.c, ar.unit
	c.keep(start)
	step := &store.Placement{Member: c.member(u.Member()).record, Tasks: ar.tasks}
	for _, b := range ar.takenBack {
		step.Rescind = append(step.Rescind, b.offer)
		p.takeback.rescinded(b)
		p.rescinded = true
	}
	p.plan.Steps = append(p.plan.Steps, step)
	p.holds.Fence(u)
	for len(u.Tasks) > 0 {
		c.removeTask(u.Tasks[len(u.Tasks)-1])
		c.shares.CountGrant(u.Member())
	}
}
