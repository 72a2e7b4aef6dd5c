package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Suppressed is for a framework that has asked for no offers in a role, of any of so many agents.
func Suppressed(role string, agents int) Finding {
	return found(verdict.Suppressed, agents, "it has suppressed them", fmt.Sprintf(
		"The framework has suppressed offers in the role %q. Revive it to get them again.", role)).about(role, "")
}

// OfferBehind is for a framework that could be offered some agents.
func OfferBehind(agents Agents, share float64) Finding {
	return found(verdict.Behind, 0, "its turn has not come yet", fmt.Sprintf(
		"It could be offered some of %s. The next run does so, unless frameworks with a lower share take them first: its role's share is %.3g.",
		agents, share))
}

// Declined is for agents that filters hide, the first until the given time.
func Declined(agents Agents, until time.Time) Finding {
	return found(verdict.Declined, len(agents), "it has declined what is free", fmt.Sprintf(
		"It has declined, or left unanswered, offers of what is free on %s. The filter on %q lasts until %s. Revive it to clear its filters.",
		agents, agents[0].Record.ID, until.UTC().Format(time.RFC3339)))
}

// BelowMinimum is for agents on which too little is free for an offer.
func BelowMinimum(agents Agents, minimum resources.Minimum) Finding {
	var alternatives []string
	for _, least := range minimum {
		alternatives = append(alternatives, amounts(least))
	}
	return found(verdict.BelowMinimum, len(agents), "what is free is below the minimum for an offer", fmt.Sprintf(
		"What is free on %s is below the minimum of %s: %q has %s. Lower min_allocatable_resources, or wait for tasks to end.",
		agents, strings.Join(alternatives, " or "), agents[0].Record.ID, resources.InWords(agents[0].Free.Resources.Whole())))
}

// AllTaken is for agents that have nothing left to offer.
func AllTaken(agents Agents) Finding {
	return found(verdict.ClusterFull, len(agents), "everything is in use or on offer", fmt.Sprintf(
		"Tasks and open offers have taken %s. More is offered when tasks end, offers are declined or expire, or agents are added.", agents))
}

// GPUFilter is for agents that are kept from a framework because they have GPUs.
func GPUFilter(agents Agents) Finding {
	return found(verdict.GPUFilter, len(agents), "agents with GPUs are kept for frameworks that use them", fmt.Sprintf(
		"The GPU filter rules out %s. Give the framework the capability %s, or start the server with --no-filter_gpu_resources.",
		agents, store.CapabilityGPUs)).about("", resources.GPUs)
}
