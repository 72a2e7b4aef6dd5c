package explain

import (
	"fmt"
	"time"

	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/store"
)

// Holder is a task that has a hold, and when that is expected to be met, or the zero time.
type Holder struct {
	Task *store.Task
	At   time.Time
}

func (h Holder) String() string {
	return fmt.Sprintf("the task %q of %q%s", h.Task.ID, h.Task.FrameworkID, h.expected(", which is expected to start at "))
}

func (h Holder) expected(lead string) string {
	if h.At.IsZero() {
		return ""
	}
	return lead + stamp(h.At)
}

// Held is for agents whose room is held, that of the first for holder.
func Held(agents Agents, holder Holder) Finding {
	return found(verdict.Held, len(agents), "the room that it needs is held for another task", fmt.Sprintf(
		"There is room on %s, but it is held for tasks that have waited long or are owed it: %q for %v.",
		agents, agents[0].Record.ID, holder)).about(holder.Task.Role, "")
}

// QuotaHeld is for a shortfall beside the quota that is set aside for holder.
func QuotaHeld(s Shortfall, holder Holder) Finding {
	return found(verdict.Held, s.Agents, "the quota that it needs is held for another task", fmt.Sprintf(
		"Quota is held for %v. That leaves %v %s, and it takes %v.", holder, s.Allowed, s.Resource, s.Wanted)).about(holder.Task.Role, s.Resource)
}

// OwnHold is added for a task that has a hold.
func OwnHold(hold *store.Hold, holder Holder) string {
	what := "the quota that it needs"
	if hold.Agent != nil {
		what = fmt.Sprintf("the room that it needs on the agent %q", hold.Agent.ID)
	}
	return fmt.Sprintf(" It holds %s, as that comes free%s.", what, holder.expected(", and is expected to have all of it at "))
}

// ShorterLimit is added for a task that could start now with the given time limit. Zero is none.
func ShorterLimit(limit time.Duration) string {
	if limit == 0 {
		return ""
	}
	return fmt.Sprintf(" With a time_limit_seconds of %d (%v) or less, it could start now.", limit/time.Second, limit)
}
