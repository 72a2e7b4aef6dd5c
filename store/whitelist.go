package store

// Closure is why an agent takes no new grants.
type Closure int

// The reasons for which an agent is closed. The zero value is none.
const (
	ClosedInactive Closure = iota + 1
	ClosedUnreachable
	ClosedForMaintenance
	ClosedByWhitelist
)

func (a *agent) closure() Closure {
	switch {
	case a.unreachable:
		return ClosedUnreachable
	case !a.record.Active:
		return ClosedInactive
	case a.inWindow:
		return ClosedForMaintenance
	case a.unlisted:
		return ClosedByWhitelist
	}
	return 0
}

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
	defer s.announce(s.state.demand)
	s.state.setWhitelist(w)
}
