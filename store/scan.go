package store

import (
	"cmp"
	"context"
	"slices"
)

// scanSlice bounds the tasks that are read in one hold of the mutex.
const scanSlice = 8 * sliceSize

// scan is [Store.View] for a read that is too long for one hold of the mutex. It calls step until that is done, and then last,
// and starts over with a new result if the state is reloaded meanwhile.
func scan[R taskScan | liveScan](ctx context.Context, s *Store, step func(*State, *R) (done bool, err error), last func(*State, *R)) (*R, error) {
	for {
		var source *State
		result := new(R)
		var err error
		for done := false; !done && err == nil; {
			s.Peek(func(st *State) {
				source = cmp.Or(source, st)
				done, err = step(source, result)
			})
			err = cmp.Or(err, ctx.Err())
		}
		var reloaded bool
		if err := s.View(ctx, func(st *State) error {
			reloaded = st != source
			if !reloaded && err == nil {
				last(st, result)
			}
			return nil
		}); err != nil {
			return nil, err
		}
		if !reloaded {
			return result, err
		}
	}
}

// Tasks is [State.Tasks] in slices, so that others get the mutex in between. A page with a limit shows its tasks as of one
// moment, or it could show a GPU in both the task that had it and the next. It may then be short of its limit.
func (s *Store) Tasks(ctx context.Context, filter TaskFilter, page Page) (tasks []TaskStatus, next string, err error) {
	found, err := scan(ctx, s, func(st *State, sc *taskScan) (bool, error) {
		return st.scanTasks(sc, &filter, page, scanSlice)
	}, func(st *State, sc *taskScan) {
		if page.Limit > 0 {
			sc.statuses = slices.DeleteFunc(st.statuses(sc.tasks), func(t TaskStatus) bool { return !filter.matches(t.Task, t.State) })
		}
	})
	if err != nil {
		return nil, "", err
	}
	return found.statuses, found.next, nil
}

// liveScan is how far a read of the tasks that have not ended has got.
type liveScan struct {
	tasks   []LiveTask
	slot    int // of the next agent
	waiting taskScan
}

// LiveTasks is [State.LiveTasks] in slices, and in no order. Each agent's tasks are as of one moment.
func (s *Store) LiveTasks(ctx context.Context, waiting bool) ([]LiveTask, error) {
	found, err := scan(ctx, s, func(st *State, sc *liveScan) (bool, error) {
		// The placed ones come first, so that a task which is placed meanwhile is not counted twice.
		if sc.slot >= 0 {
			st.scanAgents(sc)
			return sc.slot < 0 && !waiting, nil
		}
		return st.scanTasks(&sc.waiting, &TaskFilter{States: []TaskState{TaskPending}}, Page{}, scanSlice)
	}, func(*State, *liveScan) {})
	if err != nil {
		return nil, err
	}
	for _, t := range found.waiting.statuses {
		found.tasks = append(found.tasks, LiveTask{t.Task, TaskPending, nil})
	}
	return found.tasks, nil
}

// scanAgents reads the tasks of the next agents. After the last it leaves the slot below zero.
func (s *State) scanAgents(sc *liveScan) {
	agents := s.changes.agents.entries
	for end := len(sc.tasks) + scanSlice; sc.slot < len(agents) && len(sc.tasks) < end; sc.slot++ {
		if a := agents[sc.slot]; a != nil {
			for _, t := range a.tasks {
				sc.tasks = append(sc.tasks, LiveTask{t.record, t.state(), a.record})
			}
		}
	}
	if sc.slot == len(agents) {
		sc.slot = -1
	}
}
