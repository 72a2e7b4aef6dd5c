package allocation

import (
	"slices"

	"github.com/allot/allot/allocation/internal/verdict"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/holds"
	"github.com/allot/allot/allocation/internal/queue"
)

// passes gives the waiting tasks their turns. In one pass, the member that is first in the fair order
// has its first unit served that can be. A member leaves the pass when none of its units can.
type passes struct {
	c         *cluster
	placer    *placer
	holds     *holds.Keeper
	abandoned func() bool

	stage stage
	// serve is what this pass does with a unit. It reports whether the unit has left the line.
	serve func(*queue.Unit) bool
	// holdDecided says that the queue of the member in a slot has had its chance of a hold in this pass.
	holdDecided []bool
	// skipped says that this pass has gone past a unit. steps and ended are the plan's steps
	// and the holds that had ended when it began.
	skipped      bool
	steps, ended int
	// restarts counts the passes of this run that began again.
	restarts int
	// placeable is the demands that have not been found to fit nowhere in this pass, once that is asked.
	placeable []*fit.Demand
	// entitledWaits says that an entitled unit has found no room.
	entitledWaits bool
}

// maxRestarts bounds how often a run begins a pass again, and also how many it adds at its end.
const maxRestarts = 16

// start begins a pass that places units.
func (p *passes) start(stage stage) {
	if stage == stageGuarantees {
		p.startWith(stage, p.placeEntitled)
		return
	}
	p.steps, p.placer.stage = len(p.placer.plan.Steps), stage
	p.holds.ServeOverdue(func(u *queue.Unit) {
		p.placer.forget()
		p.placeOrSeek(u)
	})
	p.startWith(stage, p.placeOrHold)
}

// startWith lines up the members that have waiting tasks. In the stage of guarantees, only entitled units are served.
func (p *passes) startWith(stage stage, serve func(*queue.Unit) bool) {
	c := p.c
	p.stage, p.serve, p.placeable = stage, serve, nil
	p.skipped, p.ended = false, p.holds.Ended
	p.placer.stage = stage
	p.placer.forget()
	c.submitters.Clear()
	if c.waiting.Len() == 0 || stage == stageGuarantees && c.quota.Owed().IsZero() {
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
		q := p.c.waiting.Of(member)
		skippedEarlier := p.skipped
		if q == nil || p.abandoned != nil && p.abandoned() || !p.serveQueue(q) {
			order.Drop(member)
		}
		if p.holds.Ended > p.ended && p.stage == stageRest {
			p.followEndedHolds(skippedEarlier)
		}
	}
}

// followEndedHolds lets what holds had set aside go by the fair order, and not to whoever is next.
func (p *passes) followEndedHolds(skippedEarlier bool) {
	p.ended = p.holds.Ended
	p.placer.forget()
	if skippedEarlier && p.restarts < maxRestarts {
		p.restarts++
		steps := p.steps
		p.start(stageRest)
		p.steps = steps
	}
}

// serveQueue serves the first unit of a queue that it can, and reports whether there was one.
func (p *passes) serveQueue(q *queue.Queue) bool {
	for u := q.Next(); u != nil; u = q.Next() {
		if (p.stage != stageGuarantees || p.c.isEntitled(u)) && p.serve(u) {
			return true
		}
		q.Skip(u)
		p.skipped = true
		if p.isHopeless(q) {
			break
		}
	}
	return false
}

func (p *passes) placeEntitled(u *queue.Unit) bool {
	placed, _ := p.place(u)
	p.entitledWaits = p.entitledWaits || !placed
	return placed
}

func (p *passes) placeOrHold(u *queue.Unit) (placed bool) {
	if p.holdDecided[u.Member()] {
		placed, _ = p.place(u)
	} else {
		placed, p.holdDecided[u.Member()] = p.placeOrSeek(u)
	}
	return placed
}

// placeOrSeek places a unit, or lets it seek a hold. It also reports whether that has decided the hold of its queue.
func (p *passes) placeOrSeek(u *queue.Unit) (placed, decided bool) {
	placed, why := p.place(u)
	if placed {
		return true, false
	}
	steps, ended := len(p.placer.plan.Steps), p.holds.Ended
	decided = p.holds.Seek(u, why)
	if p.holds.Ended > ended {
		p.placeable = nil
		p.placer.forget()
	}
	// The agents that it has come to hold may have the room already.
	if len(p.placer.plan.Steps) > steps && p.c.holds.Of(u) != nil {
		placed, _ = p.place(u)
	}
	return placed, decided && !placed
}

func (p *passes) place(u *queue.Unit) (bool, verdict.Obstacle) {
	freed, ended := p.placer.freed, p.holds.Ended
	placed, why := p.placer.place(u)
	if p.placer.freed > freed || p.holds.Ended > ended {
		p.placeable = nil
	}
	return placed, why
}

// isHopeless reports whether the rest of a queue can be passed over. On a full
// cluster that makes a pass cost the number of shapes, not of shapes times members.
func (p *passes) isHopeless(q *queue.Queue) bool {
	return p.stage == stageRest && p.holdDecided[q.Member] && !p.mayPlace()
}

// mayPlace reports whether any waiting task might yet be placed.
func (p *passes) mayPlace() bool {
	c := p.c
	if c.exhaustive || c.mirror.OpenOffers > 0 {
		return c.waiting.Len() > 0
	}
	if p.placeable == nil {
		p.placeable = slices.Clone(c.waiting.Demands())
	}
	for last := len(p.placeable) - 1; last >= 0; last-- {
		d := p.placeable[last]
		if d.Waits() && (c.index.Best(d, nil) != nil || slices.ContainsFunc(c.holds.Agents(), func(a *fit.Agent) bool { return d.Fits(&a.Free) })) {
			return true
		}
		p.placeable = p.placeable[:last]
	}
	return false
}

// settle makes further passes for as long as the last one changed what those that it skipped could have:
// by freeing something, or by any step where there are holds, since those depend on ends and shares.
func (p *passes) settle() {
	for range maxRestarts {
		holding := len(p.c.holds.All()) > 0 || p.holds.Ended > 0
		if p.placer.freed == 0 && (!holding || len(p.placer.plan.Steps) == p.steps) {
			return
		}
		p.placer.freed = 0
		p.holds.Review()
		p.start(stageRest)
		p.serveAll()
	}
}
