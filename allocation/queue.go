package allocation

import (
	"context"
	"time"

	"github.com/allot/allot/store"
)

// Basis is what an estimate rests on.
type Basis string

// The bases of an estimate.
const (
	// BasisLimits says that all the ends that the estimate counts on are time limits.
	BasisLimits  Basis = "limits"
	BasisGuesses Basis = "guesses"
)

// Estimate is when a waiting task is expected to start.
type Estimate struct {
	// Position counts from 1, in the expected order of starting of all waiting tasks.
	Position int `json:"position,omitzero"`
	// StartAt and Basis are unset if there is no estimate.
	StartAt time.Time `json:"estimated_start_at,omitzero"`
	Basis   Basis     `json:"basis,omitzero"`
}

// QueuedTask is a waiting task and its estimate.
type QueuedTask struct {
	Task        *store.Task
	HoldAgentID string
	Estimate
}

// Queue is the waiting tasks at one moment, in the expected order of starting. Callers share it, and must not change it.
type Queue struct {
	AsOf  time.Time
	Tasks []QueuedTask
	// Stays has, by agent, the placed tasks and then those that are expected there.
	Stays map[string][]*Stay
	// KnownUntil is set if the play was cut short there.
	KnownUntil time.Time

	// positions has the position of each task, by Seq.
	positions map[uint64]int
}

func (q *Queue) add(t store.TaskStatus, e Estimate) {
	e.Position = len(q.Tasks) + 1
	q.Tasks, q.positions[t.Seq] = append(q.Tasks, QueuedTask{t.Task, t.HoldAgentID, e}), e.Position
}

// estimateOf returns the estimate of a task, which is empty if the task was not waiting.
func (q *Queue) estimateOf(t *store.Task) Estimate {
	if position := q.positions[t.Seq]; position > 0 {
		return q.Tasks[position-1].Estimate
	}
	return Estimate{}
}

// playTime bounds the playing forward for one queue. The tasks that it does not reach get no estimate.
const playTime = time.Second

// Queue returns the waiting tasks in the expected order of starting. It works on a copy, so no run waits for it.
func (t *Ticker) Queue(ctx context.Context) (*Queue, error) {
	return t.queue.get(ctx, t.store, func(snapshot *store.Snapshot) (*Queue, error) {
		state := snapshot.State()
		deadline := time.Now().Add(playTime)
		return playForward(state, *t.Options(), func() bool { return time.Now().After(deadline) }), nil
	})
}
