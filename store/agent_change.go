package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/allot/allot/internal/resources"
)

// AgentPatch lists changes to an agent. A nil field stays as it is.
type AgentPatch struct {
	Active *bool
	// Resources replaces the agent's resources. If it has no reservations and
	// Reserved is nil too, the agent's reservations are kept within it.
	Resources  *resources.Resources
	Reserved   *[]resources.Reservation
	Attributes *map[string]string

	DisabledGPUs *[]int
	// Reason is cleared by a change that gives none and leaves the agent fully in service.
	Reason *string

	// Hostname does not change in the tasks that are placed already.
	Hostname *string
	Domain   *Domain
	// HeartbeatTimeout starts afresh if it changes. With zero, an unreachable agent is restored.
	HeartbeatTimeout *time.Duration

	Faults *[]Fault
	// Claim is refused while another machine is alive under the agent's id. It counts as a heartbeat.
	Claim *Claim
}

// UpdateAgent changes an agent, and rescinds its offers if anything changed.
func (s *State) UpdateAgent(id string, patch AgentPatch) (AgentStatus, error) {
	a, err := s.agent(id)
	if err != nil {
		return AgentStatus{}, err
	}
	old, next := a.record, *a.record
	assign(&next.Hostname, patch.Hostname)
	assign(&next.Domain, patch.Domain)
	assign(&next.HeartbeatTimeout, patch.HeartbeatTimeout)
	assign(&next.Active, patch.Active)
	assign(&next.Attributes, patch.Attributes)
	next.Resources, err = patch.resize(a.record)
	if err != nil {
		return AgentStatus{}, err
	}
	next.DisabledGPUs, next.Faults = patch.disabledGPUs(&next), patch.faults(&next)
	if err := cmp.Or(patch.Claim.apply(&next, a), next.check(), checkDisabledGPUs(&next), next.explain(a.record, patch.Reason), s.checkResize(a, &next.Resources), s.admitChange(a, &next.AgentSpec)); err != nil {
		return AgentStatus{}, err
	}
	if s.options.RequireAgentDomain && next.Domain.Region == "" && next.Domain != old.Domain {
		return AgentStatus{}, errNoDomain()
	}
	if !next.sameClaim(old) {
		s.followClaim(a, &next)
	}
	if !next.sameClaim(old) || !next.equal(&old.AgentSpec) || !next.sameService(old) {
		s.rescindAll(a.offers)
		s.releaseHolds(a)
		if !maps.Equal(next.Attributes, old.Attributes) || next.Hostname != old.Hostname || next.Domain != old.Domain {
			s.dropFilters(a.filters)
		}
		s.replaceAgent(a, next)
	}
	switch changed := next.HeartbeatTimeout != old.HeartbeatTimeout; {
	case changed && next.HeartbeatTimeout == 0, patch.Claim != nil && next.Instance != "":
		s.heardFromAgent(a)
	case changed:
		s.watchAgent(a)
	}
	s.counters.AgentUpdates++
	return a.status(), nil
}

// disabledGPUs returns the list for an agent's next record. A device that the agent no longer has leaves it.
func (p *AgentPatch) disabledGPUs(next *Agent) []int {
	if p.DisabledGPUs != nil {
		return slices.Compact(slices.Sorted(slices.Values(*p.DisabledGPUs)))
	}
	return slices.DeleteFunc(slices.Clone(next.DisabledGPUs), func(i int) bool { return i >= int(next.Resources.GPUs()/resources.One) })
}

// sameService reports whether two records take the same things out of service, for the same reasons.
func (a *Agent) sameService(o *Agent) bool {
	return a.Active == o.Active && slices.Equal(a.DisabledGPUs, o.DisabledGPUs) && a.Reason == o.Reason && slices.EqualFunc(a.Faults, o.Faults, Fault.equal)
}

func (a *Agent) isInService() bool {
	return a.Active && a.Maintenance == nil && len(a.DisabledGPUs) == 0
}

// explain sets the reason of an agent's next record, which may be nil if none was given.
func (a *Agent) explain(old *Agent, reason *string) error {
	if a.isInService() && !old.isInService() {
		a.Reason = ""
	}
	assign(&a.Reason, reason)
	if len(a.Reason) > maxValueBytes {
		return invalid("reason", fmt.Sprintf("has %d bytes, and the limit is %d", len(a.Reason), maxValueBytes))
	}
	return nil
}

func assign[T bool | int | string | time.Duration | resources.Limits | *resources.Minimum | Domain | Mode | Constraints | []string | map[string]string](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func (p *AgentPatch) resize(old *Agent) (next resources.Resources, err error) {
	next = *cmp.Or(p.Resources, &old.Resources)
	if p.Reserved == nil && len(next.Reserved) > 0 {
		return next, nil
	}
	next = resources.Resources{Unreserved: next.Whole()}
	for _, part := range *cmp.Or(p.Reserved, &old.Resources.Reserved) {
		next, err = next.Reserve(part.Role, part.Bundle)
		if err == nil {
			continue
		}
		if p.Reserved != nil {
			return next, inField("reserved."+part.Role, err)
		}
		return next, conflict(fmt.Sprintf("the agent %q has %v reserved to %q, which the new resources do not cover; unreserve it, or give \"reserved\" too",
			old.ID, part.Bundle, part.Role))
	}
	return next, nil
}

func (s *State) checkResize(a *agent, next *resources.Resources) error {
	if !next.Contains(&a.allocated) {
		return conflict(fmt.Sprintf("tasks on the agent %q use %v, which is %v more than it would have; end them first",
			a.record.ID, a.allocated, a.allocated.Minus(*next)))
	}
	devices := int(next.GPUs() / resources.One)
	for _, t := range a.tasks {
		if indices := t.record.Grant.GPUIndices; len(indices) > 0 && slices.Max(indices) >= devices {
			return conflict(fmt.Sprintf("the task %q uses GPU %d of the agent %q, which would have only %d; end it first",
				t.record.ID, slices.Max(indices), a.record.ID, devices))
		}
	}
	return checkTotal(s.total.Minus(a.record.Resources.Scalars()).Plus(next.Scalars()))
}

// replaceAgent gives a its next record. The agent's tasks and offers must fit the new resources.
func (s *State) replaceAgent(a *agent, next Agent) {
	old := a.record
	if next.Original == nil && !next.equal(&old.AgentSpec) {
		next.Original = &old.AgentSpec
	}
	a.record, a.unlisted = &next, s.whitelist.leavesOut(&next)
	s.countAgent(a, &next, a.model, add)
	s.countAgent(a, old, a.model, remove)
	s.recountFree(a)
	s.followModels()
	s.followModel(a)
	s.changes.agents.touch(next.slot)
	s.save(a.record)
	s.wake()
}
