package store

import (
	"math"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/allot/allot/internal/resources"
)

// taskIndex has all tasks by id and then framework id, since ids are unique only within a framework.
type taskIndex struct {
	*btree.BTreeG[indexedTask]
	// last is the way to the last task that was added. The next of a submission is near it, as a rule.
	last *btree.PathHint
}

// indexedTask repeats the ids, so that a search does not have to fetch each task that it passes.
type indexedTask struct {
	id, framework string
	task          *task
}

func (t *task) indexed() indexedTask { return indexedTask{t.record.ID, t.record.FrameworkID, t} }

func newTaskIndex() taskIndex {
	return taskIndex{btree.NewBTreeGOptions(func(a, b indexedTask) bool {
		order := strings.Compare(a.id, b.id)
		return order < 0 || order == 0 && a.framework < b.framework
	}, btree.Options{NoLocks: true}), new(btree.PathHint)}
}

// from visits the tasks from an id on, for as long as visit returns true.
func (ix taskIndex) from(id string, visit func(*task) bool) {
	ix.Ascend(indexedTask{id: id}, func(entry indexedTask) bool { return visit(entry.task) })
}

// TaskFilter selects tasks. An empty field selects all.
type TaskFilter struct {
	FrameworkID string
	ID          string
	States      []TaskState
	// Active adds every state that is not an end to States.
	Active bool
	// Role covers its subtree.
	Role    string
	AgentID string
	User    string
	Name    string
	// CopyOf selects the copies of a submission.
	CopyOf string
	Labels []Label

	withCommand bool
}

// Label is one label of a task.
type Label struct{ Key, Value string }

// matches reports whether the filter selects a task that its client sees in the given state.
func (f *TaskFilter) matches(t *Task, state TaskState) bool {
	for _, want := range f.Labels {
		if value, ok := t.Labels[want.Key]; !ok || value != want.Value {
			return false
		}
	}
	anyState := len(f.States) == 0 && !f.Active
	return (anyState || slices.Contains(f.States, state) || f.Active && !t.State.Ended()) &&
		(f.Role == "" || resources.InSubtree(t.Role, f.Role)) &&
		(f.AgentID == "" || t.AgentID == f.AgentID) && (f.User == "" || t.User == f.User) && (f.Name == "" || t.Name == f.Name) &&
		(f.ID == "" || t.ID == f.ID) && (f.CopyOf == "" || t.Copies != nil && t.Copies.ID == f.CopyOf) && (!f.withCommand || t.Command != nil)
}

// Tasks returns one page of the tasks that match, and the cursor of the next.
// Across frameworks a cursor is "task/framework".
func (s *State) Tasks(filter TaskFilter, page Page) (tasks []TaskStatus, next string, err error) {
	var sc taskScan
	_, err = s.scanTasks(&sc, &filter, page, math.MaxInt)
	return sc.statuses, sc.next, err
}

// taskScan is how far the search for one page of tasks has got.
type taskScan struct {
	// tasks and statuses are those that matched, and last is the last one that was looked at.
	tasks    []*task
	statuses []TaskStatus
	last     *Task
	next     string
}

// scanTasks looks at up to so many more tasks.
func (s *State) scanTasks(sc *taskScan, filter *TaskFilter, page Page, budget int) (done bool, err error) {
	afterID, afterFramework, _ := strings.Cut(page.After, "/")
	if sc.last != nil {
		afterID, afterFramework = sc.last.ID, sc.last.FrameworkID
	}
	visit := func(t *task) bool {
		r := t.record
		if r.ID == afterID && (afterFramework == "" || r.FrameworkID <= afterFramework) {
			return true
		}
		sc.last = r
		budget--
		switch {
		case !filter.matches(r, t.state()):
		case page.isFull(len(sc.tasks)):
			sc.next = filter.cursorAt(sc.statuses[len(sc.tasks)-1].Task)
		default:
			sc.tasks, sc.statuses = append(sc.tasks, t), append(sc.statuses, s.status(t))
		}
		return budget > 0 && sc.next == ""
	}
	if filter.FrameworkID == "" {
		s.tasks.from(afterID, visit)
	} else {
		f, err := s.keptFramework(filter.FrameworkID)
		if err != nil {
			return true, err
		}
		f.tasks.Ascend(afterID, func(_ string, t *task) bool { return visit(t) })
	}
	return budget > 0 || sc.next != "", nil
}

func (f *TaskFilter) cursorAt(t *Task) string {
	if f.FrameworkID == "" {
		return t.ID + "/" + t.FrameworkID
	}
	return t.ID
}
