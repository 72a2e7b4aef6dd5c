package trace

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// SLS's default sizes.
var (
	containerSize = resources.Scalars{}.With(resources.CPUs, resources.One).With(resources.Mem, 1024*resources.One)
	nodeSize      = resources.Scalars{}.With(resources.CPUs, 10*resources.One).With(resources.Mem, 10240*resources.One)
)

// hadoop reads the jobs of YARN's Scheduler Load Simulator and of Rumen.
type hadoop struct {
	*builder
	// hosts is a set of "/rack/host".
	hosts map[string]bool
	rumen bool
	// repeats counts the further uses of a job's id.
	repeats map[string]int
}

// yarnJob is a job as both forms describe it.
type yarnJob struct {
	name, queue string
	line        int
	start, end  time.Duration
	master      resources.Scalars
	tasks       []Batch
}

func (b *builder) readHadoop() error {
	h := &hadoop{builder: b, hosts: map[string]bool{}, repeats: map[string]int{}}
	if err := b.objects(h.readObject); err != nil || b.Tasks == 0 {
		return err
	}
	if first := b.FirstSubmission(); h.rumen && first >= calendarTimes/1000 && first < calendarTimes/100 {
		b.note("its times look like seconds since 1970, but Rumen's are read as milliseconds")
	}
	if first := b.FirstSubmission(); h.rumen || first >= calendarTimes {
		b.startAt(first)
	}
	ids := idSet{}
	for _, path := range slices.Sorted(maps.Keys(h.hosts)) {
		at := strings.LastIndexByte(path, '/')
		b.Hosts = append(b.Hosts, yarnNode(ids, strings.Trim(path[:at+1], "/"), path[at+1:], nodeSize))
	}
	return nil
}

func yarnNode(ids idSet, rack, name string, size resources.Scalars) store.AgentSpec {
	return store.AgentSpec{ID: ids.claim(name), Hostname: name, Resources: unreserved(size), Attributes: map[string]string{"rack": rack}}
}

func (h *hadoop) readObject(o *object) error {
	switch {
	case o.has("jobID"):
		h.rumen = true
		return h.readRumenJob(o)
	case o.has("num.nodes"):
		nodes := o.count("num.nodes", maxAgents)
		racks := min(o.count("num.racks", maxAgents), nodes)
		for i := range nodes {
			h.hosts[fmt.Sprintf("/rack%d/node%d", i%racks, i)] = true
		}
		return nil
	case o.has("job.tasks") || o.has("job.id") || o.has("job.start.ms") || o.has("job.queue.name"):
		return h.readSLSJob(o)
	case len(o.members) == 0:
		return nil
	}
	return errors.New(`this is neither an SLS job, which has "job.tasks", nor a Rumen job, which has "jobID"`)
}

func (h *hadoop) readSLSJob(o *object) error {
	job := yarnJob{
		queue: o.text("job.queue.name"), line: o.line, start: o.milliseconds("job.start.ms"), end: o.milliseconds("job.end.ms"),
		master: o.size("am.", containerSize, "type"),
	}
	if o.text("job.label.expression") != "" {
		h.note("job.label.expression is ignored")
	}
	if err := o.each("job.tasks", func(task *object) error { return h.readContainer(task, &job) }); err != nil {
		return err
	}
	if len(job.tasks) == 0 {
		h.note(fmt.Sprintf("line %d: the job has no tasks, and is left out", o.line))
		return nil
	}
	copies := o.count("job.count", MaxTasks/10)
	for range copies {
		job.name = o.text("job.id")
		if job.name == "" || copies > 1 {
			job.name = h.runningNumber()
		}
		if err := h.addJob(&job); err != nil {
			return err
		}
	}
	return nil
}

func (h *hadoop) runningNumber() string {
	for n := len(h.Jobs); ; n++ {
		if _, taken := h.jobs[jobName{name: strconv.Itoa(n)}]; !taken {
			return strconv.Itoa(n)
		}
	}
}

func (h *hadoop) readContainer(o *object, job *yarnJob) (err error) {
	batch := Batch{Line: o.line, Count: o.count("count", MaxTasks), Stage: Map}
	switch kind := strings.ToLower(o.text("container.type")); kind {
	case "reduce":
		batch.Stage = Reduce
	case "", "map":
	default:
		o.check("container.type", fmt.Errorf("%.40q is neither map nor reduce", kind))
	}
	switch {
	case o.has("container.duration.ms"):
		batch.Duration = o.milliseconds("container.duration.ms")
	case o.has("duration.ms"):
		batch.Duration = o.milliseconds("duration.ms")
	case o.has("container.start.ms"):
		batch.Duration = o.milliseconds("container.end.ms") - o.milliseconds("container.start.ms")
	}
	if batch.Duration <= 0 {
		return errors.New("the container needs container.duration.ms above 0, or container.end.ms after container.start.ms")
	}
	if o.number("container.request.delay", 0) > 0 {
		h.note("container.request.delay is ignored")
	}
	h.addHost(o.text("container.host"))
	batch.Shape, err = h.shape(o.size("container.", containerSize,
		"host", "type", "priority", "start.ms", "end.ms", "duration.ms", "execution.type", "allocation.id", "request.delay"))
	job.tasks = append(job.tasks, batch)
	return err
}

func (h *hadoop) addHost(path string) {
	if path != "" {
		h.hosts[path] = true
	}
}

func (h *hadoop) readRumenJob(o *object) error {
	job := yarnJob{name: o.text("jobID"), queue: o.text("queue"), line: o.line, master: containerSize}
	job.start, job.end = knownTime(o, "submitTime"), knownTime(o, "finishTime")
	whole := job.start >= 0
	read := func(name string, stage Stage) error {
		return o.each(name, func(task *object) error {
			batch, err := h.readRumenTask(task, stage)
			job.tasks = append(job.tasks, batch)
			whole = whole && batch.Duration >= 0
			return err
		})
	}
	if err := cmp.Or(read("mapTasks", Map), read("reduceTasks", Reduce)); err != nil {
		return err
	}
	if !whole || len(job.tasks) == 0 {
		h.note(fmt.Sprintf("line %d: the job %.60q is left out, since it has no tasks or some of its times are unknown", o.line, job.name))
		return nil
	}
	return h.addJob(&job)
}

// readRumenTask reads a task's last attempt. The duration is negative if there is none, or it is unknown.
func (h *hadoop) readRumenTask(o *object, stage Stage) (batch Batch, err error) {
	batch = Batch{Line: o.line, Count: 1, Stage: stage, Duration: -1}
	batch.Shape, err = h.shape(containerSize)
	if err != nil {
		return batch, err
	}
	err = o.each("attempts", func(attempt *object) error {
		h.addHost(attempt.text("hostName"))
		start := knownTime(attempt, "startTime")
		batch.Duration = knownTime(attempt, "finishTime") - start
		if start < 0 {
			batch.Duration = -1
		}
		return nil
	})
	return batch, err
}

// knownTime returns a time of Rumen's, which is negative if it is unknown.
func knownTime(o *object, name string) time.Duration {
	if o.number(name, -1) < 0 {
		return -1
	}
	return o.milliseconds(name)
}

// freeName tells apart jobs that have the same id. Hadoop runs each of them, and its own sample for Gridmix has some.
func (h *hadoop) freeName(job *yarnJob) string {
	name := job.name
	for {
		if _, taken := h.jobs[jobName{name: name}]; !taken {
			break
		}
		h.repeats[job.name]++
		name = job.name + "." + strconv.Itoa(h.repeats[job.name]+1)
	}
	if name != job.name {
		h.noteLine(job.line, "an earlier job has the same id, so this one's gets a suffix such as .2")
	}
	return name
}

func (h *hadoop) addJob(job *yarnJob) error {
	shape, err := h.shape(job.master)
	if err != nil {
		return fmt.Errorf("the job's master: %w", err)
	}
	index, role := h.job(h.freeName(job), ""), roleOfQueue(job.queue)
	h.Jobs[index].Start, h.Jobs[index].End = job.start, job.end
	for i, batch := range append([]Batch{{Shape: shape, Line: job.line, Count: 1, Stage: Master}}, job.tasks...) {
		batch.ID = [...]string{Master: "master", Map: "map", Reduce: "reduce"}[batch.Stage]
		if i > 0 {
			batch.ID += strconv.Itoa(i)
		}
		batch.Job, batch.Role, batch.Submit = index, role, job.start
		if err := h.add(batch); err != nil {
			return err
		}
	}
	return nil
}

func roleOfQueue(queue string) string {
	if queue == "" || queue == "root" {
		return resources.Unreserved
	}
	return strings.ReplaceAll(strings.TrimPrefix(queue, "root."), ".", "/")
}
