package api

// This file has what "allot agent" and the server say to each other.

// Runner says which commands an agent runs. The zero value takes everyone's that were accepted with credentials.
type Runner struct {
	// Insecure takes those that were accepted without credentials too.
	Insecure bool `json:"insecure,omitzero"`
	// User is the only one whose commands it takes, if it is set.
	User string `json:"user,omitzero"`
}

// WorkReport is what an agent knows of its commands. It counts as a heartbeat.
type WorkReport struct {
	Instance string `json:"instance"`
	// Seen is the Version of the last [Work] that the agent has acted on.
	Seen string `json:"seen,omitzero"`
	// Strays counts the commands that still have processes although that Work did not list them.
	Strays   int             `json:"strays,omitzero"`
	Attempts []AttemptReport `json:"attempts,omitempty"`
	// Starting has the keys of the attempts whose [Launch] it needs no more.
	Starting []string `json:"starting,omitempty"`
	// Reading has the ids of the log reads that it is answering.
	Reading []string `json:"reading,omitempty"`
}

// AttemptReport says that a command has started, or that it has ended with all that it started.
type AttemptReport struct {
	Key string `json:"key"`
	// State is TASK_RUNNING or an end. TASK_LOST says that its outcome is not known, as after a reboot.
	State    TaskState `json:"state"`
	ExitCode *int      `json:"exit_code,omitzero"`
	// Reason is memory_limit or empty.
	Reason  string `json:"reason,omitzero"`
	Message string `json:"message,omitzero"`
}

// Work is all the commands that are placed on an agent, and the reads of logs that wait for it.
type Work struct {
	Version     string       `json:"version"`
	Assignments []Assignment `json:"assignments"`
	Reads       []LogRead    `json:"reads,omitempty"`
}

// Assignment is one attempt of a task with a command.
type Assignment struct {
	// Key names the attempt for good. It has only digits and hyphens.
	Key         string `json:"key"`
	FrameworkID string `json:"framework_id"`
	TaskID      string `json:"task_id"`
	// State is TASK_STAGING, TASK_RUNNING or TASK_KILLING.
	State TaskState `json:"state"`
	// Grace is how long a command that is being killed has left.
	Grace Seconds `json:"grace_seconds,omitzero"`
	// Launch is set while the state is TASK_STAGING, unless the agent has it, or has to call again for it.
	Launch *Launch `json:"launch,omitzero"`
}

// Launch is all that is needed to start a command.
type Launch struct {
	// Command has the task's variables in its Env, and an Output in which nothing is left to replace.
	Command Command `json:"command"`
	User    string  `json:"user,omitzero"`
	// Insecure says that it was accepted without credentials.
	Insecure bool `json:"insecure,omitzero"`
	// MemoryBytes is the most that it may use, or zero.
	MemoryBytes int64 `json:"memory_bytes,omitzero"`
}

// LogRead asks an agent for a part of a log.
type LogRead struct {
	ID     string `json:"id"`
	User   string `json:"user,omitzero"`
	Cwd    string `json:"cwd,omitzero"`
	Output string `json:"output"`
	// Offset is where the part starts, unless Tail asks for the last so many lines.
	Offset int64 `json:"offset,omitzero"`
	Tail   *int  `json:"tail,omitzero"`
	// Limit is the most bytes, and Wait how long to wait for the first.
	Limit int     `json:"limit"`
	Wait  Seconds `json:"wait_seconds,omitzero"`
}

// LogPart answers a [LogRead].
type LogPart struct {
	Offset int64 `json:"offset"`
	// Size is that of the whole file.
	Size int64  `json:"size"`
	Data []byte `json:"data,omitempty"`
	// Error says why the log cannot be read.
	Error string `json:"error,omitzero"`
}
