package store

import (
	"slices"
	"time"
)

// Hold is what is set aside for a waiting task. Holds are not stored: a run makes them anew after a restart.
// It is for package allocation only.
type Hold struct {
	// Agent is nil if only quota is set aside.
	Agent *Agent
	// Claim says that the task is owed the agent, and waits only for tasks that are being killed there.
	Claim bool
	// Quota says that quota is set aside: under the limit of the role Scope, or if that is empty, out of the headroom.
	Quota bool
	Scope string
	// Missing is the least that the task has lacked so far. The timeout counts from ProgressAt.
	Missing    float64
	ProgressAt time.Time
	// Since is when the hold was made.
	Since time.Time
	// Barred, if set, lists the frameworks with a task that has passed the hold on a guess and overrun it.
	Barred *[]string
}

// First says which task or gang leads a member's queue, by its Seq, and since when. It is for package allocation only.
type First struct {
	Seq   uint64
	Since time.Time
}

// agentOf returns the agent of a hold, or nil if there is no hold or it has none.
func (s *State) agentOf(hold *Hold) *agent {
	if hold == nil || hold.Agent == nil {
		return nil
	}
	return s.changes.agents.entries[hold.Agent.slot]
}

// setHold gives a waiting task a hold, or takes its hold away.
func (s *State) setHold(t *task, hold *Hold) {
	from, to := s.agentOf(t.hold), s.agentOf(hold)
	if t.hold != nil && (hold == nil || from != to) {
		s.wakeSoon()
	}
	if from != nil && from != to {
		from.held = slices.DeleteFunc(from.held, func(other *task) bool { return other == t })
		s.holds--
		t.framework.counters.Holds--
	}
	if to != nil && from != to {
		to.held = append(to.held, t)
		s.holds++
		t.framework.counters.Holds++
	}
	t.hold = hold
	s.changes.touchTask(t)
}

func (s *State) releaseHolds(a *agent) {
	for len(a.held) > 0 {
		s.setHold(a.held[0], nil)
	}
}
