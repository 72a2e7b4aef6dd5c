package api

import "time"

// Schedule is who is on some agents, and who is expected there.
type Schedule struct {
	AsOf time.Time `json:"as_of"`
	// KnownUntil is set if the server ran out of time, and did not look further ahead.
	KnownUntil time.Time       `json:"known_until,omitzero"`
	Agents     []AgentSchedule `json:"agents"`
}

// AgentSchedule has the placed tasks of one agent, and then the waiting ones in the expected order of starting.
type AgentSchedule struct {
	ID string `json:"id"`
	// Total may be more than are listed.
	Total int    `json:"total"`
	Tasks []Stay `json:"tasks"`
}

// Stay is the time that a task spends on an agent, or is expected to.
type Stay struct {
	FrameworkID string    `json:"framework_id"`
	ID          string    `json:"id"`
	Name        string    `json:"name,omitzero"`
	Role        string    `json:"role"`
	User        string    `json:"user,omitzero"`
	State       TaskState `json:"state"`
	// Held says that the task waits and holds this agent.
	Held bool `json:"held,omitzero"`
	// Evicted says that the task is being evicted, or is expected to be.
	Evicted    bool      `json:"evicted,omitzero"`
	Resources  Resources `json:"resources"`
	GPUIndices []int     `json:"gpu_indices"`
	// A time is zero if it is not known. A basis is limits or guesses, and a start that has happened has none.
	StartAt    time.Time `json:"start_at,omitzero"`
	StartBasis string    `json:"start_basis,omitzero"`
	EndAt      time.Time `json:"end_at,omitzero"`
	EndBasis   string    `json:"end_basis,omitzero"`
}
