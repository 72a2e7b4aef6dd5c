package holds

import (
	"slices"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
)

// reach is where a unit could run if nothing else did.
type reach struct {
	fits bool
	// models has those of the agents that it could use, sorted, if quotas name any and its tasks are alike.
	models []string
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
		r.models = slices.Sorted(slices.Values(tb.Index.ModelsFor(first)))
	}
	tb.reaches[u] = r
	return r
}

// CouldFit reports whether a unit would fit the cluster with nothing else on it.
func (tb *Table) CouldFit(u *queue.Unit) bool { return tb.reachOf(u).fits }

// OnlyModel returns the model that a unit's GPUs will count under wherever it goes, or "".
func (tb *Table) OnlyModel(u *queue.Unit) string {
	if len(tb.Mirror.Models) > 0 && len(tb.reachOf(u).models) == 1 {
		return tb.reachOf(u).models[0]
	}
	return ""
}

// heldModel returns the model whose quota and agents a unit holds, or "" if it may go for any.
// Where every model that it could use is limited, it has to settle on one, or small tasks would use up all of them.
func (tb *Table) heldModel(u *queue.Unit) string {
	if only := tb.OnlyModel(u); only != "" || len(tb.Mirror.Models) == 0 {
		return only
	}
	m, models := tb.quotaOf(u), tb.reachOf(u).models
	if slices.ContainsFunc(models, func(model string) bool { return !m.LimitsModel(model) }) {
		return ""
	}
	for _, model := range models {
		if tb.Quota.CouldAllow(m, u.Kind, new(u.Ask.OnModel(model))) {
			return model
		}
	}
	return ""
}

// modelSuits reports whether the quotas on an agent's model make it worth holding for a unit.
func (tb *Table) modelSuits(u *queue.Unit, a *fit.Agent) bool {
	if held := tb.heldModel(u); held != "" || a.Model == "" {
		return a.Model == held
	}
	gpus := u.Tasks[0].Demand.Unreserved().GPUs()
	if len(u.Same()) > 0 {
		gpus = u.Ask.GPUs()
	}
	return tb.Quota.LeavesModel(tb.Quota.Member(u.Member()), u.Kind, a.Model, gpus, false)
}
