package handlers

import (
	"cmp"
	"net/http"
	"slices"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

type domain struct {
	Region string `json:"region" validate:"required"`
	Zone   string `json:"zone,omitempty"`
}

type agentRequest struct {
	ID               *string          `json:"id"`
	Hostname         string           `json:"hostname"`
	Resources        *resources.Input `json:"resources" validate:"required"`
	Reserved         reservations     `json:"reserved"`
	Attributes       pairs            `json:"attributes"`
	Domain           *domain          `json:"domain"`
	HeartbeatTimeout seconds          `json:"heartbeat_timeout_seconds" validate:"gte=0,lte=31536000"`
	Instance         string           `json:"instance"`
	Faults           []store.Fault    `json:"faults"`
}

func agentSpecs(requests []agentRequest, l problem.List) ([]store.AgentSpec, error) {
	specs := make([]store.AgentSpec, len(requests))
	for i, req := range requests {
		whole, err := combine(req.Resources, req.Reserved, func(field string) string { return l.At(i, field) })
		if err != nil {
			return nil, err
		}
		id := idOrNew(req.ID)
		specs[i] = store.AgentSpec{
			ID: id, Hostname: cmp.Or(req.Hostname, id), Resources: whole, Attributes: req.Attributes, HeartbeatTimeout: req.HeartbeatTimeout.duration(),
			Instance: req.Instance, Faults: req.Faults,
		}
		if req.Domain != nil {
			specs[i].Domain = store.Domain(*req.Domain)
		}
	}
	return specs, nil
}

func newAgentReply(a store.AgentStatus) wire.Agent {
	reply := wire.Agent{
		ID: a.ID, Hostname: a.Hostname, Resources: bundleOf(a.Resources.Whole()), Reserved: reservedOf(&a.Resources),
		Attributes: a.Attributes, Domain: wire.Domain(a.Domain), Active: a.TakesGrants(), Reachable: a.Closed != store.ClosedUnreachable,
		HeartbeatTimeout: secondsOf(a.HeartbeatTimeout), Maintenance: newMaintenanceReply(&a),
		Allocated: bundleOf(a.Allocated.Whole()), Offered: bundleOf(a.Offered().Whole()), Available: bundleOf(a.Free.Resources.Whole()),
		Disabled: bundleOf(a.Disabled.Whole()), DisabledGPUs: a.GPUsOut(), Reason: a.Reasons(),
		GPUsAvailable: convert(a.Free.Devices, grantable), Principal: a.Owner, RegisteredAt: stamp(a.RegisteredAt),
		Runner: (*wire.Runner)(a.Runner), Clearing: a.Clearing, Faults: convert(a.Faults, func(f store.Fault) wire.Fault { return wire.Fault(f) }),
	}
	reply.Closed = closures[a.Closed]
	reply.HeldFor = convert(a.HeldFor, func(t *store.Task) wire.TaskRef { return wire.TaskRef{FrameworkID: t.FrameworkID, ID: t.ID} })
	reply.FreeGPUs, reply.GPUsOffered = idleGPUs(&a)
	if len(a.Faults) > 0 {
		reply.Drain = &wire.Drain{Active: a.Active, DisabledGPUs: a.DisabledGPUs, Reason: a.Reason}
	}
	return reply
}

var closures = map[store.Closure]string{
	store.ClosedInactive: "inactive", store.ClosedUnreachable: "unreachable", store.ClosedForMaintenance: "maintenance", store.ClosedByWhitelist: "whitelist",
}

// idleGPUs returns the whole GPUs that would take a task of any role, and the part of each device that is on offer.
func idleGPUs(a *store.AgentStatus) (free int, offered []float64) {
	if len(a.Free.Devices) == 0 {
		return 0, nil
	}
	idle := a.Free
	for _, o := range a.Offers {
		idle.Return(&o.Grant)
	}
	if !slices.Equal(idle.Devices, a.Free.Devices) {
		for i := range idle.Devices {
			offered = append(offered, (idle.Devices[i] - a.Free.Devices[i]).Float())
		}
	}
	whole, left := a.Resources.Scalars(), idle.Resources.Unreserved.Scalars
	usedUp := func(name string) bool { return whole.Get(name) > 0 && left.Get(name) <= 0 }
	if a.Closed == 0 && len(a.HeldFor) == 0 && !usedUp(resources.CPUs) && !usedUp(resources.Mem) {
		free = int(max(0, min(idle.Devices.Whole(), left.GPUs())) / resources.One)
	}
	return free, offered
}

func (w *warned) about(a store.AgentStatus) wire.Agent {
	reply := newAgentReply(a)
	reply.Warnings = w.Warnings
	return reply
}

// grantable returns what can be granted of a device. The books have less than nothing of a disabled one.
func grantable(free resources.Quantity) float64 { return max(free, 0).Float() }

func (a *api) addAgents(w http.ResponseWriter, r *http.Request) error {
	requests, l, err := decodeList[agentRequest](w, r)
	if err != nil {
		return err
	}
	specs, err := agentSpecs(requests, l)
	if err != nil {
		return err
	}
	caller := visitOf(r).caller
	var agents []store.AgentStatus
	var created bool
	var warnings warned
	if err := a.update(r.Context(), func(s *store.State) (err error) {
		for i := range specs {
			if err := a.ownsAgent(s, caller, specs[i].ID); err != nil {
				return err
			}
			specs[i].Owner = caller.Name
		}
		if err := refuseTwins(s, requests, specs); err != nil {
			return err
		}
		agents, created, err = s.AddAgents(specs)
		warnings = warnOfTwins(s, agents...)
		return err
	}); err != nil {
		return l.Locate(err)
	}
	if l == problem.Alone {
		return respond.JSON(w, createdStatus(created), warnings.about(agents[0]))
	}
	return respond.JSON(w, createdStatus(created), wire.AgentList{Agents: convert(agents, newAgentReply), Warnings: warnings.Warnings})
}

func (a *api) listAgents(w http.ResponseWriter, r *http.Request) error {
	page, err := pageOf(r)
	if err != nil {
		return err
	}
	agents, next, err := viewPage(r, a.Store, page, (*store.State).Agents)
	if err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, wire.AgentList{Agents: convert(agents, newAgentReply), Next: next})
}

func (a *api) getAgent(w http.ResponseWriter, r *http.Request) error {
	return answer(w, r, a.Store.View, newAgentReply, func(s *store.State) (store.AgentStatus, error) { return s.Agent(idOf(r)) })
}

func (a *api) agentHeartbeat(w http.ResponseWriter, r *http.Request) error {
	return answer(w, r, a.update, newAgentReply, func(s *store.State) (store.AgentStatus, error) { return s.AgentHeartbeat(idOf(r)) })
}

type agentPatch struct {
	Active     *bool            `json:"active"`
	Resources  *resources.Input `json:"resources"`
	Reserved   reservations     `json:"reserved"`
	Attributes *pairs           `json:"attributes"`
	// The members are pointers, since a null would otherwise disable GPU 0.
	DisabledGPUs []*int  `json:"disabled_gpus" validate:"dive,required"`
	Reason       *string `json:"reason"`

	Hostname         *string           `json:"hostname" validate:"omitnil,min=1"`
	Domain           removable[domain] `json:"domain"`
	HeartbeatTimeout *seconds          `json:"heartbeat_timeout_seconds" validate:"omitnil,gte=0,lte=31536000"`

	Faults   *[]store.Fault `json:"faults"`
	Instance *string        `json:"instance"`
	Runner   *store.Runner  `json:"runner"`
}

// claim returns what the patch says about the machine, or nil.
func (req *agentPatch) claim(r *http.Request) (*store.Claim, error) {
	switch {
	case req.Instance == nil && req.Runner == nil:
		return nil, nil
	case req.Instance == nil:
		return nil, problem.Invalid("instance", `is required beside "runner"`)
	case req.Runner == nil:
		return &store.Claim{Instance: *req.Instance}, nil
	}
	return &store.Claim{Instance: *req.Instance, Runner: req.Runner}, mayRun(visitOf(r).caller, idOf(r), req.Runner)
}

func (a *api) patchAgent(w http.ResponseWriter, r *http.Request) error {
	req, err := decode[agentPatch](w, r)
	if err != nil {
		return err
	}
	patch := store.AgentPatch{Active: req.Active, Attributes: (*map[string]string)(req.Attributes), Reason: req.Reason, Faults: req.Faults}
	if patch.Claim, err = req.claim(r); err != nil {
		return err
	}
	patch.Hostname, patch.HeartbeatTimeout = req.Hostname, req.HeartbeatTimeout.ifGiven()
	if req.Domain.given {
		patch.Domain = (*store.Domain)(cmp.Or(req.Domain.value, &domain{}))
		if req.Domain.value != nil && patch.Domain.Region == "" {
			return problem.Invalid("domain.region", "is required")
		}
	}
	if req.DisabledGPUs != nil {
		patch.DisabledGPUs = new(convert(req.DisabledGPUs, func(index *int) int { return *index }))
	}
	if req.Resources != nil {
		whole, err := combine(req.Resources, req.Reserved, func(field string) string { return field })
		if err != nil {
			return err
		}
		patch.Resources = &whole
	}
	if req.Reserved != nil {
		patch.Reserved = new(req.Reserved.list())
	}
	var warnings warned
	return answer(w, r, a.update, warnings.about, func(s *store.State) (store.AgentStatus, error) {
		agent, err := s.UpdateAgent(idOf(r), patch)
		if err == nil {
			warnings = warnOfTwins(s, agent)
		}
		return agent, err
	})
}

type reservationRequest struct {
	Role      string            `json:"role" validate:"required"`
	Resources *resources.Bundle `json:"resources" validate:"required"`
}

func (a *api) reservation(change func(*store.State, string, string, resources.Bundle) (store.AgentStatus, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		req, err := decode[reservationRequest](w, r)
		if err != nil {
			return err
		}
		return answer(w, r, a.update, newAgentReply, func(s *store.State) (store.AgentStatus, error) {
			return change(s, idOf(r), req.Role, *req.Resources)
		})
	}
}
