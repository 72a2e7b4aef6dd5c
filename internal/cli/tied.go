package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/allot/allot/api"
)

func onHost(host word) api.Constraint {
	return api.Constraint{Attribute: "hostname", Op: "in", Values: []string{string(host)}}
}

// tiedTo returns the one hostname that a task may have, as every task of run does, or "".
func tiedTo(t *api.Task) string {
	for _, c := range t.Constraints {
		if c.Attribute == "hostname" && c.Op == "in" && len(c.Values) == 1 {
			return c.Values[0]
		}
	}
	return ""
}

// onItsMachine rewords the explanation of a task that is tied to a machine. The server's is about the whole
// cluster, and blames a constraint that the person never gave.
func onItsMachine(why api.Explanation, t *api.Task, agents []api.Agent) api.Explanation {
	host := tiedTo(t)
	if host == "" || t.Blocked || len(why.Reasons) == 0 || len(agents) == 0 {
		return why
	}
	only := func(code, brief, detail string) api.Explanation {
		return api.Explanation{Summary: waitsBecause(host + brief), Reasons: []api.Reason{{Code: code, Detail: detail}}, Estimate: why.Estimate}
	}
	here := slices.DeleteFunc(slices.Clone(agents), func(agent api.Agent) bool { return agent.Hostname != host })
	if len(here) == 0 {
		return only("not_registered", " is not registered", "No agent has that hostname.")
	}
	if !slices.ContainsFunc(here, func(agent api.Agent) bool { return lacks(&agent, t) == "" }) {
		name := lacks(&here[0], t)
		return only("too_large", " is too small for it", fmt.Sprintf("It needs %s %s, and %s has only %s. Ask for less, or use a larger machine.",
			amount(name, t.Resources[name].Float()), name, host, amount(name, here[0].Resources[name].Float())))
	}
	reasons := slices.DeleteFunc(slices.Clone(why.Reasons), func(r api.Reason) bool { return r.Code == "constraint" })
	if len(reasons) == 0 {
		return only("constraint", " does not meet its constraints", "See its attributes with allot agents "+quoted(here[0].ID)+".")
	}
	switch first := &reasons[0]; {
	case first.Code == "cluster_full":
		why.Summary, first.Code = waitsBecause(host+" is full"), "machine_full"
		first.Detail = strings.NewReplacer("the agents that it may use have", host+" has", " free in all", " free", " or more agents meet its constraints", "").Replace(first.Detail)
	case why.Reasons[0].Code == "constraint":
		why.Summary = waitsBecause(host + " cannot take it now")
	}
	why.Reasons = reasons
	return why
}

func waitsBecause(cause string) string { return "The task waits because " + cause + "." }

// lacks returns a resource of which the agent has too little even when empty, or "".
func lacks(agent *api.Agent, t *api.Task) string {
	for _, name := range slices.SortedFunc(maps.Keys(t.Resources), byScarcity) {
		if agent.Resources[name].Float() < t.Resources[name].Float() {
			return name
		}
	}
	return ""
}
