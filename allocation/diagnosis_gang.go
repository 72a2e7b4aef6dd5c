package allocation

import (
	"github.com/allot/allot/allocation/internal/explain"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// whyGangWaits adds to what is in the way of one task of a gang, or replaces it, with what is in the way of all.
func (d *diagnosis) whyGangWaits(t *queue.Task, ar *arrangement, own []explain.Finding) []explain.Finding {
	c, u := d.c, t.Unit
	couldFit := c.holds.Reach.CouldFit(u)
	if limit := d.overLimit(ar, u.Size(), u.Ask); limit != nil && couldFit {
		return append(limit, explain.GangNeeds(len(u.Tasks), u.Size()))
	}
	ar.Group = d.nearestGroup(ar)
	if same := u.Same(); len(same) > 0 && ar.Group == nil {
		if own[0].Code == verdict.TooLarge || own[0].Code == verdict.Constraint || own[0].Code == verdict.NoRunner {
			return own
		}
		return []explain.Finding{explain.NoGroup(len(u.Tasks), u.Size(), same, len(c.index.Groups(same)), c.index.Count())}
	}
	placed := fit.PlaceGang(len(u.Tasks), ar)
	if placed == len(u.Tasks) {
		return own
	}
	next, where := u.Tasks[placed], ""
	if ar.Group != nil {
		where = ar.Group.Name
	}
	gang := explain.Gang(len(u.Tasks), placed, next.Record.ID, where, couldFit, d.obstaclesTo(next, ar))
	if own[0].Code == verdict.Behind || !couldFit && c.index.CouldFit(t.Demand) {
		return gang
	}
	return append(own, gang[0])
}

// nearestGroup returns, the group in which a gang holds. Failing that it returns, of those that it could ever fit, the one with room for most of it.
func (d *diagnosis) nearestGroup(ar *arrangement) (nearest *fit.Group) {
	c, u, most := d.c, ar.Unit, -1
	for _, g := range c.index.Groups(u.Same()) {
		if g == nil || !c.index.CouldFitGang(u.Demands(), g) && !d.fitsInService(u, g) {
			continue
		}
		if held := c.holds.AgentOf(u.Tasks[0]); held != nil && g.Has(held) {
			return g
		}
		start, trial := c.mark(), *ar
		trial.Group = g
		if placed := trial.putAll(); placed > most {
			nearest, most = g, placed
		}
		c.undo(start)
	}
	return nearest
}

// fitsInService reports whether a gang would fit a group if all its agents and GPUs were in service and empty.
func (d *diagnosis) fitsInService(u *queue.Unit, g *fit.Group) bool {
	var options []fit.Option
	for _, a := range d.c.index.In(g) {
		open := &fit.Agent{AgentBooks: &store.AgentBooks{Record: a.Record, Open: true}}
		options = append(options, fit.Option{Agent: open, Free: new(resources.NewPool(a.Record.Resources))})
	}
	return fit.PlaceGang(len(u.Tasks), fit.NewPools(u.Demands(), options)) == len(u.Tasks)
}
