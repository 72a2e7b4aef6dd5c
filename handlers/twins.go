package handlers

import (
	"fmt"

	"github.com/allot/allot/internal/policy"
	"github.com/allot/allot/store"
)

// refuseTwins refuses an agent without an id whose host's GPUs another agent has, or an earlier one of the list.
// That is a retry or a script run twice, as a rule. An id says that a second agent is meant.
func refuseTwins(s *store.State, requests []agentRequest, specs []store.AgentSpec) error {
	listed := map[string]int{}
	for i := range specs {
		spec, host := &specs[i], policy.HostOf(specs[i].Hostname)
		if spec.Resources.GPUs() == 0 {
			continue
		}
		first, again := listed[host]
		if again && (requests[i].ID == nil || requests[first].ID == nil) {
			return fmt.Errorf(`%w: the members %d and %d of the list both have GPUs of the host %q; drop one, or give each an "id" if their GPUs differ`,
				store.ErrConflict, first, i, spec.Hostname)
		}
		listed[host] = i
		if twin := s.GPUTwin(spec); twin != "" && requests[i].ID == nil {
			return fmt.Errorf(`%w: the agent %q already has the GPUs of the host %q; change that one with PATCH, or give this one an "id" if its GPUs are others`,
				store.ErrConflict, twin, spec.Hostname)
		}
	}
	return nil
}

func warnOfTwins(s *store.State, agents ...store.AgentStatus) (w warned) {
	for _, a := range agents {
		if twin := s.GPUTwin(&a.AgentSpec); twin != "" && len(w.Warnings) < maxWarnings {
			w.Warnings = append(w.Warnings, fmt.Sprintf(
				"the agents %q and %q both have GPUs of the host %q, and each numbers its own from 0; if those are the same devices they will be granted twice, so delete one agent",
				a.ID, twin, a.Hostname))
		}
	}
	return w
}
