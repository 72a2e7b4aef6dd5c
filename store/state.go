// Package store keeps the books of a cluster and makes them durable.
//
// A [State] is a plain value with no lock, clock or I/O. Its methods either
// change it whole or return an error and change nothing. Who gets what is not
// decided here: package allocation plans on a [Mirror], and [State.Apply]
// rechecks each step of the plan. Those two, [Plan] and its steps, the types that end
// in Books, and the names whose comments say so are exported for that package only.
//
// A [Store] puts one State behind a mutex and commits its changes to storage.
//
// Records ([Agent], [Framework], [Task] and the like) are never changed once
// the state has them; a change makes a new one. They can therefore be read,
// encoded and compared by pointer outside the lock.
package store

import (
	"time"

	"github.com/tidwall/btree"

	"github.com/allot/allot/internal/resources"
)

// Options are the settings that the books depend on.
type Options struct {
	// OfferTimeout is how long an unanswered offer lasts. Zero is for ever.
	OfferTimeout                  time.Duration
	RequireAgentDomain            bool
	MaxCompletedFrameworks        int
	MaxCompletedTasksPerFramework int
	// UsageRetentionDays is how many days before today are kept in the history of use.
	UsageRetentionDays int
	// TimeLimitGrace is how long a task has to end once it has reached its time limit.
	TimeLimitGrace time.Duration
	// UsageHalfLife is how fast past use fades from the fair order. With zero it does not count.
	UsageHalfLife time.Duration

	// bounds is set by a Store, and passes to its snapshots. A state that stands alone has no clients to guard against.
	bounds *bounds
}

// State is everything that Allot knows about a cluster.
type State struct {
	options Options
	clock
	// epoch rises with each load, which keeps offer ids unique although offers are not stored.
	epoch      uint64
	offerSeq   uint64
	inverseSeq uint64
	// seq numbers submissions and endings in the order that they happened.
	seq uint64

	agents     btree.Map[string, *agent]
	roles      btree.Map[string, *role]
	root       *role
	frameworks btree.Map[string, *framework]
	completed  []*framework // oldest first
	tasks      taskIndex
	total      resources.Scalars
	filters    int
	offers     int
	holds      int
	shapes     shapes
	// gangs has the gangs with tasks that have not ended, by the Seq of their first.
	gangs  map[uint64]*gang
	byUser map[string]map[*member]struct{}
	models models
	// gpuHosts has the agents with GPUs, by [hostKey].
	gpuHosts btree.Map[string, int]
	holdings holdings
	// commands counts the tasks of each stored command.
	commands map[uint64]int
	chores   chores
	// workSeq numbers the changes to agents' work, and workListener is told whose has changed.
	workSeq      uint64
	workListener func(agentID string)

	whitelist Whitelist
	counters  Counters
	meters    meters
	pasts     pasts
	incidents incidents

	changes  changes
	wakeups  Wakeups
	listener func(Event)
	// writes is the queue of changed records, which only a state in a Store keeps.
	writes  []write
	durable bool
	version uint64
	// supposed says that the state is built from a snapshot. Its clients never call, so leases and heartbeats do not run out.
	supposed bool
	// afresh says that the tasks which ran wait too, so the number that wait breaks no rule.
	afresh bool
}

// NewState returns an empty cluster whose clock reads now.
func NewState(options Options, now time.Time) *State {
	s := &State{options: options, clock: newClock(now), tasks: newTaskIndex(), shapes: newShapes(), holdings: newHoldings()}
	s.counters.Endings, s.counters.Messages, s.meters.byAccount = map[Ending]int{}, map[string]int{}, map[Account]*meter{}
	s.pasts.byKey = map[pastKey]*past{}
	s.gangs, s.byUser = map[uint64]*gang{}, map[string]map[*member]struct{}{}
	s.models.named, s.models.custom = map[string]int{}, map[string]int{}
	s.commands = map[uint64]int{}
	s.root = s.newRole("", nil)
	return s
}

func (s *State) nextSeq() uint64 {
	s.seq++
	return s.seq
}

// Wakeups describes the changes that wait for a run.
type Wakeups struct {
	Count int
	// Since is when the first came.
	Since time.Time
	// Urgent is false if all were declines, which may wait for others to join them.
	Urgent bool
}

// Wakeups returns the changes that wait for a run.
func (s *State) Wakeups() Wakeups { return s.wakeups }

// TakeWakeups returns the changes that wait for a run, and forgets them.
// It is for package allocation only.
func (s *State) TakeWakeups() Wakeups {
	wakeups := s.wakeups
	s.wakeups = Wakeups{}
	return wakeups
}

// wake asks for a run at once.
func (s *State) wake() {
	s.wakeSoon()
	s.wakeups.Urgent = true
}

// wakeSoon asks for a run at the pace of declines.
func (s *State) wakeSoon() {
	if s.wakeups.Count == 0 {
		s.wakeups.Since = s.now
	}
	s.wakeups.Count++
}

// Page selects part of a list that is in id order.
type Page struct {
	After string
	// Limit is the most items, or 0 for all.
	Limit int
}

func (p Page) isFull(items int) bool { return p.Limit > 0 && items == p.Limit }

// collect returns one page of index, and the cursor of the next page if there is one.
// It leaves out the entries for which show returns false.
func collect[E *agent | *framework | *role, T AgentStatus | FrameworkStatus | RoleStatus | *RoleSettings](
	index *btree.Map[string, E], page Page, show func(E) (T, bool),
) (items []T, next string) {
	var last string
	index.Ascend(page.After, func(id string, entry E) bool {
		item, ok := show(entry)
		if !ok || id == page.After {
			return true
		}
		if page.isFull(len(items)) {
			next = last
			return false
		}
		items, last = append(items, item), id
		return true
	})
	return items, next
}
