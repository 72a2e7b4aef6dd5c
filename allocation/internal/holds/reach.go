package holds

import (
	"slices"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
)

// reach is where a unit could run if nothing else did.
type reach struct {
	fits bool
	// model is set if quotas name a model, and all the unit's GPUs would have to be of it.
	model string
}

func (tb *Table) reachOf(u *queue.Unit) reach {
	r, known := tb.reaches[u]
	if known && !tb.Index.Exhaustive {
		return r
	}
	first := u.Tasks[0].Demand
	if len(u.Tasks) == 1 && len(u.Same()) == 0 {
		r = reach{fits: tb.Index.CouldFit(first)}
	} else {
		demands := u.Demands()
		r = reach{fits: slices.ContainsFunc(tb.Index.Groups(u.Same()), func(g *fit.Group) bool { return tb.Index.CouldFitGang(demands, g) })}
	}
	if len(tb.Mirror.Models) > 0 && u.Ask.GPUs() > 0 && u.LikeFirst() == len(u.Tasks) {
		if models := tb.Index.ModelsFor(first); len(models) == 1 {
			r.model = models[0]
		}
	}
	tb.reaches[u] = r
	return r
}

// CouldFit reports whether a unit would fit the cluster with nothing else on it.
func (tb *Table) CouldFit(u *queue.Unit) bool { return tb.reachOf(u).fits }

// OnlyModel returns the model that a unit's GPUs will count under wherever it goes, or "".
func (tb *Table) OnlyModel(u *queue.Unit) string {
	if len(tb.Mirror.Models) == 0 {
		return ""
	}
	return tb.reachOf(u).model
}

// modelSuits reports whether the quotas on an agent's model make it worth holding for a unit.
// One that has no choice of model holds that quota too.
func (tb *Table) modelSuits(u *queue.Unit, a *fit.Agent) bool {
	if a.Model == "" || tb.OnlyModel(u) != "" {
		return true
	}
	gpus := u.Tasks[0].Demand.Unreserved().GPUs()
	if len(u.Same()) > 0 {
		gpus = u.Ask.GPUs()
	}
	return tb.Quota.LeavesModel(tb.Quota.Member(u.Member()), u.Kind, a.Model, gpus, false)
}
