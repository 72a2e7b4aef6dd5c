package api

// Command is the work of a task, which an agent runs. It is never passed through a shell.
type Command struct {
	Argv []string `json:"argv"`
	// Cwd is an absolute path. Without it the command starts in its account's home.
	Cwd string `json:"cwd,omitzero"`
	// Env is left out of a reply that has several tasks.
	Env map[string]string `json:"env,omitempty"`
	// Output is the log's file, from Cwd: allot-{id}.log unless it is given. {id} and {index} stand for the task's.
	Output string `json:"output,omitzero"`
}

// Outcome is how far a task has got, or all the copies of one.
type Outcome struct {
	// Tasks counts the copies, or is 1. Left counts those that have not ended.
	Tasks int `json:"tasks"`
	Left  int `json:"left"`
	// Failure is the first that has ended otherwise than as TASK_FINISHED.
	Failure *Task `json:"failure,omitzero"`
}
