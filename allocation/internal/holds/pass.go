package holds

import (
	"iter"

	"github.com/allot/allot/allocation/internal/fair"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
)

// A hold lasts only while it is its task's turn. This file has the ways in which it gives way.

// outranks reports whether it is u's turn rather than that of a hold's unit.
//
// Draining an agent lowers the shares of those who ran there. If that alone let them back
// on, a large task could starve, so u is charged with what is already free for the hold.
func (k *Keeper) outranks(u *queue.Unit, h *Hold) bool {
	if u.Queue == h.Unit.Queue {
		return u.Before(h.Unit.Turn)
	}
	challenger := fair.Supposed{Member: u.Member()}
	for _, t := range h.Unit.Tasks {
		if a := k.Table.AgentOf(t); a != nil {
			challenger.More = challenger.More.Plus(a.Free.Resources.Scalars().Min(t.Demand.Size))
		}
	}
	return k.Shares.HasLess(&challenger, &fair.Supposed{Member: h.Unit.Member()})
}

// mayTakeOver reports whether an agent has a hold, and no claim, that u outranks.
func (k *Keeper) mayTakeOver(u *queue.Unit, a *fit.Agent) bool {
	return k.Table.Withholds(a) && !k.Table.agents[a.Slot].fenced && k.outranks(u, k.Table.On(a))
}

// GivingWay yields held agents whose holds would end for a single task to run there.
func (k *Keeper) GivingWay(u *queue.Unit) iter.Seq[*fit.Agent] {
	return func(yield func(*fit.Agent) bool) {
		if len(k.Table.all) == 0 {
			return
		}
		own := k.Table.InQueue(u.Queue)
		if own != nil && k.outranks(u, own) {
			for _, t := range own.Unit.Tasks {
				if !yield(k.Table.AgentOf(t)) {
					return
				}
			}
		}
		for _, a := range k.fitting(u.Tasks[0].Demand) {
			if k.Table.On(a) != own && k.mayTakeOver(u, a) && !yield(a) {
				return
			}
		}
	}
}

// fitting returns the held agents that a task of the demand fits.
func (k *Keeper) fitting(d *fit.Demand) []*fit.Agent {
	memo := k.remembered()
	agents, known := memo.fitting[d]
	if known {
		return agents
	}
	for _, h := range k.Table.all {
		for _, t := range h.Unit.Tasks {
			if a := k.Table.AgentOf(t); a != nil && d.Fits(&a.Free) {
				agents = append(agents, a)
			}
		}
	}
	if memo.fitting == nil {
		memo.fitting = map[*fit.Demand][]*fit.Agent{}
	}
	memo.fitting[d] = agents
	return agents
}
