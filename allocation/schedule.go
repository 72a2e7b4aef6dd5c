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
	s.add(placed.AgentID, &stay)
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
