package resources

import "slices"

// MaxDevices bounds the GPUs of one agent.
const MaxDevices = 1024

// Devices is what is free of each GPU of an agent, by index.
//
// A grant names its devices by a list of indices. It has each of them whole,
// unless it is a fraction of one.
type Devices []Quantity

// disabledBy is taken off what is free of a disabled device, which then stays below zero whatever is returned to it.
const disabledBy = 2 * One

// NewDevices returns as many wholly free devices as gpus says.
func NewDevices(gpus Quantity) Devices {
	if gpus < One {
		return nil
	}
	return slices.Repeat(Devices{One}, int(gpus/One))
}

// Whole returns the sum of the devices that are wholly free.
func (d Devices) Whole() Quantity {
	var sum Quantity
	for _, free := range d {
		if free == One {
			sum += One
		}
	}
	return sum
}

// Remainder returns the most that is free on one device that is partly in use.
func (d Devices) Remainder() Quantity {
	var most Quantity
	for _, free := range d {
		if free < One {
			most = max(most, free)
		}
	}
	return most
}

// Fullest returns the index of the fullest device that has room for a fraction, or -1.
func (d Devices) Fullest(fraction Quantity) int {
	best := -1
	for i, free := range d {
		if free >= fraction && (best < 0 || free < d[best]) {
			best = i
		}
	}
	return best
}

// Pick chooses the devices for gpus: the lowest wholly free ones, or for a
// fraction the fullest that fits. It returns nil if there are none.
func (d Devices) Pick(gpus Quantity) []int {
	if gpus == 0 {
		return nil
	}
	if gpus < One {
		if i := d.Fullest(gpus); i >= 0 {
			return []int{i}
		}
		return nil
	}
	picked := make([]int, 0, min(int(gpus/One), len(d)))
	for i, free := range d {
		if free == One {
			picked = append(picked, i)
			if len(picked) == int(gpus/One) {
				return picked
			}
		}
	}
	return nil
}

// Has reports whether a grant of gpus on the given devices is free.
func (d Devices) Has(indices []int, gpus Quantity) bool {
	return !slices.ContainsFunc(indices, func(i int) bool { return i < 0 || i >= len(d) || d[i] < min(gpus, One) })
}

// Take returns d less a grant of gpus on the given devices.
func (d Devices) Take(indices []int, gpus Quantity) Devices { return d.shift(indices, -min(gpus, One)) }

// Return returns d with a grant of gpus on the given devices free again.
func (d Devices) Return(indices []int, gpus Quantity) Devices {
	return d.shift(indices, min(gpus, One))
}

func (d Devices) shift(indices []int, by Quantity) Devices {
	if len(indices) == 0 {
		return d
	}
	d = slices.Clone(d)
	for _, i := range indices {
		d[i] += by
	}
	return d
}

// Grant is resources of one agent together with the GPU devices that they are on.
type Grant struct {
	Resources  Resources `json:"resources"`
	GPUIndices []int     `json:"gpu_indices,omitempty"`
}

// Pool is what is free of one agent.
type Pool struct {
	Resources Resources
	Devices   Devices
}

// NewPool returns the pool of an agent on which nothing is granted.
func NewPool(total Resources) Pool { return Pool{total, NewDevices(total.GPUs())} }

// Has reports whether all of g is free.
func (p *Pool) Has(g *Grant) bool {
	return p.Resources.Contains(&g.Resources) && (len(g.GPUIndices) == 0 || p.Devices.Has(g.GPUIndices, g.Resources.GPUs()))
}

// Take removes g from the pool.
func (p *Pool) Take(g *Grant) {
	if len(g.GPUIndices) > 0 {
		p.Devices = p.Devices.Take(g.GPUIndices, g.Resources.GPUs())
	}
	p.Resources.Sub(&g.Resources)
}

// Return puts g back into the pool.
func (p *Pool) Return(g *Grant) {
	if len(g.GPUIndices) > 0 {
		p.Devices = p.Devices.Return(g.GPUIndices, g.Resources.GPUs())
	}
	p.Resources.Add(&g.Resources)
}

// Equal reports whether the same is free in both.
func (p *Pool) Equal(o *Pool) bool {
	return p.Resources.Equal(&o.Resources) && slices.Equal(p.Devices, o.Devices)
}

// Disable keeps some devices of the pool from any new grant. Those that are wholly free leave its amounts too,
// unreserved ones first, and it returns what has left.
func (p *Pool) Disable(indices []int) (out Resources) {
	if len(indices) == 0 {
		return out
	}
	var idle Bundle
	p.Devices = slices.Clone(p.Devices)
	for _, i := range indices {
		idle.Scalars.SetGPUs(idle.Scalars.GPUs() + p.Devices[i]/One*One)
		p.Devices[i] -= disabledBy
	}
	out.Unreserved = draw(&p.Resources.Unreserved, &idle)
	for _, part := range p.Resources.Reserved {
		out.Add(new(ReservedTo(part.Role, draw(&part.Bundle, &idle))))
	}
	p.Resources.Sub(&out)
	return out
}
