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
	stay.Evicted = placed.Reason == store.ReasonPreempted
	s.add(placed.AgentID, &stay)
}

// follow notes a change to a placed task, which may end it sooner than was expected. Without a basis, now is only an order.
func (s *schedule) follow(t *store.Task, now time.Time, basis Basis) {
	stay := s.open[t.Seq]
	if stay == nil {
		return
	}
	reason := t.Reason
	if t.State == store.TaskPending {
		reason = t.Earlier[len(t.Earlier)-1].Reason
	}
	stay.Evicted = reason == store.ReasonPreempted
	if t.HoldsResources() {
		return
	}
	delete(s.open, t.Seq)
	if basis != "" && (stay.EndAt.IsZero() || now.Before(stay.EndAt)) {
		stay.EndAt, stay.EndBasis = now, basis
	}
}

// expect notes when a placed task is expected to end.
func (s *schedule) expect(r *ends.Release) {
	stay := s.open[r.Task.Record.Seq]
	// An end counts from a start, so without that it is only an order.
	if stay == nil || stay.StartAt.IsZero() || !ends.Known(r.At) {
		return
	}
	stay.EndAt, stay.EndBasis = r.At, BasisGuesses
	if r.Basis == ends.Limit && stay.StartBasis != BasisGuesses {
		stay.EndBasis = BasisLimits
	}
}
