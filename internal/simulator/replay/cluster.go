// Package replay plays a trace against the server's own books and planner, on a
// clock that jumps from event to event.
//
// It holds no policy. It stands in for the clients: it submits tasks, ends them
// when their time is up, and notes what happened. Equal inputs give equal results.
package replay

import (
	"errors"
	"fmt"
	"time"

	"github.com/allot/allot/internal/simulator/trace"
	"github.com/allot/allot/store"
)

// newState returns the books of an empty cluster. They keep no history, so an evicted task can have its id again.
func newState(cluster *trace.Cluster, roles *trace.Roles, options store.Options, now time.Time) (*store.State, error) {
	state := store.NewState(options, now)
	for _, node := range cluster.Nodes {
		_, _, err := state.AddAgents([]store.AgentSpec{node.AgentSpec})
		if err == nil && (node.Inactive || len(node.DisabledGPUs) > 0) {
			_, err = state.UpdateAgent(node.ID, store.AgentPatch{Active: new(!node.Inactive), DisabledGPUs: &node.DisabledGPUs})
		}
		if err != nil {
			return nil, trace.At(cluster.File, node.Line, err)
		}
	}
	if roles == nil {
		return state, nil
	}
	if _, err := state.SetQuotas(roles.Quotas, false); err != nil {
		return nil, trace.At(roles.File, lineOf(err, roles.QuotaLines), withRemedy(err))
	}
	if err := state.SetWeights(roles.Weights); err != nil {
		return nil, trace.At(roles.File, lineOf(err, roles.WeightLines), err)
	}
	if _, err := state.SetRules(roles.Rules); err != nil {
		return nil, trace.At(roles.File, lineOf(err, roles.RuleLines), err)
	}
	return state, nil
}

// withRemedy words the way out of a refused quota. The simulator cannot force one, and has no tasks to end yet.
func withRemedy(err error) error {
	if refusal, ok := errors.AsType[*store.Error](err); ok && refusal.Remedy == store.RemedyAddAgents {
		return fmt.Errorf("%w; add agents first", err)
	}
	return err
}

// lineOf returns the line of the item that a refusal is about, or else of the first.
func lineOf(err error, lines []int) int {
	if refusal, ok := errors.AsType[*store.Error](err); ok && refusal.Item > 0 {
		return lines[refusal.Item]
	}
	return lines[0]
}
