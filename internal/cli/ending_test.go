package cli

import (
	"testing"

	"github.com/allot/allot/api"
)

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		task   api.Task
		status int
		words  string
	}{
		{api.Task{State: api.TaskFailed, HasCommand: true, ExitCode: new(3)}, 3, "failed, with the exit status 3"},
		{api.Task{State: api.TaskFailed, HasCommand: true, Message: "no such folder"}, 126, "failed: no such folder"},
		{api.Task{State: api.TaskFailed, HasCommand: true, Reason: "memory_limit", ExitCode: new(137)}, 137, "failed (memory_limit), with the exit status 137"},
		{api.Task{State: api.TaskFailed, HasCommand: true, Reason: "memory_limit", ExitCode: new(0)}, 143, "failed (memory_limit), with the exit status 0"},
		{api.Task{State: api.TaskKilled, HasCommand: true, Reason: "time_limit", ExitCode: new(0)}, 143, "was killed (time_limit), with the exit status 0"},
		{api.Task{State: api.TaskKilled, Reason: "deleted"}, 143, "was cancelled"},
		{api.Task{State: api.TaskKilled, Reason: "dependency_failed"}, 123, "was killed (dependency_failed)"},
		{api.Task{State: api.TaskLost, Reason: "agent_lost"}, 122, "was lost (agent_lost)"},
		{api.Task{State: api.TaskFailed}, 1, "failed"},
		// A shell would take 256 for success.
		{api.Task{State: api.TaskFailed, HasCommand: true, ExitCode: new(256)}, 1, "failed, with the exit status 256"},
	} {
		if status, words := statusOfFailure(&c.task), ending(&c.task); status != c.status || words != c.words {
			t.Errorf("got %d and %q, want %d and %q", status, words, c.status, c.words)
		}
	}
}
