package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/allot/allot/internal/resources"
)

// TaskState is where a task is in its life.
type TaskState string

// The states of a task.
const (
	TaskPending     TaskState = "TASK_PENDING"
	TaskStaging     TaskState = "TASK_STAGING"
	TaskStarting    TaskState = "TASK_STARTING"
	TaskRunning     TaskState = "TASK_RUNNING"
	TaskKilling     TaskState = "TASK_KILLING"
	TaskUnreachable TaskState = "TASK_UNREACHABLE"
	TaskFinished    TaskState = "TASK_FINISHED"
	TaskFailed      TaskState = "TASK_FAILED"
	TaskKilled      TaskState = "TASK_KILLED"
	TaskLost        TaskState = "TASK_LOST"
)

// taskStates lists the states in the one direction that a task can move.
var taskStates = [...]TaskState{
	TaskPending, TaskStaging, TaskStarting, TaskRunning, TaskKilling, TaskUnreachable,
	TaskFinished, TaskFailed, TaskKilled, TaskLost,
}

func (st TaskState) rank() int { return slices.Index(taskStates[:], st) }

// Check reports why st is not a state.
func (st TaskState) Check() error {
	if st.rank() < 0 {
		return fmt.Errorf("%.40q is not one of %v", st, taskStates)
	}
	return nil
}

// Ended reports whether the state is final.
func (st TaskState) Ended() bool {
	return st == TaskFinished || st == TaskFailed || st == TaskKilled || st == TaskLost
}

// Reason says why Allot ended a task, or is ending it.
type Reason string

// The reasons for which Allot ends a task.
const (
	ReasonPreempted        Reason = "preempted"
	ReasonDeleted          Reason = "deleted"
	ReasonLeaseExpired     Reason = "lease_expired"
	ReasonTimeLimit        Reason = "time_limit"
	ReasonGangMemberEnded  Reason = "gang_member_ended"
	ReasonAgentRemoved     Reason = "agent_removed"
	ReasonFrameworkRemoved Reason = "framework_removed"
	ReasonAgentLost        Reason = "agent_lost"
	ReasonDependencyFailed Reason = "dependency_failed"
	ReasonMemoryLimit      Reason = "memory_limit"
	ReasonPrincipalRemoved Reason = "principal_removed"
)

// TaskSpec is what a client says about a task.
type TaskSpec struct {
	ID string `json:"id"`
	// Name is for people, and need not be unique.
	Name string `json:"name,omitzero"`
	// Role may be empty in a call, if the framework or the offers leave no choice.
	Role        string            `json:"role"`
	Shape       *Shape            `json:"shape"`
	Preemptible bool              `json:"preemptible,omitzero"`
	Priority    int               `json:"priority,omitzero"`
	Labels      map[string]string `json:"labels,omitempty"`
	// Lease is how long the task lasts without a sign of life from its client. Zero is for ever.
	Lease time.Duration `json:"lease_ns,omitzero"`
	// TimeLimit is how long the task may run, from its placement. Zero is for ever.
	TimeLimit time.Duration `json:"time_limit_ns,omitzero"`
	// Same lists the attributes in which the agents of its gang must agree.
	Same []string `json:"same,omitempty"`
	// EndTogether stops the rest of its gang if it fails or is lost.
	EndTogether bool `json:"end_together,omitzero"`

	// Copies and Index say which copy of which submission it is, if it is one. A retry need not match them.
	Copies *Copies `json:"copies,omitzero"`
	Index  int     `json:"index,omitzero"`
	// After has the ids of the tasks and submissions that must finish first.
	After []string `json:"after,omitempty"`
	// Requeue is how often it is queued again after an eviction or a lost machine.
	Requeue int `json:"requeue,omitzero"`
	// Command needs a Submitter in the shape. It is stored in a record of its own.
	Command *Command `json:"-"`
}

// editable is the part of a spec that rules and later calls can change.
type editable struct {
	TimeLimit time.Duration `json:"time_limit_ns,omitzero"`
	Priority  int           `json:"priority,omitzero"`
}

func (spec *TaskSpec) editable() editable { return editable{spec.TimeLimit, spec.Priority} }

// edit changes a task's record, and remembers what was submitted.
func (t *Task) edit(to editable) {
	if to != t.editable() {
		t.Original = cmp.Or(t.Original, new(t.editable()))
		t.TimeLimit, t.Priority = to.TimeLimit, to.Priority
	}
}

// Task is the record of a task.
type Task struct {
	TaskSpec
	// Seq is unique, and orders tasks by age.
	Seq         uint64 `json:"seq"`
	FrameworkID string `json:"framework_id"`
	// Version rises with each change that its framework is told of.
	Version uint64 `json:"version,omitzero"`
	// User is that of its framework, until the task ends.
	User string `json:"user,omitzero"`
	// Gang is the Seq of the first task of its gang, or zero.
	Gang     uint64    `json:"gang,omitzero"`
	GangSize int       `json:"gang_size,omitzero"`
	State    TaskState `json:"state"`
	Reason   Reason    `json:"reason,omitzero"`
	// Blocked says that it waits for other tasks: for those in After, or for the rest of its gang to be queued again.
	Blocked bool      `json:"blocked,omitzero"`
	Earlier []Attempt `json:"earlier,omitempty"`
	// CommandSeq names the record of its command.
	CommandSeq uint64 `json:"command_seq,omitzero"`
	Peers      *Peers `json:"peers,omitzero"`
	Exit       *Exit  `json:"exit,omitzero"`

	AgentID  string          `json:"agent_id,omitzero"`
	Hostname string          `json:"hostname,omitzero"`
	Grant    resources.Grant `json:"grant,omitzero"`
	// GPUModel is that of its agent when it was placed, if it has GPUs.
	GPUModel string `json:"gpu_model,omitzero"`

	SubmittedAt time.Time `json:"submitted_at"`
	PlacedAt    time.Time `json:"placed_at,omitzero"`
	KillAt      time.Time `json:"kill_at,omitzero"`
	EndedAt     time.Time `json:"ended_at,omitzero"`
	// EndedSeq orders the history.
	EndedSeq uint64 `json:"ended_seq,omitzero"`
	// Original is what was submitted, if it has been changed since. A retry may match either.
	Original *editable `json:"original,omitzero"`
}

// HoldsResources reports whether the task is placed and has not ended.
func (t *Task) HoldsResources() bool { return t.State != TaskPending && !t.State.Ended() }

// TakesTurn reports whether the task waits for resources, and for no other task.
func (t *Task) TakesTurn() bool { return t.State == TaskPending && !t.Blocked }

// runsCommand reports whether the task may have processes, which only its agent can know to be gone.
func (t *Task) runsCommand() bool { return t.Command != nil && t.HoldsResources() }

// HasRun reports whether the task's command may have started, in its present attempt.
func (t *Task) HasRun() bool {
	return t.AgentID != "" && (t.Exit == nil || t.Exit.Code != nil || t.State == TaskLost)
}

// Resources returns what the task was granted, or if it never was, what it asks for.
func (t *Task) Resources() *resources.Resources {
	if t.AgentID == "" {
		return &t.Shape.Request.Resources
	}
	return &t.Grant.Resources
}

// yields reports whether the task's resources can be taken back, or are on their way back.
func (t *Task) yields() bool { return t.Preemptible || t.State == TaskKilling }

func (t *Task) place(a *Agent, grant resources.Grant, now time.Time) {
	t.State = TaskStaging
	t.AgentID = a.ID
	t.Hostname = a.Hostname
	t.Grant = grant
	t.PlacedAt = now
	if len(grant.GPUIndices) > 0 {
		t.GPUModel = a.Attributes[resources.ModelAttribute]
	}
}

// TaskStatus is a task with what the state knows of it but does not store.
type TaskStatus struct {
	*Task
	HoldAgentID    string
	LeaseExpiresAt time.Time
}

type task struct {
	record    *Task
	framework *framework
	// member is nil once the task has ended, and agent unless it holds resources.
	member   *member
	agent    *agent
	position int // in agent.tasks

	hold        *Hold
	noHoldUntil time.Time
	// guess is how long it is expected to run, once it is placed.
	guess time.Duration
	// mirrored says that the mirror has the task in its queue.
	mirrored bool
	// parked says that it has ended, and is kept past its framework's history.
	parked bool
	// copies is the outcome of its submission, and awaited its own once a task has waited for it.
	copies, awaited *outcome
	dependency      *dependency

	leaseTimer    timer
	killTimer     timer
	deadlineTimer timer
	// watchers counts the open waits, which keep the lease alive.
	watchers int
}

// state returns the state that the task's client sees. Being unreachable is not
// in the record, so that the agent's return restores the task as it was.
func (t *task) state() TaskState {
	if t.agent != nil && t.agent.record.Unreachable {
		return TaskUnreachable
	}
	return t.record.State
}

func (s *State) status(t *task) TaskStatus {
	status := TaskStatus{Task: t.record, LeaseExpiresAt: s.due(&t.leaseTimer)}
	if state := t.state(); state != t.record.State {
		status.Task = new(*t.record)
		status.State = state
	}
	if t.hold != nil && t.hold.Agent != nil {
		status.HoldAgentID = t.hold.Agent.ID
	}
	return status
}

func (s *State) statuses(tasks []*task) []TaskStatus {
	statuses := make([]TaskStatus, len(tasks))
	for i, t := range tasks {
		statuses[i] = s.status(t)
	}
	return statuses
}

// check skips what the spec shares with one that is checked, as the copies of a task do.
func (spec *TaskSpec) check(checked *TaskSpec) error {
	err := cmp.Or(inField("id", CheckID(spec.ID)), inField("name", checkName(spec.Name)), checkRequeue(spec.Requeue))
	if err == nil && (spec.Shape != checked.Shape || spec.Command != checked.Command) {
		request := &spec.Shape.Request
		err = cmp.Or(inField("resources", request.Check()), inField("reserved", checkReservations(&request.Resources)), spec.Shape.Constraints.check(), spec.checkCommand())
	}
	if err := cmp.Or(err, inField("labels", checkPairs(spec.Labels)), checkNotNegative(spec.TimeLimit)); err != nil || spec.Role == "" {
		return err
	}
	return inField("role", CheckRole(spec.Role))
}

// difference names a field for which spec could not have made the task, or is "".
func (spec *TaskSpec) difference(t *Task) string {
	edited := t.editable()
	if t.Original != nil && spec.editable() == *t.Original {
		edited = *t.Original
	}
	return cmp.Or(
		unless(spec.Role == "" || spec.Role == t.Role, "role"),
		resourceDifference(&spec.Shape.Request.Resources, &t.Shape.Request.Resources),
		unless(spec.Shape.Constraints.equal(t.Shape.Constraints), "constraints"),
		unless(spec.Command.equal(t.Command) && equalOrNil(spec.Shape.Submitter, t.Shape.Submitter), "command"),
		unless(spec.Shape.equal(t.Shape), "resources"),
		unless(slices.Equal(spec.After, t.After), "after"),
		unless(spec.Requeue == t.Requeue, "requeue"),
		unless(spec.Preemptible == t.Preemptible, "preemptible"),
		unless(spec.Priority == edited.Priority, "priority"),
		unless(spec.TimeLimit == edited.TimeLimit, "time_limit_seconds"),
		unless(spec.Name == t.Name, "name"),
		unless(spec.Lease == t.Lease, "lease_seconds"),
		unless(maps.Equal(spec.Labels, t.Labels), "labels"),
		unless(spec.EndTogether == t.EndTogether, "end_together"),
		unless(spec.hasGangTermsOf(&t.TaskSpec), "same"),
	)
}

// matchTasks checks specs against a framework's tasks. It returns those that
// exist already, by position, and the positions of the others.
func (s *State) matchTasks(f *framework, specs []TaskSpec) (tasks []*task, fresh []int, err error) {
	tasks = make([]*task, len(specs))
	fresh = make([]int, 0, len(specs))
	seen := make(map[string]struct{}, len(specs))
	checked := &TaskSpec{}
	for i := range specs {
		spec := &specs[i]
		err := spec.check(checked)
		old, exists := f.tasks.Get(spec.ID)
		seen[spec.ID] = struct{}{}
		switch {
		case err != nil:
		case len(seen) <= i:
			err = invalid("id", fmt.Sprintf("%q is listed twice", spec.ID))
		case !exists:
			fresh = append(fresh, i)
		case spec.difference(old.record) != "":
			err = conflict(fmt.Sprintf("the framework %q already has a task %q with other content in %q; choose another id",
				f.record.ID, spec.ID, spec.difference(old.record)))
		}
		if err != nil {
			return nil, nil, atItem(i, err)
		}
		tasks[i], checked = old, spec
	}
	return tasks, fresh, nil
}
