package explain

import (
	"fmt"
	"strings"

	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/store"
)

// NoRunner is for agents that do not run a submitter's commands.
func NoRunner(agents Agents, who *store.Submitter) Finding {
	first := agents[0].Record
	why := "runs no commands. Start allot agent there, with the machine's own secret"
	switch r := first.Runner; {
	case r == nil && who.Principal == "":
		why = "runs no commands. Start allot agent there; without credentials on the server it needs --insecure"
	case r == nil:
	case who.Principal == "" && !r.Insecure:
		why = "takes none that was accepted without credentials. Submit it again as a user, or give that agent --insecure"
	default:
		why = fmt.Sprintf("takes only those of the user %q, since its agent does not run as root", r.User)
	}
	return found(verdict.NoRunner, len(agents), "no agent that could serve it runs its command", fmt.Sprintf("Its command rules out %s; %q %s.", agents, first.ID, why))
}

// Clearing is for agents that may still have processes of tasks that have ended.
func Clearing(agents Agents) Finding {
	return found(verdict.Inactive, len(agents), "the agents that could serve it are still stopping commands", fmt.Sprintf(
		"No grants are made on %s until the commands that have ended there are gone.", agents))
}

// Blocked is for a task that waits for other tasks.
func Blocked(t *store.Task) Finding {
	if t.Attempt() > 1 {
		return found(verdict.Gang, 0, "the rest of its gang is still being stopped", "It was queued again, and takes its turn when all of its gang have left their agents.")
	}
	const named = 5
	ids := strings.Join(t.After[:min(len(t.After), named)], ", ")
	if len(t.After) > named {
		ids += fmt.Sprintf(" and %d more", len(t.After)-named)
	}
	return found(verdict.Dependency, 0, "the tasks that it comes after have not all finished", fmt.Sprintf(
		"It comes after %s. It takes its turn when all have finished, and is killed if one ends otherwise.", ids))
}
