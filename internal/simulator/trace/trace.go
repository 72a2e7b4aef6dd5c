// Package trace reads the simulator's inputs: workloads, clusters and policies.
//
// The form of a file is told from its content. Whatever cannot be read with
// certainty is an error that names the file, the line and the cause; whatever is
// passed over leaves a note.
package trace

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

const (
	// MaxTasks and maxAgents keep a mistyped count from exhausting memory.
	MaxTasks  = 20_000_000
	maxAgents = 1_000_000
	// maxSpan bounds every time in a trace, so that their sums fit a [time.Duration].
	maxSpan = 80 * 365 * 24 * time.Hour
)

// Trace is a workload. Its times count from Origin.
type Trace struct {
	File    string
	Origin  time.Time
	Jobs    []Job
	Batches []Batch
	// Tasks is the sum of the batches' counts.
	Tasks int
	// Hosts is the cluster that an SLS or Rumen trace implies.
	Hosts []store.AgentSpec
	// Processors is the size of the machine that an SWF log names, or zero.
	Processors int
	// UsersApart says that the trace names users apart from roles. In a log, each role is most often one user.
	UsersApart bool
	Notes      []string
}

// Job is the tasks of one framework.
type Job struct {
	// Name is the trace's id, and ID the nearest to it that a framework can have.
	Name, ID string
	// User is empty if the trace names none.
	User  string
	Roles []string
	// Start and End are as the trace recorded them.
	Start, End time.Duration
}

// IsCalled reports whether a name means the job. That of a role means each user's own job in it.
func (j *Job) IsCalled(name string) bool { return j.Name == name || j.Name == ownJob(j.User, name) }

// Stage says what a task waits for before it is submitted.
type Stage uint8

const (
	// Timed tasks are submitted at their time.
	Timed Stage = iota
	// Master is submitted at its time, and lasts until the rest of its job has ended.
	Master
	// Map tasks are submitted when their master is placed.
	Map
	// Reduce tasks are submitted when the maps have ended.
	Reduce
)

// Batch is tasks that are submitted together. They are equal, unless some are larger.
type Batch struct {
	ID, Role         string
	Shape            *store.Shape
	Submit, Duration time.Duration
	// TimeLimit is how long each task may run. Zero is no limit.
	TimeLimit         time.Duration
	Job, Line         int
	Count, Priority   int
	Stage             Stage
	Gang, Preemptible bool
	// EndTogether and Same are the terms of a gang.
	EndTogether bool
	Same        []string
	// The first Larger tasks have LargerShape, where a job does not divide evenly among its nodes.
	Larger      int
	LargerShape *store.Shape
}

// ShapeOf returns the shape of the nth task, counted from 0.
func (b *Batch) ShapeOf(n int) *store.Shape {
	if n < b.Larger {
		return b.LargerShape
	}
	return b.Shape
}

// setRecordedLimit takes a limit from a log. A job that was let run past its limit must do so in a replay too.
func (b *Batch) setRecordedLimit(limit time.Duration) {
	if limit > 0 {
		b.TimeLimit = max(limit, b.Duration)
	}
}

// Options settle what a file leaves open.
type Options struct {
	Columns Columns
	// SizesOnly passes over ids, roles and times, so that a table need not have them.
	SizesOnly bool
	// DateOrder is "dmy", "mdy" or "ymd", and Decimal "point" or "comma". If empty, the file has to show it.
	DateOrder, Decimal string
	// Resources has the cluster's spelling of its resources, since a CSV header has no reliable letter case.
	Resources []string
	// Attributes has the same of its attributes.
	Attributes []string
}

// Read reads a trace in any of its forms.
func Read(path string, options Options) (*Trace, error) {
	src, err := open(path)
	if err != nil {
		return nil, err
	}
	return parseTrace(src, options)
}

func parseTrace(src *source, options Options) (*Trace, error) {
	b := &builder{
		source: src, Trace: Trace{File: src.path, Origin: time.Unix(0, 0).UTC()},
		jobs: map[jobName]int{}, ids: idSet{}, roles: map[string]string{}, shapes: map[string]*store.Shape{},
	}
	var err error
	switch {
	case src.isJSON():
		b.noteNoColumns(options)
		err = b.readHadoop()
	case src.isSWF():
		b.noteNoColumns(options)
		err = b.readSWF()
	default:
		err = b.readCSV(options)
	}
	if err == nil && b.Tasks == 0 {
		err = src.empty("tasks")
	}
	if err != nil {
		return nil, err
	}
	b.noteSimilar("roles", maps.Keys(b.roles))
	if b.UsersApart {
		b.noteSimilar("users", b.users())
	}
	trace := b.Trace
	trace.Notes = src.notes
	return &trace, nil
}

func (b *builder) noteNoColumns(options Options) {
	if len(options.Columns) > 0 {
		b.note("has no header, so --column and --role-column are ignored")
	}
}

// builder collects a trace, and lets equal roles and shapes share their memory.
type builder struct {
	*source
	Trace
	jobs   map[jobName]int
	ids    idSet
	roles  map[string]string
	shapes map[string]*store.Shape
	key    []byte
	// dated says that the submission times of a CSV file are dates.
	dated bool
}

// jobName tells jobs apart. Two users may well call theirs the same.
type jobName struct{ name, user string }

// job returns the position of a user's named job, which it adds if it is new.
func (b *builder) job(name, user string) int {
	i, known := b.jobs[jobName{name, user}]
	if !known {
		i = len(b.Jobs)
		b.jobs[jobName{name, user}] = i
		b.Jobs = append(b.Jobs, Job{Name: name, ID: b.ids.claim(name), User: user})
	}
	return i
}

// ownJob names the one job that a user has in a role.
func ownJob(user, role string) string {
	if user == "" {
		return role
	}
	return user + "@" + role
}

func (b *builder) add(batch Batch) error {
	b.Tasks += batch.Count
	if b.Tasks > MaxTasks {
		return fmt.Errorf("the trace has more than %d tasks, which is the limit", MaxTasks)
	}
	if role, known := b.roles[batch.Role]; known {
		batch.Role = role
	} else if err := store.CheckRole(batch.Role); err != nil {
		return err
	} else {
		b.roles[batch.Role] = batch.Role
	}
	if job := &b.Jobs[batch.Job]; !slices.Contains(job.Roles, batch.Role) {
		job.Roles = append(job.Roles, batch.Role)
	}
	b.Batches = append(b.Batches, batch)
	return nil
}

func (b *builder) shape(size resources.Scalars) (*store.Shape, error) {
	return b.shapeOn(size, "", nil)
}

// shapeOn returns the shape of tasks of a size, which if there are models run only on agents whose attribute is one of them.
func (b *builder) shapeOn(size resources.Scalars, attribute string, models []string) (*store.Shape, error) {
	b.key = resources.AppendText(size.AppendKey(b.key[:0]), attribute)
	for _, model := range models {
		b.key = resources.AppendText(b.key, model)
	}
	if shape := b.shapes[string(b.key)]; shape != nil {
		return shape, nil
	}
	if size.IsZero() {
		return nil, errors.New("the task asks for no resources; give it cpus, mem, disk, gpus or a resource:NAME")
	}
	shape := &store.Shape{Request: resources.Request{Resources: unreserved(size)}}
	if len(models) > 0 {
		constraint, err := store.NewConstraint(attribute, "in", models)
		if err != nil {
			return nil, err
		}
		shape.Constraints = store.Constraints{constraint}
	}
	b.shapes[string(b.key)] = shape
	return shape, shape.Request.Check()
}

// startAt makes a time of the trace, counted from 1970, its origin.
func (b *builder) startAt(first time.Duration) {
	b.Origin = b.Origin.Add(first)
	for i := range b.Batches {
		b.Batches[i].Submit -= first
	}
	for i := range b.Jobs {
		b.Jobs[i].Start -= first
		b.Jobs[i].End = max(b.Jobs[i].End-first, 0)
	}
}

// DropTimeLimits makes the trace one in which no task has a time limit.
func (t *Trace) DropTimeLimits() {
	for i := range t.Batches {
		t.Batches[i].TimeLimit = 0
	}
}

// FirstSubmission returns when the first task is submitted.
func (t *Trace) FirstSubmission() time.Duration {
	first := t.Jobs[0].Start
	for _, job := range t.Jobs {
		first = min(first, job.Start)
	}
	return first
}

func unreserved(size resources.Scalars) resources.Resources {
	return resources.Resources{Unreserved: resources.Bundle{Scalars: size}}
}
