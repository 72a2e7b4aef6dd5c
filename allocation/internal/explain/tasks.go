package explain

import (
	"fmt"
	"time"

	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// NotWaiting is the summary for a task that is placed or has ended.
func NotWaiting(t *store.Task) string {
	if t.HoldsResources() {
		return fmt.Sprintf("The task is not waiting: it is %s on the agent %q.", t.State, t.AgentID)
	}
	return fmt.Sprintf("The task is not waiting: it has ended as %s.", t.State)
}

// TaskBehind is for a task that fits some agents, and is one of so many that wait.
func TaskBehind(agents Agents, role string, share float64, waiting int) Finding {
	return found(verdict.Behind, 0, "its turn has not come yet", fmt.Sprintf(
		"It fits on %s. The next run places it, unless tasks that come before it take the room: its role's share is %.3g, and %s waiting in all.",
		agents, share, count(waiting, "task"))).about(role, "")
}

// OnOffer is for a task that would fit some agents but for their open offers.
func OnOffer(agents Agents, role string, share float64) Finding {
	holder := agents[0].Offers[0].Member
	return found(verdict.Behind, len(agents), "the room that it needs is on offer to another framework", fmt.Sprintf(
		"It would fit on %s but for open offers, such as one to %q in the role %q. Its own role's share is %.3g. "+
			"An offer is taken back for it when its holder has the higher share, declines, or does not answer for a second.",
		agents, holder.Framework.ID, holder.Role, share)).about(role, "")
}

// Claim is for a task of a role that waits for evictions on one of so many agents.
func Claim(a *store.AgentBooks, role string, entitled bool, agents int) Finding {
	leaving, last := 0, time.Time{}
	for _, other := range a.Yielding {
		if other.Record.State != store.TaskKilling {
			continue
		}
		leaving++
		if other.Record.KillAt.After(last) {
			last = other.Record.KillAt
		}
	}
	why := "It comes before preemptible tasks"
	if entitled {
		why = "Its role is owed this room"
	}
	detail := fmt.Sprintf("%s, so the agent %q is held for it. It starts when the tasks that were evicted for it have ended", why, a.Record.ID)
	if leaving > 0 {
		detail += fmt.Sprintf(": %s there, by %s at the latest", count(leaving, "task"), stamp(last))
	}
	return found(verdict.ClusterFull, agents, "tasks that were evicted for it have not ended yet", detail+".").about(role, "")
}

// GangNeeds follows the finding of a limit that a gang of so many tasks is over as a whole.
func GangNeeds(tasks int, ask resources.Scalars) Finding {
	return found(verdict.Gang, 0, "", fmt.Sprintf("The %d tasks of its gang start together, and need %s in all.", tasks, amounts(ask)))
}

// NoGroup is for a gang that none of so many groups of agents could fit, even when empty.
func NoGroup(tasks int, ask resources.Scalars, same []string, groups, agents int) Finding {
	const brief = "no group of agents that are alike is large enough for its gang"
	if groups == 0 {
		return found(verdict.TooLarge, agents, brief, fmt.Sprintf(
			"Its gang must be on agents that agree in %q, and no agent has all of those attributes. Check the spelling, or give agents the attributes.", same))
	}
	return found(verdict.TooLarge, agents, brief, fmt.Sprintf(
		`Its gang of %s needs %s in all, on agents that agree in %q. The agents form %s, and none could fit it even when empty. Make the gang smaller, or name less in "same".`,
		count(tasks, "task"), amounts(ask), same, count(groups, "such group")))
}

// Gang is for a gang of which only so many tasks found room. It is followed by
// the obstacles to the next, which has the given id. group names the agents that have most room, if it must stay on such.
func Gang(tasks, placed int, next, group string, couldFit bool, obstacles []Finding) []Finding {
	advice := "It starts when there is room for all."
	if !couldFit {
		advice = "They would not all fit even if the agents in service were empty: make the gang smaller, or add agents."
	}
	if group != "" {
		group = ", on agents that are alike, and those with " + group + " come nearest"
	}
	findings := []Finding{found(verdict.Gang, 0, "there is no room for its whole gang", fmt.Sprintf(
		"The %d tasks of its gang start together%s. There is room for %d of them, and then none for %q. %s", tasks, group, placed, next, advice))}
	for _, f := range obstacles {
		if placed > 0 {
			f.Detail = fmt.Sprintf("Supposing the first %d were placed: %s", placed, f.Detail)
		}
		findings = append(findings, f)
	}
	return findings
}
