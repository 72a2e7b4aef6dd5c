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
	task := fmt.Sprintf("the task %q of %q", h.Task.ID, h.Task.FrameworkID)
	if h.At.IsZero() {
		return task
	}
	return task + ", which is expected to start at " + stamp(h.At)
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
		"Quota is held for %v. That leaves %s, and it takes %s.", holder, s.words(s.Allowed), s.measure(s.Wanted))).about(holder.Task.Role, s.Resource)
}

// OwnHold is added for a task that has a hold.
func OwnHold(hold *store.Hold) string {
	what := "the quota that it needs"
	if hold.Agent != nil {
		what = fmt.Sprintf("the room that it needs on the agent %q", hold.Agent.ID)
	}
	return fmt.Sprintf(" It holds %s, as that comes free.", what)
}

// ShorterLimit is added for a task, or a gang, that could start now with the given time limit. Zero is none.
func ShorterLimit(limit time.Duration, gang bool) string {
	if limit == 0 {
		return ""
	}
	// The gap shrinks while the advice is read.
	limit -= min(limit/10, time.Minute).Truncate(time.Second)
	each := ""
	if gang {
		each = " on each task of its gang"
	}
	return fmt.Sprintf(" With a time limit of %d seconds (%v) or less%s, it could start now.", limit/time.Second, limit, each)
}
