package store

import (
	"cmp"
	"time"
)

// This file enters tasks in the books and takes them out. It checks nothing: its callers have.

func (s *State) newTask(f *framework, spec TaskSpec, role string) *Task {
	spec.Role = role
	t := &Task{TaskSpec: spec, Seq: s.nextSeq(), FrameworkID: f.record.ID, User: f.record.User, State: TaskPending, SubmittedAt: s.stamp()}
	t.Blocked = len(spec.After) > 0
	limit, _ := f.members[role].role.ruledTimeLimit(spec.TimeLimit)
	t.edit(editable{limit, spec.Priority})
	return t
}

// addTask links a new task, stores it and tells its framework.
func (s *State) addTask(f *framework, record *Task) *task {
	t := s.linkTask(f, record)
	s.publish(t)
	return t
}

// linkTask enters a task in the books. Its agent must have room for it.
func (s *State) linkTask(f *framework, record *Task) *task {
	t := &task{record: record, framework: f}
	f.tasks.Set(record.ID, t)
	s.tasks.SetHint(t.indexed(), s.tasks.last)
	t.joinCopies()
	s.countCommand(record, add)
	if record.State.Ended() {
		f.ended = append(f.ended, t)
		return t
	}
	// The record of a snapshot is shared, but so is its shape already.
	if shared := s.shapes.enter(record.Shape); shared != record.Shape {
		record.Shape = shared
	}
	tallyTask(s.book(f.holding, add), &record.TaskSpec, s.shapes.bytes(record.Shape))
	t.member = s.join(f, record.Role)
	t.member.tasks++
	if record.Gang != 0 {
		s.joinGang(t)
	}
	s.renew(t)
	s.awaitKill(t)
	if record.State == TaskPending {
		s.enqueue(t)
	} else {
		a, _ := s.agents.Get(record.AgentID)
		s.occupy(t, a)
	}
	s.countTask(t, add)
	return t
}

func (s *State) occupy(t *task, a *agent) {
	t.agent, t.position = a, len(a.tasks)
	t.noHoldUntil = time.Time{}
	a.tasks = append(a.tasks, t)
	a.free.Take(&t.record.Grant)
	a.allocated.Add(&t.record.Grant.Resources)
	s.countAllocated(t, add)
	s.countNotice(t, add)
	s.meter(t.record, add)
	s.awaitDeadline(t)
	t.guessRunTime()
	s.countPlacement(t, add)
	s.changes.agents.touch(a.record.slot)
}

func (s *State) vacate(t *task) {
	a := t.agent
	a.tasks = swapOut(a.tasks, t.position, func(moved *task) { moved.position = t.position })
	a.free.Return(&t.record.Grant)
	a.allocated.Sub(&t.record.Grant.Resources)
	s.countAllocated(t, remove)
	s.countNotice(t, remove)
	s.meter(t.record, remove)
	s.countPlacement(t, remove)
	s.disarm(&t.killTimer)
	s.disarm(&t.deadlineTimer)
	t.agent = nil
	if len(t.record.Grant.GPUIndices) > 0 {
		s.disableDevicesOf(a)
	}
	if t.record.Command != nil && t.record.Exit == nil {
		s.setClearing(a, true)
	}
	s.changes.agents.touch(a.record.slot)
	s.changes.released++
}

// countPlacement tells a task's gang, and the agent that runs its command, that it has come or is going.
func (s *State) countPlacement(t *task, sign sign) {
	if t.record.Gang != 0 {
		s.gangs[t.record.Gang].placed += int(sign)
	}
	if t.record.Command != nil {
		s.touchWork(t.agent)
	}
}

// publish stores a task's record and tells its framework. The record must be one that nobody has been given yet.
func (s *State) publish(t *task) {
	t.record.Version++
	s.save(t.record)
	s.emit(t.framework, Event{Kind: EventUpdate, Task: s.status(t)})
}

// replaceTask gives t its next record.
func (s *State) replaceTask(t *task, next Task) {
	edited := next.editable() != t.record.editable() || next.User != t.record.User
	s.countTask(t, remove)
	t.record = &next
	s.countTask(t, add)
	if t.agent == nil {
		s.changes.touchTask(t)
	} else if next.yields() || edited {
		s.changes.agents.touch(t.agent.record.slot)
	}
	s.publish(t)
}

// endTask frees a task's resources and moves it to its framework's history.
func (s *State) endTask(t *task, state TaskState, reason Reason) {
	s.countTask(t, remove)
	if t.agent != nil {
		s.vacate(t)
		s.learn(t, state, cmp.Or(t.record.Reason, reason))
	} else {
		s.dequeue(t)
	}
	s.disarm(&t.leaseTimer)
	s.leaveDependency(t)
	tallyTask(s.book(t.framework.holding, remove), &t.record.TaskSpec, s.shapes.bytes(t.record.Shape))
	s.shapes.leave(t.record.Shape)
	if t.record.Gang != 0 {
		s.leaveGang(t)
	}
	m := t.member
	t.member = nil
	m.tasks--
	s.leaveIfDone(m)

	next := *t.record
	next.State, next.Blocked, next.Peers = state, false, nil
	next.Reason = cmp.Or(next.Reason, reason)
	next.EndedAt = s.stamp()
	next.EndedSeq = s.nextSeq()
	t.record = &next
	s.countTask(t, add)
	if next.Reason != "" {
		s.counters.Endings[Ending{state, next.Reason}]++
	}
	s.noteEnd(t.record)
	s.publish(t)
	s.noteOutcome(t.copies, t)
	s.noteOutcome(t.awaited, t)
	t.framework.ended = append(t.framework.ended, t)
	s.trimTasks(t.framework, s.options.MaxCompletedTasksPerFramework)
	if g := s.gangs[next.Gang]; g != nil {
		s.regroup(g, next.GangSize)
	}
	s.doChores()
	s.wake()
}
