package holds

import (
	"slices"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
)

// Review starts a run. It ends the holds that are no longer earned, and notes the progress of the others.
func (k *Keeper) Review() {
	for _, h := range slices.Clone(k.Table.all) {
		if !k.stands(h) {
			k.Release(h.Unit)
		} else if !h.Claim {
			k.reviewProgress(h.Unit)
		}
	}
	for _, h := range k.Table.all {
		if !h.Claim {
			k.count(h.Unit, 1)
		}
	}
}

func (k *Keeper) stands(h *Hold) bool {
	u := h.Unit
	if h.tasks < len(u.Tasks) || !k.Mirror.Members[u.Member()].Record.Active {
		return false
	}
	return h.Claim || k.withinQuota(u) && !slices.ContainsFunc(u.Tasks, func(t *queue.Task) bool {
		a := k.Table.AgentOf(t)
		return !k.Table.OpenTo(u, a) || !t.Demand.Admits(a)
	})
}

func (k *Keeper) reviewProgress(u *queue.Unit) {
	agents := make([]*fit.Agent, 0, 1)
	for _, t := range u.Tasks {
		agents = append(agents, k.Table.AgentOf(t))
	}
	hold := u.Tasks[0].Hold
	switch deadline := hold.ProgressAt.Add(k.Timeout); {
	case missingOn(u, agents) < hold.Missing:
		k.hold(u, agents)
	case deadline.After(k.Mirror.Now):
		k.remindAt(deadline)
	default:
		for _, t := range u.Tasks {
			t.NoHoldUntil = k.Mirror.Now.Add(k.Timeout)
		}
		k.Release(u)
	}
}
