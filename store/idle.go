package store

import "github.com/allot/allot/internal/policy"

// judge records whether a framework now counts as idle, and arms the review of that.
func (s *State) judge(f *framework, conduct policy.Conduct) {
	idle, review := policy.Idle(conduct, f.offers.open > 0)
	s.disarm(&f.idleTimer)
	if review > 0 {
		s.arm(&f.idleTimer, s.now.Add(review), func() { s.judge(f, policy.Silent) })
	}
	if f.idle == idle {
		return
	}
	f.idle, f.idleSince = idle, s.now
	for _, m := range f.members {
		s.changes.members.touch(m.record.slot)
	}
	if idle && s.root.PendingTasks > 0 {
		s.wakeSoon()
	}
}
