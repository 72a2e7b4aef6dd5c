package client

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rs/xid"

	"github.com/allot/allot/api"
)

func taskPath(framework, id string) string {
	return frameworkPath(framework) + "/tasks/" + url.PathEscape(id)
}

// idOrNew makes the id here and not on the server, so that a repeat of the call finds what the first attempt made.
func idOrNew(id string) string {
	if id == "" {
		return xid.New().String()
	}
	return id
}

func withIDs(specs []api.TaskSpec) []api.TaskSpec {
	specs = slices.Clone(specs)
	for i := range specs {
		specs[i].ID = idOrNew(specs[i].ID)
	}
	return specs
}

func identified(s api.Submission) api.Submission {
	if s.Tasks == nil {
		s.ID = idOrNew(s.ID)
	}
	s.Tasks = withIDs(s.Tasks)
	return s
}

// Submit queues all of a submission's tasks or none. It returns when all are placed or wait has passed,
// which may be up to five minutes. Tasks that exist with the same ids and content are returned as they stand.
func (c *Client) Submit(ctx context.Context, framework string, submission api.Submission, wait time.Duration) ([]api.Task, error) {
	r := request{method: http.MethodPost, path: frameworkPath(framework) + "/tasks", query: queryOf("wait", seconds(wait)), wait: max(wait, 0)}
	reply, err := send[api.TaskList](ctx, c, r, identified(submission))
	return reply.Tasks, err
}

// Task returns one task, which may have ended.
func (c *Client) Task(ctx context.Context, framework, id string) (api.Task, error) {
	return get[api.Task](ctx, c, taskPath(framework, id), nil)
}

// Outcome returns how far a task has got, or all the copies of a submission, once none is left or wait has passed.
func (c *Client) Outcome(ctx context.Context, framework, id string, wait time.Duration) (api.Outcome, error) {
	r := request{method: http.MethodGet, path: taskPath(framework, id) + "/outcome", query: queryOf("wait", seconds(wait)), wait: max(wait, 0)}
	return fetch[api.Outcome](ctx, c, r)
}

// TaskFilter selects the tasks that match all of its fields. An empty field selects all.
type TaskFilter struct {
	Framework string
	// Role covers its subtree.
	Role              string
	User, Agent, Name string
	// CopyOf selects the copies of a submission.
	CopyOf string
	States []api.TaskState
	// Active adds every state that is not an end to States.
	Active bool
	Labels map[string]string
}

func (f TaskFilter) query() url.Values {
	query := queryOf("framework", f.Framework, "role", f.Role, "user", f.User, "agent", f.Agent, "name", f.Name, "copy_of", f.CopyOf)
	for _, state := range f.States {
		query.Add("state", string(state))
	}
	if f.Active {
		query.Add("state", "active")
	}
	for key, value := range f.Labels {
		query.Add("label", key+":"+value)
	}
	return query
}

// Tasks returns the tasks that match, in the order of their ids.
func (c *Client) Tasks(ctx context.Context, filter TaskFilter) ([]api.Task, error) {
	return c.listTasks(ctx, filter.query())
}

// TasksWithID finds a task whose framework is not known. An id is unique only within a framework, so there may be several.
func (c *Client) TasksWithID(ctx context.Context, id string) ([]api.Task, error) {
	if id == "" {
		return nil, errNoID
	}
	return c.listTasks(ctx, queryOf("id", id))
}

func (c *Client) listTasks(ctx context.Context, query url.Values) ([]api.Task, error) {
	return list(ctx, c, "/v1/tasks", query, func(page *api.TaskList) (*[]api.Task, *string) { return &page.Tasks, &page.Next })
}

// UpdateTask reports a task's state or edits it, and renews its lease.
func (c *Client) UpdateTask(ctx context.Context, framework, id string, patch api.TaskPatch) (api.Task, error) {
	path := taskPath(framework, id)
	// A patch with IfState is refused once it has itself moved the task on.
	recognise := func(refusal error) ([]byte, error) {
		if patch.IfState == "" || Code(refusal) != api.CodeConflict {
			return nil, refusal
		}
		var task api.Task
		body, err := c.do(ctx, request{method: http.MethodGet, path: path})
		if err != nil || json.Unmarshal(body, &task) != nil || task.State != patch.State || task.Reason != "" && patch.IfState != api.TaskKilling {
			return nil, refusal
		}
		return body, nil
	}
	return send[api.Task](ctx, c, request{method: http.MethodPatch, path: path, recognise: recognise}, patch)
}

// CancelTask ends a task. One that is placed keeps its resources until its client reports an end or grace has passed.
func (c *Client) CancelTask(ctx context.Context, framework, id string, grace time.Duration) error {
	return c.remove(ctx, taskPath(framework, id), queryOf("grace_seconds", seconds(grace)))
}

// CancelTasks cancels the tasks that match and that the caller has a right to, and counts them. An empty filter is
// refused. The call is not repeated if it may have arrived, since tasks submitted meanwhile would match too.
func (c *Client) CancelTasks(ctx context.Context, filter TaskFilter, grace time.Duration) (int, error) {
	query := filter.query()
	if grace > 0 {
		query.Set("grace_seconds", seconds(grace))
	}
	reply, err := fetch[api.Deleted](ctx, c, request{method: http.MethodDelete, path: "/v1/tasks", query: query, once: true})
	return reply.Deleted, err
}

// Explain says why a task waits, and when it is expected to start.
func (c *Client) Explain(ctx context.Context, framework, id string) (api.Explanation, error) {
	return get[api.Explanation](ctx, c, taskPath(framework, id)+"/explain", nil)
}

// QueueFilter selects waiting tasks. An empty field selects all, and Role covers its subtree.
type QueueFilter struct{ Framework, Role, User string }

// Queue returns the first 10,000 waiting tasks that match, in the expected order of starting.
func (c *Client) Queue(ctx context.Context, filter QueueFilter) (api.Queue, error) {
	return get[api.Queue](ctx, c, "/v1/queue", queryOf("framework", filter.Framework, "role", filter.Role, "user", filter.User, "limit", pageSize))
}
