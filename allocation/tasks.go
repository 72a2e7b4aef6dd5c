package allocation

import (
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// progress is how far a pass has come in one queue.
type progress struct {
	// next is the turn from which units have not been found blocked yet, if any has.
	next    turn
	blocked bool
	// holdDecided says that the queue's first task that could hold an agent has had its chance.
	holdDecided bool
}

// startPass lines up the members that have waiting tasks.
func (r *run) startPass(stage stage) {
	r.passes++
	r.stage, r.pass, r.lastHolder, r.placeable = stage, r.passes, nil, nil
	if r.taskLane.clear(); stage != stageRest && r.root.childOwed.IsZero() {
		return
	}
	lineUp := r.lineUp
	r.lineUp = lineUp[:0]
	r.taskLane.fill(&r.tree, func(yield func(*member) bool) {
		for _, q := range lineUp {
			if q.tasks == 0 {
				continue
			}
			q.progress = progress{holdDecided: r.holdsDecided}
			if m := q.member; m.record.Active && (stage == stageRest || r.isOwed(m)) {
				yield(m)
			} else {
				r.lineUp = append(r.lineUp, q)
			}
		}
	})
	if top := r.taskLane.top(); top != nil {
		top.forward(func(m *member) bool {
			r.lineUp = append(r.lineUp, m.queue)
			return true
		})
	}
	clear(lineUp[len(r.lineUp):])
}

func (p *Planner) isOwed(m *member) bool {
	for r := m.role; r.underQuota; r = r.parent {
		if !r.childOwed.Contains(&r.owed) {
			return true
		}
	}
	return false
}

func (p *Planner) isEntitled(u *unit) bool {
	m := u.queue.member
	if u.kind != kindTask || !m.role.underQuota {
		return false
	}
	al := p.allowance(m.role, kindTask, nil)
	return al.covers(m.role, &u.ask)
}

// serveBefore places waiting tasks one unit at a time, for as long as the first
// in the fair order comes before rival, if there is one. It reports whether anything has changed.
func (r *run) serveBefore(rival *member) (changed bool) {
	steps := len(r.plan.Steps)
	for m := r.taskLane.first(); m != nil && (rival == nil || r.compare(m, rival) < 0); m = r.taskLane.first() {
		if q := m.queue; q == nil || r.abandoned != nil && r.abandoned() || !r.serve(q) {
			r.taskLane.drop(m)
			if r.holdsDecided && !r.mayPlace() {
				r.taskLane.clear()
			}
		}
	}
	return len(r.plan.Steps) > steps
}

// serve finds room for the first unit of a queue that it can, and reports whether there was one.
func (r *run) serve(q *queue) bool {
	for {
		u := q.nextUnit()
		if u == nil {
			return false
		}
		if r.serveUnit(u) {
			return true
		}
		if q.next, q.blocked = (turn{u.priority, u.seq + 1}), true; r.isHopeless(q) {
			return false
		}
	}
}

func (q *queue) nextUnit() (u *unit) {
	if !q.blocked {
		return q.first
	}
	q.heads.Ascend(head{turn: q.next}, func(h head) bool {
		u = h.unit
		return false
	})
	return u
}

func (r *run) serveUnit(u *unit) bool {
	if r.stage != stageRest && !r.isEntitled(u) {
		return false
	}
	if r.stage == stageReclaim {
		return r.claim(u)
	}
	if r.place(u) || r.stage == stageRest && r.placeOnHeld(u) {
		return true
	}
	if r.stage == stageGuarantees {
		r.owedRoom = true
	} else if !u.queue.holdDecided {
		held := u.holds > 0
		u.queue.holdDecided = r.seekHold(u)
		// Agents that it has taken over from others may have the room already.
		return !held && u.holds > 0 && r.place(u)
	}
	return false
}

// isHopeless reports whether the rest of a queue can be passed over. On a full
// cluster that makes a pass cost the number of shapes, not of shapes times members.
func (r *run) isHopeless(q *queue) bool {
	return r.stage == stageRest && q.holdDecided && (q.holder == nil || q.holder.compare(q.next) < 0) && !r.mayPlace()
}

// mayPlace reports whether any waiting task might yet be placed on an agent that it does not hold.
func (r *run) mayPlace() bool {
	if r.offersOpen() {
		return len(r.waiting) > 0
	}
	if r.placeable == nil {
		r.placeable = slices.Clone(r.demands.active)
	}
	for last := len(r.placeable) - 1; last >= 0; last-- {
		if d := r.placeable[last]; d.tasks > 0 && r.bestAgent(d) != nil {
			return true
		}
		r.placeable = r.placeable[:last]
	}
	return false
}

// arrangement is where the tasks of a unit go, and what has to be taken back for that.
type arrangement struct {
	tasks []store.Assignment
	freed []*holding
	// booked is what the tasks arranged so far add to their member's share.
	booked resources.Scalars
}

// place places a unit if it fits now, or would without some offers.
func (r *run) place(u *unit) bool {
	mark, ar := len(r.journal), &r.attempt
	if *ar = (arrangement{}); !r.arrange(u, ar) {
		return false
	}
	r.journal = r.journal[:mark]
	r.commit(u, ar)
	return true
}

// commit adds a placement that is booked to the plan.
func (r *run) commit(u *unit, ar *arrangement) {
	m := u.queue.member
	step := &store.Placement{Member: m.record, Tasks: ar.tasks}
	for _, h := range ar.freed {
		step.Rescind = append(step.Rescind, h.offer)
		r.rescinded(h)
	}
	r.plan.Steps = append(r.plan.Steps, step)
	r.cool(u)
	for len(u.tasks) > 0 {
		r.removeTask(u.tasks[len(u.tasks)-1])
		m.countGrant()
	}
	r.moved(m)
}

// arrange books all the tasks of a unit on trial, or none.
func (r *run) arrange(u *unit, ar *arrangement) bool {
	tasks, mark := u.tasks, len(r.journal)
	first := tasks[0].demand
	// A gang of equal tasks that no quota or hold bears on fails wherever a smaller one has.
	plain := len(tasks) > 1 && u.holds == 0 && !r.hasQuota && !r.offersOpen() &&
		!slices.ContainsFunc(tasks, func(t *task) bool { return t.demand != first })
	if tooMany := r.lessons(first).tooMany; plain && tooMany > 0 && len(tasks) >= tooMany {
		return false
	}
	for i, t := range tasks {
		a, grant := r.find(t)
		if a == nil {
			a, grant = r.makeRoom(t, ar)
		}
		if a == nil {
			if r.undo(mark); plain {
				r.lessons(first).tooMany = i + 1
			}
			return false
		}
		r.assign(t, a, grant, ar)
	}
	return true
}

func (r *run) assign(t *task, a *agent, grant resources.Grant, ar *arrangement) {
	if ar.tasks == nil {
		ar.tasks = make([]store.Assignment, 0, len(t.unit.tasks))
	}
	ar.tasks = append(ar.tasks, store.Assignment{Task: &t.TaskBooks, Agent: a.Record, Grant: grant})
	ar.booked = ar.booked.Plus(grant.Resources.Scalars())
	r.try(&holding{agent: a, member: t.unit.queue.member, grant: &ar.tasks[len(ar.tasks)-1].Grant, preemptible: t.Record.Preemptible}, take)
}

// allowanceOf returns what quota lets a unit's role have.
func (p *Planner) allowanceOf(u *unit) allowance {
	if !p.hasQuota {
		return allowance{}
	}
	// A claim goes before any hold, so nothing is withheld from it.
	if u.claims || p.reclaiming {
		return p.allowance(u.queue.member.role, u.kind, &p.withheld)
	}
	var own resources.Scalars
	var last *agent
	for i := 0; u.holds > 0 && i < len(u.tasks); i++ {
		// Tasks of a gang that hold the same agent are next to each other.
		if a := u.tasks[i].held; a != last && a != nil && a.withheld != nil {
			own.Add(a.withheld)
			last = a
		}
	}
	return p.allowance(u.queue.member.role, u.kind, &own)
}

// find returns the agent on which a task is best placed as things stand, or nil.
func (p *Planner) find(t *task) (*agent, resources.Grant) {
	d, held := t.demand, t.held
	var best *agent
	if !t.unit.claims {
		best = p.bestAgent(d)
	}
	if best == nil && (held == nil || !d.fits(&held.Free)) {
		return nil, resources.Grant{}
	}
	al := p.allowanceOf(t.unit)
	for _, a := range []*agent{held, best} {
		if a != nil {
			if grant, why := p.checkTask(d, a, &al); !why.blocks() {
				return a, grant
			}
		}
	}
	if best != nil && d.mayCostLess() {
		return p.findWithin(d, al)
	}
	return nil, resources.Grant{}
}

// findWithin searches afresh for the best agent on which a task stays within an allowance.
func (p *Planner) findWithin(d *demand, al allowance) (*agent, resources.Grant) {
	if d.reservedTo == "" && al.permits(*d.plain(), sharesDevice).blocks() {
		return nil, resources.Grant{}
	}
	var grant resources.Grant
	permitted := func(p *Planner, d *demand, a *agent) bool {
		var why obstacle
		grant, why = p.checkTask(d, a, &al)
		return !why.blocks()
	}
	// Where it would cost what it does on the best agent, it has just been refused.
	cheaper := func(p *Planner, d *demand, c *class) (score, bool) {
		if len(c.free.Resources.Reserved) == 0 && c.free.Devices.Remainder() == 0 {
			return score{}, false
		}
		return p.ratePlacement(d, c)
	}
	if c := new(ranking).top(p, d, &criteria{rate: cheaper, accept: permitted, mustFit: true}, nil); c != nil && permitted(p, d, c.agent) {
		return c.agent, grant
	}
	return nil, resources.Grant{}
}
