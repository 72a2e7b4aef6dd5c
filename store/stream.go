package store

import (
	"cmp"
	"context"
	"time"
)

// Stream is the events of one framework.
type Stream struct {
	store   *Store
	watcher *watcher
	release func()
}

// Subscribe starts a stream, and returns it with the offers that are open at its start.
func (s *Store) Subscribe(ctx context.Context, frameworkID string) (*Stream, []*Offer, error) {
	return s.subscribe(ctx, frameworkID, "")
}

// SubscribeTask starts a stream of the updates of one task, which need not exist yet.
func (s *Store) SubscribeTask(ctx context.Context, frameworkID, id string) (*Stream, error) {
	stream, _, err := s.subscribe(ctx, frameworkID, id)
	return stream, err
}

func (s *Store) subscribe(ctx context.Context, frameworkID, task string) (*Stream, []*Offer, error) {
	var offers []*Offer
	var refusal error
	var b *batch
	stream := &Stream{s, s.watch(topic{framework: frameworkID, task: task, stream: true}, func(st *State) {
		offers, refusal = st.Offers(frameworkID, "")
		if !isPassive(ctx) {
			st.countEvent(frameworkID, EventSubscribed)
		}
		b = s.latest
	}), s.keepAlive(ctx, frameworkID, nil)}
	if err := cmp.Or(b.wait(ctx), refusal); err != nil {
		stream.Close()
		return nil, nil, err
	}
	return stream, offers, nil
}

// Next returns the next events once they are durable, or none if the timeout passes first.
func (st *Stream) Next(ctx context.Context, timeout time.Duration) (events []Event, err error) {
	for silence := time.After(timeout); len(events) == 0 && err == nil; {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-silence:
			if !isPassive(ctx) {
				st.store.locked(func(s *State) { s.countEvent(st.watcher.topic.framework, EventHeartbeat) })
			}
			return nil, nil
		case <-st.watcher.changed:
			events, err = st.take(ctx)
		}
	}
	return events, err
}

func (st *Stream) take(ctx context.Context) (events []Event, err error) {
	var b *batch
	// The read lock pairs the events with their batch.
	st.store.Peek(func(*State) {
		events, err = st.watcher.take()
		b = st.store.latest
	})
	if err := cmp.Or(err, b.wait(ctx)); err != nil {
		return nil, err
	}
	return events, nil
}

// Close ends the stream.
func (st *Stream) Close() {
	st.store.unwatch(st.watcher)
	st.release()
}
