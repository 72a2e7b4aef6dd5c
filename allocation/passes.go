package allocation

import (
	"github.com/allot/allot/allocation/internal/holds"
	"github.com/allot/allot/allocation/internal/queue"
)

// passes gives the waiting tasks their turns. In one pass, the member that is first in the fair order
// has its first unit served that can be. A member leaves the pass when none of its units can.
type passes struct {
	c      *cluster
	placer *placer
	holds  *holds.Keeper
	// enough is [Planner.enough], and decided its argument. stopped says that it has cut some pass short.
	enough  func(decided int) bool
	decided int
	stopped bool
	// over says that it has cut short a pass that places units. Nothing more is granted, or it would be out of turn.
	over bool

	stage stage
	// serve is what this pass does with a unit. It reports whether the unit has left the line.
	serve func(*queue.Unit) bool
	// holdDecided says that the queue of the member in a slot has had its chance of a hold in this pass.
	holdDecided []bool
	// skipped says that this pass has gone past a unit. ended counts the holds that had ended
	// when it began, and steps the plan's steps at the last review.
	skipped      bool
	steps, ended int
	// restarts counts the passes of this run that began again.
	restarts int
	// owedWaits says that a role which is owed something has a unit left waiting.
	owedWaits bool
}

// maxRestarts bounds how often a run begins a pass again, and also how many it adds at its end.
const maxRestarts = 16

// review brings the holds up to date with all that has been planned so far.
func (p *passes) review() {
	p.holds.Review()
	p.steps = len(p.placer.plan.Steps)
}

// start begins a pass that places units.
func (p *passes) start(stage stage) {
	if p.over {
		return
	}
	if stage == stageGuarantees {
		p.startWith(stage, p.placeEntitled)
		return
	}
	p.placer.stage = stage
	p.holds.ServeOverdue(func(u *queue.Unit) {
		p.placer.forget()
		p.placeOrSeek(u)
	})
	p.startWith(stage, p.placeOrHold)
}

// startWith lines up the members that have waiting tasks. In the stage of guarantees, only entitled units are served.
func (p *passes) startWith(stage stage, serve func(*queue.Unit) bool) {
	c := p.c
	p.stage, p.serve = stage, serve
	p.skipped, p.ended = false, p.holds.Ended
	p.placer.stage = stage
	p.placer.forget()
	c.submitters.Clear()
	if p.over || c.waiting.Len() == 0 || stage == stageGuarantees && c.quota.Owed().IsZero() {
		return
	}
	p.holdDecided = make([]bool, len(c.mirror.Members))
	queues := c.waiting.Queues()
	next := make([]*queue.Queue, 0, len(queues))
	members := make([]int, 0, len(queues))
	for _, q := range queues {
		q.Rewind()
		if c.member(q.Member).record.Active && (stage != stageGuarantees || c.roleOf(q.Member).IsOwed()) {
			members = append(members, q.Member)
		} else {
			next = append(next, q)
		}
	}
	c.submitters.Fill(members)
	c.submitters.Walk(func(member int) bool {
		next = append(next, c.waiting.Of(member))
		return true
	})
	c.waiting.Reorder(next)
}

// serveAll goes on to the end of the pass.
func (p *passes) serveAll() { p.serveWhile(func(int) bool { return true }) }

// serveBefore goes on with the pass for as long as the turn is that of a member before rival.
func (p *passes) serveBefore(rival int) {
	p.serveWhile(func(member int) bool { return p.c.shares.Compare(member, rival) < 0 })
}

func (p *passes) serveWhile(due func(member int) bool) {
	order := p.c.submitters
	for member, ok := order.First(); ok && due(member); member, ok = order.First() {
		if p.enough != nil && p.enough(p.decided) {
			p.stop()
			return
		}
		q := p.c.waiting.Of(member)
		skippedEarlier := p.skipped
		if q != nil && p.serveQueue(q) {
			p.decided++
		} else {
			order.Drop(member)
		}
		if p.holds.Ended > p.ended && p.stage == stageRest {
			p.followEndedHolds(skippedEarlier)
		}
	}
}

// stop cuts the pass short. After evictions the run goes on, so that a long series of them keeps nobody else waiting.
func (p *passes) stop() {
	p.c.submitters.Clear()
	p.decided, p.stopped, p.over = 0, true, !p.placer.takeback.evicting
}

// followEndedHolds lets what holds had set aside go by the fair order, and not to whoever is next.
func (p *passes) followEndedHolds(skippedEarlier bool) {
	p.ended = p.holds.Ended
	p.placer.forget()
	if skippedEarlier && p.restarts < maxRestarts {
		p.restarts++
		p.start(stageRest)
	}
}

// serveQueue serves the first unit of a queue that it can, and reports whether there was one.
func (p *passes) serveQueue(q *queue.Queue) bool {
	for u := q.Next(); u != nil; u = q.Next() {
		if (p.stage != stageGuarantees || p.c.isEntitled(u)) && p.serve(u) {
			return true
		}
		q.Skip(u)
		p.skipped, p.owedWaits = true, p.owedWaits || p.stage == stageGuarantees
		// The units that follow need a look only if they have a chance of room, or of a hold.
		if !p.c.exhaustive && (p.stage != stageRest || p.holdDecided[q.Member]) {
			p.placer.ceilings.skipAfter(u)
		}
	}
	return false
}

func (p *passes) placeEntitled(u *queue.Unit) bool {
	placed, _ := p.placer.place(u)
	return placed
}

func (p *passes) placeOrHold(u *queue.Unit) (placed bool) {
	if p.holdDecided[u.Member()] {
		placed, _ = p.placer.place(u)
	} else {
		placed, p.holdDecided[u.Member()] = p.placeOrSeek(u)
	}
	return placed
}

// placeOrSeek places a unit, or lets it seek a hold. It also reports whether that has decided the hold of its queue.
func (p *passes) placeOrSeek(u *queue.Unit) (placed, decided bool) {
	placed, why := p.placer.place(u)
	if placed {
		return true, false
	}
	steps, ended := len(p.placer.plan.Steps), p.holds.Ended
	decided = p.holds.Seek(u, why)
	if p.holds.Ended > ended {
		p.placer.forget()
	}
	// The agents that it has come to hold may have the room already.
	if len(p.placer.plan.Steps) > steps && p.c.holds.Of(u) != nil {
		placed, _ = p.placer.place(u)
	}
	return placed, decided && !placed
}

// settle makes further passes for as long as the last one changed what those that it skipped could have:
// by freeing something, or by any step where there are holds, since those depend on ends and shares.
func (p *passes) settle() {
	for range maxRestarts {
		holding := len(p.c.holds.All()) > 0 || p.holds.Ended > 0
		if p.over || p.placer.freed == 0 && (!holding || len(p.placer.plan.Steps) == p.steps) {
			return
		}
		p.placer.freed = 0
		p.review()
		p.start(stageRest)
		p.serveAll()
	}
}
