package api

import "time"

// TaskState is where a task is in its life.
type TaskState string

// The states of a task.
const (
	TaskPending     TaskState = "TASK_PENDING"
	TaskStaging     TaskState = "TASK_STAGING"
	TaskStarting    TaskState = "TASK_STARTING"
	TaskRunning     TaskState = "TASK_RUNNING"
	TaskKilling     TaskState = "TASK_KILLING"
	TaskUnreachable TaskState = "TASK_UNREACHABLE"
	TaskFinished    TaskState = "TASK_FINISHED"
	TaskFailed      TaskState = "TASK_FAILED"
	TaskKilled      TaskState = "TASK_KILLED"
	TaskLost        TaskState = "TASK_LOST"
)

// Ended reports whether the state is final.
func (s TaskState) Ended() bool {
	return s == TaskFinished || s == TaskFailed || s == TaskKilled || s == TaskLost
}

// Constraint is a condition on one attribute of an agent.
type Constraint struct {
	Attribute string `json:"attribute"`
	// Op is in, not_in, exists, not_exists or matches.
	Op     string   `json:"op"`
	Values []string `json:"values,omitempty"`
}

// TaskSpec is what a client asks for.
type TaskSpec struct {
	ID string `json:"id,omitzero"`
	// Name is for people, and need not be unique.
	Name        string               `json:"name,omitzero"`
	Role        string               `json:"role,omitzero"`
	Resources   Resources            `json:"resources,omitzero"`
	Reserved    map[string]Resources `json:"reserved,omitzero"`
	Preemptible bool                 `json:"preemptible,omitzero"`
	Priority    int                  `json:"priority,omitzero"`
	Labels      map[string]string    `json:"labels,omitzero"`
	Constraints []Constraint         `json:"constraints,omitzero"`
	TimeLimit   Seconds              `json:"time_limit_seconds,omitzero"`
	// Lease is how long the task lasts without a sign of life from its client. Zero is for ever.
	Lease Seconds `json:"lease_seconds,omitzero"`

	Command *Command `json:"command,omitzero"`
	// After has the ids of tasks of the framework that must finish first. The id of a submission stands for all its copies.
	After []string `json:"after,omitzero"`
	// Requeue is how often it is queued again after an eviction or a lost machine.
	Requeue int `json:"requeue,omitzero"`
}

// Submission is one task, Count copies of it with the ids ID-0, ID-1 and so on, or the list in Tasks.
type Submission struct {
	TaskSpec
	Count       int        `json:"count,omitzero"`
	Tasks       []TaskSpec `json:"tasks,omitzero"`
	Gang        bool       `json:"gang,omitzero"`
	Same        []string   `json:"same,omitzero"`
	EndTogether bool       `json:"end_together,omitzero"`
}

// Task is a task that waits, holds resources or has ended.
type Task struct {
	ID          string `json:"id"`
	Name        string `json:"name,omitzero"`
	FrameworkID string `json:"framework_id"`
	Role        string `json:"role"`
	User        string `json:"user,omitzero"`
	// Version rises with each change, except of HoldAgentID and LeaseExpiresAt.
	Version uint64    `json:"version"`
	State   TaskState `json:"state"`
	// Reason says why Allot ended the task or is ending it, such as preempted or time_limit.
	Reason      string               `json:"reason,omitzero"`
	Resources   Resources            `json:"resources"`
	Reserved    map[string]Resources `json:"reserved"`
	Preemptible bool                 `json:"preemptible"`
	Priority    int                  `json:"priority"`

	Gang        bool     `json:"gang,omitzero"`
	GangID      string   `json:"gang_id,omitzero"`
	GangRank    *int     `json:"gang_rank,omitzero"`
	GangSize    int      `json:"gang_size,omitzero"`
	Same        []string `json:"same,omitempty"`
	EndTogether bool     `json:"end_together,omitzero"`

	// CopyOf is the id that was submitted with a count, and Index says which copy this is.
	CopyOf string   `json:"copy_of,omitzero"`
	Index  *int     `json:"index,omitzero"`
	After  []string `json:"after,omitempty"`
	// Blocked says that it waits for other tasks, and takes no turn yet.
	Blocked bool `json:"blocked,omitzero"`
	Requeue int  `json:"requeue,omitzero"`
	// Attempt counts from 1, and Earlier has the attempts before it.
	Attempt int       `json:"attempt"`
	Earlier []Attempt `json:"earlier_attempts,omitempty"`

	HasCommand bool `json:"has_command,omitzero"`
	// Command and Message are shown to the task's owner and admins, and are in no event.
	Command *Command `json:"command,omitzero"`
	// Message says why the command could not start, or why its agent stopped it.
	Message string `json:"message,omitzero"`
	// ExitCode is the command's, or 128 plus the signal that it died of. One that could not start has none.
	ExitCode *int `json:"exit_code,omitzero"`

	Labels         map[string]string `json:"labels"`
	Constraints    []Constraint      `json:"constraints"`
	TimeLimit      Seconds           `json:"time_limit_seconds,omitzero"`
	Lease          Seconds           `json:"lease_seconds,omitzero"`
	AgentID        string            `json:"agent_id,omitzero"`
	Hostname       string            `json:"hostname,omitzero"`
	GPUIndices     []int             `json:"gpu_indices"`
	HoldAgentID    string            `json:"hold_agent_id,omitzero"`
	SubmittedAt    time.Time         `json:"submitted_at"`
	PlacedAt       time.Time         `json:"placed_at,omitzero"`
	DeadlineAt     time.Time         `json:"deadline_at,omitzero"`
	EndedAt        time.Time         `json:"ended_at,omitzero"`
	KillAt         time.Time         `json:"kill_at,omitzero"`
	LeaseExpiresAt time.Time         `json:"lease_expires_at,omitzero"`
}

// Attempt is a placement after which a task was queued again.
type Attempt struct {
	AgentID  string    `json:"agent_id"`
	PlacedAt time.Time `json:"placed_at"`
	EndedAt  time.Time `json:"ended_at"`
	Reason   string    `json:"reason"`
}

// TaskList is one page of tasks.
type TaskList struct {
	Tasks []Task `json:"tasks"`
	Next  string `json:"next,omitempty"`
}

// FoundTasks is a part of the tasks that a search has found.
type FoundTasks struct {
	Total int    `json:"total"`
	Tasks []Task `json:"tasks"`
}

// TaskRef names a task.
type TaskRef struct {
	FrameworkID string `json:"framework_id"`
	ID          string `json:"id"`
}

// TaskPatch reports a task's state or edits it. An empty one only renews its lease.
type TaskPatch struct {
	State TaskState `json:"state,omitzero"`
	// IfState refuses the patch unless the task is in that state.
	IfState TaskState `json:"if_state,omitzero"`
	// TimeLimit is removed by a zero.
	TimeLimit *Seconds `json:"time_limit_seconds,omitzero"`
	Priority  *int     `json:"priority,omitzero"`
}

// Deleted counts the tasks that a delete by filter has ended, or given notice.
type Deleted struct {
	Deleted int `json:"deleted"`
}
