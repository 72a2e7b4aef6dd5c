package store

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/allot/allot/internal/resources"
)

// newTaskIndex returns an index by task id and then framework id, since ids are unique only within a framework.
func newTaskIndex() *btree.BTreeG[*task] {
	return btree.NewBTreeGOptions(func(a, b *task) bool {
		return cmp.Or(strings.Compare(a.record.ID, b.record.ID), strings.Compare(a.record.FrameworkID, b.record.FrameworkID)) < 0
	}, btree.Options{NoLocks: true})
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
	Labels  []Label
}

// Label is one label of a task.
type Label struct{ Key, Value string }

func (f *TaskFilter) matches(entry *task) bool {
	t := entry.record
	for _, want := range f.Labels {
		if value, ok := t.Labels[want.Key]; !ok || value != want.Value {
			return false
		}
	}
	anyState := len(f.States) == 0 && !f.Active
	return (anyState || slices.Contains(f.States, entry.state()) || f.Active && !t.State.Ended()) &&
		(f.Role == "" || resources.InSubtree(t.Role, f.Role)) &&
		(f.AgentID == "" || t.AgentID == f.AgentID)
}

// Tasks returns one page of the tasks that match, and the cursor of the next.
// Across frameworks a cursor is "task/framework".
func (s *State) Tasks(filter TaskFilter, page Page) (tasks []TaskStatus, next string, err error) {
	afterID, afterFramework, _ := strings.Cut(page.After, "/")
	visit := func(t *task) bool {
		r := t.record
		if r.ID == afterID && (afterFramework == "" || r.FrameworkID <= afterFramework) || !filter.matches(t) {
			return true
		}
		if len(tasks) == page.Limit {
			last := tasks[len(tasks)-1]
			if next = last.ID; filter.FrameworkID == "" {
				next += "/" + last.FrameworkID
			}
			return false
		}
		tasks = append(tasks, s.status(t))
		return true
	}
	if filter.FrameworkID == "" {
		s.tasks.Ascend(&task{record: &Task{TaskSpec: TaskSpec{ID: afterID}}}, visit)
		return tasks, next, nil
	}
	f, err := s.keptFramework(filter.FrameworkID)
	if err != nil {
		return nil, "", err
	}
	f.tasks.Ascend(afterID, func(_ string, t *task) bool { return visit(t) })
	return tasks, next, nil
}
