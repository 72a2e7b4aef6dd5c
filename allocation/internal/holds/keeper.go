package holds

import (
	"slices"
	"time"

	"github.com/allot/allot/allocation/internal/fair"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Keeper makes, moves and ends holds during one run, and writes each change into the plan.
type Keeper struct {
	Table  *Table
	Mirror *store.Mirror
	Shares *fair.Tree
	Quota  *quota.Ledger
	Plan   *store.Plan
	// After is how long a task waits before it may hold, and Timeout how long a hold lasts without progress.
	After, Timeout time.Duration

	// Again is when time alone will next change a hold, or the zero time.
	Again time.Time

	// singles counts the holds of single tasks, and gang says that a gang has one.
	// A hold that ends because its task is placed counts until the next run.
	singles int
	gang    bool
	memo    memo
}

// memo spares the next queue a search. It is void once any hold or share has changed.
type memo struct {
	sharesVersion uint64
	// last is the hold of a single task that comes last in the fair order, once it is known.
	last *Hold
	// fitting has the held agents that a task of each demand fits.
	fitting map[*fit.Demand][]*fit.Agent
}

// remembered returns what is known about the holds as things stand.
func (k *Keeper) remembered() *memo {
	if k.memo.sharesVersion != k.Shares.Version() || k.Shares.Exhaustive {
		k.memo = memo{sharesVersion: k.Shares.Version()}
	}
	return &k.memo
}

func (k *Keeper) remindAt(t time.Time) {
	if k.Again.IsZero() || t.Before(k.Again) {
		k.Again = t
	}
}

// change gives each task of a unit the hold at its position, or with nil takes all away.
func (k *Keeper) change(u *queue.Unit, holds []*store.Hold) *store.HoldChange {
	step := &store.HoldChange{Tasks: make([]store.TaskBooks, len(u.Tasks))}
	for i, t := range u.Tasks {
		var hold *store.Hold
		if holds != nil {
			hold = holds[i]
		}
		k.Table.Set(t, hold)
		step.Tasks[i] = t.TaskBooks
	}
	k.Plan.Steps = append(k.Plan.Steps, step)
	k.memo = memo{}
	return step
}

// Release ends a unit's hold or claim, if it has one.
func (k *Keeper) Release(u *queue.Unit) {
	if k.Table.Of(u) != nil {
		k.change(u, nil)
	}
}

// Yield ends a hold in the middle of a pass.
func (k *Keeper) Yield(h *Hold) {
	k.Fence(h.Unit)
	k.Release(h.Unit)
}

// Fence keeps the agents that a unit holds out of the rest of the pass, even once the hold has ended.
func (k *Keeper) Fence(u *queue.Unit) {
	tb := k.Table
	if h := tb.Of(u); h == nil || h.Claim {
		return
	}
	for _, t := range u.Tasks {
		if a := tb.AgentOf(t); a != nil && !tb.agents[a.Slot].fenced {
			tb.agents[a.Slot].fenced = true
			tb.fenced = append(tb.fenced, a)
		}
	}
}

// Unfence opens the agents that were fenced, and returns them.
func (k *Keeper) Unfence() []*fit.Agent {
	fenced := k.Table.fenced
	k.Table.fenced = nil
	for _, a := range fenced {
		k.Table.agents[a.Slot].fenced = false
	}
	return fenced
}

// Claim has an entitled unit hold the agents on which room is being made for it, in place of any holds
// there. It returns the step of the plan, for the caller to add the evictions to.
func (k *Keeper) Claim(u *queue.Unit, where []store.Assignment) *store.HoldChange {
	k.Release(u)
	holds := make([]*store.Hold, len(where))
	for i := range where {
		a := k.Table.index.Agents()[where[i].Agent.Slot()]
		for _, other := range slices.Clone(k.Table.agents[a.Slot].holds) {
			if !other.Claim {
				k.Release(other.Unit)
			}
		}
		k.Table.OpenToClaims(a)
		holds[i] = &store.Hold{Agent: a.Record, Claim: true}
	}
	return k.change(u, holds)
}

// hold has each task of a unit hold the agent at its position.
func (k *Keeper) hold(u *queue.Unit, agents []*fit.Agent) {
	missing, progressAt := missingOn(u, agents), k.Mirror.Now
	if old := u.Tasks[0].Hold; old != nil && old.Missing <= missing {
		missing, progressAt = old.Missing, old.ProgressAt
	}
	holds := make([]*store.Hold, len(agents))
	for i, a := range agents {
		holds[i] = &store.Hold{Agent: a.Record, Missing: missing, ProgressAt: progressAt}
	}
	k.change(u, holds)
	k.remindAt(progressAt.Add(k.Timeout))
}

// missingOn measures how far a unit is from fitting the given agents, one for each of its tasks.
func missingOn(u *queue.Unit, agents []*fit.Agent) (missing float64) {
	var pool resources.Pool
	for i, t := range u.Tasks {
		if i == 0 || agents[i] != agents[i-1] {
			pool = agents[i].Free
		}
		missing += t.Demand.Missing(&pool)
		if i+1 < len(agents) && agents[i+1] == agents[i] {
			got, _ := t.Record.Shape.Request.Draw(&pool.Resources, t.Demand.Terms.ReservedTo)
			pool.Take(&resources.Grant{Resources: got, GPUIndices: pool.Devices.Pick(got.GPUs())})
		}
	}
	return missing
}

// withinQuota reports whether quota would let a unit run once others' tasks had made room.
func (k *Keeper) withinQuota(u *queue.Unit) bool {
	if !k.Quota.InUse() {
		return true
	}
	role := k.Quota.Role(k.Mirror.Members[u.Member()].Role)
	reserved := slices.ContainsFunc(u.Tasks, func(t *queue.Task) bool { return t.Demand.DrawsOnReservations() })
	return k.Quota.CouldAllow(role, u.Kind, u.Ask, reserved)
}
