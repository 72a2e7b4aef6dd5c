package store

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// maxQueuedEvents is how far the reader of a stream may fall behind. It is
// above what one run can offer a framework on the largest cluster.
const maxQueuedEvents = 200_000

var (
	errBehind  = refuse(ErrUnavailable, "the reader of the event stream fell too far behind")
	errRestart = refuse(ErrUnavailable, "the state is being reloaded, or the server is shutting down; retry")
)

// topic is a framework, or with task set one of its tasks.
type topic struct{ framework, task string }

// watcher is signalled when something happens on its topic.
type watcher struct {
	topic   topic
	changed chan struct{}
	// streams says that the watcher wants the events themselves.
	streams bool

	mu     sync.Mutex
	events []Event
	ended  error
}

// watchers is guarded by the store's mutex.
type watchers map[topic][]*watcher

func (ws watchers) tell(e Event) {
	if len(ws) == 0 {
		return
	}
	for _, w := range ws[topic{framework: e.frameworkID}] {
		if w.streams || e.Kind != EventUpdate {
			w.tell(e)
		}
	}
	if e.Kind == EventUpdate {
		for _, w := range ws[topic{e.frameworkID, e.Task.ID}] {
			w.tell(e)
		}
	}
}

func (w *watcher) tell(e Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case len(w.events) == maxQueuedEvents:
		w.events, w.ended = nil, errBehind
	case w.streams && w.ended == nil:
		w.events = append(w.events, e)
	}
	signal(w.changed)
}

func (ws watchers) endAll() {
	for _, list := range ws {
		for _, w := range list {
			w.end()
		}
	}
}

func (w *watcher) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.events, w.ended = nil, errRestart
	signal(w.changed)
}

func (w *watcher) take() ([]Event, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	events := w.events
	w.events = nil
	return events, w.ended
}

// watch starts a watcher, and calls first with the state that its events follow on.
func (s *Store) watch(t topic, streams bool, first func(*State)) *watcher {
	w := &watcher{topic: t, changed: make(chan struct{}, 1), streams: streams}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers[t] = append(s.watchers[t], w)
	if first(s.state); errors.Is(s.refusal, errClosed) {
		w.end()
	}
	return w
}

func (s *Store) unwatch(w *watcher) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers[w.topic] = slices.DeleteFunc(s.watchers[w.topic], func(other *watcher) bool { return other == w })
	if len(s.watchers[w.topic]) == 0 {
		delete(s.watchers, w.topic)
	}
}

// await returns when done says so or patience ends. It looks at the state ahead of
// what is durable, so the caller reads its answer with [Store.View] afterwards.
func (s *Store) await(patience context.Context, t topic, done func(*State) bool) error {
	var finished bool
	w := s.watch(t, false, func(st *State) { finished = done(st) })
	defer s.unwatch(w)
	for !finished {
		select {
		case <-patience.Done():
			return nil
		case <-w.changed:
		}
		if _, err := w.take(); err != nil {
			return err
		}
		s.Peek(func(st *State) { finished = done(st) })
	}
	return nil
}

// AwaitOffers returns when [State.Offers] has something to say, or patience ends.
func (s *Store) AwaitOffers(patience context.Context, frameworkID, after string) error {
	defer s.keepAlive(patience, frameworkID, nil)()
	return s.await(patience, topic{framework: frameworkID}, func(st *State) bool {
		offers, err := st.Offers(frameworkID, after)
		return err != nil || len(offers) > 0
	})
}

// AwaitTasks returns when none of a framework's tasks with the given ids is in
// the given state, or patience ends. Meanwhile their leases do not run.
func (s *Store) AwaitTasks(patience context.Context, frameworkID string, ids []string, state TaskState) error {
	defer s.keepAlive(patience, frameworkID, ids)()
	for len(ids) > 0 && patience.Err() == nil {
		first := ids[0]
		if err := s.await(patience, topic{frameworkID, first}, func(st *State) bool {
			for ; len(ids) > 0; ids = ids[1:] {
				if t, err := st.task(frameworkID, ids[0]); err == nil && t.state() == state {
					break
				}
			}
			return len(ids) == 0 || ids[0] != first
		}); err != nil {
			return err
		}
	}
	return nil
}
