// Package holds sets agents aside for waiting tasks, so that small tasks cannot
// starve a large one, and says who may pass a hold. docs/tasks.md has the rules.
//
// The [Table] lasts from run to run and knows what is held. A [Keeper] changes it in one run.
package holds

import (
	"cmp"
	"slices"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Hold is what one unit has set aside. Each of its tasks names its agent.
type Hold struct {
	Unit *queue.Unit
	// Claim says that the unit is owed its agents, and waits only for evictions. It takes no turn meanwhile.
	Claim bool
	// tasks counts those that hold an agent. The store may have ended the holds of some.
	tasks int
}

// Table is all the holds.
type Table struct {
	index  *fit.Index
	agents []agent // by slot
	// all is oldest first, and byQueue leaves out claims. A queue has at most one other hold.
	all     []*Hold
	byUnit  map[*queue.Unit]*Hold
	byQueue map[*queue.Queue]*Hold
	// fenced and claimable list the agents that are so.
	fenced, claimable []*fit.Agent
	// couldFit remembers the answers of [Table.GangCouldFit].
	couldFit map[*queue.Unit]bool
	changed  func(*fit.Agent)
}

type agent struct {
	// holds has an entry for each task that holds the agent. Only claims share one.
	holds []*Hold
	// fenced keeps an agent whose hold has ended out of the rest of a pass, so that
	// what is free there goes by the fair order and not to whoever is next.
	fenced bool
	// claimable lets claims be placed on a held agent while they are worked out.
	claimable bool
}

// NewTable returns an empty table for the agents of an index. It calls changed when an agent gains or loses a hold.
func NewTable(index *fit.Index, changed func(*fit.Agent)) *Table {
	return &Table{
		index: index, changed: changed,
		byUnit: map[*queue.Unit]*Hold{}, byQueue: map[*queue.Queue]*Hold{}, couldFit: map[*queue.Unit]bool{},
	}
}

// SyncAgents makes room for the agents that the index has gained.
func (tb *Table) SyncAgents() {
	tb.agents = append(tb.agents, make([]agent, len(tb.index.Agents())-len(tb.agents))...)
}

// All returns the holds and claims, oldest first.
func (tb *Table) All() []*Hold { return tb.all }

// Claims returns the units that have claims, oldest first.
func (tb *Table) Claims() (units []*queue.Unit) {
	for _, h := range tb.all {
		if h.Claim {
			units = append(units, h.Unit)
		}
	}
	return units
}

// Of returns a unit's hold or claim, or nil.
func (tb *Table) Of(u *queue.Unit) *Hold {
	if !u.Gang && u.Tasks[0].Hold == nil {
		return nil
	}
	return tb.byUnit[u]
}

// HasClaim reports whether a unit has one.
func (tb *Table) HasClaim(u *queue.Unit) bool {
	h := tb.Of(u)
	return h != nil && h.Claim
}

// InQueue returns the hold of a queue's unit that is no claim, or nil.
func (tb *Table) InQueue(q *queue.Queue) *Hold { return tb.byQueue[q] }

// On returns the first hold or claim on an agent, or nil.
func (tb *Table) On(a *fit.Agent) *Hold {
	if holds := tb.agents[a.Slot].holds; len(holds) > 0 {
		return holds[0]
	}
	return nil
}

// AgentOf returns the agent that a task holds, or nil.
func (tb *Table) AgentOf(t *queue.Task) *fit.Agent {
	if t.Hold == nil {
		return nil
	}
	return tb.index.Agents()[t.Hold.Agent.Slot()]
}

// IsHolder reports whether a unit is among those that hold an agent.
func (tb *Table) IsHolder(u *queue.Unit, a *fit.Agent) bool {
	return slices.ContainsFunc(tb.agents[a.Slot].holds, func(h *Hold) bool { return h.Unit == u })
}

// Open reports whether holds leave an agent to everyone.
func (tb *Table) Open(a *fit.Agent) bool {
	state := &tb.agents[a.Slot]
	return !state.fenced && (len(state.holds) == 0 || state.claimable)
}

// OpenTo reports whether an agent is open, or held by a unit alone.
func (tb *Table) OpenTo(u *queue.Unit, a *fit.Agent) bool {
	state := &tb.agents[a.Slot]
	return !state.fenced && !slices.ContainsFunc(state.holds, func(h *Hold) bool { return h.Unit != u })
}

// Withholds reports whether what is free on an agent is kept for a task that is not owed it.
func (tb *Table) Withholds(a *fit.Agent) bool {
	h := tb.On(a)
	return h != nil && !h.Claim
}

// Set gives a task a hold, or with nil takes its hold away.
func (tb *Table) Set(t *queue.Task, next *store.Hold) {
	old := t.Hold
	if old == next || old != nil && next != nil && old.Agent == next.Agent && old.Claim == next.Claim {
		t.Hold = next
		return
	}
	h := tb.byUnit[t.Unit]
	if h == nil {
		h = tb.add(t.Unit)
	}
	if a := tb.AgentOf(t); a != nil {
		state := &tb.agents[a.Slot]
		i := slices.Index(state.holds, h)
		state.holds = slices.Delete(state.holds, i, i+1)
		h.tasks--
		tb.changed(a)
	}
	t.Hold = next
	if a := tb.AgentOf(t); a != nil {
		tb.agents[a.Slot].holds = append(tb.agents[a.Slot].holds, h)
		h.tasks++
		tb.setClaim(h, next.Claim)
		tb.changed(a)
	} else if h.tasks == 0 {
		tb.remove(h)
	}
}

func (tb *Table) position(u *queue.Unit) int {
	i, _ := slices.BinarySearchFunc(tb.all, u.Seq(), func(h *Hold, seq uint64) int { return cmp.Compare(h.Unit.Seq(), seq) })
	return i
}

func (tb *Table) add(u *queue.Unit) *Hold {
	h := &Hold{Unit: u}
	tb.byUnit[u] = h
	tb.all = slices.Insert(tb.all, tb.position(u), h)
	return h
}

func (tb *Table) remove(h *Hold) {
	tb.setClaim(h, false)
	if tb.byQueue[h.Unit.Queue] == h {
		delete(tb.byQueue, h.Unit.Queue)
	}
	delete(tb.byUnit, h.Unit)
	i := tb.position(h.Unit)
	tb.all = slices.Delete(tb.all, i, i+1)
}

func (tb *Table) setClaim(h *Hold, claim bool) {
	if claim && !h.Claim {
		h.Unit.Suspend()
	} else if !claim && h.Claim {
		h.Unit.Resume()
	}
	h.Claim = claim
	if q := h.Unit.Queue; !claim && h.tasks > 0 {
		tb.byQueue[q] = h
	} else if tb.byQueue[q] == h {
		delete(tb.byQueue, q)
	}
}

// Forget is called before a task leaves the backlog.
func (tb *Table) Forget(t *queue.Task) {
	tb.Set(t, nil)
	if t.Unit.Gang {
		delete(tb.couldFit, t.Unit)
	}
}

// OpenToClaims has a held agent count as open until [Table.CloseToClaims].
func (tb *Table) OpenToClaims(a *fit.Agent) {
	if state := &tb.agents[a.Slot]; !state.claimable {
		state.claimable = true
		tb.claimable = append(tb.claimable, a)
		tb.index.Changed(a)
	}
}

// CloseToClaims undoes every [Table.OpenToClaims].
func (tb *Table) CloseToClaims() {
	for _, a := range tb.claimable {
		tb.agents[a.Slot].claimable = false
		tb.index.Changed(a)
	}
	tb.claimable = nil
}

// GangCouldFit reports whether a gang would fit the cluster with nothing else on it.
func (tb *Table) GangCouldFit(u *queue.Unit) bool {
	fits, known := tb.couldFit[u]
	if !known || tb.index.Exhaustive {
		site := tb.index.EmptyAgents(u.Demands(), func(a *fit.Agent) (resources.Pool, bool) { return a.Empty(), true })
		fits = fit.PlaceGang(len(u.Tasks), site) == len(u.Tasks)
		tb.couldFit[u] = fits
	}
	return fits
}

// Loosened is called when a change to agents or terms could let more gangs fit.
func (tb *Table) Loosened() { clear(tb.couldFit) }
