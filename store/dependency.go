package store

import (
	"cmp"
	"fmt"
	"slices"
)

const maxAfter = 1000

// dependency is the wait of some blocked tasks for the same others. The copies of a task share one.
type dependency struct {
	on []*outcome
	// left counts those of them that have not finished.
	left   int
	failed bool
	tasks  []*task
	// blocked counts the tasks that still wait for it.
	blocked int
}

// checkAfter makes sure that new tasks wait only for tasks that are older, so that none can wait in a circle.
func (s *State) checkAfter(f *framework, specs []TaskSpec, fresh []int) error {
	if !slices.ContainsFunc(fresh, func(i int) bool { return len(specs[i].After) > 0 }) {
		return nil
	}
	listed := make(map[string]int, len(fresh))
	for _, i := range fresh {
		listed[specs[i].ID] = i
	}
	var checked []string
	for _, i := range fresh {
		spec := &specs[i]
		if len(spec.After) > maxAfter {
			return atItem(i, invalid("after", fmt.Sprintf("has %d ids, and the limit is %d; the id of a submission stands for all its copies", len(spec.After), maxAfter)))
		}
		if slices.Equal(spec.After, checked) {
			continue
		}
		if err := checkList("after", spec.After, func(id string) error {
			switch at, isListed := listed[id]; {
			case isListed && at >= i, spec.Copies != nil && spec.Copies.ID == id:
				return fmt.Errorf("%q does not come before this task; list a task after those that it waits for", id)
			case isListed:
				return nil
			}
			return f.checkOutcome(id, s.seq+1)
		}); err != nil {
			return atItem(i, err)
		}
		checked = spec.After
	}
	return nil
}

// awaitsOthers reports whether a task is blocked by its After. One that has run before is blocked only by its gang.
func (t *Task) awaitsOthers() bool { return t.Blocked && len(t.Earlier) == 0 }

// linkAllDependencies ends a load, or the building of a state from a snapshot.
func (s *State) linkAllDependencies() {
	var tasks []*task
	s.tasks.from("", func(t *task) bool {
		if t.record.awaitsOthers() {
			tasks = append(tasks, t)
		}
		return true
	})
	slices.SortFunc(tasks, func(a, b *task) int { return cmp.Compare(a.record.Seq, b.record.Seq) })
	s.linkDependencies(tasks)
}

// linkDependencies has tasks follow those that they wait for, which must be in the books. It leaves chores.
func (s *State) linkDependencies(tasks []*task) {
	for len(tasks) > 0 {
		first, n := tasks[0], 1
		for n < len(tasks) && tasks[n].framework == first.framework && slices.Equal(tasks[n].record.After, first.record.After) {
			n++
		}
		s.linkDependency(slices.Clone(tasks[:n]))
		tasks = tasks[n:]
	}
}

func (s *State) linkDependency(tasks []*task) {
	first, d := tasks[0], &dependency{tasks: tasks, blocked: len(tasks)}
	for _, t := range tasks {
		t.dependency = d
	}
	for _, id := range first.record.After {
		t, o := first.framework.findOutcome(id, first.record.Seq)
		if t != nil {
			t.awaited = cmp.Or(t.awaited, outcomeOf(t))
			o = t.awaited
		}
		// What is waited for is never forgotten, so only damaged data could lack it.
		d.failed = d.failed || o == nil || o.failure != nil
		if o == nil {
			continue
		}
		o.waiters++
		d.on = append(d.on, o)
		if o.live > 0 {
			d.left++
			o.addDependent(d)
		}
	}
	if d.failed || d.left == 0 {
		s.settle(d)
	}
}

func (o *outcome) addDependent(d *dependency) {
	// Those whose tasks have all been deleted are swept out in bulk.
	if len(o.dependents) > 2*o.waiters {
		o.dependents = slices.DeleteFunc(o.dependents, func(d *dependency) bool { return d.blocked == 0 })
	}
	o.dependents = append(o.dependents, d)
}

// hear tells a dependency that one of its outcomes is known.
func (s *State) hear(d *dependency, o *outcome) {
	d.left--
	d.failed = d.failed || o.failure != nil
	if d.failed || d.left == 0 {
		s.settle(d)
	}
}

// settle lets the tasks of a dependency take their turns, or kills them. A gang goes as one, or a run could start a part of it.
func (s *State) settle(d *dependency) {
	for _, t := range d.tasks {
		s.addChore(func() {
			if t.dependency == nil {
				return
			}
			for mate := range s.withMates(t) {
				if d.failed {
					s.endTask(mate, TaskKilled, ReasonDependencyFailed)
				} else {
					s.unblock(mate)
				}
			}
		})
	}
	d.tasks = nil
}

// unblock lets a waiting task take its turn.
func (s *State) unblock(t *task) {
	s.leaveDependency(t)
	next := *t.record
	next.Blocked = false
	s.dequeue(t)
	s.replaceTask(t, next)
	s.enqueue(t)
	s.wake()
}

func (s *State) leaveDependency(t *task) {
	d := t.dependency
	if d == nil {
		return
	}
	t.dependency = nil
	d.blocked--
	if d.blocked > 0 {
		return
	}
	for _, o := range d.on {
		o.waiters--
		s.unpark(o)
	}
}
