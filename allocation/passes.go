package allocation

import (
	"slices"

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
	// holdsClosed is set once every queue has had that chance in this run.
	holdsClosed bool
	// placeable is the demands that have not been found to fit nowhere in this pass, once that is asked.
	placeable []*fit.Demand
	// entitledWaits says that an entitled unit has found no room.
	entitledWaits bool
}

// start begins a pass that places units.
func (p *passes) start(stage stage) {
	if stage == stageGuarantees {
		p.startWith(stage, p.placeEntitled)
	} else {
		p.startWith(stage, p.placeOrHold)
	}
}

// startWith lines up the members that have waiting tasks. In the stage of guarantees, only entitled units are served.
func (p *passes) startWith(stage stage, serve func(*queue.Unit) bool) {
	c := p.c
	p.stage, p.serve, p.placeable = stage, serve, nil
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
		p.holdDecided[q.Member] = p.holdsClosed
		if c.member(q.Member).record.Active && (stage == stageRest || c.roleOf(q.Member).IsOwed()) {
			members = append(members, q.Member)
		} else {
			next = append(next, q)
		}
	}
	c.submitters.Fill(slices.Values(members))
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
		if q != nil && (p.abandoned == nil || !p.abandoned()) && p.serveQueue(q) {
			continue
		}
		order.Drop(member)
		if p.holdsClosed && !p.mayPlace() {
			order.Clear()
		}
	}
}

// serveQueue serves the first unit of a queue that it can, and reports whether there was one.
func (p *passes) serveQueue(q *queue.Queue) bool {
	for u := q.Next(); u != nil; u = q.Next() {
		if (p.stage == stageRest || p.c.isEntitled(u)) && p.serve(u) {
			return true
		}
		q.Skip(u)
		if p.isHopeless(q) {
			break
		}
	}
	return false
}

func (p *passes) placeEntitled(u *queue.Unit) bool {
	placed := p.place(u)
	p.entitledWaits = p.entitledWaits || !placed
	return placed
}

func (p *passes) placeOrHold(u *queue.Unit) bool {
	if p.place(u) {
		return true
	}
	if p.holdDecided[u.Member()] {
		return false
	}
	if !u.Gang && p.placer.placeOnHeld(u) {
		return true
	}
	hadHold := p.c.holds.Of(u) != nil
	p.holdDecided[u.Member()] = p.holds.Seek(u)
	// Agents that it has taken over from others may have the room already.
	return !hadHold && p.c.holds.Of(u) != nil && p.place(u)
}

func (p *passes) place(u *queue.Unit) bool {
	open := p.c.mirror.OpenOffers
	placed := p.placer.place(u)
	if p.c.mirror.OpenOffers < open {
		// A rescinded offer may have freed more than the unit took.
		p.placeable = nil
	}
	return placed
}

// isHopeless reports whether the rest of a queue can be passed over. On a full
// cluster that makes a pass cost the number of shapes, not of shapes times members.
func (p *passes) isHopeless(q *queue.Queue) bool {
	if p.stage != stageRest || !p.holdDecided[q.Member] {
		return false
	}
	h := p.c.holds.InQueue(q)
	return (h == nil || q.Skipped(h.Unit)) && !p.mayPlace()
}

// mayPlace reports whether any waiting task might yet be placed on an agent that it does not hold.
func (p *passes) mayPlace() bool {
	c := p.c
	if c.exhaustive || c.mirror.OpenOffers > 0 {
		return c.waiting.Len() > 0
	}
	if p.placeable == nil {
		p.placeable = slices.Clone(c.waiting.Demands())
	}
	for last := len(p.placeable) - 1; last >= 0; last-- {
		if d := p.placeable[last]; d.Waits() && c.index.Best(d) != nil {
			return true
		}
		p.placeable = p.placeable[:last]
	}
	return false
}

// serveFreed makes further passes for as long as the last one freed something that waiting
// tasks can use. These passes only place: holds that have come free are handed out by the next run.
func (p *passes) serveFreed() {
	p.holdsClosed = true
	for {
		unfenced, rescinded := p.holds.Unfence(), p.placer.rescinded
		for _, a := range unfenced {
			p.c.agentChanged(a)
		}
		p.placer.rescinded, p.placeable = false, nil
		if len(unfenced) == 0 && !rescinded || !p.mayPlace() {
			return
		}
		p.start(stageRest)
		p.serveAll()
	}
}
