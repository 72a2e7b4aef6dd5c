package api

import "time"

// Estimate is when a waiting task is expected to start.
type Estimate struct {
	// Position counts from 1, among all waiting tasks.
	Position int `json:"position,omitzero"`
	// StartAt is zero if there is no estimate.
	StartAt time.Time `json:"estimated_start_at,omitzero"`
	// Basis is limits or guesses.
	Basis string `json:"basis,omitzero"`
}

// QueuedTask is a waiting task's place in the queue.
type QueuedTask struct {
	FrameworkID string `json:"framework_id"`
	ID          string `json:"id"`
	Role        string `json:"role"`
	User        string `json:"user,omitzero"`
	Estimate
}

// Queue is waiting tasks in the expected order of starting.
type Queue struct {
	AsOf time.Time `json:"as_of"`
	// Total counts all that match, which may be more than are listed.
	Total int          `json:"total"`
	Tasks []QueuedTask `json:"tasks"`
}

// QueueRow is waiting tasks that one explanation serves: a gang, or single ones that are alike.
type QueueRow struct {
	ID    string `json:"id"`
	Tasks int    `json:"tasks"`
	// First is the one that is expected to start first, and the estimate is its own.
	First Task `json:"first"`
	Estimate
	// Since is when the oldest was submitted, and Holds has the agents that any of them hold.
	Since time.Time `json:"since"`
	Holds []string  `json:"holds"`
}

// QueueRows is the queue with the tasks that are alike taken together.
type QueueRows struct {
	AsOf time.Time `json:"as_of"`
	// Total counts the rows that match, listed or not, and Tasks their tasks.
	Total int        `json:"total"`
	Tasks int        `json:"tasks"`
	Rows  []QueueRow `json:"rows"`
}

// Explanation says why a task waits, or why a framework gets no offers.
type Explanation struct {
	Summary string `json:"summary"`
	// Reasons has the deciding one first. It is empty if nothing is in the way.
	Reasons []Reason `json:"reasons"`
	Estimate
}

// Reason is one thing that is in the way.
type Reason struct {
	Code     string `json:"code"`
	Detail   string `json:"detail"`
	Role     string `json:"role,omitempty"`
	Resource string `json:"resource,omitempty"`
	// Agents counts the agents that it rules out.
	Agents int `json:"agents"`
}
