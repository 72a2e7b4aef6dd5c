package queue

import (
	"cmp"
	"slices"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Task is a waiting task.
type Task struct {
	Unit   *Unit
	Demand *fit.Demand
	store.TaskBooks
}

// Unit is what takes one turn in the fair order: a task, or a whole gang.
type Unit struct {
	Turn
	// Tasks is in the order to place them.
	Tasks []*Task
	Queue *Queue
	// Ask is the sum of the unreserved scalars that the tasks ask for.
	Ask  resources.Scalars
	Kind quota.Kind
	Gang bool
	// Alike says that its tasks all have the same shape and time limit.
	Alike bool

	// group is nil while the unit is suspended.
	group *group
	key   groupKey
	// The oldest task is stored here and not behind a pointer. That saves a pass one cache miss for every queue.
	one    [1]*Task
	oldest Task
}

// Turn orders the units of a queue: higher priority, then older.
type Turn struct {
	priority int
	seq      uint64
}

// Before reports whether a comes before b.
func (a Turn) Before(b Turn) bool {
	return a.priority > b.priority || a.priority == b.priority && a.seq < b.seq
}

// Yields reports whether a has a lower priority than b.
func (a Turn) Yields(b Turn) bool { return a.priority < b.priority }

// Seq is unique among the units, and orders them by age.
func (a Turn) Seq() uint64 { return a.seq }

// Member returns the slot of the unit's member.
func (u *Unit) Member() int { return u.Queue.Member }

// Size returns all the scalars that its tasks ask for, reserved or not.
func (u *Unit) Size() (size resources.Scalars) {
	for _, t := range u.Tasks {
		size.Add(&t.Demand.Size)
	}
	return size
}

// Same returns the attributes in which the agents of its tasks must agree.
func (u *Unit) Same() []string { return u.Tasks[0].Record.Same }

// LikeFirst counts the tasks that have the demand of the first.
func (u *Unit) LikeFirst() (tasks int) {
	for _, t := range u.Tasks {
		if t.Demand == u.Tasks[0].Demand {
			tasks++
		}
	}
	return tasks
}

// Demands returns the demand of each task.
func (u *Unit) Demands() []*fit.Demand {
	demands := make([]*fit.Demand, len(u.Tasks))
	for i, t := range u.Tasks {
		demands[i] = t.Demand
	}
	return demands
}

func (u *Unit) add(books *store.TaskBooks, d *fit.Demand) *Task {
	t := &u.oldest
	if t.Unit == nil {
		u.Tasks, u.Alike = u.one[:0], true
	} else {
		t = new(Task)
	}
	*t = Task{Unit: u, Demand: d, TaskBooks: *books}
	t.Hold = nil
	if len(u.Tasks) > 0 && (d != u.Tasks[0].Demand || t.Record.TimeLimit != u.Tasks[0].Record.TimeLimit) {
		u.Alike = false
	}
	u.Tasks = append(u.Tasks, t)
	u.Ask.Add(d.Unreserved())
	return t
}

func (u *Unit) remove(t *Task) {
	// A whole gang is removed from its end, which keeps this search short.
	i := len(u.Tasks) - 1
	for u.Tasks[i] != t {
		i--
	}
	u.Tasks = slices.Delete(u.Tasks, i, i+1)
	u.Ask.Sub(t.Demand.Unreserved())
}

// sortTasks puts the hardest to place first, which gives a gang its best chance.
func (u *Unit) sortTasks() {
	slices.SortFunc(u.Tasks, func(a, b *Task) int {
		x, y := &a.Demand.Size, &b.Demand.Size
		return cmp.Or(
			cmp.Compare(len(b.Record.Shape.Constraints), len(a.Record.Shape.Constraints)),
			cmp.Compare(y.GPUs(), x.GPUs()),
			cmp.Compare(y.CPUs(), x.CPUs()),
			cmp.Compare(y.Mem(), x.Mem()),
			cmp.Compare(a.Record.Seq, b.Record.Seq),
		)
	})
}
