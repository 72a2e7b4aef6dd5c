package store

import (
	"cmp"
	"fmt"
	"time"
)

func (s *State) task(frameworkID, id string) (*task, error) {
	f, err := s.keptFramework(frameworkID)
	if err != nil {
		return nil, err
	}
	if t, ok := f.tasks.Get(id); ok {
		return t, nil
	}
	return nil, refuse(ErrNotFound, fmt.Sprintf("the framework %q has no task %.255q", frameworkID, id))
}

// Task returns one task, which may have ended.
func (s *State) Task(frameworkID, id string) (TaskStatus, error) {
	t, err := s.task(frameworkID, id)
	if err != nil {
		return TaskStatus{}, err
	}
	return s.status(t), nil
}

// UpdateTask is [State.PatchTask] with a state alone.
func (s *State) UpdateTask(frameworkID, id string, state, ifState TaskState) (TaskStatus, error) {
	return s.PatchTask(frameworkID, id, TaskPatch{State: state, IfState: ifState})
}

// TaskPatch is a change to a task. What is unset stays as it is.
type TaskPatch struct {
	// State is what the task's client reports. Unless IfState is empty, the task must be in that state.
	State, IfState TaskState
	// TimeLimit is zero for none. That of a placed task can be raised only with MayRaise.
	TimeLimit *time.Duration
	MayRaise  bool
	// Priority is for a waiting task, and changes that of its whole gang.
	Priority *int
	// Passive says that the change is not from the task's client. It is then no sign of life, and renews no lease.
	Passive bool
}

// PatchTask changes a task, and renews its lease.
func (s *State) PatchTask(frameworkID, id string, patch TaskPatch) (TaskStatus, error) {
	t, err := s.task(frameworkID, id)
	if err != nil {
		return TaskStatus{}, err
	}
	state := patch.State
	if err := checkReport(t, state, patch.IfState); err != nil {
		s.counters.ReportsRefused++
		return TaskStatus{}, err
	}
	edited, err := patch.edit(t)
	if err != nil {
		return TaskStatus{}, err
	}
	if state != "" {
		s.counters.Reports++
	}
	if !patch.Passive {
		s.heardFrom(t.framework)
		s.renew(t)
	}
	switch {
	case state == "" || state == t.record.State:
	case state.Ended():
		s.finish(t, state, "")
	default:
		next := *t.record
		next.State = state
		s.replaceTask(t, next)
	}
	if edited != t.record.editable() && !t.record.State.Ended() {
		s.editTask(t, edited)
	}
	return s.status(t), nil
}

// edit returns what the patch makes of the editable part of a task, or why it cannot.
func (p *TaskPatch) edit(t *task) (next editable, err error) {
	next = t.record.editable()
	assign(&next.Priority, p.Priority)
	if next.Priority != t.record.Priority && t.record.State != TaskPending {
		return next, conflict(fmt.Sprintf("the task %q is %s, and only the priority of a waiting task can change", t.record.ID, t.state()))
	}
	// A task keeps the limit that it has, whatever rules have come since.
	if p.TimeLimit == nil || *p.TimeLimit == next.TimeLimit || t.member == nil {
		return next, nil
	}
	if *p.TimeLimit == 0 && t.agent != nil {
		next.TimeLimit = t.member.role.liftedTimeLimit(next.TimeLimit)
	} else {
		next.TimeLimit, err = t.member.role.ruledTimeLimit(*p.TimeLimit)
	}
	return next, cmp.Or(err, checkTimeLimit(t.record, next.TimeLimit, p.MayRaise))
}

func (s *State) editTask(t *task, to editable) {
	edit := func(t *task, to editable) {
		next := *t.record
		next.edit(to)
		s.replaceTask(t, next)
		s.awaitDeadline(t)
	}
	reprioritised := to.Priority != t.record.Priority
	edit(t, to)
	s.wake()
	if !reprioritised {
		return
	}
	for mate := range s.withMates(t) {
		if mate != t {
			edit(mate, editable{mate.record.TimeLimit, to.Priority})
		}
	}
}

// because words a task's reason, if it has one, to follow its state.
func (t *Task) because() string {
	if t.Reason == "" {
		return ""
	}
	return " (" + string(t.Reason) + ")"
}

func checkReport(entry *task, state, ifState TaskState) error {
	t := entry.record
	if state != "" && state != TaskStarting && state != TaskRunning && !state.Ended() {
		return invalid("state", fmt.Sprintf("a client can report %s, %s, %s, %s, %s or %s, not %.40q",
			TaskStarting, TaskRunning, TaskFinished, TaskFailed, TaskKilled, TaskLost, state))
	}
	if ifState != "" && ifState.rank() < 0 {
		return inField("if_state", ifState.Check())
	}
	switch {
	case ifState != "" && ifState != entry.state():
		return conflict(fmt.Sprintf("the task %q is %s%s, not %s", t.ID, entry.state(), t.because(), ifState))
	case state == t.State:
	case t.State.Ended():
		return conflict(fmt.Sprintf("the task %q has ended as %s%s, which is final", t.ID, t.State, t.because()))
	case state == "":
	case t.runsCommand():
		return conflict(fmt.Sprintf("the task %q has a command, so only its agent reports on it; to stop it, delete it", t.ID))
	case t.State == TaskPending && (state == TaskFinished || !state.Ended()):
		return conflict(fmt.Sprintf("the task %q is still waiting for resources, so it cannot be %s; wait for it, or delete it", t.ID, state))
	case state.rank() < t.State.rank():
		return conflict(fmt.Sprintf("the task %q is %s%s, and cannot go back to %s", t.ID, t.State, t.because(), state))
	}
	return nil
}

// KillTask ends a task: at once, or when its client reports an end or the grace period is over.
func (s *State) KillTask(frameworkID, id string, grace time.Duration) error {
	t, err := s.task(frameworkID, id)
	if err != nil {
		return err
	}
	s.countCall(t.framework, CallKill)
	if !t.record.State.Ended() {
		s.kill(t, ReasonDeleted, grace)
		s.stopMates(t)
	}
	return nil
}

func (s *State) kill(t *task, reason Reason, grace time.Duration) {
	old, next := t.record, *t.record
	// One that is queued again passes through TASK_KILLING, so that its client hears why.
	returns := old.Requeue > 0 && reason.requeues()
	if old.State == TaskPending || grace <= 0 && !old.runsCommand() && !returns {
		s.endTask(t, TaskKilled, reason)
		return
	}
	if killAt := s.stamp().Add(grace); old.State != TaskKilling || killAt.Before(old.KillAt) {
		next.State, next.KillAt = TaskKilling, killAt
	}
	// The first reason stands, unless it would bring back a task that is no longer wanted.
	if old.Reason == "" || old.Requeue > 0 && old.Reason.requeues() && !returns && reason != ReasonTimeLimit {
		next.Reason = reason
	}
	if next.State != old.State || next.Reason != old.Reason || !next.KillAt.Equal(old.KillAt) {
		s.replaceTask(t, next)
		s.awaitKill(t)
	}
}

// awaitKill has a task that is being killed end with its grace. The end of a command is left to its agent.
func (s *State) awaitKill(t *task) {
	switch {
	case t.record.State != TaskKilling:
	case t.record.Command == nil || s.supposed:
		s.arm(&t.killTimer, s.fromStamp(t.record.KillAt), func() { s.finish(t, TaskKilled, "") })
	case t.agent != nil:
		s.touchWork(t.agent)
	}
}

// renew starts a task's lease afresh.
func (s *State) renew(t *task) {
	if t.record.Lease == 0 || t.record.State.Ended() || s.supposed {
		return
	}
	s.armSilence(&t.leaseTimer, t.record.Lease, func() {
		// The end of the last wait renews it.
		switch {
		case t.watchers > 0:
		case t.record.runsCommand():
			s.kill(t, ReasonLeaseExpired, s.options.TimeLimitGrace)
		default:
			s.endTask(t, TaskLost, ReasonLeaseExpired)
			s.stopMates(t)
		}
	})
}
