package api

import "time"

// Domain is where an agent stands.
type Domain struct {
	Region string `json:"region"`
	Zone   string `json:"zone,omitempty"`
}

// AgentSpec registers a machine.
type AgentSpec struct {
	ID               string               `json:"id,omitzero"`
	Hostname         string               `json:"hostname,omitzero"`
	Resources        Resources            `json:"resources"`
	Reserved         map[string]Resources `json:"reserved,omitzero"`
	Attributes       map[string]string    `json:"attributes,omitzero"`
	Domain           Domain               `json:"domain,omitzero"`
	HeartbeatTimeout Seconds              `json:"heartbeat_timeout_seconds,omitzero"`
	// Instance tells this machine from another that would have the same id.
	Instance string  `json:"instance,omitzero"`
	Faults   []Fault `json:"faults,omitzero"`
}

// Fault is something that a machine has found wrong with itself. While it lasts, the GPU or the whole machine is out of service.
type Fault struct {
	GPU    *int   `json:"gpu,omitzero"`
	Reason string `json:"reason"`
}

// Drain is what operators have taken out of service on an agent.
type Drain struct {
	Active       bool   `json:"active"`
	DisabledGPUs []int  `json:"disabled_gpus"`
	Reason       string `json:"reason,omitzero"`
}

// Agent is a machine and its resources.
type Agent struct {
	ID               string               `json:"id"`
	Hostname         string               `json:"hostname"`
	Resources        Resources            `json:"resources"`
	Reserved         map[string]Resources `json:"reserved"`
	Attributes       map[string]string    `json:"attributes"`
	Domain           Domain               `json:"domain,omitzero"`
	Active           bool                 `json:"active"`
	Reachable        bool                 `json:"reachable"`
	Reason           string               `json:"reason,omitzero"`
	HeartbeatTimeout Seconds              `json:"heartbeat_timeout_seconds,omitzero"`
	Maintenance      *Maintenance         `json:"maintenance,omitzero"`
	Allocated        Resources            `json:"allocated"`
	Offered          Resources            `json:"offered"`
	Available        Resources            `json:"available"`
	Disabled         Resources            `json:"disabled,omitempty"`
	DisabledGPUs     []int                `json:"disabled_gpus"`
	// GPUsAvailable is the free part of each device, by index.
	GPUsAvailable []float64 `json:"gpus_available,omitempty"`
	// GPUsOffered is likewise the part that is on offer, if any is.
	GPUsOffered []float64 `json:"gpus_offered,omitempty"`
	// FreeGPUs counts the whole GPUs that would take a task of any role. Those on offer count.
	FreeGPUs int `json:"free_gpus"`
	// Closed is why it takes no grants, if so: inactive, unreachable, maintenance or whitelist.
	Closed string `json:"closed,omitzero"`
	// HeldFor has the waiting tasks that hold it.
	HeldFor      []TaskRef `json:"held_for,omitempty"`
	Principal    string    `json:"principal,omitzero"`
	RegisteredAt time.Time `json:"registered_at"`
	// Runner is set if it runs commands, and Clearing while it takes no grants because it is stopping some that have ended.
	Runner   *Runner `json:"runner,omitzero"`
	Clearing bool    `json:"clearing,omitzero"`
	// Active, DisabledGPUs and Reason include the Faults. Where there are some, Drain has the three without them.
	Faults []Fault `json:"faults,omitempty"`
	Drain  *Drain  `json:"drain,omitzero"`
	// Warnings are set only in the reply to a change.
	Warnings []string `json:"warnings,omitempty"`
}

// AgentList is one page of agents, or those that were just registered.
type AgentList struct {
	Agents   []Agent  `json:"agents"`
	Next     string   `json:"next,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// AgentPatch changes an agent. A map or list that is empty but not nil clears its field.
type AgentPatch struct {
	Active           *bool                `json:"active,omitzero"`
	Reason           *string              `json:"reason,omitzero"`
	DisabledGPUs     []int                `json:"disabled_gpus,omitzero"`
	Hostname         *string              `json:"hostname,omitzero"`
	Resources        Resources            `json:"resources,omitzero"`
	Reserved         map[string]Resources `json:"reserved,omitzero"`
	Attributes       map[string]string    `json:"attributes,omitzero"`
	Domain           *Domain              `json:"domain,omitzero"`
	HeartbeatTimeout *Seconds             `json:"heartbeat_timeout_seconds,omitzero"`
	Faults           []Fault              `json:"faults,omitzero"`
	// Instance claims the agent for one machine, or if it is empty, for none. That is refused while another is alive.
	// It also replaces the Runner, so without one the agent runs no commands.
	Instance *string `json:"instance,omitzero"`
	Runner   *Runner `json:"runner,omitzero"`
}

// Window is a time in which an agent is away. Without a duration it has no end.
type Window struct {
	Start    time.Time `json:"start"`
	Duration Seconds   `json:"duration_seconds,omitzero"`
}

// MaintenanceSpec announces a window.
type MaintenanceSpec struct {
	Window
	Reason string `json:"reason,omitzero"`
}

// Maintenance is an agent's window, and whether each framework that has answered agrees to leave.
type Maintenance struct {
	Window
	Answers map[string]bool `json:"answers"`
}
