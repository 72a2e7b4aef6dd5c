package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/allot/allot/internal/resources"
)

// Domain is where an agent stands. The zero value is no domain.
type Domain struct {
	Region string `json:"region"`
	Zone   string `json:"zone,omitempty"`
}

// AgentSpec is what an operator says about a machine.
type AgentSpec struct {
	ID         string              `json:"id"`
	Hostname   string              `json:"hostname"`
	Resources  resources.Resources `json:"resources"`
	Attributes map[string]string   `json:"attributes,omitempty"`
	Domain     Domain              `json:"domain,omitzero"`
	// HeartbeatTimeout is how long the agent may be silent before it is unreachable. Zero is for ever.
	HeartbeatTimeout time.Duration `json:"heartbeat_timeout_ns,omitzero"`
	// Owner is the principal that registered it, if the server has credentials. A retry need not match it.
	Owner string `json:"owner,omitzero"`
	// Instance tells the machine from another that would have its id. A retry need not match it or the faults.
	Instance string  `json:"instance,omitzero"`
	Faults   []Fault `json:"faults,omitempty"`
}

// Agent is the record of a machine.
type Agent struct {
	AgentSpec
	Active       bool      `json:"active"`
	RegisteredAt time.Time `json:"registered_at"`
	Maintenance  *Window   `json:"maintenance,omitzero"`
	// DisabledGPUs has the indices of the devices that an operator has disabled, in order.
	DisabledGPUs []int `json:"disabled_gpus,omitempty"`
	// Reason is an operator's word on why it is inactive, has disabled GPUs or has a window.
	Reason string `json:"reason,omitzero"`
	// Unreachable says that it has missed its heartbeats.
	Unreachable bool `json:"unreachable,omitzero"`
	// Runner is set if it runs commands, and Clearing while it may have processes of tasks that have ended.
	Runner   *Runner `json:"runner,omitzero"`
	Clearing bool    `json:"clearing,omitzero"`
	// Removing says that it has been deleted, and that its tasks are still being ended.
	Removing bool `json:"removing,omitzero"`
	// Original is the spec as it was registered, if it has changed since. A retry is compared with it.
	Original *AgentSpec `json:"original,omitempty"`

	slot int
}

// Slot returns the agent's position in a [Mirror]. It is for package allocation only.
func (a *Agent) Slot() int { return a.slot }

// Attribute returns one of the agent's attributes. Its id, hostname, region and zone count as such.
func (a *Agent) Attribute(name string) (value string, exists bool) {
	switch {
	case name == "id":
		return a.ID, true
	case name == "hostname":
		return a.Hostname, true
	case name == "region" && a.Domain.Region != "":
		return a.Domain.Region, true
	case name == "zone" && a.Domain.Zone != "":
		return a.Domain.Zone, true
	}
	value, exists = a.Attributes[name]
	return value, exists
}

// AgentStatus is an agent with what is granted on it.
type AgentStatus struct {
	*Agent
	Allocated resources.Resources
	// Free has less than nothing of a disabled device.
	Free resources.Pool
	// Disabled is the disabled GPUs that no task uses. They are not free, and count in no total.
	Disabled resources.Resources
	// Closed is why it takes no new grants, if so.
	Closed Closure
	// Answers says which frameworks have accepted or declined an inverse offer for its window.
	Answers map[string]bool
	// Offers are the open ones, and HeldFor the waiting tasks that hold it.
	Offers  []*Offer
	HeldFor []*Task
}

// Offered returns what is in open offers.
func (a *AgentStatus) Offered() resources.Resources {
	return a.Resources.Minus(a.Allocated).Minus(a.Free.Resources).Minus(a.Disabled)
}

type agent struct {
	record    *Agent
	holding   *holding
	free      resources.Pool
	allocated resources.Resources
	// out is the disabled GPUs that no task uses.
	out resources.Resources
	// model is the name under which quotas count its GPUs a second time, or "".
	model string
	// capacity and modelCapacity are its parts of the cluster's totals.
	capacity, modelCapacity resources.Scalars

	tasks []*task
	held  []*task // waiting tasks that hold the agent
	// A mirror shares these two slices, so they are replaced and never changed.
	offers  []*Offer
	filters Filters
	// unswept says that filters still has dropped ones, so that many are taken out in one go.
	unswept bool

	// workSeq is the number of the last change to its commands.
	workSeq uint64

	inWindow, unlisted          bool
	heartbeatTimer, windowTimer timer
	notices                     map[*framework]*notice
}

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
	case a.record.Unreachable:
		return ClosedUnreachable
	case !a.record.TakesGrants(), a.record.Removing, a.record.Clearing:
		return ClosedInactive
	case a.inWindow:
		return ClosedForMaintenance
	case a.unlisted:
		return ClosedByWhitelist
	}
	return 0
}

func (a *agent) status() AgentStatus {
	status := AgentStatus{a.record, a.allocated, a.free, a.out, a.closure(), a.answers(), a.offers, nil}
	for _, t := range a.held {
		status.HeldFor = append(status.HeldFor, t.record)
	}
	return status
}

func (spec *AgentSpec) equal(o *AgentSpec) bool { return o != nil && spec.difference(o) == "" }

// difference names a field in which two specs differ, or is "".
func (spec *AgentSpec) difference(o *AgentSpec) string {
	return cmp.Or(
		unless(spec.Hostname == o.Hostname, "hostname"),
		resourceDifference(&spec.Resources, &o.Resources),
		unless(maps.Equal(spec.Attributes, o.Attributes), "attributes"),
		unless(spec.Domain == o.Domain, "domain"),
		unless(spec.HeartbeatTimeout == o.HeartbeatTimeout, "heartbeat_timeout_seconds"),
	)
}

func resourceDifference(a, b *resources.Resources) string {
	if a.Equal(b) {
		return ""
	}
	reserved := resources.Resources{Reserved: a.Reserved}
	return cmp.Or(unless(reserved.Equal(&resources.Resources{Reserved: b.Reserved}), "reserved"), "resources")
}

func (spec *AgentSpec) check() error {
	return cmp.Or(
		inField("id", CheckID(spec.ID)),
		inField("hostname", checkName(spec.Hostname)),
		inField("resources", checkAgentResources(&spec.Resources)),
		inField("reserved", checkReservations(&spec.Resources)),
		inField("attributes", checkPairs(spec.Attributes)),
		inField("domain", cmp.Or(checkName(spec.Domain.Region), checkName(spec.Domain.Zone))),
		inField("instance", checkName(spec.Instance)),
		spec.checkFaults(),
	)
}

func checkAgentResources(r *resources.Resources) error {
	all := r.Scalars()
	switch gpus := all.GPUs(); {
	case r.IsZero():
		return errors.New("an agent needs some of at least one resource")
	case gpus%resources.One != 0 || gpus > resources.MaxDevices*resources.One:
		return &resources.Error{Name: resources.GPUs, Reason: fmt.Errorf("counts devices, so it is a whole number up to %d, not %v", resources.MaxDevices, gpus)}
	case all.Get(resources.Ports) > 0:
		return &resources.Error{Name: resources.Ports, Reason: errors.New(`must be ranges, such as "[31000-32000]"`)}
	}
	return nil
}

// checkTotal refuses a cluster whose sums could overflow.
func checkTotal(total resources.Scalars) error {
	if err := total.CheckSum(); err != nil {
		return invalid("resources", fmt.Sprintf("the agents together would have %v", err))
	}
	return nil
}

func (s *State) agent(id string) (*agent, error) {
	switch a, ok := s.agents.Get(id); {
	case !ok:
		return nil, notFound("agent", id)
	case a.record.Removing:
		return nil, errRemoving(ErrNotFound, "agent", id)
	default:
		return a, nil
	}
}

// Agent returns one agent.
func (s *State) Agent(id string) (AgentStatus, error) {
	a, err := s.agent(id)
	if err != nil {
		return AgentStatus{}, err
	}
	return a.status(), nil
}

// Agents returns one page of the agents, and the cursor of the next.
func (s *State) Agents(page Page) ([]AgentStatus, string) {
	return collect(&s.agents, page, func(a *agent) (AgentStatus, bool) { return a.status(), true })
}

// AddAgents registers all the agents or none. It reports whether any was new:
// one that is already there with the same spec is left as it stands.
func (s *State) AddAgents(specs []AgentSpec) (added []AgentStatus, created bool, err error) {
	if err := s.checkNewAgents(specs); err != nil {
		return nil, false, err
	}
	added = make([]AgentStatus, len(specs))
	for i, spec := range specs {
		a, ok := s.agents.Get(spec.ID)
		if !ok {
			a, created = s.linkAgent(&Agent{AgentSpec: spec, Active: true, RegisteredAt: s.stamp()}), true
			s.disableDevicesOf(a)
			s.save(a.record)
			s.counters.AgentRegistrations++
		} else {
			if !a.record.Unreachable {
				s.counters.AgentReregistrations++
			}
			s.heardFromAgent(a)
		}
		added[i] = a.status()
	}
	if created {
		s.followModels()
		s.wake()
	}
	return added, created, nil
}

func (s *State) checkNewAgents(specs []AgentSpec) error {
	total, seen, grown := s.total, make(map[string]bool, len(specs)), s.growthOf(nil)
	for i := range specs {
		spec := &specs[i]
		err := spec.check()
		old, exists := s.agents.Get(spec.ID)
		switch {
		case err != nil:
		case seen[spec.ID]:
			err = invalid("id", fmt.Sprintf("%q is listed twice", spec.ID))
		case exists && old.record.Removing:
			err = errRemoving(ErrConflict, "agent", spec.ID)
		case exists && !spec.equal(&old.record.AgentSpec) && !spec.equal(old.record.Original):
			err = alreadyRegistered("agent", spec.ID, spec.difference(&old.record.AgentSpec))
		case !exists && s.options.RequireAgentDomain && spec.Domain.Region == "":
			err = errNoDomain()
		case !exists:
			total = total.Plus(spec.Resources.Scalars())
			grown.own = s.holdings.ofAgent(spec)
			tallyAgent(grown, spec)
			err = cmp.Or(checkTotal(total), grown.err)
		}
		if err != nil {
			return atItem(i, err)
		}
		seen[spec.ID] = true
	}
	return nil
}

func (s *State) linkAgent(record *Agent) *agent {
	a := &agent{record: record, free: resources.NewPool(record.Resources), unlisted: s.whitelist.leavesOut(record), model: s.models.nameFor(record)}
	a.holding = s.holdings.ofAgent(&record.AgentSpec)
	record.slot = s.changes.agents.add(a)
	s.agents.Set(record.ID, a)
	s.countAgent(a, record, a.model, add)
	s.countCapacity(a)
	s.watchAgent(a)
	s.followWindow(a)
	return a
}

// countAgent enters an agent's record in the counts and in its roles' sums, or takes it out. When one record
// replaces another it is entered first, so that a role which only its reservations keep is not pruned.
func (s *State) countAgent(entry *agent, a *Agent, model string, sign sign) {
	tallyAgent(s.book(entry.holding, sign), &a.AgentSpec)
	s.countHost(a, sign)
	s.models.count(s.models.custom, a.Resources.Scalars().All(), sign)
	s.counters.DisabledGPUs += int(sign) * len(a.GPUsOut())
	s.changes.loosened++
	for i := range a.Resources.Reserved {
		s.countReservation(&a.Resources.Reserved[i], model, a.Unreachable, sign)
	}
	if a.Unreachable {
		s.counters.AgentsUnreachable += int(sign)
		return
	}
	s.counters.Agents += int(sign)
	if !a.TakesGrants() {
		s.counters.AgentsInactive += int(sign)
	}
}

func errNoDomain() error {
	return invalid("domain", "is required, because require_agent_domain is set")
}
