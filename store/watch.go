package store

import (
	"errors"
	"slices"
	"sync"
)

const (
	// maxQueuedEvents is how far the reader of a stream may fall behind. It is
	// above what one run can offer a framework on the largest cluster.
	maxQueuedEvents = 200_000
	// eventsAtOnce bounds what is encoded for a reader that may never take it.
	eventsAtOnce = 1024
)

var (
	errBehind  = refuse(ErrUnavailable, "the reader of the event stream fell too far behind")
	errRestart = refuse(ErrUnavailable, "the state is being reloaded, or the server is shutting down; retry")
)

// topic is a framework's offers, or with task set one of its tasks, or with stream set all its events.
// With both it is the updates of one task, and the framework's removal. With agent set it is that agent's work.
type topic struct {
	framework, task, agent string
	stream                 bool
}

// watcher is signalled when something happens on its topic.
type watcher struct {
	topic   topic
	changed chan struct{}

	mu sync.Mutex
	// queue has the events of a stream, change by change. All streams of a framework share those slices.
	queue  [][]Event
	queued int
	ended  error
}

// watchers is guarded by the store's mutex.
type watchers struct {
	byTopic map[topic][]*watcher
	// fresh has the events of the change under way, for each topic that is streamed.
	fresh map[topic][]Event
}

func newWatchers() *watchers { return &watchers{map[topic][]*watcher{}, map[topic][]Event{}} }

func (ws *watchers) tell(e Event) {
	if len(ws.byTopic) == 0 {
		return
	}
	if all := (topic{framework: e.frameworkID, stream: true}); ws.byTopic[all] != nil {
		ws.fresh[all] = append(ws.fresh[all], e)
	}
	ws.tellTaskStreams(e)
	t := topic{framework: e.frameworkID}
	if e.Kind == EventUpdate {
		t.task = e.Task.ID
	}
	ws.signal(t)
	if e.Kind == EventUpdate && e.Task.Copies != nil && e.Task.State.Ended() {
		ws.signal(topic{framework: e.frameworkID, task: e.Task.Copies.ID})
	}
}

func (ws *watchers) tellAgent(id string) { ws.signal(topic{agent: id}) }

func (ws *watchers) signal(t topic) {
	for _, w := range ws.byTopic[t] {
		signal(w.changed)
	}
}

func (ws *watchers) tellTaskStreams(e Event) {
	switch e.Kind {
	case EventUpdate:
		if one := (topic{framework: e.frameworkID, task: e.Task.ID, stream: true}); ws.byTopic[one] != nil {
			ws.fresh[one] = append(ws.fresh[one], e)
		}
	case EventRemoved:
		for one := range ws.byTopic {
			if one.stream && one.task != "" && one.framework == e.frameworkID {
				ws.fresh[one] = append(ws.fresh[one], e)
			}
		}
	}
}

// deliver hands each stream the events of a change, at a cost that does not grow with their number.
func (ws *watchers) deliver() {
	for t, events := range ws.fresh {
		for _, w := range ws.byTopic[t] {
			w.add(events)
		}
	}
	clear(ws.fresh)
}

func (w *watcher) add(events []Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queued += len(events)
	if w.queued > maxQueuedEvents {
		w.queue, w.ended = nil, errBehind
	} else if w.ended == nil {
		w.queue = append(w.queue, events)
	}
	signal(w.changed)
}

func (ws *watchers) endAll() {
	for _, list := range ws.byTopic {
		for _, w := range list {
			w.end()
		}
	}
}

func (w *watcher) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue, w.ended = nil, errRestart
	signal(w.changed)
}

// take returns the next events, and leaves a signal if there are more.
func (w *watcher) take() (events []Event, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queue) > 0 && len(events) < eventsAtOnce {
		n := min(len(w.queue[0]), eventsAtOnce-len(events))
		events = append(events, w.queue[0][:n]...)
		w.queue[0] = w.queue[0][n:]
		w.queued -= n
		if len(w.queue[0]) == 0 {
			w.queue[0], w.queue = nil, w.queue[1:]
		}
	}
	if len(w.queue) > 0 {
		signal(w.changed)
	}
	return events, w.ended
}

// watch starts a watcher, and calls first with the state that its events follow on.
func (s *Store) watch(t topic, first func(*State)) *watcher {
	w := &watcher{topic: t, changed: make(chan struct{}, 1)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers.byTopic[t] = append(s.watchers.byTopic[t], w)
	first(s.state)
	if errors.Is(s.refusal, errClosed) {
		w.end()
	}
	return w
}

func (s *Store) unwatch(w *watcher) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := s.watchers.byTopic
	all[w.topic] = slices.DeleteFunc(all[w.topic], func(other *watcher) bool { return other == w })
	if len(all[w.topic]) == 0 {
		delete(all, w.topic)
	}
}
