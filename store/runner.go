package store

import (
	"fmt"
	"slices"
)

// lostAfter is the number of heartbeat timeouts for which a machine may be silent before its commands are lost.
const lostAfter = 5

// Runner says which commands an agent runs.
type Runner struct {
	// Insecure takes those that were accepted without credentials too.
	Insecure bool `json:"insecure,omitzero"`
	// User is the only one whose commands it takes, if it is set.
	User string `json:"user,omitzero"`
}

// Runs reports whether the agent can run a submitter's commands. Without a submitter there is no command, and any agent will do.
func (a *Agent) Runs(who *Submitter) bool {
	r := a.Runner
	return who == nil || r != nil && (who.Principal != "" || r.Insecure) && (r.User == "" || r.User == who.User)
}

// Claim says which machine an agent is, and which commands that runs.
type Claim struct {
	Instance string
	// Runner is nil if it runs none.
	Runner *Runner
}

// apply puts a claim, which may be nil, into an agent's next record.
func (c *Claim) apply(next *Agent, a *agent) error {
	old := a.record
	if c != nil {
		next.Instance, next.Runner = c.Instance, c.Runner
		// What another machine has started is not known until that says so.
		next.Clearing = c.Runner != nil && (old.Clearing || old.Runner == nil || c.Instance != old.Instance)
	}
	switch {
	case next.Instance != old.Instance && old.HeartbeatTimeout > 0 && !old.Unreachable:
		return conflict(fmt.Sprintf("another machine that is alive has the name %q; choose another, or stop that one and wait %v", old.ID, old.HeartbeatTimeout))
	// A claim for no machine would open the agent, with nobody left to say that the commands' processes are gone.
	case next.Instance == "" && old.Instance != "" && (old.Clearing || slices.ContainsFunc(a.tasks, hasCommand)):
		return conflict(fmt.Sprintf("commands may still be running on %q; start allot agent there again, or delete the agent", old.ID))
	case next.Runner == nil:
		return nil
	case next.Instance == "":
		return invalid("instance", "is required of an agent that runs commands")
	case next.HeartbeatTimeout == 0:
		return invalid("heartbeat_timeout_seconds", "is required of an agent that runs commands")
	}
	return inField("runner.user", CheckUser(next.Runner.User))
}

func (a *Agent) sameClaim(o *Agent) bool {
	return a.Instance == o.Instance && equalOrNil(a.Runner, o.Runner)
}

// equalOrNil reports whether two pointers are both nil, or point to equal values.
func equalOrNil[T int | Runner | Submitter](a, b *T) bool {
	return a == b || a != nil && b != nil && *a == *b
}

// followClaim loses the commands that nobody is left to report on. The agent still has its old record.
func (s *State) followClaim(a *agent, next *Agent) {
	if next.Runner == nil || next.Instance != a.record.Instance {
		s.loseCommands(a)
	}
	s.touchWork(a)
}

func hasCommand(t *task) bool { return t.record.Command != nil }

func (s *State) loseCommands(a *agent) {
	s.lose(slices.DeleteFunc(slices.Clone(a.tasks), func(t *task) bool { return t.record.Command == nil }), ReasonAgentLost)
}

// setClearing closes an agent for as long as it may have processes of tasks that have ended, or opens it again.
func (s *State) setClearing(a *agent, clearing bool) {
	if a.record.Clearing == clearing || s.supposed {
		return
	}
	s.rescindAll(a.offers)
	s.releaseHolds(a)
	next := *a.record
	next.Clearing = clearing
	s.replaceAgent(a, next)
	s.touchWork(a)
}
