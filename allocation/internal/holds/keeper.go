package holds

import (
	"slices"
	"time"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/store"
)

// Keeper makes, moves and ends holds during one run, and writes each change into the plan.
type Keeper struct {
	Table *Table
	Plan  *store.Plan
	// After is how long a task waits before it may hold, and Timeout how long a hold lasts beyond what was expected.
	After, Timeout time.Duration

	// Again is when time alone will next change a hold, or the zero time.
	Again time.Time
	// Ended counts the holds that have ended in this run.
	Ended int

	last     lastHold
	reviewed bool
	// distant counts the holds that [Keeper.ServeOverdue] has gone past.
	distant int
}

func (k *Keeper) remindAt(t time.Time) {
	if k.Again.IsZero() || t.Before(k.Again) {
		k.Again = t
	}
}

// change gives each task of a unit a hold like the given one, on the agent at its position if there are agents.
func (k *Keeper) change(u *queue.Unit, like *store.Hold, agents []*fit.Agent) *store.HoldChange {
	step := &store.HoldChange{Tasks: make([]store.TaskBooks, len(u.Tasks))}
	hold := like
	for i, t := range u.Tasks {
		if agents != nil && (i == 0 || agents[i] != agents[i-1]) {
			hold = new(*like)
			hold.Agent = agents[i].Record
		}
		k.Table.Set(t, hold)
		step.Tasks[i] = t.TaskBooks
	}
	k.Plan.Steps = append(k.Plan.Steps, step)
	return step
}

// note changes what a hold remembers. That is read from its first task alone.
func (k *Keeper) note(h *Hold, record store.Hold) {
	first := h.Unit.Tasks[0]
	k.Table.Set(first, &record)
	k.Plan.Steps = append(k.Plan.Steps, &store.HoldChange{Tasks: []store.TaskBooks{first.TaskBooks}})
}

// Release ends a unit's hold or claim, if it has one.
func (k *Keeper) Release(u *queue.Unit) {
	if k.Table.Of(u) != nil {
		k.Ended++
		k.change(u, nil, nil)
	}
}

// Placed is called before the tasks of a unit that has been placed leave the backlog.
func (k *Keeper) Placed(u *queue.Unit) {
	k.restartUser(u)
	if k.Table.Of(u) != nil {
		k.Ended++
	}
}

// Claim has an entitled unit hold the agents on which room is being made for it, in place of any holds
// there. It returns the step of the plan, for the caller to add the evictions to.
func (k *Keeper) Claim(u *queue.Unit, where []store.Assignment) *store.HoldChange {
	k.Release(u)
	agents := make([]*fit.Agent, len(where))
	for i := range where {
		a := k.Table.Index.Agents()[where[i].Agent.Slot()]
		for _, other := range slices.Clone(k.Table.agents[a.Slot].holds) {
			if !other.Claim {
				k.Release(other.Unit)
			}
		}
		k.Table.OpenToClaims(a)
		agents[i] = a
	}
	return k.change(u, &store.Hold{Claim: true}, agents)
}
