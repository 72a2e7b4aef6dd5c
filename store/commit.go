package store

import (
	"context"
	"errors"
	"strings"
	"time"
)

// retryEvery is the pause between probes of storage that has failed.
const retryEvery = 500 * time.Millisecond

// probeBytes is more than a full disk has left over in the file's own free pages, as a rule.
const probeBytes = 256 << 10

// batch is one commit that callers can wait for.
type batch struct {
	done chan struct{}
	err  error // set before done is closed
	// reloaded is closed, if the commit failed, after the first attempt to load the state again.
	reloaded chan struct{}
	spoilt   bool
}

func newBatch() *batch { return &batch{done: make(chan struct{}), reloaded: make(chan struct{})} }

func (b *batch) finish(err error) {
	b.err = err
	close(b.done)
}

func (b *batch) wait(ctx context.Context) error {
	select {
	case <-b.done:
		return b.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// The cause goes to the observer only, since it may name files or peers.
var errCommit = refuse(ErrUnavailable, "storage is failing, so the outcome is unknown and changes are refused until it recovers; retry")

// commitLoop commits whatever has been queued while the last commit was under way.
func (s *Store) commitLoop(ctx context.Context) {
	defer close(s.closed)
	for stop := false; !stop; {
		select {
		case <-s.commits:
		case <-s.closing:
			stop = true
		}
		b, writes := s.takeBatch()
		if b == nil {
			continue
		}
		if b.spoilt || s.observed(func() error { return s.commit(ctx, writes) }) != nil {
			s.recover(ctx, b)
		} else {
			b.finish(nil)
			s.endCommit()
		}
	}
}

func (s *Store) takeBatch() (*batch, []write) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest != s.open {
		return nil, nil
	}
	writes := s.state.writes
	s.commitDue = time.Now().Add(slowCommit)
	s.open, s.state.writes = newBatch(), nil
	return s.latest, writes
}

func (s *Store) commit(ctx context.Context, writes []write) error {
	entries, err := encode(writes)
	if err != nil {
		return err
	}
	return s.storage.Commit(ctx, entries)
}

func (s *Store) observed(attempt func() error) error {
	started := time.Now()
	err := attempt()
	s.observer.Committed(time.Since(started), err)
	return err
}

// recover fails a batch and whatever was built on it. Nothing is undone by
// hand: the state is loaded again, and writes resume when storage takes one.
func (s *Store) recover(ctx context.Context, failed *batch) {
	s.mu.Lock()
	next := s.open
	s.open = newBatch()
	s.latest = failed
	s.state.writes = nil
	s.refuseFor(errCommit)
	s.watchers.endAll()
	s.mu.Unlock()
	failed.finish(errCommit)
	next.finish(errCommit)

	state, err := s.load(ctx)
	if err == nil {
		s.install(state, errCommit)
	}
	close(failed.reloaded)
	close(next.reloaded)
	for {
		select {
		case <-s.closing:
			return
		case <-time.After(retryEvery):
		}
		if s.observed(func() error { return s.resume(ctx) }) == nil {
			return
		}
	}
}

// resume starts afresh if storage takes a probe. That also restarts the leases, which nobody could renew meanwhile.
func (s *Store) resume(ctx context.Context) error {
	if err := s.commit(ctx, []write{{record: epochRecord{s.state.epoch, strings.Repeat(" ", probeBytes)}}}); err != nil {
		return err
	}
	return s.start(ctx)
}

// refuseFor sets or lifts the refusal of writes. That of a closed store is final.
func (s *Store) refuseFor(reason error) {
	if !errors.Is(s.refusal, errClosed) {
		s.refusal = reason
	}
}

func (s *Store) load(ctx context.Context) (*State, error) {
	var stored records
	if err := s.storage.Load(ctx, stored.decode); err != nil {
		return nil, err
	}
	return stored.restore(s.options, time.Now())
}

// start loads the state and commits its epoch, which shows that storage takes writes.
func (s *Store) start(ctx context.Context) error {
	state, err := s.load(ctx)
	if err != nil {
		return err
	}
	state.save(epochRecord{Epoch: state.epoch})
	if err := s.commit(ctx, state.writes); err != nil {
		return err
	}
	s.install(state, nil)
	return nil
}

// install puts a state in service that is the same as what is stored.
func (s *Store) install(state *State, refusal error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	state.writes = nil
	if s.state != nil {
		state.setWhitelist(s.state.whitelist)
	}
	state.Listen(s.watchers.tell)
	state.workListener = s.watchers.tellAgent
	s.watchers.endAll()
	s.state = state
	s.open = newBatch()
	s.latest = newBatch()
	s.alarmAt, s.commitDue = time.Time{}, time.Time{}
	s.latest.finish(nil)
	s.refuseFor(refusal)
	s.announce(Wakeups{})
}
