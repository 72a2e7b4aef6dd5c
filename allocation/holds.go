package allocation

import (
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// heldPercent bounds the agents that are held for single tasks.
const heldPercent = 5

// holdBook is what a run keeps track of about holds.
type holdBook struct {
	// singles counts the holds of single tasks, including those that ended in this pass.
	singles   int
	gangHolds bool
	// lastHolder is the single task that holds an agent and comes last in the fair order, once it is known.
	lastHolder *unit
	// lastHolderStands says that it has kept its hold against a challenger, so later ones need not try.
	lastHolderStands bool
	// holdsDecided is set once every queue has had its chance of a hold in this run.
	holdsDecided bool
	cooling      []*agent
	charged      []charge
	claimable    []*agent
}

// changeHolds gives each task of a unit the hold at its position, or with nil takes all away.
func (r *run) changeHolds(u *unit, holds []*store.Hold) *store.HoldChange {
	step := &store.HoldChange{Tasks: make([]store.TaskBooks, len(u.tasks))}
	for i, t := range u.tasks {
		var hold *store.Hold
		if holds != nil {
			hold = holds[i]
		}
		r.setHold(t, hold)
		step.Tasks[i] = t.TaskBooks
	}
	r.plan.Steps = append(r.plan.Steps, step)
	r.lastHolder = nil
	return step
}

// release ends a unit's holds, if it has any.
func (r *run) release(u *unit, cool bool) {
	if u.holds == 0 {
		return
	}
	if cool {
		r.cool(u)
	}
	r.changeHolds(u, nil)
}

// cool keeps the agents that a unit holds out of the rest of the pass.
func (r *run) cool(u *unit) {
	for i := 0; u.holds > 0 && !u.claims && i < len(u.tasks); i++ {
		if a := u.tasks[i].held; a != nil && !a.cooling {
			a.cooling, r.cooling, r.lastHolder = true, append(r.cooling, a), nil
		}
	}
}

// thaw frees the agents whose holds have ended, and reports whether another pass could place more.
func (r *run) thaw() bool {
	again := r.freed || len(r.cooling) > 0
	for _, a := range r.cooling {
		a.cooling = false
		r.changed(a)
	}
	r.cooling, r.freed, r.placeable = r.cooling[:0], false, nil
	return again
}

func (r *run) countHolds() {
	r.singles, r.gangHolds = 0, false
	for _, u := range r.holders {
		if u.gang {
			r.gangHolds = r.gangHolds || !u.claims
		} else if !u.claims {
			r.singles++
		}
	}
}

// reviewHolds drops the holds that are no longer earned, and notes the progress of the others.
func (r *run) reviewHolds() {
	for _, u := range slices.Clone(r.holders) {
		if u.holds < len(u.tasks) || !u.queue.member.record.Active || !u.claims && !r.stillHolds(u) {
			r.release(u, false)
		} else if !u.claims {
			r.reviewProgress(u)
		}
	}
	r.countHolds()
	r.holdsReviewed = true
}

func (r *run) stillHolds(u *unit) bool {
	return r.withinQuota(u) && !slices.ContainsFunc(u.tasks, func(t *task) bool {
		// The store ends the holds on an agent that changes, so only new terms can rule it out.
		return !t.held.heldOnlyBy(u) || !r.holdsReviewed && r.admitsTask(t.demand, t.held) != ""
	})
}

func (r *run) reviewProgress(u *unit) {
	agents := make([]*agent, 0, 1)
	for _, t := range u.tasks {
		agents = append(agents, t.held)
	}
	hold, missing := u.tasks[0].Hold, u.tasks[0].missingOnHeld()
	if u.gang {
		missing = missingOn(u, agents)
	}
	switch deadline := hold.ProgressAt.Add(r.options.HoldTimeout); {
	case missing < hold.Missing:
		r.hold(u, agents)
	case deadline.After(r.now):
		r.remindAt(deadline)
	default:
		for _, t := range u.tasks {
			t.NoHoldUntil = r.now.Add(r.options.HoldTimeout)
		}
		r.release(u, false)
	}
}

func (t *task) missingOnHeld() float64 {
	if t.missingAsOf != t.held.changes {
		t.missing, t.missingAsOf = t.demand.missing(&t.held.Free), t.held.changes
	}
	return t.missing
}

// missingOn measures how far a unit is from fitting the given agents, one for each of its tasks.
func missingOn(u *unit, agents []*agent) (missing float64) {
	var pool resources.Pool
	for i, t := range u.tasks {
		if i == 0 || agents[i] != agents[i-1] {
			pool = agents[i].Free
		}
		missing += t.demand.missing(&pool)
		if i+1 < len(agents) && agents[i+1] == agents[i] {
			got, _ := t.Record.Shape.Request.Draw(&pool.Resources, t.demand.reservedTo)
			pool.Take(&resources.Grant{Resources: got, GPUIndices: pool.Devices.Pick(got.GPUs())})
		}
	}
	return missing
}

// hold has each task of a unit hold the agent at its position.
func (r *run) hold(u *unit, agents []*agent) {
	missing, progressAt := missingOn(u, agents), r.now
	if old := u.tasks[0].Hold; old != nil && old.Missing <= missing {
		missing, progressAt = old.Missing, old.ProgressAt
	}
	holds := make([]*store.Hold, len(agents))
	for i, a := range agents {
		holds[i] = &store.Hold{Agent: a.Record, Missing: missing, ProgressAt: progressAt}
	}
	r.changeHolds(u, holds)
	r.remindAt(progressAt.Add(r.options.HoldTimeout))
}

// withinQuota reports whether quota would let a unit run once others' tasks had made room.
func (p *Planner) withinQuota(u *unit) bool {
	if !p.hasQuota {
		return true
	}
	role, ask := u.queue.member.role, u.ask
	al := p.allowance(role, u.kind, nil)
	// Its role's reservations cost no quota, so only what they could not cover counts.
	for r := role; r != nil; r = r.parent {
		if r.reserves && slices.ContainsFunc(u.tasks, func(t *task) bool { return t.demand.drawsOnReservations() }) {
			ask.Sub(&r.Reserved)
		}
	}
	_, need := p.root.binding(u.kind)
	most := p.mirror.Total.Minus(*need).Plus(al.entitled)
	headroom := resources.LimitsOn(need, &most)
	return al.room.Allows(&ask) && headroom.Allows(&ask)
}

// seekHold lets a blocked unit take or move a hold. It reports whether that
// decides the queue's hold; if the unit could never use one, the next may.
func (r *run) seekHold(u *unit) (decided bool) {
	switch {
	case u.holds > 0:
		r.moveHold(u)
		return true
	case u.queue.holder == nil && !u.gang && r.lastHolderStands && r.holdsFull(u):
		return true
	case r.tooYoung(u), u.queue.holder == nil && !r.mayAddHold(u):
		return true
	case !r.withinQuota(u):
		return false
	}
	agents := r.agentsToHold(u)
	if agents == nil {
		return false
	}
	r.displace(u, agents)
	r.hold(u, agents)
	return true
}

// tooYoung reports whether a unit has to wait longer before it may hold, and asks for a run when it has.
func (r *run) tooYoung(u *unit) bool {
	first := u.tasks[0]
	from := first.Record.SubmittedAt.Add(r.options.HoldAfter)
	if first.NoHoldUntil.After(from) {
		from = first.NoHoldUntil
	}
	if from.After(r.now) {
		r.remindAt(from)
	}
	return from.After(r.now)
}

func (r *run) holdsFull(u *unit) bool {
	if u.gang {
		return r.gangHolds
	}
	return r.singles >= max(r.agentCount*heldPercent/100, 1)
}

// mayAddHold reports whether there is room for another hold like u's, or u may take over someone's.
func (r *run) mayAddHold(u *unit) bool {
	if !r.holdsFull(u) {
		return true
	}
	weakest := r.weakestHolder(u.gang)
	yields := weakest != nil && r.outranks(u, weakest)
	r.lastHolderStands = r.lastHolderStands || !u.gang && !yields
	return yields
}

// weakestHolder returns the gang that holds agents, or the single task that does and comes last in the fair order.
func (r *run) weakestHolder(gang bool) (weakest *unit) {
	if !gang && r.lastHolder != nil {
		return r.lastHolder
	}
	for _, u := range r.holders {
		if !u.claims && u.gang == gang && (weakest == nil || r.compare(u.queue.member, weakest.queue.member) > 0) {
			weakest = u
		}
	}
	if !gang {
		r.lastHolder = weakest
	}
	return weakest
}

// displace ends the holds that u's new one replaces, and counts the new one.
func (r *run) displace(u *unit, agents []*agent) {
	end := func(holder *unit) {
		if holder.gang {
			r.gangHolds = false
		} else {
			r.singles--
		}
		r.release(holder, true)
	}
	if holder := u.queue.holder; holder != nil {
		end(holder)
	}
	for _, a := range agents {
		if a.isHeld() {
			end(a.holders[0])
		}
	}
	if weakest := r.weakestHolder(u.gang); weakest != nil && r.holdsFull(u) {
		end(weakest)
	}
	if u.gang {
		r.gangHolds = true
	} else {
		r.singles++
	}
}

// agentsToHold returns an agent for each task of a unit, or nil if a hold would not help it.
func (r *run) agentsToHold(u *unit) []*agent {
	if holder := u.queue.holder; holder != nil && (holder.compare(u.turn) < 0 || holder.gang != u.gang && !r.mayAddHold(u)) {
		return nil
	}
	if u.gang {
		return r.agentsForGang(u)
	}
	d := u.tasks[0].demand
	// If it fits somewhere now, then quota is what keeps it waiting.
	if r.bestAgent(d) != nil {
		return nil
	}
	if c := d.nearest.top(r.Planner, d, &byMissing, nil); c != nil {
		return []*agent{c.agent}
	}
	for _, holder := range r.holders {
		if a := holder.tasks[0].held; r.couldFit(d, a) && !d.fits(&a.Free) && r.mayTakeOver(u, a) {
			return []*agent{a}
		}
	}
	return nil
}

// moveHold follows up the hold of a unit that could not be placed.
func (r *run) moveHold(u *unit) {
	if u.gang {
		return
	}
	t := u.tasks[0]
	d, held := t.demand, t.held
	// Where it fits, quota is what keeps it waiting, and a hold is of no use.
	if d.fits(&held.Free) {
		r.release(u, true)
	} else if c := d.nearest.top(r.Planner, d, &byMissing, nil); c != nil && c.score.first < t.missingOnHeld() && r.bestAgent(d) == nil {
		r.cool(u)
		r.hold(u, []*agent{c.agent})
	}
}
