package store

import "time"

// maxIncidents bounds the incidents of one kind that are kept until they are taken.
const maxIncidents = 10

// Incident is something that Allot has done unasked, and that an operator should hear of.
type Incident struct {
	At time.Time
	// Task is the task that a lease, a time limit, an eviction or a lost machine has ended. Otherwise Agent has fallen silent or returned.
	Task  *Task
	Agent *Agent
	// More counts the later incidents of the same kind that were not kept.
	More int
}

type incidentKind struct {
	reason      Reason
	unreachable bool
}

type incidents struct {
	kept []Incident
	// positions has where those of each kind are in kept.
	positions map[incidentKind][]int
}

func (s *State) noteEnd(t *Task) {
	if t.Reason == ReasonLeaseExpired || t.Reason == ReasonTimeLimit || t.Reason == ReasonPreempted || t.Reason == ReasonAgentLost {
		s.note(incidentKind{reason: t.Reason}, Incident{Task: t})
	}
}

func (s *State) note(kind incidentKind, incident Incident) {
	log := &s.incidents
	if at := log.positions[kind]; len(at) == maxIncidents {
		log.kept[at[maxIncidents-1]].More++
		return
	}
	if log.positions == nil {
		log.positions = map[incidentKind][]int{}
	}
	incident.At = s.stamp()
	log.positions[kind], log.kept = append(log.positions[kind], len(log.kept)), append(log.kept, incident)
}

// TakeIncidents returns the first few incidents of each kind since it was last called, oldest first. They may be ahead of what is durable.
func (s *Store) TakeIncidents() (taken []Incident) {
	s.locked(func(st *State) { taken, st.incidents = st.incidents.kept, incidents{} })
	return taken
}
