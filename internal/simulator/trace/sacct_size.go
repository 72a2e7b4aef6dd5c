package trace

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/allot/allot/internal/resources"
)

// sacctSize is the columns in which sacct says how large a job is.
type sacctSize struct {
	// allocated and requested are lists of Slurm's trackable resources (TRES), such as cpu=8,mem=64G,gres/gpu=2,node=1.
	allocated, requested column
	nodes, cpus, mem     column
}

func (t *table) sacctSize() sacctSize {
	return sacctSize{
		allocated: t.optional("AllocTRES"), requested: t.optional("ReqTRES"),
		nodes: t.numbers(t.optional("NNodes", "AllocNodes", "ReqNodes")), cpus: t.numbers(t.optional("NCPUS", "AllocCPUS", "ReqCPUS")),
		mem: t.optional("ReqMem"),
	}
}

func (s sacctSize) isGiven() bool {
	return s.allocated != absent || s.requested != absent || s.cpus != absent
}

// tres is the size of a whole job, over all its nodes. Zero is unknown.
type tres struct {
	nodes, cpus, gpus int
	mem               resources.Quantity
}

// readSize makes a job one task for each of its nodes. What it was allocated goes before what it requested.
func (s *sacct) readSize(r *row, batch *Batch) (err error) {
	job := r.tres(s.size.allocated)
	if job.nodes == 0 {
		job.nodes = r.slurmCount(s.size.nodes, r.decimal(s.size.nodes))
	}
	if job.cpus == 0 {
		job.cpus = r.slurmCount(s.size.cpus, r.decimal(s.size.cpus))
	}
	if r.text(s.size.allocated) == "" {
		asked := r.tres(s.size.requested)
		job = tres{cmp.Or(job.nodes, asked.nodes), cmp.Or(job.cpus, asked.cpus), asked.gpus, asked.mem}
	}
	job.nodes = max(job.nodes, 1)
	if job.mem == 0 {
		job.mem = r.requestedMem(s.size.mem, job)
	}
	if job.cpus == 0 && job.gpus == 0 && job.mem == 0 {
		return errors.New("the job ran, but its size is not given; export AllocTRES and NCPUS too")
	}
	nodes := resources.Quantity(job.nodes)
	each := resources.Scalars{}.With(resources.CPUs, resources.Quantity(job.cpus)*resources.One/nodes).With(resources.Mem, job.mem/nodes)
	// A part of a GPU would be shared with other tasks, so those that are left over go whole to the first nodes.
	gpus := resources.Quantity(job.gpus/job.nodes) * resources.One
	batch.Count, batch.Gang, batch.Larger = job.nodes, job.nodes > 1, job.gpus%job.nodes
	if batch.Larger > 0 {
		batch.LargerShape, err = s.shape(each.With(resources.GPUs, gpus+resources.One))
		if err != nil {
			return err
		}
	}
	batch.Shape, err = s.shape(each.With(resources.GPUs, gpus))
	return err
}

func (r *row) tres(c column) (job tres) {
	typedGPUs := 0
	for item := range strings.FieldsFuncSeq(r.text(c), func(r rune) bool { return r == ',' }) {
		name, value, ok := strings.Cut(item, "=")
		name, value = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)
		switch {
		case !ok:
			r.check(c, fmt.Errorf("%.40q is not a list such as cpu=8,mem=64G", r.text(c)))
		case name == "node":
			job.nodes = r.slurmCount(c, value)
		case name == "cpu":
			job.cpus = r.slurmCount(c, value)
		case name == "mem":
			job.mem = r.mem(c, value)
		case name == "gres/gpu":
			job.gpus = r.slurmCount(c, value)
		case strings.HasPrefix(name, "gres/gpu:"):
			typedGPUs += r.slurmCount(c, value)
		case name != "billing" && name != "energy":
			r.table.note(fmt.Sprintf("the resource %.40q is ignored", name))
		}
	}
	// Where a job's GPUs are listed in all and by type, they are the same ones.
	job.gpus = cmp.Or(job.gpus, typedGPUs)
	return job
}

// slurmCount reads a count, which sacct writes as 2K where it is 2,048. It returns 0 for no text.
func (r *row) slurmCount(c column, text string) int {
	if text == "" {
		return 0
	}
	digits := strings.TrimRight(text, "Kk")
	n, err := parseNumber(digits)
	r.check(c, err)
	if digits != text {
		n *= 1024
	}
	count, err := wholeNumber(n, 0, MaxTasks)
	r.check(c, err)
	return count
}

func (r *row) mem(c column, text string) resources.Quantity {
	q, err := parseAmount(resources.Mem, text)
	r.check(c, err)
	return q
}

// requestedMem reads ReqMem, which is for each node if it ends in n, for each cpu if in c, and else for the whole job.
func (r *row) requestedMem(c column, job tres) resources.Quantity {
	text := strings.ToLower(r.text(c))
	amount := strings.TrimRight(text, "nc?")
	if amount == "" {
		return 0
	}
	// Slurm marks an amount for each cpu by adding 2^31 MiB to it, and some versions print that sum.
	const perCPU = resources.One << 31
	each, times := r.mem(c, amount), 1
	switch {
	case each >= perCPU:
		each, times = each-perCPU, job.cpus
	case strings.HasSuffix(text, "c"):
		times = job.cpus
	case strings.HasSuffix(text, "n"):
		times = job.nodes
	}
	if each > resources.MaxAmount/resources.Quantity(max(times, 1)) {
		r.check(c, fmt.Errorf("%.40q is too much memory for a job of this size", r.text(c)))
		return 0
	}
	return each * resources.Quantity(times)
}
