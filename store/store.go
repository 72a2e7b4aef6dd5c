package store

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/allot/allot/internal/storage"
)

const (
	// sliceSize bounds the grants that are made, the tasks that are ended and the timers that fire in one hold of the mutex.
	sliceSize = 1024
	// maxQueuedWrites is the length of the commit queue at which writers wait.
	maxQueuedWrites = 100_000
)

// Observer is told how storage is doing. It is never called under the mutex.
type Observer interface {
	// Committed reports each commit, whether it failed or not. After a failure it reports each attempt to recover, load included.
	Committed(took time.Duration, err error)
}

// Store is a [State] behind a mutex, whose changes are durable before anyone is told of them.
type Store struct {
	storage  storage.Storage
	options  Options
	observer Observer

	mu    sync.RWMutex
	state *State
	// open collects the state's queued writes. latest is the last batch that has any, and may be open.
	open, latest *batch
	// refusal is why writes are refused, or nil.
	refusal  error
	watchers *watchers
	alarm    *time.Timer
	alarmAt  time.Time
	// commitDue is when the commit under way becomes a stall, or zero.
	commitDue time.Time

	commits chan struct{}
	wakes   chan struct{}
	closing chan struct{}
	closed  chan struct{}
}

// Open loads the state from storage, and takes charge of closing it.
func Open(ctx context.Context, from storage.Storage, options Options, observer Observer) (*Store, error) {
	options.bounds = cmp.Or(options.bounds, &usualBounds)
	s := &Store{
		storage: from, options: options, observer: observer, watchers: newWatchers(),
		commits: make(chan struct{}, 1), wakes: make(chan struct{}, 1),
		closing: make(chan struct{}), closed: make(chan struct{}),
	}
	s.alarm = time.AfterFunc(time.Hour, s.Advance)
	s.alarm.Stop()
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, from.Close())
	}
	go s.commitLoop(context.WithoutCancel(ctx))
	return s, nil
}

// Close commits what is queued, ends all waits and closes the storage. Call it once.
func (s *Store) Close() error {
	s.mu.Lock()
	s.alarm.Stop()
	s.refusal = errClosed
	s.watchers.endAll()
	s.mu.Unlock()
	close(s.closing)
	<-s.closed
	return s.storage.Close()
}

var errClosed = refuse(ErrUnavailable, "the server is shutting down; retry")

// Ready reports why the store cannot commit, or nil if it can.
func (s *Store) Ready() error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.refusal
}

// Wakes signals when the state's [Wakeups] have grown.
// It is for package allocation only.
func (s *Store) Wakes() <-chan struct{} { return s.wakes }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Update calls change with the state, and returns once all that it saw or did is durable.
// change runs under the mutex: it must be brief, and keep nothing but records and statuses.
func (s *Store) Update(ctx context.Context, change func(*State) error) error {
	if err := s.awaitRoom(ctx); err != nil {
		return err
	}
	b, err := s.change(change)
	if b != nil {
		if err := b.wait(ctx); err != nil {
			return err
		}
	}
	return err
}

// awaitRoom holds a writer back while the commit queue is full.
func (s *Store) awaitRoom(ctx context.Context) error {
	s.mu.RLock()
	b, full := s.open, len(s.state.writes) > maxQueuedWrites
	s.mu.RUnlock()
	if full {
		return b.wait(ctx)
	}
	return nil
}

// change runs f on the state at the present time. It returns the batch to wait for, unless writes are refused.
func (s *Store) change(f func(*State) error) (*batch, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refusal != nil {
		return nil, s.refusal
	}
	// A panic leaves the books half changed, so they must be loaded again and not committed.
	s.open.spoilt = true
	s.refusal = errSpoilt
	defer s.announce(s.state.wakeups)
	s.catchUp()
	err := f(s.state)
	s.state.saveSums()
	s.open.spoilt, s.refusal = false, nil
	if len(s.state.writes) > 0 {
		s.latest = s.open
	}
	return s.latest, err
}

var errSpoilt = refuse(ErrUnavailable, "the state is being reloaded after an internal error; retry")

// announce tells the streams and the store's goroutines what a change has left for them.
func (s *Store) announce(before Wakeups) {
	s.watchers.deliver()
	if s.open.spoilt {
		s.latest = s.open
	}
	if s.latest == s.open {
		signal(s.commits)
	}
	if s.state.wakeups.Count > before.Count {
		signal(s.wakes)
	}
	s.setAlarm()
}

// View calls read with the state, and returns once all that it saw is durable.
// If that fails, it calls read again with the state as reloaded.
func (s *Store) View(ctx context.Context, read func(*State) error) error {
	var b *batch
	var err error
	for range 2 {
		s.Peek(func(st *State) { b, err = s.latest, read(st) })
		if b.wait(ctx) == nil {
			return err
		}
		select {
		case <-b.reloaded:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return b.err
}

// Peek calls read with the state, which may be ahead of what is durable.
func (s *Store) Peek(read func(*State)) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	read(s.state)
}

// locked calls f under the mutex, for a change that nothing needs to be told of.
func (s *Store) locked(f func(*State)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f(s.state)
}

// Advance brings the state's clock up to the present, unless writes are refused.
func (s *Store) Advance() { _, _ = s.change(unchanged) }

func unchanged(*State) error { return nil }

// Sync brings the mirror that follows the store up to date, unless writes are refused.
// It is for package allocation only.
func (s *Store) Sync(m *Mirror) error {
	if _, err := s.change(unchanged); err != nil {
		return err
	}
	s.Peek(func(st *State) { st.Sync(m) })
	return nil
}

// TakeWakeups returns the changes that wait for a run, and forgets them.
// It is for package allocation only.
func (s *Store) TakeWakeups() Wakeups {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.TakeWakeups()
}

// Apply carries out a plan in slices, so that others get the mutex in between. It does not wait for the commit.
// It is for package allocation only.
func (s *Store) Apply(p *Plan) error {
	for done := len(p.Steps) == 0; !done; {
		if _, err := s.change(func(st *State) error {
			done = st.Apply(p, sliceSize)
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}
