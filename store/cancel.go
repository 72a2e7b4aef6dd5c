package store

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// CancelTask is [State.KillTask] for someone other than the task's client, so it is no sign of life of the framework.
func (s *State) CancelTask(frameworkID, id string, grace time.Duration) error {
	t, err := s.task(frameworkID, id)
	if err == nil && s.cancel(t, ReasonDeleted, grace) {
		s.stopMates(t)
	}
	return err
}

// cancel reports whether it has ended the task, or brought its end nearer.
func (s *State) cancel(t *task, reason Reason, grace time.Duration) bool {
	before := t.record
	if !before.State.Ended() {
		s.counters.Calls[CallKill]++
		s.kill(t, reason, grace)
	}
	return t.record != before
}

// CancelTasks cancels the tasks that match and that may allows, and counts them. may runs under the mutex,
// and is given the owner of a task's framework and the task's role. After an error some may have been cancelled.
func (s *Store) CancelTasks(ctx context.Context, filter TaskFilter, grace time.Duration, may func(owner, role string) bool) (int, error) {
	// All are chosen first. Otherwise a filter by agent or state would go on to take the tasks that replace the ended ones.
	chosen, _, err := s.Tasks(ctx, filter, Page{})
	if err != nil {
		return 0, err
	}
	return s.cancelInSlices(ctx, chosen, func(st *State, t *task) bool {
		return filter.matches(t.record, t.state()) && may(t.framework.record.Owner, t.record.Role) && st.cancel(t, ReasonDeleted, grace)
	})
}

// EndCommands kills the commands whose submitters may no longer run any, and counts them.
func (s *Store) EndCommands(ctx context.Context, mayRun func(Submitter) bool) (int, error) {
	var none bool
	s.Peek(func(st *State) { none = len(st.commands) == 0 })
	if none {
		return 0, nil
	}
	live, _, err := s.Tasks(ctx, TaskFilter{Active: true, withCommand: true}, Page{})
	if err != nil {
		return 0, err
	}
	chosen := slices.DeleteFunc(live, func(t TaskStatus) bool { return mayRun(*t.Shape.Submitter) })
	return s.cancelInSlices(ctx, chosen, func(st *State, t *task) bool { return st.cancel(t, ReasonPrincipalRemoved, st.options.TimeLimitGrace) })
}

// cancelInSlices calls cancel with each chosen task that is still there, and counts those for which that returns true.
func (s *Store) cancelInSlices(ctx context.Context, chosen []TaskStatus, cancel func(*State, *task) bool) (int, error) {
	chosen = slices.DeleteFunc(chosen, func(t TaskStatus) bool { return t.State.Ended() })
	// The waiting ones go first, so that no run gives them what the others free.
	slices.SortFunc(chosen, func(a, b TaskStatus) int {
		return cmp.Or(cmp.Compare(min(a.State.rank(), 1), min(b.State.rank(), 1)), cmp.Compare(a.Seq, b.Seq))
	})
	// A caller that leaves does not stop it half way.
	ctx = context.WithoutCancel(ctx)
	cancelled := 0
	for len(chosen) > 0 {
		part := chosen[:sliceEnd(chosen)]
		chosen = chosen[len(part):]
		if err := s.Update(ctx, func(st *State) error {
			var done []*task
			for _, was := range part {
				// Another task may have taken its id.
				if t, err := st.task(was.FrameworkID, was.ID); err == nil && t.record.Seq == was.Seq && cancel(st, t) {
					done = append(done, t)
				}
			}
			// Gangs follow afterwards, so that all which were chosen have the same reason.
			for _, t := range done {
				st.stopMates(t)
			}
			cancelled += len(done)
			return nil
		}); err != nil {
			return cancelled, err
		}
	}
	return cancelled, nil
}

// sliceEnd returns the length of the next slice. It splits no gang, since a run could start the part that is left.
func sliceEnd(tasks []TaskStatus) int {
	end := min(sliceSize, len(tasks))
	for end < len(tasks) && tasks[end].Gang != 0 && tasks[end].Gang == tasks[end-1].Gang {
		end++
	}
	return end
}
