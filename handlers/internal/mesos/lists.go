package mesos

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/allot/allot/store"
)

// This file serves the parts of /state that Mesos also has on their own.

// selected keeps the members whose id is the one in a parameter, or all if that is not given.
func selected[T any](r *http.Request, parameter string, list []T, id func(T) string) []T {
	query := r.URL.Query()
	if !query.Has(parameter) {
		return list
	}
	wanted := query.Get(parameter)
	return slices.DeleteFunc(list, func(member T) bool { return id(member) != wanted })
}

type agentList struct {
	Agents []agent `json:"slaves"`
	// Recovered is always empty, since agents are stored and need not register again.
	Recovered []agent `json:"recovered_slaves"`
}

func (a *api) getAgents(r *http.Request) (agentList, error) {
	agents, err := viewAll(r, a.Store, (*store.State).Agents)
	return agentList{Agents: reachable(selected(r, "slave_id", agents, func(a store.AgentStatus) string { return a.ID }))}, err
}

type frameworkList struct {
	Frameworks []framework `json:"frameworks"`
	Completed  []framework `json:"completed_frameworks"`
	// Unregistered is always empty, in Mesos too.
	Unregistered []framework `json:"unregistered_frameworks"`
}

func (a *api) getFrameworks(r *http.Request) (frameworkList, error) {
	state, err := a.getState(r)
	id := func(f framework) string { return f.ID }
	return frameworkList{Frameworks: selected(r, "framework_id", state.Frameworks, id), Completed: selected(r, "framework_id", state.Completed, id)}, err
}

type taskList struct {
	Tasks []task `json:"tasks"`
}

const defaultTaskLimit = 100

func (a *api) getTasks(r *http.Request) (taskList, error) {
	list, err := a.getFrameworks(r)
	var tasks []task
	for _, f := range slices.Concat(list.Frameworks, list.Completed) {
		tasks = append(tasks, f.allTasks()...)
	}
	tasks = selected(r, "task_id", tasks, func(t task) string { return t.ID })
	slices.SortStableFunc(tasks, func(a, b task) int { return a.placedAt.Compare(b.placedAt) })
	if r.URL.Query().Get("order") != "asc" {
		slices.Reverse(tasks)
	}
	tasks = tasks[min(countParam(r, "offset", 0), len(tasks)):]
	return taskList{tasks[:min(countParam(r, "limit", defaultTaskLimit), len(tasks))]}, err
}

// countParam reads a parameter as Mesos does: what is not a number is the default, and a negative one has no end.
func countParam(r *http.Request, name string, otherwise int) int {
	n, err := strconv.Atoi(r.URL.Query().Get(name))
	switch {
	case err != nil:
		return otherwise
	case n < 0:
		return everything.Limit
	}
	return n
}
