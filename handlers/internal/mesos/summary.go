package mesos

import (
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/allot/allot/store"
)

// countedStates are the states that a summary has even at zero. No task here is ever in TASK_ERROR.
var countedStates = []store.TaskState{
	store.TaskStaging, store.TaskStarting, store.TaskRunning, store.TaskKilling, store.TaskUnreachable,
	store.TaskFinished, store.TaskKilled, store.TaskFailed, store.TaskLost, "TASK_ERROR",
}

// tally counts the tasks of an agent or a framework, and collects the ids at their other end.
type tally struct {
	counts map[store.TaskState]int
	others map[string]bool
}

func newTally() tally {
	t := tally{map[store.TaskState]int{}, map[string]bool{}}
	for _, state := range countedStates {
		t.counts[state] = 0
	}
	return t
}

func (t tally) add(state store.TaskState, other string) {
	t.counts[state]++
	// A task that ended while it waited has no agent.
	if other != "" {
		t.others[other] = true
	}
}

// taskCounts puts each count beside the other fields, under the name of its state.
type taskCounts struct {
	ByState map[store.TaskState]int `json:",embed"` //nolint:staticcheck // It knows only the options of encoding/json.
}

type agentSummary struct {
	agent
	taskCounts
	FrameworkIDs []string `json:"framework_ids"`
}

type frameworkSummary struct {
	briefFramework
	taskCounts
	AgentIDs []string `json:"slave_ids"`
}

type stateSummary struct {
	Hostname   string             `json:"hostname"`
	Agents     []agentSummary     `json:"slaves"`
	Frameworks []frameworkSummary `json:"frameworks"`
}

func (a *api) getStateSummary(r *http.Request) (stateSummary, error) {
	state, err := a.getState(r)
	reply := stateSummary{Hostname: (&url.URL{Host: r.Host}).Hostname()}
	onAgent := map[string]tally{}
	for _, agent := range state.Agents {
		onAgent[agent.ID] = newTally()
	}
	for _, f := range state.Frameworks {
		own := newTally()
		for _, t := range f.allTasks() {
			own.add(t.State, t.AgentID)
			if there, listed := onAgent[t.AgentID]; listed {
				there.add(t.State, f.ID)
			}
		}
		reply.Frameworks = append(reply.Frameworks, frameworkSummary{f.briefFramework, taskCounts{own.counts}, slices.Sorted(maps.Keys(own.others))})
	}
	for _, agent := range state.Agents {
		there := onAgent[agent.ID]
		reply.Agents = append(reply.Agents, agentSummary{agent, taskCounts{there.counts}, slices.Sorted(maps.Keys(there.others))})
	}
	return reply, err
}
