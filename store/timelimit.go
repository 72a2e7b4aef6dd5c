package store

import (
	"fmt"
	"time"
)

// Deadline returns when a placed task reaches its time limit, or the zero time.
func (t *Task) Deadline() time.Time {
	if t.TimeLimit == 0 || t.PlacedAt.IsZero() {
		return time.Time{}
	}
	return t.PlacedAt.Add(t.TimeLimit)
}

// awaitDeadline has a placed task killed at its time limit. If that has passed already, it still gets the whole grace.
func (s *State) awaitDeadline(t *task) {
	if deadline := t.record.Deadline(); deadline.IsZero() {
		s.disarm(&t.deadlineTimer)
	} else {
		s.arm(&t.deadlineTimer, s.fromStamp(deadline), func() { s.kill(t, ReasonTimeLimit, s.options.TimeLimitGrace) })
	}
}

// checkTimeLimit reports why a task cannot be given a limit. Zero is none.
func checkTimeLimit(t *Task, limit time.Duration, mayRaise bool) error {
	raises := t.TimeLimit != 0 && (limit == 0 || limit > t.TimeLimit)
	switch {
	case limit == t.TimeLimit, t.State == TaskPending:
	case t.State == TaskKilling:
		return conflict(fmt.Sprintf("the task %q is being killed, so its time limit can no longer change", t.ID))
	case raises && !mayRaise:
		return refuse(ErrForbidden, fmt.Sprintf(
			"the task %q was placed with a time limit of %v, which others count on; it can be lowered, and only an admin can raise or remove it", t.ID, t.TimeLimit))
	}
	return checkNotNegative(limit)
}

func checkNotNegative(limit time.Duration) error {
	if limit < 0 {
		return invalid("time_limit_seconds", "cannot be negative")
	}
	return nil
}

// checkWindow refuses to launch a task whose time limit reaches into its agent's maintenance window.
func (s *State) checkWindow(limit time.Duration, a *Agent) error {
	if w := a.Maintenance; w != nil && limit != 0 && s.stamp().Add(limit+s.options.TimeLimitGrace).After(w.Start) {
		return invalid("time_limit_seconds", fmt.Sprintf("with its grace of %v, %v reaches into the maintenance window of the agent %q, which starts at %s",
			s.options.TimeLimitGrace, limit, a.ID, w.Start.UTC().Format(time.RFC3339)))
	}
	return nil
}
