package explain

import (
	"fmt"
	"strings"

	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
)

// Free is what is free on the agents that a task may use.
type Free struct {
	// InAll is the sum, and OnOne the most of each resource that the task could have on one agent.
	InAll, OnOne resources.Scalars
	// Taken has the ports and the like that the task names, and that none of them has free.
	Taken resources.Bundle
	// Constrained says that the task has constraints.
	Constrained bool
}

// Full is for agents on which too little is free. It tells a cluster that lacks the room from one that has it in pieces.
func Full(agents Agents, ask resources.Bundle, free *Free) Finding {
	if items := free.Taken.Items; len(items) > 0 {
		return found(verdict.ClusterFull, len(agents), fmt.Sprintf("the %s that it names are taken", items[0].Name), fmt.Sprintf(
			"It needs %v, which no agent that it may use has free. It can start when the tasks that have that end, or ask for others.",
			free.Taken)).about("", items[0].Name)
	}
	want := ask.Counts()
	name := FirstName(want.Minus(free.InAll))
	if name == "" {
		return fragmented(agents, ask, free)
	}
	where, remedy := "in the cluster", "agents are added"
	if free.Constrained {
		where, remedy = "on the agents that meet its constraints", "more agents meet its constraints"
	}
	return found(verdict.ClusterFull, len(agents), tooLittle(name)+" free "+where, fmt.Sprintf(
		"It needs %s, and the agents that it may use have %s free in all. It can start when tasks end or %s.",
		amountOf(want, name), measureOf(free.InAll, name), remedy)).about("", name)
}

func tooLittle(name string) string {
	if strings.HasSuffix(name, "s") {
		return "too few " + name + " are"
	}
	return "too little " + resources.Noun(name) + " is"
}

func fragmented(agents Agents, ask resources.Bundle, free *Free) Finding {
	const brief, advice = "enough is free, but not in one place", "It can start when tasks end; a smaller task would fit sooner."
	want := ask.Counts()
	name := FirstName(want.Minus(free.OnOne))
	if name == "" {
		return found(verdict.Fragmented, len(agents), brief, fmt.Sprintf(
			"It needs %s. Enough of each is free in all, but part of it is missing on each of %s. %s", resources.InWords(ask), agents, advice))
	}
	one := "agent"
	if name == resources.GPUs && want.GPUs() < resources.One {
		one = "GPU"
	}
	return found(verdict.Fragmented, len(agents), brief, fmt.Sprintf(
		"It needs %s on one %s. %s are free in all, but it could have at most %s on one. %s",
		amountOf(want, name), one, measureOf(free.InAll, name), measureOf(free.OnOne, name), advice)).about("", name)
}

// TooLarge is for a task that none of the agents could fit, even when empty.
func TooLarge(agents Agents, ask resources.Bundle) Finding {
	const brief, advice = "no agent is large enough for it", "Ask for less, or add a larger agent."
	var most resources.Scalars
	for _, a := range agents {
		most = most.Max(a.Record.Resources.Whole().Counts())
	}
	want := ask.Counts()
	name := FirstName(want.Minus(most))
	switch model, isModel := resources.ModelOf(name); {
	case isModel && most.Get(name) == 0:
		return found(verdict.TooLarge, len(agents), "no agent has any "+name, fmt.Sprintf(
			"Only quotas use names such as %s. Ask for gpus, with the constraint that %s is %q.", name, resources.ModelAttribute, model)).about("", name)
	case name == "":
		return found(verdict.TooLarge, len(agents), brief, fmt.Sprintf(
			"It needs %s, and no agent has all of that, even when empty. %s", resources.InWords(ask), advice))
	case most.Get(name) == 0:
		return found(verdict.TooLarge, len(agents), "no agent has any "+resources.Noun(name), fmt.Sprintf(
			"It needs %s, and no agent has any; the most that agents have is %s. Check the spelling, or add such an agent.",
			amountOf(want, name), amounts(most))).about("", name)
	default:
		return found(verdict.TooLarge, len(agents), brief, fmt.Sprintf(
			"It needs %s on one agent, and the most that any has is %s. %s", amountOf(want, name), measureOf(most, name), advice)).about("", name)
	}
}

// KeptForGPUs is for agents on which a task without GPUs would leave less than keep for each free one.
func KeptForGPUs(agents Agents, keep resources.Scalars) Finding {
	return found(verdict.KeptForGPUs, len(agents), "what is free is kept for tasks that use GPUs", fmt.Sprintf(
		"It would fit on %s, but keep_per_free_gpu keeps %s for each free GPU there. It can start when tasks end or those GPUs are taken; a smaller task may fit now.",
		agents, amounts(keep)))
}
