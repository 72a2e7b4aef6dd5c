package explain

import (
	"fmt"
	"slices"

	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// This file has the reasons that read the same for tasks and for offers.

// NoAgents is for an empty cluster.
func NoAgents() Finding {
	return found(verdict.NoAgents, 0, "the cluster has no agents", "No agent is registered. Run allot agent on a machine, or register one.")
}

// InactiveFramework is for a framework that is granted nothing.
func InactiveFramework(id string) Finding {
	return found(verdict.Inactive, 0, "the framework is inactive", fmt.Sprintf(
		`The framework %q is inactive, so it is granted nothing. It has been switched off, or has missed its heartbeats.`, id))
}

// Constraint is for agents that do not meet some constraints.
func Constraint(agents Agents, constraints store.Constraints) Finding {
	first := agents[0].Record
	return found(verdict.Constraint, len(agents), "the agents that could serve it do not meet its constraints", fmt.Sprintf(
		"Constraints rule out %s; %q fails \"%v\". Change the constraints, or the agents' attributes.",
		agents, first.ID, constraints.Unmet(first)))
}

// Region is for agents outside the server's region.
func Region(agents Agents, region string) Finding {
	return found(verdict.Region, len(agents), "the agents that could serve it are in another region", fmt.Sprintf(
		"The server's region is %q, which rules out %s. Give the framework the capability %s to use them.",
		region, agents, store.CapabilityRegions))
}

// Maintenance is for agents in their windows, or whose windows a task's time limit reaches into.
func Maintenance(agents Agents) Finding {
	if first := agents[0]; first.Open {
		return found(verdict.Maintenance, len(agents), "its time limit reaches into the maintenance windows of the agents that have room", fmt.Sprintf(
			"Maintenance windows rule out %s; that of %q starts at %s.%s They take the task when the window ends or is deleted.",
			agents, first.Record.ID, stamp(first.Record.Maintenance.Start), agents.reason()))
	}
	return found(verdict.Maintenance, len(agents), "the agents that could serve it are under maintenance", fmt.Sprintf(
		"Maintenance windows close %s.%s They take grants again when the window ends or is deleted.", agents, agents.reason()))
}

// Whitelist is for agents that the whitelist leaves out.
func Whitelist(agents Agents) Finding {
	return found(verdict.Whitelist, len(agents), "the agents that could serve it are not on the whitelist", fmt.Sprintf(
		"The whitelist leaves out %s. Add their hostnames to its file.", agents))
}

// Drained is for agents that an operator or a fault has deactivated.
func Drained(agents Agents) Finding {
	advice := "An undrain puts an agent back."
	if first := agents[0].Record; first.Active && len(first.Faults) > 0 {
		advice = "A machine that has drained itself comes back when its fault is mended."
	}
	return found(verdict.Inactive, len(agents), "the agents that could serve it are drained", fmt.Sprintf(
		"No grants are made on %s, being drained.%s %s", agents, agents.reason(), advice))
}

// Unreachable is for agents that have missed their heartbeats.
func Unreachable(agents Agents) Finding {
	return found(verdict.Inactive, len(agents), "the agents that could serve it are unreachable", fmt.Sprintf(
		"No grants are made on %s, having missed their heartbeats. The next heartbeat puts them back.", agents))
}

// reason quotes the first reason that an operator or a machine has given for any of the agents.
func (agents Agents) reason() string {
	for _, a := range agents {
		if reason := a.Record.Reasons(); reason != "" {
			return fmt.Sprintf(" The reason given for %q is %q.", a.Record.ID, reason)
		}
	}
	return ""
}

// Disabled is for agents that would be large enough but for their disabled GPUs.
func Disabled(agents Agents) Finding {
	return found(verdict.Inactive, len(agents), "GPUs are disabled on the agents that could serve it",
		"It needs more GPUs than are left in service.").about("", resources.GPUs).WithDisabledGPUs(agents)
}

// WithDisabledGPUs adds to a finding about GPUs which of the agents have disabled ones.
func (f Finding) WithDisabledGPUs(agents Agents) Finding {
	agents = slices.DeleteFunc(slices.Clone(agents), func(a *store.AgentBooks) bool { return len(a.Record.GPUsOut()) == 0 })
	if f.Resource == resources.GPUs && len(agents) > 0 {
		first := agents[0].Record
		f.Detail += fmt.Sprintf(" GPUs are disabled on %s: %v on %q.%s", agents, first.GPUsOut(), first.ID, agents.reason())
	}
	return f
}

// Reserved is for agents whose reservations keep a role out.
func Reserved(agents Agents, role string) Finding {
	const brief = "the resources that it needs are reserved to another role"
	first := agents[0].Record
	for _, part := range first.Resources.Reserved {
		if !part.Serves(role) {
			return found(verdict.Reserved, len(agents), brief, fmt.Sprintf(
				"Reservations rule out %s: %q has %s reserved to %q, which %q cannot use. Unreserve it, or use that role.",
				agents, first.ID, resources.InWords(part.Bundle), part.Role, role)).about(part.Role, "")
		}
	}
	return found(verdict.Reserved, len(agents), brief, fmt.Sprintf(
		`The task's "reserved" does not match how %s are reserved: %q has %v. Leave "reserved" out to draw on whatever the role may use.`,
		agents, first.ID, first.Resources))
}
