package allocation

import (
	"context"
	"time"

	"github.com/allot/allot/store"
)

const (
	// An answer serves for unchangedLife while nothing is stored.
	unchangedLife = time.Second
	// One that took longer than slowAnswer serves for restFactor times as long as it took,
	// whatever has changed. So callers cannot keep a core busy on a large cluster.
	slowAnswer = 200 * time.Millisecond
	restFactor = 4
)

// shared is the latest answer that was worked out from a snapshot. One caller at a time works, and the others use its result.
type shared[A Queue | Shares] struct {
	// turn is full while a caller uses the fields below.
	turn    chan struct{}
	answer  *A
	err     error
	version uint64
	doneAt  time.Time
	took    time.Duration
}

func newShared[A Queue | Shares]() shared[A] { return shared[A]{turn: make(chan struct{}, 1)} }

func (s *shared[A]) serves(version uint64) bool {
	age := time.Since(s.doneAt)
	return version == s.version && age < unchangedLife || s.took > slowAnswer && age < restFactor*s.took
}

func (s *shared[A]) get(ctx context.Context, from *store.Store, workOut func(*store.Snapshot) (*A, error)) (*A, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var snapshot *store.Snapshot
	var version uint64
	from.Advance()
	err := from.View(ctx, func(state *store.State) error {
		snapshot, version = nil, state.Version()
		if !s.serves(version) {
			snapshot = state.Snapshot()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if snapshot != nil {
		started := time.Now()
		s.answer, s.err = workOut(snapshot)
		s.version, s.doneAt, s.took = version, time.Now(), time.Since(started)
	}
	return s.answer, s.err
}
