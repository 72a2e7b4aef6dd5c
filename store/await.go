package store

import "context"

// await returns when done says so or patience ends. It looks at the state ahead of
// what is durable, so the caller reads its answer with [Store.View] afterwards.
func (s *Store) await(patience context.Context, t topic, done func(*State) bool) error {
	var finished bool
	w := s.watch(t, func(st *State) { finished = done(st) })
	defer s.unwatch(w)
	for !finished {
		select {
		case <-patience.Done():
			return nil
		case <-w.changed:
		}
		if _, err := w.take(); err != nil {
			return err
		}
		s.Peek(func(st *State) { finished = done(st) })
	}
	return nil
}

// AwaitOffers returns when [State.Offers] has something to say, or patience ends.
func (s *Store) AwaitOffers(patience context.Context, frameworkID, after string) error {
	defer s.keepAlive(patience, frameworkID, nil)()
	return s.await(patience, topic{framework: frameworkID}, func(st *State) bool {
		offers, err := st.Offers(frameworkID, after)
		return err != nil || len(offers) > 0
	})
}

// AwaitTasks returns when none of a framework's tasks with the given ids is in
// the given state, or patience ends. Meanwhile their leases do not run.
func (s *Store) AwaitTasks(patience context.Context, frameworkID string, ids []string, state TaskState) error {
	defer s.keepAlive(patience, frameworkID, ids)()
	for len(ids) > 0 && patience.Err() == nil {
		first := ids[0]
		if err := s.await(patience, topic{framework: frameworkID, task: first}, func(st *State) bool {
			for ; len(ids) > 0; ids = ids[1:] {
				if t, err := st.task(frameworkID, ids[0]); err == nil && t.state() == state {
					break
				}
			}
			return len(ids) == 0 || ids[0] != first
		}); err != nil {
			return err
		}
	}
	return nil
}

// AwaitOutcome returns when nothing is left of a task or of the copies of a submission, or patience ends.
func (s *Store) AwaitOutcome(patience context.Context, frameworkID, id string) error {
	return s.await(patience, topic{framework: frameworkID, task: id}, func(st *State) bool {
		outcome, err := st.Outcome(frameworkID, id)
		return err != nil || outcome.Left == 0
	})
}
