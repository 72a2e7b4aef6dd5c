package store

// Whitelist is the hostnames of the agents that take new grants. Nil is all, and an empty one is none.
type Whitelist map[string]bool

func (w Whitelist) leavesOut(a *Agent) bool { return w != nil && !w[a.Hostname] }

// setWhitelist leaves open offers alone, as Mesos does.
func (s *State) setWhitelist(w Whitelist) {
	s.whitelist = w
	for _, a := range s.changes.agents.entries {
		if a != nil && a.unlisted != w.leavesOut(a.record) {
			a.unlisted = !a.unlisted
			s.releaseHolds(a)
			s.changes.agents.touch(a.record.slot)
			s.changes.loosened++
			s.wake()
		}
	}
}

// SetWhitelist puts a whitelist in force. It is a setting, so it is not stored but outlasts a reload.
func (s *Store) SetWhitelist(w Whitelist) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.announce(s.state.wakeups)
	s.state.setWhitelist(w)
}
