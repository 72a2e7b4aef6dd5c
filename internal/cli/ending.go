package cli

import (
	"fmt"
	"strconv"
	"syscall"

	"github.com/allot/allot/api"
)

// The exit statuses of wait for a task whose command gave none. It shares the others with run.
const (
	statusLost             = 122
	statusDependencyFailed = 123
)

// statusOfFailure returns the exit status for a task that has ended and not finished. It is never 0, although a command
// that is told to stop may exit with that.
func statusOfFailure(t *api.Task) int {
	switch {
	case t.ExitCode != nil && *t.ExitCode > 0 && *t.ExitCode < 256:
		return *t.ExitCode
	case t.State == api.TaskLost:
		return statusLost
	case t.Reason == "dependency_failed":
		return statusDependencyFailed
	case t.State == api.TaskKilled || t.Reason != "":
		return statusOf(syscall.SIGTERM)
	case t.HasCommand && t.ExitCode == nil:
		return statusCannotRun
	}
	return statusFailed
}

// ending continues a sentence about a task that has ended, as in "failed (memory_limit), with the exit status 137".
func ending(t *api.Task) string {
	text := outcome(t)
	if t.State == api.TaskKilled || t.State == api.TaskLost {
		text = "was " + text
	}
	if t.ExitCode != nil {
		text += fmt.Sprintf(", with the exit status %d", *t.ExitCode)
	}
	if t.Message != "" {
		text += ": " + t.Message
	}
	return text
}

func exitCode(t *api.Task) string {
	if t.ExitCode == nil {
		return ""
	}
	return strconv.Itoa(*t.ExitCode)
}

// laterAttempt is empty for a first attempt, so that a list has the column only when a task was queued again.
func laterAttempt(t *api.Task) string {
	if t.Attempt < 2 {
		return ""
	}
	return strconv.Itoa(t.Attempt)
}
