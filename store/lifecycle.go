package store

import (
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

// UpdateTask renews a task's lease and records the state that its client
// reports, if any. Unless ifState is empty, the task must be in that state.
func (s *State) UpdateTask(frameworkID, id string, state, ifState TaskState) (TaskStatus, error) {
	t, err := s.task(frameworkID, id)
	if err != nil {
		return TaskStatus{}, err
	}
	if err := checkReport(t, state, ifState); err != nil {
		s.counters.ReportsRefused++
		return TaskStatus{}, err
	}
	if state != "" {
		s.counters.Reports++
	}
	s.heardFrom(t.framework)
	s.renew(t)
	switch {
	case state == "" || state == t.record.State:
	case state.Ended():
		s.endTask(t, state, "")
	default:
		next := *t.record
		next.State = state
		s.replaceTask(t, next)
	}
	return s.status(t), nil
}

func checkReport(entry *task, state, ifState TaskState) error {
	t := entry.record
	if state != "" && state != TaskStarting && state != TaskRunning && !state.Ended() {
		return invalid("state", fmt.Sprintf("a client can report %s, %s, %s, %s, %s or %s, not %.40q",
			TaskStarting, TaskRunning, TaskFinished, TaskFailed, TaskKilled, TaskLost, state))
	}
	if err := ifState.Check(); err != nil && ifState != "" {
		return inField("if_state", err)
	}
	switch {
	case ifState != "" && ifState != entry.state():
		return conflict(fmt.Sprintf("the task %q is %s, not %s", t.ID, entry.state(), ifState))
	case state == t.State:
	case t.State.Ended():
		return conflict(fmt.Sprintf("the task %q has ended as %s, which is final", t.ID, t.State))
	case state == "":
	case t.State == TaskPending && (state == TaskFinished || !state.Ended()):
		return conflict(fmt.Sprintf("the task %q is still waiting for resources, so it cannot be %s; wait for it, or delete it", t.ID, state))
	case state.rank() < t.State.rank():
		return conflict(fmt.Sprintf("the task %q is %s, and cannot go back to %s", t.ID, t.State, state))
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
	}
	return nil
}

func (s *State) kill(t *task, reason Reason, grace time.Duration) {
	next, killAt := *t.record, s.stamp().Add(grace)
	switch {
	case grace <= 0 || next.State == TaskPending:
		s.endTask(t, TaskKilled, reason)
	case next.State != TaskKilling || killAt.Before(next.KillAt):
		if next.State != TaskKilling {
			next.State, next.Reason = TaskKilling, reason
		}
		next.KillAt = killAt
		s.replaceTask(t, next)
		s.awaitKill(t)
	}
}

func (s *State) awaitKill(t *task) {
	if t.record.State == TaskKilling {
		s.arm(&t.killTimer, s.fromStamp(t.record.KillAt), func() { s.endTask(t, TaskKilled, "") })
	}
}

// renew starts a task's lease afresh.
func (s *State) renew(t *task) {
	if t.record.Lease == 0 || t.record.State.Ended() {
		return
	}
	s.arm(&t.leaseTimer, s.now.Add(t.record.Lease), func() {
		// The end of the last wait renews it.
		if t.watchers == 0 {
			s.endTask(t, TaskLost, ReasonLeaseExpired)
		}
	})
}
