package client

import (
	"sync"
	"time"

	"github.com/allot/allot/api"
)

// followed is the newest that a session knows of each of its tasks, whichever way that came.
type followed struct {
	mu      sync.Mutex
	entries map[string]*entry
	// news has the entries that Next has yet to return, each once.
	news    []*entry
	changed chan struct{}
}

type entry struct {
	task api.Task
	// calls counts the calls under way that may make the task the session's. kept says that one has.
	calls        int
	kept         bool
	queued, gone bool
}

func (e *entry) isLive() bool { return e.kept && !e.gone && !e.task.State.Ended() }

// isNewer reports whether a is later than b. An id is free again once its task has left the history, and the
// versions of its next task start afresh.
func isNewer(a, b *api.Task) bool {
	if !a.SubmittedAt.Equal(b.SubmittedAt) {
		return a.SubmittedAt.After(b.SubmittedAt)
	}
	return a.Version > b.Version
}

func newFollowed() *followed { return &followed{entries: map[string]*entry{}, changed: newSignal()} }

func (f *followed) expect(ids []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, id := range ids {
		if f.entries[id] == nil {
			f.entries[id] = &entry{}
		}
		f.entries[id].calls++
	}
}

func (f *followed) stopExpecting(ids []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, id := range ids {
		f.entries[id].calls--
		f.prune(id)
	}
}

func (f *followed) prune(id string) {
	if e := f.entries[id]; e != nil && e.calls == 0 && !e.queued && !e.isLive() {
		delete(f.entries, id)
	}
}

// keep makes expected tasks the session's.
func (f *followed) keep(tasks []api.Task) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range tasks {
		e := f.entries[tasks[i].ID]
		if e == nil {
			continue
		}
		newer := isNewer(&tasks[i], &e.task)
		if newer {
			e.task, e.gone = tasks[i], false
		}
		if newer || !e.kept {
			e.kept = true
			f.announce(e)
		}
	}
}

// see takes in a task of the framework, which may be someone else's or out of date.
func (f *followed) see(task *api.Task) {
	f.mu.Lock()
	defer f.mu.Unlock()
	e := f.entries[task.ID]
	switch {
	case e == nil || !isNewer(task, &e.task):
	case !e.kept:
		e.task = *task
	case !e.isLive():
	case !task.SubmittedAt.Equal(e.task.SubmittedAt):
		// Another task has taken the id.
		e.gone = true
		f.announce(e)
	default:
		e.task = *task
		f.announce(e)
	}
}

// live returns the tasks that have not ended.
func (f *followed) live() map[string]api.Task {
	f.mu.Lock()
	defer f.mu.Unlock()
	known := map[string]api.Task{}
	for id, e := range f.entries {
		if e.isLive() {
			known[id] = e.task
		}
	}
	return known
}

// lose notes that the server does not know a task, or has forgotten what became of it.
func (f *followed) lose(id string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if e := f.entries[id]; e != nil && e.isLive() {
		e.gone = true
		f.announce(e)
	}
}

func (f *followed) announce(e *entry) {
	if !e.queued {
		e.queued, f.news = true, append(f.news, e)
	}
	signal(f.changed)
}

func (f *followed) take() (task api.Task, gone, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.news) == 0 {
		return task, false, false
	}
	e := f.news[0]
	f.news[0], f.news, e.queued = nil, f.news[1:], false
	f.prune(e.task.ID)
	if len(f.news) > 0 {
		// Another caller of Next may be waiting.
		signal(f.changed)
	}
	return e.task, e.gone, true
}

// ids returns the tasks that have not ended, and those that a call under way may add.
func (f *followed) ids() (live, expected []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for id, e := range f.entries {
		if e.isLive() {
			live = append(live, id)
		} else if e.calls > 0 {
			expected = append(expected, id)
		}
	}
	return live, expected
}

// leases returns the tasks that have a lease to keep, and the shortest of those.
func (f *followed) leases() (ids []string, shortest time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for id, e := range f.entries {
		if lease := e.task.Lease.Duration(); e.isLive() && lease > 0 {
			if ids == nil || lease < shortest {
				shortest = lease
			}
			ids = append(ids, id)
		}
	}
	return ids, shortest
}
