package api

import "time"

// Mode is how a framework gets resources.
type Mode string

// The modes of a framework.
const (
	ModeOffers Mode = "offers"
	ModeTasks  Mode = "tasks"
)

// FrameworkSpec registers a framework. To submit tasks it needs [ModeTasks].
type FrameworkSpec struct {
	ID              string       `json:"id,omitzero"`
	Name            string       `json:"name"`
	User            string       `json:"user,omitzero"`
	Roles           []string     `json:"roles,omitzero"`
	Mode            Mode         `json:"mode,omitzero"`
	SuppressedRoles []string     `json:"suppressed_roles,omitzero"`
	Capabilities    []string     `json:"capabilities,omitzero"`
	Constraints     []Constraint `json:"constraints,omitzero"`
	// MinAllocatable keeps away offers that meet none of its alternatives, such as "cpus:1;mem:512|gpus:1".
	MinAllocatable   string  `json:"min_allocatable_resources,omitzero"`
	HeartbeatTimeout Seconds `json:"heartbeat_timeout_seconds,omitzero"`
}

// Framework is a client that uses resources under one or more roles.
type Framework struct {
	ID               string       `json:"id"`
	Name             string       `json:"name"`
	User             string       `json:"user,omitzero"`
	Roles            []string     `json:"roles"`
	Mode             Mode         `json:"mode"`
	SuppressedRoles  []string     `json:"suppressed_roles"`
	Capabilities     []string     `json:"capabilities"`
	Constraints      []Constraint `json:"constraints"`
	MinAllocatable   *string      `json:"min_allocatable_resources,omitzero"`
	Active           bool         `json:"active"`
	HeartbeatTimeout Seconds      `json:"heartbeat_timeout_seconds,omitzero"`
	Allocated        Resources    `json:"allocated"`
	Offered          Resources    `json:"offered"`
	Pending          Resources    `json:"pending"`
	PendingTasks     int          `json:"pending_tasks"`
	Principal        string       `json:"principal,omitzero"`
	RegisteredAt     time.Time    `json:"registered_at"`
	CompletedAt      time.Time    `json:"completed_at,omitzero"`
}

// FrameworkList is one page of frameworks.
type FrameworkList struct {
	Frameworks []Framework `json:"frameworks"`
	Next       string      `json:"next,omitempty"`
}

// FrameworkPatch changes a framework. A list that is empty but not nil clears its field.
type FrameworkPatch struct {
	Active           *bool        `json:"active,omitzero"`
	Name             *string      `json:"name,omitzero"`
	User             *string      `json:"user,omitzero"`
	Roles            []string     `json:"roles,omitzero"`
	Mode             Mode         `json:"mode,omitzero"`
	SuppressedRoles  []string     `json:"suppressed_roles,omitzero"`
	Capabilities     []string     `json:"capabilities,omitzero"`
	Constraints      []Constraint `json:"constraints,omitzero"`
	MinAllocatable   *string      `json:"min_allocatable_resources,omitzero"`
	HeartbeatTimeout *Seconds     `json:"heartbeat_timeout_seconds,omitzero"`
}

// Heartbeat is a framework's sign of life.
type Heartbeat struct {
	// Renew names the tasks whose leases start afresh. One that has ended or is unknown is passed over.
	Renew []string `json:"renew,omitzero"`
}
