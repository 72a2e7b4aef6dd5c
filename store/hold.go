package store

import (
	"slices"
	"time"
)

// Hold keeps an agent for a waiting task. Holds are not stored: a run makes them anew after a restart.
// It is for package allocation only.
type Hold struct {
	Agent *Agent
	// Claim says that the task is owed the agent, and waits only for tasks that are being killed there.
	Claim bool
	// Missing is the least that the task has lacked so far, and ProgressAt is when that last fell.
	Missing    float64
	ProgressAt time.Time
}

// setHold gives a waiting task a hold, or takes its hold away.
func (s *State) setHold(t *task, hold *Hold) {
	if t.hold != nil {
		a := s.changes.agents.entries[t.hold.Agent.slot]
		a.held = slices.DeleteFunc(a.held, func(other *task) bool { return other == t })
		s.holds--
		t.framework.counters.Holds--
		if hold == nil || hold.Agent != t.hold.Agent {
			s.wakeSoon()
		}
	}
	t.hold = hold
	if hold != nil {
		a := s.changes.agents.entries[hold.Agent.slot]
		a.held = append(a.held, t)
		s.holds++
		t.framework.counters.Holds++
	}
	s.changes.touchTask(t)
}

func (s *State) releaseHolds(a *agent) {
	for len(a.held) > 0 {
		s.setHold(a.held[0], nil)
	}
}
