package allocation

import (
	"time"

	"github.com/allot/allot/allocation/internal/ends"
	"github.com/allot/allot/store"
)

// Stay is the time that a task spends on an agent, or is expected to.
type Stay struct {
	// Task is as it was when the queue was read, so it may be waiting.
	Task       *store.Task
	GPUIndices []int
	// Held says that the task waits and holds this agent.
	Held bool
	// Evicted says that the task is being evicted, or is expected to be.
	Evicted bool
	// A time and its basis are unset if they are not known. A start that has happened has no basis.
	StartAt, EndAt       time.Time
	StartBasis, EndBasis Basis
}

// schedule notes the stays of a play.
type schedule struct {
	stays map[string][]*Stay
	// open has the stays of the tasks that are placed in the play, by Seq.
	open map[uint64]*Stay
}

func (s *schedule) add(agent string, stay *Stay) { s.stays[agent] = append(s.stays[agent], stay) }

func (s *schedule) begin(placed *store.Task, stay Stay) {
	stay.GPUIndices, s.open[placed.Seq] = placed.Grant.GPUIndices, &stay
	stay.Evicted = evicted(placed)
	s.add(placed.AgentID, &stay)
}

// evicted reports whether the last attempt of a task that has been placed ends by eviction. One that waits has been requeued.
func evicted(t *store.Task) bool {
	if t.State == store.TaskPending {
		return t.Earlier[len(t.Earlier)-1].Reason == store.ReasonPreempted
	}
	return t.Reason == store.ReasonPreempted
}

// follow notes a change to a placed task, which may end it sooner than was expected. Without a basis, now is only an order.
func (s *schedule) follow(t *store.Task, now time.Time, basis Basis) {
	stay := s.open[t.Seq]
	if stay == nil {
		return
	}
	stay.Evicted = evicted(t)
	if t.HoldsResources() {
		return
	}
	delete(s.open, t.Seq)
	if basis != "" && (stay.EndAt.IsZero() || now.Before(stay.EndAt)) {
		stay.EndAt, stay.EndBasis = now, basis
	}
}

// expect notes when a placed task is expected to end.
func (s *schedule) expect(r *ends.Release, basis Basis) {
	stay := s.open[r.Task.Record.Seq]
	// An end counts from a start, so without that it is only an order. Without a basis, the play guesses from made-up run times.
	if stay == nil || basis == "" || stay.StartAt.IsZero() || !ends.Known(r.At) {
		return
	}
	stay.EndAt, stay.EndBasis = r.At, BasisGuesses
	if r.Basis == ends.Limit && stay.StartBasis != BasisGuesses {
		stay.EndBasis = BasisLimits
	}
}
