package allocation

import (
	"cmp"
	"math"
	"time"

	"github.com/allot/allot/allocation/internal/verdict"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/holds"
	"github.com/allot/allot/allocation/internal/queue"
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
	// tooMany has, for this pass, a number of equal tasks that do not fit together.
	tooMany map[gangKind]int
	// rescinded says that a placement has taken an offer back.
	rescinded bool
}

// gangKind is what decides where a gang of equal tasks may go. Its queue bears only on passing holds.
type gangKind struct {
	demand *fit.Demand
	limit  time.Duration
	queue  *queue.Queue
}

func newPlacer(c *cluster, plan *store.Plan, keeper *holds.Keeper) *placer {
	return &placer{c: c, plan: plan, holds: keeper, takeback: &takeback{c: c}, tooMany: map[gangKind]int{}}
}

// forget drops what is known not to fit.
func (p *placer) forget() {
	clear(p.tooMany)
	p.takeback.forget()
}

// arrangement is the [fit.Site] of the cluster as it stands. It books the tasks
// of a unit on trial, and notes where they go and what has to be taken back for that.
type arrangement struct {
	c *cluster
	holds.Asker
	// takeback is nil if nothing may be taken back.
	takeback *takeback
	// longest, if set, is supposed to be the time limit of any task that has a longer one or none.
	longest time.Duration

	tasks     []store.Assignment
	takenBack []*booking
	// why is set if the last task had room, and quota was in its way.
	why verdict.Obstacle
	// nextHeld counts the held agents that are known to have no room for the last task.
	nextHeld int
}

func (c *cluster) newArrangement(u *queue.Unit) arrangement {
	return arrangement{c: c, Asker: holds.Asker{Member: u.Member(), Unit: u}}
}

// turnTo makes a task the one that is asked for.
func (ar *arrangement) turnTo(t *queue.Task) {
	ar.Limit, ar.why = t.Record.TimeLimit, verdict.Obstacle{}
	if ar.longest > 0 && (ar.Limit == 0 || ar.Limit > ar.longest) {
		ar.Limit = ar.longest
	}
}

// Put implements [fit.Site].
func (ar *arrangement) Put(i int) bool {
	t := ar.Unit.Tasks[i]
	if !ar.Unit.Alike || len(ar.takenBack) > 0 || ar.c.quota.InUse() {
		ar.nextHeld = 0
	}
	ar.turnTo(t)
	found := ar.find(t)
	if found.agent == nil && ar.takeback != nil {
		found = ar.takeback.makeRoom(t, ar)
	}
	if found.agent != nil {
		ar.assign(t, &found)
	}
	return found.agent != nil
}

func (ar *arrangement) assign(t *queue.Task, at *spot) {
	if ar.tasks == nil {
		ar.tasks = make([]store.Assignment, 0, len(ar.Unit.Tasks))
	}
	ar.tasks = append(ar.tasks, store.Assignment{Task: &t.TaskBooks, Agent: at.agent.Record, Grant: at.grant})
	ar.Booked = ar.Booked.Plus(at.grant.Resources.Scalars())
	kept := &ar.tasks[len(ar.tasks)-1].Grant
	ar.c.try(&booking{agent: at.agent, member: ar.Member, grant: kept, preemptible: t.Record.Preemptible}, take)
}

// arrange books all the tasks of a unit on trial, or none and returns nil. The result is good until the next call.
func (p *placer) arrange(u *queue.Unit) *arrangement {
	c := p.c
	p.attempt = c.newArrangement(u)
	p.attempt.takeback, p.attempt.Claiming = p.takeback, p.takeback.evicting || c.holds.HasClaim(u)
	p.attempt.turnTo(u.Tasks[0])
	// Where only room counts, most units that cannot be placed are known without a trial.
	plain := u.Alike && !c.exhaustive && !c.quota.InUse() && c.mirror.OpenOffers == 0 && !p.attempt.Claiming
	if plain && !p.attempt.leavesRoom() {
		return nil
	}
	// Without a hold of its own, a gang fails wherever a smaller one of its kind has.
	ofAKind := plain && len(u.Tasks) > 1 && c.holds.Of(u) == nil
	if ofAKind && len(u.Tasks) >= cmp.Or(p.tooMany[p.kindOf(u)], math.MaxInt) {
		return nil
	}
	if u.Gang {
		p.takeback.prepare()
	}
	start := c.mark()
	placed := fit.PlaceGang(len(u.Tasks), &p.attempt)
	if placed == len(u.Tasks) {
		return &p.attempt
	}
	c.undo(start)
	if ofAKind {
		p.tooMany[p.kindOf(u)] = placed + 1
	}
	return nil
}

func (p *placer) kindOf(u *queue.Unit) gangKind {
	kind := gangKind{demand: u.Tasks[0].Demand, limit: u.Tasks[0].Record.TimeLimit}
	if len(p.c.holds.All()) > 0 {
		kind.queue = u.Queue
	}
	return kind
}

// leavesRoom reports whether as much as the unit asks for is free in all, where it might go.
func (ar *arrangement) leavesRoom() bool {
	m := ar.c.mirror
	return ar.c.holds.LeavesRoom(&ar.Asker, new(ar.Unit.Ask.Standard()), m.Total.Minus(m.Roles[store.RootSlot].Held))
}

// place places a unit if it fits now, or would without some offers. Otherwise it says what quota was in the way, if any.
func (p *placer) place(u *queue.Unit) (placed bool, why verdict.Obstacle) {
	start := p.c.mark()
	ar := p.arrange(u)
	if ar != nil {
		p.commit(ar, start)
	}
	return ar != nil, p.attempt.why
}

// commit keeps an arrangement, which was booked since start, and adds it to the plan.
func (p *placer) commit(ar *arrangement, start mark) {
	c, u := p.c, ar.Unit
	c.keep(start)
	step := &store.Placement{Member: c.member(u.Member()).record, Tasks: ar.tasks}
	for _, b := range ar.takenBack {
		step.Rescind = append(step.Rescind, b.offer)
		p.takeback.rescinded(b)
		p.rescinded = true
	}
	p.plan.Steps = append(p.plan.Steps, step)
	for i := range ar.tasks {
		c.ends.Placed(&ar.tasks[i])
	}
	p.holds.Placed(u)
	for len(u.Tasks) > 0 {
		c.removeTask(u.Tasks[len(u.Tasks)-1])
		c.shares.CountGrant(u.Member())
	}
}
