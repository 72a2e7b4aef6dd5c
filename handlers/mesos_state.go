package handlers

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// mesosVersion is the level of Mesos that is spoken. Collectors choose their URLs by it.
const mesosVersion = "1.11.0"

// mesosResources is Mesos's flat summary: the standard scalars even if they are zero, and ranges and sets as text.
type mesosResources resources.Bundle

var standardScalars = resources.StandardNames()

func (m mesosResources) MarshalJSONTo(enc *jsontext.Encoder) error {
	tokens := append(make([]jsontext.Token, 0, 12), jsontext.BeginObject)
	for _, name := range standardScalars {
		tokens = append(tokens, jsontext.String(name), jsontext.Float(m.Scalars.Get(name).Float()))
	}
	for name, amount := range m.Scalars.All() {
		// Collectors read ports as text, and fail on a count.
		if !slices.Contains(standardScalars, name) && name != resources.Ports && m.Items.Get(name).Size() == 0 {
			tokens = append(tokens, jsontext.String(name), jsontext.Float(amount.Float()))
		}
	}
	for _, item := range m.Items {
		text := "{" + strings.Join(item.Set(), ", ") + "}"
		if ranges := item.Ranges(); len(ranges) > 0 {
			text = "[" + strings.Join(convert(ranges, func(r resources.Range) string { return fmt.Sprintf("%d-%d", r.Begin, r.End) }), ", ") + "]"
		}
		tokens = append(tokens, jsontext.String(item.Name), jsontext.String(text))
	}
	for _, token := range append(tokens, jsontext.EndObject) {
		if err := enc.WriteToken(token); err != nil {
			return err
		}
	}
	return nil
}

type mesosAgent struct {
	ID         string                    `json:"id"`
	PID        string                    `json:"pid"`
	Hostname   string                    `json:"hostname"`
	Active     bool                      `json:"active"`
	Attributes map[string]string         `json:"attributes"`
	Resources  mesosResources            `json:"resources"`
	Used       mesosResources            `json:"used_resources"`
	Offered    mesosResources            `json:"offered_resources"`
	Unreserved mesosResources            `json:"unreserved_resources"`
	Reserved   map[string]mesosResources `json:"reserved_resources"`
}

func newMesosAgent(a *store.AgentStatus) mesosAgent {
	reserved := map[string]mesosResources{}
	for _, part := range a.Resources.Reserved {
		reserved[part.Role] = mesosResources(part.Bundle)
	}
	// Collectors tell agents apart by pid, and hostnames need not be unique.
	return mesosAgent{
		ID: a.ID, PID: "slave(1)@" + a.ID, Hostname: a.Hostname, Active: a.Active, Attributes: a.Attributes,
		Resources: mesosResources(a.Resources.Whole()), Used: mesosResources(a.Allocated.Whole()), Offered: mesosResources(a.Offered().Whole()),
		Unreserved: mesosResources(a.Resources.Unreserved), Reserved: reserved,
	}
}

type mesosLabel struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

type mesosTask struct {
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	FrameworkID string          `json:"framework_id"`
	AgentID     string          `json:"slave_id"`
	Role        string          `json:"role"`
	State       store.TaskState `json:"state"`
	Resources   mesosResources  `json:"resources"`
	Labels      []mesosLabel    `json:"labels,omitempty"`
}

func newMesosTask(t *store.Task) mesosTask {
	labels := convert(slices.Sorted(maps.Keys(t.Labels)), func(key string) mesosLabel { return mesosLabel{key, t.Labels[key]} })
	return mesosTask{t.ID, t.ID, t.FrameworkID, t.AgentID, t.Role, t.State, mesosResources(t.Resources().Whole()), labels}
}

type mesosFramework struct {
	ID          string         `json:"id"`
	Name        string         `json:"name"`
	Roles       []string       `json:"roles"`
	Active      bool           `json:"active"`
	Connected   bool           `json:"connected"`
	Resources   mesosResources `json:"resources"`
	Used        mesosResources `json:"used_resources"`
	Offered     mesosResources `json:"offered_resources"`
	Tasks       []mesosTask    `json:"tasks"`
	Unreachable []mesosTask    `json:"unreachable_tasks"`
	Completed   []mesosTask    `json:"completed_tasks"`
}

func newMesosFramework(f store.FrameworkStatus, tasks []*store.Task) mesosFramework {
	m := mesosFramework{
		ID: f.ID, Name: f.Name, Roles: f.Roles, Active: f.Active, Connected: f.Connected,
		Resources: mesosResources{Scalars: f.Held()}, Used: mesosResources{Scalars: f.Allocated}, Offered: mesosResources{Scalars: f.Offered},
	}
	for _, t := range tasks {
		switch {
		case t.State.Ended():
			m.Completed = append(m.Completed, newMesosTask(t))
		case t.State == store.TaskUnreachable:
			m.Unreachable = append(m.Unreachable, newMesosTask(t))
		// Mesos has no task without an agent.
		case t.State != store.TaskPending:
			m.Tasks = append(m.Tasks, newMesosTask(t))
		}
	}
	return m
}

type mesosState struct {
	Version    string            `json:"version"`
	PID        string            `json:"pid"`
	Leader     string            `json:"leader"`
	Flags      map[string]string `json:"flags"`
	Agents     []mesosAgent      `json:"slaves"`
	Frameworks []mesosFramework  `json:"frameworks"`
	Completed  []mesosFramework  `json:"completed_frameworks"`
}

func (a *api) mesosState(r *http.Request) (mesosState, error) {
	var agents []store.AgentStatus
	var frameworks, completed []store.FrameworkStatus
	// Only statuses are copied under the lock. Sorting them out and encoding them is the larger part.
	tasks, err := call(r, a.Store.View, func(s *store.State) ([]store.TaskStatus, error) {
		agents, _ = s.Agents(everything)
		frameworks, _ = s.Frameworks(false, everything)
		completed, _ = s.Frameworks(true, everything)
		tasks, _, err := s.Tasks(store.TaskFilter{}, everything)
		return tasks, err
	})
	if err != nil {
		return mesosState{}, err
	}
	tasksOf := map[string][]*store.Task{}
	for _, t := range tasks {
		tasksOf[t.FrameworkID] = append(tasksOf[t.FrameworkID], t.Task)
	}
	withTasks := func(f store.FrameworkStatus) mesosFramework { return newMesosFramework(f, tasksOf[f.ID]) }
	flags, err := a.mesosFlags(r)
	state := mesosState{
		Version: mesosVersion, PID: "master@" + r.Host, Leader: "master@" + r.Host, Flags: flags.Flags,
		Frameworks: convert(frameworks, withTasks), Completed: convert(completed, withTasks),
	}
	for i := range agents {
		if agents[i].Closed != store.ClosedUnreachable {
			state.Agents = append(state.Agents, newMesosAgent(&agents[i]))
		}
	}
	return state, err
}
