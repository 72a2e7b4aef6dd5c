package fit

import (
	"cmp"
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// typical is the mix of tasks, arranged for [typical.waste].
type typical struct {
	from  *store.Mix
	tasks float64
	// byGPUs has the sizes with GPUs, by how many.
	byGPUs []sizes
}

type sizes struct {
	gpus  resources.Quantity
	sizes []size
}

type size struct {
	resources.Vector
	tasks float64
}

func newTypical(mix *store.Mix) typical {
	t := typical{from: mix}
	for _, some := range *mix {
		t.tasks += float64(some.Tasks)
		gpus := some.Scalars.GPUs()
		if gpus == 0 {
			continue
		}
		i, found := slices.BinarySearchFunc(t.byGPUs, gpus, func(s sizes, gpus resources.Quantity) int { return cmp.Compare(s.gpus, gpus) })
		if !found {
			t.byGPUs = slices.Insert(t.byGPUs, i, sizes{gpus: gpus})
		}
		t.byGPUs[i].sizes = append(t.byGPUs[i].sizes, size{some.Scalars.Vector(), float64(some.Tasks)})
	}
	return t
}

// addedWaste returns by how much a task raises the GPUs of an agent that typical tasks could not use.
func (ix *Index) addedWaste(a *Agent, d *Demand) float64 {
	if ix.mix.from != ix.mirror.Mix {
		ix.mix = newTypical(ix.mirror.Mix)
	}
	free, whole := a.Free.Resources.Scalars(), a.kind.wholeGPUs
	shared := ix.devices[:0]
	for _, left := range a.Free.Devices {
		if left > 0 && left < resources.One {
			shared = append(shared, left)
		}
	}
	if a.wasteMix != ix.mix.from {
		a.waste, a.wasteMix = ix.mix.waste(&free, whole, shared), ix.mix.from
	}
	free.Sub(&d.Size)
	switch gpus := d.Size.GPUs(); {
	case gpus == 0 || gpus >= resources.One:
		whole -= gpus
	case shared.Fullest(gpus) >= 0:
		shared[shared.Fullest(gpus)] -= gpus
	default:
		whole, shared = whole-resources.One, append(shared, resources.One-gpus)
	}
	ix.devices = shared
	return ix.mix.waste(&free, whole, shared) - a.waste
}

// waste measures the free GPUs of an agent that typical tasks could not use. Some are whole, and the rest on shared devices.
// For each size it adds two views: the GPUs that the next such task could not be put on, and those that would be left after as many as fit.
func (t *typical) waste(free *resources.Scalars, whole resources.Quantity, shared resources.Devices) float64 {
	room, usable := free.Vector(), 0.0
	for _, some := range t.byGPUs {
		if some.gpus > free.GPUs() {
			break
		}
		reachable, copies := whole, whole/some.gpus
		if some.gpus < resources.One {
			copies = whole / resources.One * (resources.One / some.gpus)
			for _, left := range shared {
				if left >= some.gpus {
					reachable, copies = reachable+left, copies+left/some.gpus
				}
			}
		}
		for i := 0; copies > 0 && i < len(some.sizes); i++ {
			if s := &some.sizes[i]; room.Contains(&s.Vector) {
				usable += s.tasks * float64(reachable+room.CopiesUpTo(&s.Vector, copies)*some.gpus)
			}
		}
	}
	return 2*t.tasks*float64(free.GPUs()) - usable
}
