package store

import "context"

type passiveKey struct{}

// Passively marks the context of a wait or stream that is no sign of life from the framework, because someone else has opened it.
func Passively(ctx context.Context) context.Context {
	return context.WithValue(ctx, passiveKey{}, true)
}

func isPassive(ctx context.Context) bool { return ctx.Value(passiveKey{}) != nil }

// keepAlive keeps a framework's heartbeat and the leases of some of its tasks
// from running out until its result is called, which starts them afresh.
func (s *Store) keepAlive(ctx context.Context, frameworkID string, ids []string) (release func()) {
	if isPassive(ctx) {
		return func() {}
	}
	var counted *State
	var f *framework
	var leased []*task
	// This uses locked and not Update, so that a wait is counted even while writes are refused.
	// The state's clock stands still during that time.
	s.locked(func(st *State) {
		f, _ = st.frameworks.Get(frameworkID)
		if f == nil {
			return
		}
		for _, id := range ids {
			if t, ok := f.tasks.Get(id); ok && t.record.Lease > 0 {
				t.watchers++
				leased = append(leased, t)
			}
		}
		if len(leased) > 0 || f.record.HeartbeatTimeout > 0 {
			counted = st
			f.watchers++
		}
	})
	if counted == nil {
		return func() {}
	}
	renew := func(by int) {
		// If this is refused the state is about to be replaced, and its counts with it.
		_, _ = s.change(func(st *State) error {
			if st == counted {
				f.watchers += by
				st.expectHeartbeat(f)
				for _, t := range leased {
					t.watchers += by
					st.renew(t)
				}
			}
			return nil
		})
	}
	renew(0)
	return func() { renew(-1) }
}
