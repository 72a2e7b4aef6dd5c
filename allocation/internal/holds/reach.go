package holds

import (
	"slices"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
)

// Reach knows where units could run if nothing else did.
type Reach struct {
	Parts
	// known has the answers so far, for the models as of the last sync.
	known  map[*queue.Unit]reach
	models []string
}

// reach is the answer for one unit.
type reach struct {
	fits bool
	// models has those of the agents that it could use, sorted, if quotas name any and its tasks are alike.
	models []string
}

func (re *Reach) syncModels() {
	if !slices.Equal(re.models, re.Mirror.Models) {
		re.models = re.Mirror.Models
		clear(re.known)
	}
}

func (re *Reach) of(u *queue.Unit) reach {
	r, known := re.known[u]
	if known && !re.Index.Exhaustive {
		return r
	}
	first := u.Tasks[0].Demand
	if len(u.Tasks) == 1 && len(u.Same()) == 0 {
		r = reach{fits: re.Index.CouldFit(first)}
	} else {
		demands := u.Demands()
		r = reach{fits: slices.ContainsFunc(re.Index.Groups(u.Same()), func(g *fit.Group) bool { return re.Index.CouldFitGang(demands, g) })}
	}
	if len(re.Mirror.Models) > 0 && u.Ask.GPUs() > 0 && u.LikeFirst() == len(u.Tasks) {
		r.models = slices.Sorted(slices.Values(re.Index.ModelsFor(first)))
	}
	re.known[u] = r
	return r
}

// CouldFit reports whether a unit would fit the cluster with nothing else on it.
func (re *Reach) CouldFit(u *queue.Unit) bool { return re.of(u).fits }

// OnlyModel returns the model that a unit's GPUs will count under wherever it goes, or "".
func (re *Reach) OnlyModel(u *queue.Unit) string {
	if len(re.Mirror.Models) > 0 && len(re.of(u).models) == 1 {
		return re.of(u).models[0]
	}
	return ""
}

// heldModel returns the model whose quota and agents a unit holds, or "" if it may go for any.
// Where every model that it could use is limited, it has to settle on one, or small tasks would use up all of them.
func (re *Reach) heldModel(u *queue.Unit) string {
	if only := re.OnlyModel(u); only != "" || len(re.Mirror.Models) == 0 {
		return only
	}
	m, models := re.Quota.Member(u.Member()), re.of(u).models
	if slices.ContainsFunc(models, func(model string) bool { return !m.LimitsModel(model) }) {
		return ""
	}
	for _, model := range models {
		if re.Quota.CouldAllow(m, u.Kind, new(u.Ask.OnModel(model))) {
			return model
		}
	}
	return ""
}

// modelSuits reports whether the quotas on an agent's model make it worth holding for a unit.
func (re *Reach) modelSuits(u *queue.Unit, a *fit.Agent) bool {
	if held := re.heldModel(u); held != "" || a.Model == "" {
		return a.Model == held
	}
	gpus := u.Tasks[0].Demand.Unreserved().GPUs()
	if len(u.Same()) > 0 {
		gpus = u.Ask.GPUs()
	}
	return re.Quota.LeavesModel(re.Quota.Member(u.Member()), u.Kind, a.Model, gpus, false)
}
