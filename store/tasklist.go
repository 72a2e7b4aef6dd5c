package store

import (
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/allot/allot/internal/resources"
)

// taskIndex has all tasks by id and then framework id, since ids are unique only within a framework.
type taskIndex struct{ *btree.BTreeG[indexedTask] }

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
	}, btree.Options{NoLocks: true})}
}

// from visits the tasks from an id on, for as long as visit returns true.
func (ix taskIndex) from(id string, visit func(*task) bool) {
	ix.Ascend(indexedTask{id: id}, func(entry indexedTask) bool { return visit(entry.task) })
}

// TaskFilter selects tasks. An empty field selects all.
type TaskFilter struct {
	FrameworkID string
	States      []TaskState
	// Active adds every state that is not an end to States.
	Active bool
	// Role covers its subtree.
	Role    string
	AgentID string
	User    string
	Labels  []Label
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
		(f.AgentID == "" || t.AgentID == f.AgentID) && (f.User == "" || t.User == f.User)
}

// Tasks returns one page of the tasks that match, and the cursor of the next.
// Across frameworks a cursor is "task/framework".
func (s *State) Tasks(filter TaskFilter, page Page) (tasks []TaskStatus, next string, err error) {
	afterID, afterFramework, _ := strings.Cut(page.After, "/")
	visit := func(t *task) bool {
		r := t.record
		if r.ID == afterID && (afterFramework == "" || r.FrameworkID <= afterFramework) || !filter.matches(r, t.state()) {
			return true
		}
		if page.isFull(len(tasks)) {
			last := tasks[len(tasks)-1]
			next = last.ID
			if filter.FrameworkID == "" {
				next += "/" + last.FrameworkID
			}
			return false
		}
		tasks = append(tasks, s.status(t))
		return true
	}
	if filter.FrameworkID == "" {
		s.tasks.from(afterID, visit)
		return tasks, next, nil
	}
	f, err := s.keptFramework(filter.FrameworkID)
	if err != nil {
		return nil, "", err
	}
	f.tasks.Ascend(afterID, func(_ string, t *task) bool { return visit(t) })
	return tasks, next, nil
}
