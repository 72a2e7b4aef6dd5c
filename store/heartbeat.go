package store

// Heartbeats are not stored, so a load starts each timeout afresh. That one has run out is
// stored, or every restart would grant tasks to machines and clients that are known to be gone.

// AgentHeartbeat records a sign of life from an agent, and restores it if it was unreachable.
func (s *State) AgentHeartbeat(id string) (AgentStatus, error) {
	a, err := s.agent(id)
	if err != nil {
		return AgentStatus{}, err
	}
	s.heardFromAgent(a)
	return a.status(), nil
}

func (s *State) heardFromAgent(a *agent) {
	if a.record.Unreachable {
		s.counters.AgentReregistrations++
		s.setUnreachable(a, false)
	}
	s.watchAgent(a)
}

func (s *State) watchAgent(a *agent) {
	s.disarm(&a.heartbeatTimer)
	switch timeout := a.record.HeartbeatTimeout; {
	case timeout == 0 || s.supposed:
	case !a.record.Unreachable:
		s.armSilence(&a.heartbeatTimer, timeout, func() {
			s.counters.AgentTimeouts++
			s.setUnreachable(a, true)
			s.watchAgent(a)
		})
	case a.record.Runner != nil:
		s.armSilence(&a.heartbeatTimer, (lostAfter-1)*timeout, func() { s.loseCommands(a) })
	}
}

// setUnreachable moves an agent and its tasks out of the totals and shares, or back.
// The tasks keep their grants, since they may well be running still.
func (s *State) setUnreachable(a *agent, unreachable bool) {
	s.rescindAll(a.offers)
	s.releaseHolds(a)
	// Roles that only this agent's reservations keep must not be pruned in between.
	next := *a.record
	next.Unreachable = unreachable
	s.countAgent(a, &next, a.model, add)
	s.countAgent(a, a.record, a.model, remove)
	for _, t := range a.tasks {
		s.countTask(t, remove)
		s.countAllocated(t, remove)
	}
	a.record = &next
	s.countCapacity(a)
	s.save(a.record)
	s.note(incidentKind{unreachable: unreachable}, Incident{Agent: a.record})
	for _, t := range a.tasks {
		s.countTask(t, add)
		s.countAllocated(t, add)
		// Only its version changes, by which clients tell that this state is the later one.
		t.record = new(*t.record)
		s.publish(t)
	}
	s.changes.agents.touch(a.record.slot)
	s.wake()
}

// RenewLeases starts the leases of some of a framework's tasks afresh. An id of no live task is passed over,
// since a client cannot know of an end that is on its way to it.
func (s *State) RenewLeases(frameworkID string, ids []string) {
	f, ok := s.frameworks.Get(frameworkID)
	if !ok {
		return
	}
	for _, id := range ids {
		if t, ok := f.tasks.Get(id); ok {
			s.renew(t)
		}
	}
}

// FrameworkHeartbeat records a sign of life from a framework, and restores it if it had fallen silent.
func (s *State) FrameworkHeartbeat(id string) (FrameworkStatus, error) {
	f, err := s.framework(id)
	if err != nil {
		return FrameworkStatus{}, err
	}
	s.heardFrom(f)
	return f.status(), nil
}

func (s *State) heardFrom(f *framework) {
	if owner := f.record.Owner; owner != "" {
		s.counters.Messages[owner]++
	}
	s.expectHeartbeat(f)
}

func (s *State) expectHeartbeat(f *framework) {
	timeout := f.record.HeartbeatTimeout
	if f.isCompleted() || s.supposed {
		return
	}
	s.setSilent(f, false)
	if timeout == 0 {
		s.disarm(&f.heartbeatTimer)
		return
	}
	s.armSilence(&f.heartbeatTimer, timeout, func() {
		// The end of its last wait or stream starts the timeout afresh.
		if f.watchers == 0 {
			s.setSilent(f, true)
		}
	})
}

func (s *State) setSilent(f *framework, silent bool) {
	if f.record.Silent == silent {
		return
	}
	if silent {
		s.rescindAll(f.offers.after(0))
		for _, m := range f.members {
			s.clearFilters(m)
		}
	}
	next := *f.record
	next.Silent = silent
	s.replaceFramework(f, next)
}
