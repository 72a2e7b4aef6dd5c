package store

import (
	"cmp"
	"fmt"
	"slices"
)

// Submit queues all the tasks or none. It reports whether any was new: one that
// is already there with the same spec is returned as it stands. The tasks of a
// gang are placed together or not at all.
func (s *State) Submit(frameworkID string, specs []TaskSpec, gang bool) (submitted []TaskStatus, created bool, err error) {
	f, err := s.framework(frameworkID)
	if err != nil {
		return nil, false, err
	}
	if f.record.Mode != ModeTasks {
		return nil, false, refuseWith(RemedyTasksMode, ErrConflict, fmt.Sprintf("the framework %q launches tasks by accepting offers", frameworkID))
	}
	tasks, fresh, err := s.matchTasks(f, specs)
	if err != nil {
		return nil, false, err
	}
	if err := s.checkSubmission(f, specs, fresh); err != nil {
		return nil, false, err
	}
	if err := f.checkGang(specs, tasks, gang); err != nil {
		return nil, false, err
	}
	s.makeRoom(len(fresh))
	first := s.seq + 1
	var before *Task
	var blocked []*task
	for _, i := range fresh {
		record := s.newTask(f, specs[i], f.roleOf(&specs[i]))
		if gang {
			record.Gang, record.GangSize = first, len(fresh)
		}
		s.storeCommand(record, before)
		tasks[i], before = s.addTask(f, record), record
		if record.Blocked {
			blocked = append(blocked, tasks[i])
		}
	}
	if len(fresh) > 0 {
		s.linkDependencies(blocked)
		s.doChores()
		s.wake()
	}
	s.countCall(f, CallRequest)
	return s.statuses(tasks), len(fresh) > 0, nil
}

// makeRoom grows at one go what a large submission would otherwise grow, and copy, many times under the mutex.
func (s *State) makeRoom(tasks int) {
	if tasks <= sliceSize {
		return
	}
	if s.durable {
		s.writes = slices.Grow(s.writes, tasks)
	}
	if c := &s.changes; c.mirrors[planning] != nil && len(c.tasks[planning]) == 0 {
		c.tasks[planning] = make(map[*task]struct{}, tasks)
	}
}

// roleOf returns the role of a task, or "" if it has to name one.
func (f *framework) roleOf(spec *TaskSpec) string {
	if spec.Role == "" && len(f.record.Roles) == 1 {
		return f.record.Roles[0]
	}
	return spec.Role
}

func (s *State) checkSubmission(f *framework, specs []TaskSpec, fresh []int) error {
	byRole := map[*role]int{}
	for _, i := range fresh {
		if err := f.checkRole(&specs[i]); err != nil {
			return atItem(i, err)
		}
		own := f.members[f.roleOf(&specs[i])].role
		if _, err := own.ruledTimeLimit(specs[i].TimeLimit); err != nil {
			return atItem(i, err)
		}
		byRole[own]++
	}
	if err := s.checkAfter(f, specs, fresh); err != nil || s.afresh {
		return err
	}
	return cmp.Or(s.admitTasks(f, specs, fresh, len(fresh)), s.checkOutsized(f, specs, fresh), s.checkWaitingPerUser(f, byRole))
}

func (f *framework) checkRole(spec *TaskSpec) error {
	role := f.roleOf(spec)
	if role == "" {
		return invalid("role", "is required, because the framework has several")
	}
	if m := f.members[role]; m == nil || !m.record.Subscribed {
		return inField("role", f.record.errForeignRole(role))
	}
	for _, part := range spec.Shape.Request.Resources.Reserved {
		if !part.Serves(role) {
			return invalid("reserved."+part.Role, fmt.Sprintf("the role %q can use only its own reservations and its ancestors'", role))
		}
	}
	return nil
}

func (s *State) countWaiting(t *task, sign sign) {
	t.member.countPending(t.record, sign)
	s.book(t.framework.holding, sign).count(stockWaiting, 1)
	all := t.record.Shape.Request.Resources.Scalars()
	sign.Apply(&t.framework.holding.pending, &all)
}

func (s *State) enqueue(t *task) {
	s.countWaiting(t, add)
	s.changes.roles.touch(t.member.role.slot)
	s.changes.touchTask(t)
}

func (s *State) dequeue(t *task) {
	s.countWaiting(t, remove)
	s.changes.roles.touch(t.member.role.slot)
	s.setHold(t, nil)
	if !t.mirrored {
		delete(s.changes.tasks[planning], t)
	}
}
