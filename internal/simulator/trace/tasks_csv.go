package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

const (
	// modelAttribute is Alibaba's name for the model of a node's GPUs.
	modelAttribute = "model"
	// Times from here on, which is in 2001, are taken to count from 1970.
	calendarTimes = 1e9 * time.Second
)

// The headers by which a plain CSV and Alibaba's pods are known.
var (
	plainNames = []string{"id", "role", "submit_time", "duration_seconds", "cpus", "mem", "gpus"}
	podNames   = []string{"name", "cpu_milli", "creation_time", "deletion_time"}
)

func (b *builder) readCSV(options Options) error {
	t, err := newTable(b.source, options, slices.Concat(plainNames, podNames, sacctNames)...)
	if err != nil {
		return b.withHeaderAdvice(err)
	}
	b.Batches = make([]Batch, 0, t.mostRows())
	switch {
	case t.has("cpu_milli") && !t.has("submit_time"):
		err = b.readPods(t)
	case t.has(sacctNames...) && !t.has("id", "submit_time", "duration_seconds", "cpus"):
		err = b.readSacct(t)
	default:
		err = b.readPlain(t)
	}
	if err != nil || b.Tasks == 0 {
		return err
	}
	b.spanJobs()
	b.noteSerialDates()
	b.noteCompactDates()
	if first := b.FirstSubmission(); first >= calendarTimes || b.dated {
		b.startAt(first)
	}
	return nil
}

// withHeaderAdvice adds a way out to the error of a trace in which no header is known.
func (s *source) withHeaderAdvice(err error) error {
	switch {
	case !errors.Is(err, errNoHeader) || len(s.text) == 0:
		return err
	case sacctLook.Match(s.text):
		return fmt.Errorf("%w. If it is from sacct, run that with -P and without -n: %s", err, sacctCommand)
	}
	return fmt.Errorf("%w. If its columns have other names, give --column NAME=HEADER for each", err)
}

// spanJobs gives each job the times that it would have if none of its tasks waited.
func (b *builder) spanJobs() {
	for i := range b.Jobs {
		b.Jobs[i].Start = math.MaxInt64
	}
	for _, batch := range b.Batches {
		job := &b.Jobs[batch.Job]
		job.Start = min(job.Start, batch.Submit)
		job.End = max(job.End, batch.Submit+batch.Duration)
	}
}

func (b *builder) readPlain(t *table) error {
	var (
		id, role, job     = t.forReplay("id"), t.forReplay("role"), t.optional("job")
		submit, duration  = t.numbers(t.forReplay("submit_time")), t.numbers(t.forReplay("duration_seconds"))
		limit             = t.numbers(t.optional("time_limit_seconds"))
		count, priority   = t.numbers(t.optional("count")), t.numbers(t.optional("priority"))
		gang, preemptible = t.optional("gang"), t.optional("preemptible")
		same, endTogether = t.optional("same"), t.optional("end_together")
		user, models      = t.optional("user"), t.optional(resources.ModelAttribute)
		size, lines       = t.sizeColumns(), make(firstLines, t.mostRows())
	)
	b.UsersApart = user != absent
	return t.read(func(r *row) (err error) {
		batch := Batch{
			ID: r.id(id), Role: r.role(role), Line: r.line, Submit: b.moment(r, submit),
			Duration: r.span(duration, time.Second), TimeLimit: r.limit(limit, time.Second),
			Count: r.whole(count, 1, 1, MaxTasks), Priority: r.whole(priority, 0, math.MinInt32, math.MaxInt32),
			Gang: r.flag(gang), Preemptible: r.flag(preemptible), Same: r.attributeNames(same), EndTogether: r.flag(endTogether),
		}
		if !batch.Gang && (len(batch.Same) > 0 || batch.EndTogether) {
			return errors.New("same and end_together are for a gang; set the column gang to true, or leave them empty")
		}
		r.noteShortClock(duration)
		r.noteShortClock(limit)
		batch.Job = b.job(cmp.Or(r.text(job), ownJob(r.text(user), batch.Role)), r.user(user))
		batch.Shape, err = b.shapeOn(size.of(r), resources.ModelAttribute, r.list(models))
		if err != nil {
			return err
		}
		return cmp.Or(lines.add(&batch), b.add(batch))
	})
}

// id reads a task's id, for which the line stands in if the column is absent.
func (r *row) id(c column) string {
	if c == absent {
		return strconv.Itoa(r.line)
	}
	return r.filled(c)
}

// role reads a task's role, which is the default one if the column is absent.
func (r *row) role(c column) string { return cmp.Or(r.filled(c), resources.Unreserved) }

func (r *row) user(c column) string {
	r.check(c, store.CheckUser(r.text(c)))
	return r.text(c)
}

// moment reads seconds, or a date as the time since 1970.
func (b *builder) moment(r *row, c column) time.Duration {
	_, err := parseNumber(r.decimal(c))
	dated := err != nil
	if r.filled(c) == "" || !dated && !b.dated {
		b.noteRoundedTime(r.text(c))
		return r.seconds(c)
	}
	var moment time.Time
	if dated {
		moment, err = r.table.parseDate(r.text(c), c)
		r.check(c, err)
	}
	if !dated || !b.dated && len(b.Batches) > 0 {
		r.check(c, fmt.Errorf("%.40q is not written like the rows above; use seconds or dates throughout", r.text(c)))
	}
	if moment.Year() < 1970 || moment.Year() > 2150 {
		r.check(c, fmt.Errorf("%.40q is not between 1970 and 2150", r.text(c)))
	}
	b.dated = true
	return moment.Sub(b.Origin)
}

func (b *builder) readPods(t *table) error {
	roleName := "qos"
	if t.options.Columns.headerOf("role") != "" {
		roleName = "role"
	}
	var (
		name, role       = t.forReplay("name"), t.forReplay(roleName)
		cpus, mem        = t.numbers(t.required("cpu_milli")), t.numbers(t.required("memory_mib"))
		gpus, part       = t.numbers(t.required("num_gpu")), t.numbers(t.required("gpu_milli"))
		created, deleted = t.numbers(t.forReplay("creation_time")), t.numbers(t.forReplay("deletion_time"))
		qos              = t.optional("qos")
		spec             = t.optional("gpu_spec")
		lines            = make(firstLines, t.mostRows())
	)
	t.pass("pod_phase", "scheduled_time")
	return t.read(func(r *row) (err error) {
		batch := Batch{ID: r.id(name), Role: r.role(role), Line: r.line, Submit: r.seconds(created), Count: 1}
		life := r.seconds(deleted) - batch.Submit
		if life < 0 {
			b.note("some pods are deleted before they are created, and run for 1 s")
		}
		batch.Duration, batch.Preemptible = max(life, time.Second), strings.EqualFold(r.text(qos), "BE")
		batch.Job = b.job(batch.Role, "")
		size := resources.Scalars{}.With(resources.CPUs, r.thousandths(cpus)).With(resources.Mem, r.amount(mem, resources.Mem))
		if devices := r.whole(gpus, 0, 0, resources.MaxDevices); devices > 0 {
			size.SetGPUs(resources.Quantity(devices) * r.thousandths(part))
		}
		models := strings.Split(r.text(spec), "|")
		trimAll(models)
		batch.Shape, err = b.shapeOn(size, modelAttribute, slices.DeleteFunc(models, func(model string) bool { return model == "" }))
		if err != nil {
			return err
		}
		return cmp.Or(lines.add(&batch), b.add(batch))
	})
}

// firstLines has the line on which each task of each job was first seen.
type firstLines map[taskName]int

type taskName struct {
	job int
	id  string
}

func (lines firstLines) add(batch *Batch) error {
	name := taskName{batch.Job, batch.ID}
	if first, seen := lines[name]; seen {
		return fmt.Errorf("the id %.40q is on line %d too", batch.ID, first)
	}
	lines[name] = batch.Line
	return nil
}

// sizeColumns are the columns of a plain CSV that have resources.
type sizeColumns []sizeColumn

type sizeColumn struct {
	column   column
	resource string
}

func (t *table) sizeColumns() (columns sizeColumns) {
	add := func(c column, resource string) {
		if err := resources.CheckName(resource); err != nil {
			t.fail(err)
		}
		if slices.ContainsFunc(columns, func(other sizeColumn) bool { return other.resource == resource }) {
			t.fail(fmt.Errorf("two columns give the resource %s", resource))
		}
		columns = append(columns, sizeColumn{t.numbers(c), resource})
	}
	for _, name := range resources.StandardNames() {
		if c := t.optional(name); c != absent {
			add(c, name)
		}
	}
	own := slices.DeleteFunc(slices.Clone(t.header), func(cell string) bool {
		return t.options.Columns.takes(cell) || t.options.Columns.headerOf(cell) != ""
	})
	for _, cell := range append(own, t.options.Columns.names()...) {
		if prefix, name, ok := strings.Cut(cell, ":"); ok && fold(prefix) == "resource" {
			add(t.optional(cell), spelling(prefix, strings.TrimSpace(name), t.options.Resources))
		}
	}
	if len(columns) == 0 {
		t.fail(errors.New("no column has resources; name them cpus, mem, disk, gpus or resource:NAME" + t.renameAdvice("cpus")))
	}
	return columns
}

// spelling returns the name in a header such as resource:NAME, as the cluster spells it.
func spelling(prefix, name string, inCluster []string) string {
	if i := slices.IndexFunc(inCluster, func(known string) bool { return fold(known) == fold(name) }); i >= 0 && !slices.Contains(inCluster, name) {
		return inCluster[i]
	}
	// If the prefix has been capitalised, so has the name.
	if prefix != strings.ToLower(prefix) && !slices.Contains(inCluster, name) {
		return strings.ToLower(name)
	}
	return name
}

func (columns sizeColumns) of(r *row) (size resources.Scalars) {
	for _, c := range columns {
		size = size.With(c.resource, r.amount(c.column, c.resource))
	}
	return size
}
