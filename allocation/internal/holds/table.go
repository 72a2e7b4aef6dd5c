// Package holds sets room and quota aside for waiting tasks, so that small tasks cannot
// starve a large one, and says who may pass a hold. docs/tasks.md has the rules.
//
// The [Table] lasts from run to run and knows what is held. A [Keeper] changes it in one run.
package holds

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/allot/allot/allocation/internal/ends"
	"github.com/allot/allot/allocation/internal/fair"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Hold is what one unit has set aside: room on the agents that its tasks name, quota, or both.
type Hold struct {
	Unit *queue.Unit
	// Claim says that the unit is owed its agents, and waits only for evictions. It takes no turn meanwhile.
	Claim bool
	// tasks counts those that have a part in it. The store may have ended the parts of some.
	tasks int

	// agents has the agent of each task, or is nil.
	agents []*fit.Agent
	// room and quota are the forecasts of its two parts. foreseen is the timeline's version when room was made, or zero.
	room, quota forecast
	foreseen    int
	// kept is what others have to leave under each bound that it holds.
	kept map[quota.Bound]resources.Scalars
	// scope is the furthest of its bounds.
	scope quota.Bound
	// withheld is what it keeps idle on its agents.
	withheld resources.Scalars
	searched search
}

func (h *Hold) record() *store.Hold { return h.Unit.Tasks[0].Hold }

func (h *Hold) isWhole() bool { return h.tasks == len(h.Unit.Tasks) }

func (h *Hold) hasRoom() bool { return h.isWhole() && !h.Claim && h.record().Agent != nil }

// Parts is what a [Table] reads.
type Parts struct {
	Mirror  *store.Mirror
	Index   *fit.Index
	Ends    *ends.Timeline
	Shares  *fair.Tree
	Quota   *quota.Ledger
	Waiting *queue.Backlog
	// OverdueAfter is how long a unit leads its queue before it is overdue. Zero is never.
	OverdueAfter time.Duration
	// Changed is called when what is held of an agent changes.
	Changed func(*fit.Agent)
}

// Table is all the holds.
type Table struct {
	Parts
	Reach Reach

	agents []agent // by slot
	// all is oldest first, and byQueue leaves out claims. A queue has at most one other hold.
	all     []*Hold
	byUnit  map[*queue.Unit]*Hold
	byQueue map[*queue.Queue]*Hold
	byBound map[quota.Bound]*Hold
	// withheld is what all holds keep idle on agents.
	withheld resources.Scalars
	// ahead is the overdue unit that goes before the fair order, or nil.
	ahead *queue.Unit
	// claimable lists the agents that are so.
	claimable []*fit.Agent

	// census is nil once a hold has changed.
	census *census
	scout  scout
}

type agent struct {
	// holds has an entry for each task that holds the agent, oldest first. Only claims share one.
	holds []*Hold
	// aside is set once the hold has a forecast.
	aside *aside
	// position is its place in the census, if it is there.
	position int
	// claimable lets claims be placed on a held agent while they are worked out.
	claimable bool
	// record and open are as of the last sync.
	record *store.Agent
	open   bool
}

// census is the holds that have room.
type census struct {
	agents []*fit.Agent
	// free has what is free on each of those, side by side, so that a search need not fetch those that are too full.
	free           []resources.Vector
	singles, gangs int
}

// NewTable returns an empty table.
func NewTable(parts Parts) *Table {
	tb := &Table{Parts: parts, byUnit: map[*queue.Unit]*Hold{}, byQueue: map[*queue.Queue]*Hold{}, byBound: map[quota.Bound]*Hold{}}
	tb.Reach, tb.scout = Reach{Parts: parts, known: map[*queue.Unit]reach{}}, scout{Parts: parts, table: tb}
	return tb
}

// SyncAgents takes in the agents that the last sync copied.
func (tb *Table) SyncAgents() {
	tb.agents = append(tb.agents, make([]agent, len(tb.Mirror.Agents)-len(tb.agents))...)
	tb.Reach.syncModels()
	for _, slot := range tb.Mirror.ChangedAgents {
		if state, books := &tb.agents[slot], &tb.Mirror.Agents[slot]; state.record != books.Record || state.open != books.Open {
			state.record, state.open = books.Record, books.Open
			clear(tb.Reach.known)
		}
	}
}

// TermsChanged is called when the demands of waiting tasks may have changed.
func (tb *Table) TermsChanged() {
	clear(tb.Reach.known)
	for _, h := range tb.all {
		tb.reshaped(h)
	}
}

// reshaped drops what was worked out from a hold's tasks and agents.
func (tb *Table) reshaped(h *Hold) {
	h.agents, h.foreseen, h.searched, tb.census = nil, 0, search{}, nil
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

// Agents returns the agents on which holds, and not claims, have set room aside.
func (tb *Table) Agents() []*fit.Agent { return tb.count().agents }

// NextWith returns the position in [Table.Agents], from one on, of the next agent that has so much free, or their number.
func (tb *Table) NextWith(size *resources.Vector, from int) int {
	free := tb.count().free
	for from < len(free) && !free[from].Contains(size) && !tb.Index.Exhaustive {
		from++
	}
	return from
}

func (tb *Table) count() *census {
	if tb.census != nil {
		return tb.census
	}
	tb.census = &census{}
	for _, h := range tb.all {
		if !h.hasRoom() {
			continue
		}
		if h.Unit.Gang {
			tb.census.gangs++
		} else {
			tb.census.singles++
		}
		for a := range stakes(h.Unit, tb.agentsOf(h)) {
			tb.agents[a.Slot].position = len(tb.census.agents)
			tb.census.agents, tb.census.free = append(tb.census.agents, a), append(tb.census.free, fit.FreeVector(&a.Free))
		}
	}
	return tb.census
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

// On returns the oldest hold or claim on an agent, or nil.
func (tb *Table) On(a *fit.Agent) *Hold {
	if holds := tb.agents[a.Slot].holds; len(holds) > 0 {
		return holds[0]
	}
	return nil
}

// AgentOf returns the agent that a task holds, or nil.
func (tb *Table) AgentOf(t *queue.Task) *fit.Agent {
	if t.Hold == nil || t.Hold.Agent == nil {
		return nil
	}
	return tb.Index.Agents()[t.Hold.Agent.Slot()]
}

// agentsOf returns the agent of each task of a hold, or nil if it has no room.
func (tb *Table) agentsOf(h *Hold) []*fit.Agent {
	if h.agents == nil && h.hasRoom() {
		h.agents = make([]*fit.Agent, len(h.Unit.Tasks))
		for i, t := range h.Unit.Tasks {
			h.agents[i] = tb.AgentOf(t)
		}
	}
	return h.agents
}

// stakes yields each of the agents once, with the tasks of a unit that go there. Those are next to each other.
func stakes(u *queue.Unit, agents []*fit.Agent) iter.Seq2[*fit.Agent, []*queue.Task] {
	return func(yield func(*fit.Agent, []*queue.Task) bool) {
		for from, to := 0, 0; from < len(agents); from = to {
			for to < len(agents) && agents[to] == agents[from] {
				to++
			}
			if !yield(agents[from], u.Tasks[from:to]) {
				return
			}
		}
	}
}

// IsHolder reports whether a unit is among those that hold an agent.
func (tb *Table) IsHolder(u *queue.Unit, a *fit.Agent) bool {
	return slices.ContainsFunc(tb.agents[a.Slot].holds, func(h *Hold) bool { return h.Unit == u })
}

// Open reports whether holds leave all of an agent to everyone.
func (tb *Table) Open(a *fit.Agent) bool {
	state := &tb.agents[a.Slot]
	return len(state.holds) == 0 || state.claimable
}

// Set gives a task its part in a hold, or with nil takes that away.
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
	tb.reshaped(h)
	if old != nil {
		h.tasks--
		tb.leave(h, tb.AgentOf(t))
	}
	t.Hold = next
	if next != nil {
		h.tasks++
		tb.setClaim(h, next.Claim)
		tb.enter(h, tb.AgentOf(t))
	} else if h.tasks == 0 {
		tb.remove(h)
	}
}

func (tb *Table) enter(h *Hold, a *fit.Agent) {
	if a != nil {
		state := &tb.agents[a.Slot]
		state.holds = slices.Insert(state.holds, position(state.holds, h.Unit), h)
		tb.Changed(a)
		tb.Ends.Changed(a.Slot)
	}
}

func (tb *Table) leave(h *Hold, a *fit.Agent) {
	if a == nil {
		return
	}
	state := &tb.agents[a.Slot]
	i := slices.Index(state.holds, h)
	state.holds = slices.Delete(state.holds, i, i+1)
	tb.setAside(a, nil)
	// Other holds have passed the agent over, and may now move there.
	tb.Ends.Changed(a.Slot)
}

// position returns where a unit belongs among holds that are sorted oldest first.
func position(holds []*Hold, u *queue.Unit) int {
	i, _ := slices.BinarySearchFunc(holds, u.Seq(), func(h *Hold, seq uint64) int { return cmp.Compare(h.Unit.Seq(), seq) })
	return i
}

func (tb *Table) add(u *queue.Unit) *Hold {
	h := &Hold{Unit: u}
	tb.byUnit[u] = h
	tb.all = slices.Insert(tb.all, position(tb.all, u), h)
	return h
}

func (tb *Table) remove(h *Hold) {
	tb.setClaim(h, false)
	delete(tb.byUnit, h.Unit)
	for bound := range h.kept {
		delete(tb.byBound, bound)
	}
	i := position(tb.all, h.Unit)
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
	if h := tb.Of(t.Unit); h != nil {
		tb.reshaped(h)
	}
	delete(tb.Reach.known, t.Unit)
}

// OpenToClaims has a held agent count as open until [Table.CloseToClaims].
func (tb *Table) OpenToClaims(a *fit.Agent) {
	if state := &tb.agents[a.Slot]; !state.claimable {
		state.claimable = true
		tb.claimable = append(tb.claimable, a)
		tb.Index.Changed(a)
	}
}

// CloseToClaims undoes every [Table.OpenToClaims].
func (tb *Table) CloseToClaims() {
	for _, a := range tb.claimable {
		tb.agents[a.Slot].claimable = false
		tb.Index.Changed(a)
	}
	tb.claimable = nil
}
