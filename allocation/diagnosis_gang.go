package allocation

import (
	"github.com/allot/allot/allocation/internal/explain"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/verdict"
)

// whyGangWaits adds to what is in the way of one task of a gang, or replaces it, with what is in the way of all.
func (d *diagnosis) whyGangWaits(t *queue.Task, ar *arrangement, own []explain.Finding) []explain.Finding {
	c, u := d.c, t.Unit
	couldFit := c.holds.CouldFit(u)
	if limit := d.overLimit(ar, u.Size(), u.Ask); limit != nil && couldFit {
		return append(limit, explain.GangNeeds(len(u.Tasks), u.Size()))
	}
	if same := u.Same(); len(same) > 0 && !couldFit {
		if !c.index.CouldFit(t.Demand) {
			return own
		}
		return []explain.Finding{explain.NoGroup(len(u.Tasks), u.Size(), same, len(c.index.Groups(same)), c.index.Count())}
	}
	ar.Group = d.nearestGroup(ar)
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

// nearestGroup returns, the group in which a gang holds. Failing that it returns, of those that it could fit, the one with room for most of it.
func (d *diagnosis) nearestGroup(ar *arrangement) (nearest *fit.Group) {
	c, u, most := d.c, ar.Unit, -1
	for _, g := range c.index.Groups(u.Same()) {
		if g == nil || !c.index.CouldFitGang(u.Demands(), g) {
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
