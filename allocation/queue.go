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
	Task *store.Task
	Estimate
}

// Queue is the waiting tasks at one moment, in the expected order of starting. Callers share it, and must not change it.
type Queue struct {
	AsOf  time.Time
	Tasks []QueuedTask
}

// Queue returns the waiting tasks in the expected order of starting.
func (t *Ticker) Queue(ctx context.Context) (*Queue, error) { return &Queue{}, ctx.Err() }
