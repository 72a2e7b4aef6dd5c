// Package queue keeps the waiting tasks, arranged so that a run need not look at each.
// It orders the tasks of one member. Which member goes next is for package fair to say.
package queue

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Backlog is all the waiting tasks.
type Backlog struct {
	tasks   map[uint64]*Task // by Seq
	gangs   map[uint64]*Unit // by the Seq of their first task
	queues  []*Queue         // by member slot; nil for a member without waiting tasks
	demands fit.Demands
	termsOf func(member int) *fit.Terms
	// lineUp has the queues, and some that have emptied, in the order that [Backlog.Reorder] last gave.
	lineUp []*Queue
	// least is no larger than any waiting task.
	least resources.Vector
}

// NewBacklog returns an empty backlog. termsOf gives the terms of the member in a slot.
func NewBacklog(termsOf func(member int) *fit.Terms) *Backlog {
	return &Backlog{tasks: map[uint64]*Task{}, gangs: map[uint64]*Unit{}, termsOf: termsOf}
}

// Len returns how many tasks wait.
func (b *Backlog) Len() int { return len(b.tasks) }

// Least returns a size that no waiting task is smaller than.
func (b *Backlog) Least() *resources.Vector { return &b.least }

// Task returns the waiting task with a Seq, or nil.
func (b *Backlog) Task(seq uint64) *Task { return b.tasks[seq] }

// Unit returns the waiting unit with a Seq, or nil.
func (b *Backlog) Unit(seq uint64) *Unit {
	if t := b.tasks[seq]; t != nil {
		return t.Unit
	}
	return b.gangs[seq]
}

// Tasks yields the waiting tasks, in no order.
func (b *Backlog) Tasks() iter.Seq[*Task] { return maps.Values(b.tasks) }

// Of returns the queue of a member, or nil if it has no waiting task.
func (b *Backlog) Of(member int) *Queue {
	if member >= len(b.queues) {
		return nil
	}
	return b.queues[member]
}

// Queues returns the queues that have tasks.
func (b *Backlog) Queues() []*Queue {
	b.lineUp = slices.DeleteFunc(b.lineUp, func(q *Queue) bool { return q.tasks == 0 })
	return b.lineUp
}

// Reorder takes what [Backlog.Queues] returned, in the order to return it next. One pass
// is in much the same order as the last, so that leaves the next little to sort.
func (b *Backlog) Reorder(queues []*Queue) { copy(b.lineUp, queues) }

// TermsChanged follows a change in the terms of any members, and reports whether that has changed any demand.
func (b *Backlog) TermsChanged() (changed bool) {
	for _, q := range b.Queues() {
		key := b.termsOf(q.Member).Key()
		changed = changed || key != q.termsKey
		q.termsKey = key
	}
	if !changed {
		return false
	}
	for _, t := range b.tasks {
		b.demands.Release(t.Demand)
		t.Demand = b.demandOf(t.Record, t.Unit.Queue)
	}
	for _, q := range b.Queues() {
		for _, g := range q.groups {
			q.setHead(g.units[0])
		}
	}
	return true
}

func (b *Backlog) demandOf(t *store.Task, q *Queue) *fit.Demand {
	return b.demands.Acquire(t.Shape, b.termsOf(q.Member), q.termsKey)
}

func (b *Backlog) queueOf(member int) *Queue {
	if q := b.Of(member); q != nil {
		return q
	}
	q := newQueue(member, b.termsOf(member).Key())
	b.queues = append(b.queues, make([]*Queue, max(member+1-len(b.queues), 0))...)
	b.queues[member] = q
	b.lineUp = append(b.lineUp, q)
	return q
}

// Add queues those of the tasks that are new, without their holds. They must be sorted by Seq.
func (b *Backlog) Add(tasks []store.TaskBooks) {
	var gangs []*Unit
	for i := range tasks {
		if b.tasks[tasks[i].Record.Seq] != nil {
			continue
		}
		// The tasks of a gang are numbered in a row.
		if u := b.add(&tasks[i]); u.Gang && (len(gangs) == 0 || gangs[len(gangs)-1] != u) {
			gangs = append(gangs, u)
		}
	}
	for _, u := range gangs {
		u.sortTasks()
	}
}

func (b *Backlog) add(books *store.TaskBooks) *Unit {
	record, q := books.Record, b.queueOf(books.Member)
	u := b.gangs[record.Gang]
	isNew := u == nil
	if isNew {
		u = &Unit{Turn: Turn{record.Priority, cmp.Or(record.Gang, record.Seq)}, Queue: q, Kind: quota.KindOf(record), Gang: record.Gang != 0}
		u.key = groupKey{shape: record.Shape, priority: u.priority, limit: record.TimeLimit, kind: u.Kind}
		if u.Gang {
			u.key.gang = u.seq
			b.gangs[record.Gang] = u
		}
	}
	b.tasks[record.Seq] = u.add(books, b.demandOf(record, q))
	if isNew {
		u.Resume()
	}
	size := b.tasks[record.Seq].Demand.Size.Vector()
	if len(b.tasks) == 1 {
		b.least = size
	}
	b.least.Lower(&size)
	q.tasks++
	q.Borrows = q.Borrows || record.Preemptible
	return u
}

// Remove takes a task out of the backlog.
func (b *Backlog) Remove(t *Task) {
	u, q := t.Unit, t.Unit.Queue
	u.remove(t)
	if len(u.Tasks) == 0 {
		u.Suspend()
		delete(b.gangs, t.Record.Gang)
	}
	q.tasks--
	if q.tasks == 0 {
		b.queues[q.Member] = nil
	}
	b.demands.Release(t.Demand)
	delete(b.tasks, t.Record.Seq)
}
