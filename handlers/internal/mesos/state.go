package mesos

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// mesosVersion is the level of Mesos that is spoken. Collectors choose their URLs by it.
const mesosVersion = "1.11.0"

// summary is Mesos's flat summary: the standard scalars even if they are zero, and ranges and sets as text.
type summary resources.Bundle

var standardScalars = resources.StandardNames()

func (m summary) MarshalJSONTo(enc *jsontext.Encoder) error {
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

type agent struct {
	ID         string             `json:"id"`
	PID        string             `json:"pid"`
	Hostname   string             `json:"hostname"`
	Active     bool               `json:"active"`
	Attributes map[string]string  `json:"attributes"`
	Resources  summary            `json:"resources"`
	Used       summary            `json:"used_resources"`
	Offered    summary            `json:"offered_resources"`
	Unreserved summary            `json:"unreserved_resources"`
	Reserved   map[string]summary `json:"reserved_resources"`
}

func newAgent(a *store.AgentStatus) agent {
	// Mesos has no disabled devices, and its clients take what is neither used nor offered to be free.
	usable := a.Resources.Minus(a.Disabled)
	reserved := map[string]summary{}
	for _, part := range usable.Reserved {
		reserved[part.Role] = summary(part.Bundle)
	}
	// Collectors tell agents apart by pid, and hostnames need not be unique.
	return agent{
		ID: a.ID, PID: "slave(1)@" + a.ID, Hostname: a.Hostname, Active: a.TakesGrants(), Attributes: a.Attributes,
		Resources: summary(usable.Whole()), Used: summary(a.Allocated.Whole()), Offered: summary(a.Offered().Whole()),
		Unreserved: summary(usable.Unreserved), Reserved: reserved,
	}
}

type label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

type task struct {
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	FrameworkID string          `json:"framework_id"`
	AgentID     string          `json:"slave_id"`
	Role        string          `json:"role"`
	State       store.TaskState `json:"state"`
	Resources   summary         `json:"resources"`
	Labels      []label         `json:"labels,omitempty"`

	placedAt time.Time
}

func newTask(t *store.Task) task {
	labels := convert(slices.Sorted(maps.Keys(t.Labels)), func(key string) label { return label{key, t.Labels[key]} })
	return task{t.ID, t.ID, t.FrameworkID, t.AgentID, t.Role, t.State, summary(t.Resources().Whole()), labels, t.PlacedAt}
}

// briefFramework is what /state-summary has of a framework too.
type briefFramework struct {
	ID        string  `json:"id"`
	Name      string  `json:"name"`
	Active    bool    `json:"active"`
	Connected bool    `json:"connected"`
	Used      summary `json:"used_resources"`
	Offered   summary `json:"offered_resources"`
}

type framework struct {
	briefFramework
	User        string   `json:"user,omitzero"`
	Roles       []string `json:"roles"`
	Resources   summary  `json:"resources"`
	Tasks       []task   `json:"tasks"`
	Unreachable []task   `json:"unreachable_tasks"`
	Completed   []task   `json:"completed_tasks"`
}

func (f *framework) allTasks() []task { return slices.Concat(f.Tasks, f.Unreachable, f.Completed) }

func newFramework(f store.FrameworkStatus, tasks []*store.Task) framework {
	m := framework{
		briefFramework: briefFramework{
			ID: f.ID, Name: f.Name, Active: f.Active, Connected: f.Connected, Used: summary{Scalars: f.Allocated}, Offered: summary{Scalars: f.Offered},
		},
		User: f.User, Roles: f.Roles, Resources: summary{Scalars: f.Held()},
	}
	for _, t := range tasks {
		switch {
		case t.State.Ended():
			m.Completed = append(m.Completed, newTask(t))
		case t.State == store.TaskUnreachable:
			m.Unreachable = append(m.Unreachable, newTask(t))
		// Mesos has no task without an agent.
		case t.State != store.TaskPending:
			m.Tasks = append(m.Tasks, newTask(t))
		}
	}
	return m
}

type masterState struct {
	Version    string            `json:"version"`
	PID        string            `json:"pid"`
	Leader     string            `json:"leader"`
	Flags      map[string]string `json:"flags"`
	Agents     []agent           `json:"slaves"`
	Frameworks []framework       `json:"frameworks"`
	Completed  []framework       `json:"completed_frameworks"`
}

func (a *api) getState(r *http.Request) (masterState, error) {
	var agents []store.AgentStatus
	var frameworks, completed []store.FrameworkStatus
	// Only statuses are copied under the lock. Sorting them out and encoding them is the larger part.
	err := a.Store.View(r.Context(), func(s *store.State) error {
		agents, _ = s.Agents(everything)
		frameworks, _ = s.Frameworks(false, everything)
		completed, _ = s.Frameworks(true, everything)
		return nil
	})
	if err != nil {
		return masterState{}, err
	}
	tasks, _, err := a.Store.Tasks(r.Context(), store.TaskFilter{}, everything)
	if err != nil {
		return masterState{}, err
	}
	tasksOf := map[string][]*store.Task{}
	for _, t := range tasks {
		tasksOf[t.FrameworkID] = append(tasksOf[t.FrameworkID], t.Task)
	}
	withTasks := func(f store.FrameworkStatus) framework { return newFramework(f, tasksOf[f.ID]) }
	flags, err := a.getFlags(r)
	return masterState{
		Version: mesosVersion, PID: "master@" + r.Host, Leader: "master@" + r.Host, Flags: flags.Flags,
		Agents: reachable(agents), Frameworks: convert(frameworks, withTasks), Completed: convert(completed, withTasks),
	}, err
}

func reachable(all []store.AgentStatus) (agents []agent) {
	for i := range all {
		if all[i].Closed != store.ClosedUnreachable {
			agents = append(agents, newAgent(&all[i]))
		}
	}
	return agents
}
