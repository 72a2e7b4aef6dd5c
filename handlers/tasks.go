package handlers

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/access"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

type taskRequest struct {
	ID           *string           `json:"id"`
	Name         string            `json:"name"`
	Role         string            `json:"role"`
	Resources    *resources.Input  `json:"resources" validate:"required"`
	Reserved     reservations      `json:"reserved"`
	Preemptible  bool              `json:"preemptible"`
	Priority     int32             `json:"priority"`
	Labels       pairs             `json:"labels"`
	Constraints  store.Constraints `json:"constraints"`
	TimeLimit    *seconds          `json:"time_limit_seconds"`
	LeaseSeconds seconds           `json:"lease_seconds" validate:"gte=0,lte=31536000"`
	Command      *store.Command    `json:"command"`
	After        []string          `json:"after"`
	Requeue      int               `json:"requeue"`
}

func taskSpecs(requests []taskRequest, l problem.List) ([]store.TaskSpec, error) {
	specs := make([]store.TaskSpec, len(requests))
	for i := range requests {
		req, at := &requests[i], func(field string) string { return l.At(i, field) }
		if err := problem.Validate(req, l, i); err != nil {
			return nil, err
		}
		whole, err := combine(req.Resources, req.Reserved, at)
		if err != nil {
			return nil, err
		}
		limit, err := timeLimit(at("time_limit_seconds"), req.TimeLimit)
		if err != nil {
			return nil, err
		}
		request := resources.Request{Resources: whole, Exact: req.Reserved != nil || len(whole.Reserved) > 0}
		specs[i] = store.TaskSpec{
			ID: idOrNew(req.ID), Name: req.Name, Role: req.Role, Shape: &store.Shape{Request: request, Constraints: req.Constraints},
			Preemptible: req.Preemptible, Priority: int(req.Priority), Labels: req.Labels, Lease: req.LeaseSeconds.duration(), TimeLimit: limit,
			Command: req.Command, After: req.After, Requeue: req.Requeue,
		}
	}
	return specs, nil
}

// newTaskReply has what every reader may see.
func newTaskReply(t store.TaskStatus) wire.Task {
	shown := t.Resources()
	reply := wire.Task{
		ID: t.ID, Name: t.Name, FrameworkID: t.FrameworkID, Role: t.Role, User: t.User,
		Version: t.Version, State: wire.TaskState(t.State), Reason: string(t.Reason),
		Resources: bundleOf(shown.Whole()), Reserved: reservedOf(shown), Preemptible: t.Preemptible, Priority: t.Priority,
		Labels: t.Labels, Constraints: constraintsOf(t.Shape.Constraints), TimeLimit: secondsOf(t.TimeLimit), Lease: secondsOf(t.Lease),
		AgentID: t.AgentID, Hostname: t.Hostname, GPUIndices: t.Grant.GPUIndices, HoldAgentID: t.HoldAgentID,
		SubmittedAt: stamp(t.SubmittedAt), PlacedAt: stamp(t.PlacedAt), EndedAt: stamp(t.EndedAt),
		DeadlineAt: stamp(t.Deadline()), KillAt: stamp(t.KillAt), LeaseExpiresAt: stamp(t.LeaseExpiresAt),
		After: t.After, Blocked: t.Blocked, Requeue: t.Requeue, Attempt: t.Attempt(), Earlier: convert(t.Earlier, newAttemptReply), HasCommand: t.Command != nil,
	}
	if t.Copies != nil {
		reply.CopyOf, reply.Index = t.Copies.ID, &t.Index
	}
	if t.Exit != nil {
		reply.ExitCode = t.Exit.Code
	}
	if t.Gang != 0 {
		reply.Gang, reply.GangID = true, gangID(t.Task)
		reply.GangRank, reply.GangSize = new(t.GangRank()), t.GangSize
		reply.Same, reply.EndTogether = t.Same, t.EndTogether
	}
	return reply
}

func gangID(t *store.Task) string {
	if t.Gang == 0 {
		return ""
	}
	return "g-" + strconv.FormatUint(t.Gang, 10)
}

func newAttemptReply(a store.Attempt) wire.Attempt {
	return wire.Attempt{AgentID: a.AgentID, PlacedAt: stamp(a.PlacedAt), EndedAt: stamp(a.EndedAt), Reason: string(a.Reason)}
}

// taskState reads a state in any letter case, with or without its prefix.
func (q *query) taskState(text string) store.TaskState {
	state := store.TaskState("TASK_" + strings.TrimPrefix(strings.ToUpper(text), "TASK_"))
	if state.Check() != nil {
		q.fail("state", store.TaskState(text).Check().Error())
	}
	return state
}

func (q *query) role() string {
	role := q.text("role")
	if err := store.CheckRole(role); err != nil && role != "" {
		q.fail("role", err.Error())
	}
	return role
}

func (q *query) taskFilter() store.TaskFilter {
	filter := store.TaskFilter{Active: q.flag("active"), Role: q.role(), AgentID: q.text("agent"), User: q.text("user"), Name: q.text("name")}
	filter.CopyOf = q.text("copy_of")
	if q.values.Has("active") && q.values.Has("state") {
		q.fail("active", `cannot be given beside "state"; list the states that you want there`)
	}
	if q.values.Has("active") && !filter.Active {
		filter.States = []store.TaskState{store.TaskFinished, store.TaskFailed, store.TaskKilled, store.TaskLost}
	}
	for _, states := range q.all("state") {
		for state := range strings.SplitSeq(states, ",") {
			if strings.EqualFold(state, "active") {
				filter.Active = true
			} else {
				filter.States = append(filter.States, q.taskState(state))
			}
		}
	}
	for _, label := range q.all("label") {
		key, value, ok := strings.Cut(label, ":")
		if !ok {
			q.fail("label", fmt.Sprintf("%.40q is not KEY:VALUE", label))
		}
		filter.Labels = append(filter.Labels, store.Label{Key: key, Value: value})
	}
	return filter
}

func (a *api) listTasks(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	filter, page := q.taskFilter(), q.page()
	filter.FrameworkID = idOf(r)
	// The router lets the id in /v1/frameworks//tasks be empty, which must not select every framework.
	if r.URL.Path == "/v1/tasks" {
		filter.FrameworkID, filter.ID = q.text("framework"), q.text("id")
	} else if filter.FrameworkID == "" {
		return noRoute(w, r)
	}
	if err := q.err(); err != nil {
		return err
	}
	tasks, next, err := a.Store.Tasks(r.Context(), filter, page)
	if err != nil {
		return err
	}
	list := viewerOf(r).list(tasks)
	list.Next = next
	return respond.JSON(w, http.StatusOK, list)
}

func (a *api) getTask(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	framework, id := idOf(r), pathParam(r, "task")
	span, state := q.span("wait", maxWait), q.taskState(cmp.Or(q.text("state"), string(store.TaskPending)))
	if err := q.err(); err != nil {
		return err
	}
	if err := a.wait(r, span, func(patience context.Context) error {
		return a.Store.AwaitTasks(patience, framework, []string{id}, state)
	}); err != nil {
		return err
	}
	return answer(w, r, a.Store.View, viewerOf(r).task, func(s *store.State) (store.TaskStatus, error) { return s.Task(framework, id) })
}

type taskPatch struct {
	State     store.TaskState `json:"state"`
	IfState   store.TaskState `json:"if_state"`
	TimeLimit *seconds        `json:"time_limit_seconds"`
	Priority  *int32          `json:"priority"`
}

func (req *taskPatch) onlyReprioritises() bool {
	return req.Priority != nil && req.State == "" && req.TimeLimit == nil
}

func (a *api) patchTask(w http.ResponseWriter, r *http.Request) error {
	req, err := decode[taskPatch](w, r)
	if err != nil {
		return err
	}
	limit, err := changedTimeLimit("time_limit_seconds", req.TimeLimit)
	if err != nil {
		return err
	}
	caller, framework, id := visitOf(r).caller, idOf(r), pathParam(r, "task")
	patch := store.TaskPatch{State: req.State, IfState: req.IfState, TimeLimit: limit, MayRaise: caller.Level == access.Admin}
	if req.Priority != nil {
		patch.Priority = new(int(*req.Priority))
	}
	return answer(w, r, a.update, viewerOf(r).task, func(s *store.State) (store.TaskStatus, error) {
		asLead, err := onlyLeads(s, caller, framework, id)
		if err != nil {
			return store.TaskStatus{}, err
		}
		if asLead && !req.onlyReprioritises() {
			return store.TaskStatus{}, errLeadsOnlyReprioritise(caller)
		}
		patch.Passive = asLead
		return s.PatchTask(framework, id, patch)
	})
}
