package store

import (
	"fmt"

	"github.com/allot/allot/internal/resources"
)

// Reserve sets unreserved resources of an agent aside for a role.
func (s *State) Reserve(agentID, role string, b resources.Bundle) (AgentStatus, error) {
	return s.convert(agentID, role, resources.Resources{Unreserved: b}, resources.ReservedTo(role, b))
}

// Unreserve returns part of a role's reservation on an agent to common use.
func (s *State) Unreserve(agentID, role string, b resources.Bundle) (AgentStatus, error) {
	return s.convert(agentID, role, resources.ReservedTo(role, b), resources.Resources{Unreserved: b})
}

// convert exchanges resources that no task uses, and rescinds as many offers as that takes.
func (s *State) convert(agentID, role string, from, to resources.Resources) (AgentStatus, error) {
	a, err := s.agent(agentID)
	if err != nil {
		return AgentStatus{}, err
	}
	if err := checkReservable(role); err != nil {
		return AgentStatus{}, inField("role", err)
	}
	if from.IsZero() {
		return AgentStatus{}, invalid("resources", "must name some of at least one resource")
	}
	unused, users := a.record.Resources.Minus(a.allocated), "tasks"
	// A disabled GPU cannot be reserved, but a reservation that has one can be given up.
	if len(from.Reserved) == 0 && !a.out.IsZero() {
		unused, users = unused.Minus(a.out), "tasks and disabled GPUs"
	}
	if !unused.Contains(&from) {
		return AgentStatus{}, conflict(fmt.Sprintf("the agent %q is short of %v; what its %s leave is %v",
			agentID, from.Minus(unused), users, unused))
	}
	next := *a.record
	next.Resources.Sub(&from)
	next.Resources.Add(&to)
	if err := s.admitChange(a, &next.AgentSpec); err != nil {
		return AgentStatus{}, err
	}
	for _, o := range a.offers {
		if missing := from.Minus(a.free.Resources); missing.Overlaps(&o.Resources) {
			s.rescindFor(o, DefaultRefusal)
		}
	}
	s.releaseHolds(a)
	s.replaceAgent(a, next)
	return a.status(), nil
}

func (s *State) countReservation(part *resources.Reservation, model string, unreachable bool, sign sign) {
	owner, amount := s.role(part.Role), part.Bundle.Scalars.OnModel(model)
	owner.reservations += int(sign)
	for r := owner; r != nil; r = r.parent {
		if unreachable {
			sign.Apply(&r.stranded, &amount)
		} else {
			sign.Apply(&r.reserved, &amount)
		}
		s.changes.roles.touch(r.slot)
	}
	s.changes.bearOn(owner)
	s.changes.tighten()
	s.prune(owner)
}
