package replay

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/internal/simulator/trace"
	"github.com/allot/allot/store"
)

// Packing is how full a cluster got.
type Packing struct {
	Tasks     int     `json:"tasks"`
	Placed    int     `json:"placed"`
	Total     float64 `json:"gpus_total"`
	Allocated float64 `json:"gpus_allocated"`
	Percent   float64 `json:"gpus_allocated_percent"`
}

// Pack repeats the experiment of "Beware of Fragmentation" (USENIX ATC 2023). On the nodes
// with GPUs, tasks that ask for demand times the GPUs arrive in random order, and none ends.
func Pack(ctx context.Context, in Input, demand float64, seed uint64) (*Packing, error) {
	cluster := *in.Cluster
	cluster.Nodes = slices.DeleteFunc(slices.Clone(cluster.Nodes), func(n trace.Node) bool { return n.Resources.GPUs() == 0 })
	if len(cluster.Nodes) == 0 {
		return nil, fmt.Errorf("%s: no node has GPUs, so there is nothing to pack", cluster.File)
	}
	state, err := newState(&cluster, nil, store.Options{}, in.Trace.Origin)
	if err != nil {
		return nil, err
	}
	total := state.Total()
	if total.GPUs() == 0 {
		return nil, fmt.Errorf("%s: all GPUs are disabled, so there is nothing to pack", cluster.File)
	}
	shapes, err := inflate(in.Trace, resources.FromFloat(total.GPUs().Float()*demand), seed)
	if err != nil {
		return nil, err
	}
	const framework = "pack"
	if _, _, err := state.AddFramework(store.FrameworkSpec{ID: framework, Mode: store.ModeTasks}); err != nil {
		return nil, err
	}
	planner, p := allocation.NewPlanner(in.Policy), &Packing{Tasks: len(shapes), Total: total.GPUs().Float()}
	for i, shape := range shapes {
		id := strconv.Itoa(i)
		_, _, err := state.Submit(framework, []store.TaskSpec{{ID: id, Shape: shape}}, false)
		if planner.Run(state).Placed > 0 {
			p.Placed++
		} else if err == nil {
			err = state.KillTask(framework, id, 0)
		}
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			return nil, err
		}
		if in.Progress != nil {
			in.Progress(i+1, len(shapes))
		}
	}
	p.Allocated = state.Census().Cluster.Allocated.GPUs().Float()
	p.Percent = rounded(100 * p.Allocated / p.Total)
	return p, state.Check()
}

// inflate adds random copies of a trace's tasks until they ask for so many GPUs, and shuffles them.
func inflate(t *trace.Trace, gpus resources.Quantity, seed uint64) ([]*store.Shape, error) {
	var shapes []*store.Shape
	var asked resources.Quantity
	add := func(shape *store.Shape) { shapes, asked = append(shapes, shape), asked+shape.Request.Resources.GPUs() }
	for _, b := range t.Batches {
		for n := range b.Count {
			add(b.ShapeOf(n))
		}
	}
	if asked == 0 {
		return nil, fmt.Errorf("%s: no task asks for GPUs, so there is nothing to pack", t.File)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for asked < gpus {
		add(shapes[random.IntN(t.Tasks)])
		if len(shapes) > trace.MaxTasks {
			return nil, fmt.Errorf("%s: it would take more than %d tasks to ask for %v GPUs; lower --demand", t.File, trace.MaxTasks, gpus)
		}
	}
	random.Shuffle(len(shapes), func(i, j int) { shapes[i], shapes[j] = shapes[j], shapes[i] })
	return shapes, nil
}
