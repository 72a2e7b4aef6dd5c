package holds

import (
	"slices"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/internal/resources"
)

// heldPercent bounds the agents that are held for single tasks.
const heldPercent = 5

// Seek lets a unit that could not be placed take a hold, or move the one that it has. It
// reports whether that decides its queue's hold: if the unit could never use one, the next may.
func (k *Keeper) Seek(u *queue.Unit) (decided bool) {
	own := k.Table.InQueue(u.Queue)
	switch {
	case k.Table.Of(u) != nil:
		k.move(u)
		return true
	case k.tooYoung(u), own == nil && !k.mayAdd(u):
		return true
	case !k.withinQuota(u):
		return false
	case own != nil && (own.Unit.Before(u.Turn) || own.Unit.Gang != u.Gang && !k.mayAdd(u)):
		return false
	}
	var agents []*fit.Agent
	if u.Gang {
		agents = k.agentsForGang(u)
	} else if a := k.agentForTask(u); a != nil {
		agents = []*fit.Agent{a}
	}
	if agents == nil {
		return false
	}
	k.displace(u, agents)
	k.hold(u, agents)
	return true
}

// tooYoung reports whether a unit has to wait longer before it may hold, and asks for a run when it has.
func (k *Keeper) tooYoung(u *queue.Unit) bool {
	first := u.Tasks[0]
	from := first.Record.SubmittedAt.Add(k.After)
	if first.NoHoldUntil.After(from) {
		from = first.NoHoldUntil
	}
	if !from.After(k.Mirror.Now) {
		return false
	}
	k.remindAt(from)
	return true
}

// count enters a hold like u's in the counts, or with -1 takes it out.
func (k *Keeper) count(u *queue.Unit, by int) {
	if u.Gang {
		k.gang = by > 0
	} else {
		k.singles += by
	}
}

// full reports whether there are as many holds like u's as there may be.
func (k *Keeper) full(u *queue.Unit) bool {
	if u.Gang {
		return k.gang
	}
	return k.singles >= max(k.Table.index.Count()*heldPercent/100, 1)
}

// mayAdd reports whether there may be another hold like u's, or u may take over someone's.
func (k *Keeper) mayAdd(u *queue.Unit) bool {
	if !k.full(u) {
		return true
	}
	last := k.last(u.Gang)
	return last != nil && k.outranks(u, last)
}

// last returns the hold of a gang, or of the single task that comes last in the fair order.
func (k *Keeper) last(gang bool) (last *Hold) {
	memo := k.remembered()
	if !gang && memo.last != nil {
		return memo.last
	}
	for _, h := range k.Table.all {
		if !h.Claim && h.Unit.Gang == gang && (last == nil || k.Shares.Compare(h.Unit.Member(), last.Unit.Member()) > 0) {
			last = h
		}
	}
	if !gang {
		memo.last = last
	}
	return last
}

// displace ends the holds that u's new one replaces, and counts the new one.
func (k *Keeper) displace(u *queue.Unit, agents []*fit.Agent) {
	end := func(h *Hold) {
		if h != nil {
			k.count(h.Unit, -1)
			k.Yield(h)
		}
	}
	end(k.Table.InQueue(u.Queue))
	for _, a := range agents {
		end(k.Table.On(a))
	}
	if last := k.last(u.Gang); k.full(u) {
		end(last)
	}
	k.count(u, 1)
}

// agentForTask returns the agent for a single task to hold, or nil if a hold would not help it.
func (k *Keeper) agentForTask(u *queue.Unit) *fit.Agent {
	d, index := u.Tasks[0].Demand, k.Table.index
	// If it fits somewhere now, then quota is what keeps it waiting.
	if index.Best(d) != nil {
		return nil
	}
	nearest, least := index.Nearest(d)
	for _, h := range k.Table.all {
		a := k.Table.AgentOf(h.Unit.Tasks[0])
		// Where a hold has to end anyway, the new one may as well have what that has gathered.
		if (nearest == nil || k.full(u) && d.Missing(&a.Free) < least) && d.CouldFit(a) && !d.Fits(&a.Free) && k.mayTakeOver(u, a) {
			nearest, least = a, d.Missing(&a.Free)
		}
	}
	return nearest
}

// agentsForGang returns an agent for each task of a gang, or nil if a hold would not help it.
func (k *Keeper) agentsForGang(u *queue.Unit) []*fit.Agent {
	if !k.Table.GangCouldFit(u) {
		return nil
	}
	site := k.Table.index.EmptyAgents(u.Demands(), func(a *fit.Agent) (resources.Pool, bool) {
		return a.Free, k.Table.Open(a) || k.mayTakeOver(u, a)
	})
	if fit.PlaceGang(len(u.Tasks), site) < len(u.Tasks) {
		return nil
	}
	// If it fits open agents now, then quota is what keeps it waiting.
	if missingOn(u, site.Chosen) == 0 && !slices.ContainsFunc(site.Chosen, func(a *fit.Agent) bool { return k.Table.On(a) != nil }) {
		return nil
	}
	return site.Chosen
}

// move takes the hold of a single task to an agent on which less is missing.
func (k *Keeper) move(u *queue.Unit) {
	if u.Gang {
		return
	}
	d, held, index := u.Tasks[0].Demand, k.Table.AgentOf(u.Tasks[0]), k.Table.index
	// Where it fits, quota is what keeps it waiting, and a hold is of no use.
	if d.Fits(&held.Free) {
		k.Yield(k.Table.Of(u))
		return
	}
	if a, missing := index.Nearest(d); a != nil && missing < d.Missing(&held.Free) && index.Best(d) == nil {
		k.Fence(u)
		k.hold(u, []*fit.Agent{a})
	}
}
