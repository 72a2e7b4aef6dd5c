package allocation

import (
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

var (
	// byPlacement ranks the agents that a task fits now.
	byPlacement = criteria{
		rate:    (*Planner).ratePlacement,
		accept:  func(p *Planner, d *demand, a *agent) bool { return p.admitsTask(d, a) == "" && d.fits(&a.Free) },
		mustFit: true,
	}
	// byMissing ranks the agents that a task would fit if they were empty.
	byMissing = criteria{
		rate: func(_ *Planner, d *demand, c *class) (score, bool) {
			if !c.total.Contains(&d.standard) {
				return score{}, false
			}
			return score{first: d.missing(&c.free)}, true
		},
		accept: (*Planner).couldFit,
	}
)

// bestAgent returns the agent that is not held on which a task of the demand is best placed, or nil.
func (p *Planner) bestAgent(d *demand) *agent {
	if c := d.fitting.top(p, d, &byPlacement, p.scoredMix()); c != nil {
		return c.agent
	}
	return nil
}

// scoredMix returns the mix of tasks if scores depend on it.
func (p *Planner) scoredMix() *store.Mix {
	if p.options.Placement == Spread || p.mirror.Total.GPUs() == 0 {
		return nil
	}
	return p.mirror.Mix
}

// couldFit reports whether a task of the demand could run on an agent with nothing else there.
func (p *Planner) couldFit(d *demand, a *agent) bool {
	empty := resources.NewPool(a.Record.Resources)
	return p.admitsTask(d, a) == "" && d.fits(&empty)
}

// usable returns the scalars of a pool that the demand may draw on, and whether any that it wants are reserved.
func (d *demand) usable(pool *resources.Pool) (free resources.Scalars, reserved bool) {
	free = pool.Resources.Unreserved.Scalars
	for i := range pool.Resources.Reserved {
		if part := &pool.Resources.Reserved[i]; part.Serves(d.reservedTo) {
			free.Add(&part.Bundle.Scalars)
			reserved = reserved || part.Bundle.Scalars.Overlaps(&d.size)
		}
	}
	return free, reserved
}

// missing measures how far a task is from fitting a pool: the part that is not free, summed over its resources.
func (d *demand) missing(pool *resources.Pool) float64 {
	free, _ := d.usable(pool)
	free.SetGPUs(min(free.GPUs(), d.largestOnDevices(pool)))
	lacking := d.size.Minus(free)
	return lacking.Fraction(&d.size)
}

// largestOnDevices returns the most GPUs of a pool that lie on devices as the demand needs them.
func (d *demand) largestOnDevices(pool *resources.Pool) resources.Quantity {
	whole := usableWhole(pool, d.reservedTo)
	if d.size.GPUs() < resources.One {
		return max(whole, pool.Devices.Remainder())
	}
	return whole
}

func (p *Planner) ratePlacement(d *demand, c *class) (s score, fits bool) {
	free, reserved := &c.free.Resources.Unreserved.Scalars, false
	if len(c.free.Resources.Reserved) > 0 {
		var usable resources.Scalars
		usable, reserved = d.usable(&c.free)
		free = &usable
	}
	gpus := d.size.GPUs()
	if !free.Contains(&d.standard) || !fitsDevices(&c.free, d.reservedTo, gpus) {
		return s, false
	}
	if !reserved {
		s.tier++
	}
	left := free.Minus(d.size)
	s.second = left.Fraction(&c.total) / c.kinds
	switch {
	case p.options.Placement == Spread:
		s.first, s.second = -free.Fraction(&c.total)/c.kinds, -s.second
	case len(c.free.Devices) > 0:
		if gpus == 0 {
			s.tier += 2
		}
		s.first = p.addedWaste(c, d)
	}
	return s, true
}

// addedWaste returns by how much a task raises the GPUs of an agent that typical tasks could not use.
func (p *Planner) addedWaste(c *class, d *demand) float64 {
	mix, free := p.mirror.Mix, c.free.Resources.Scalars()
	if c.mix != mix {
		c.waste, c.mix = waste(*mix, &free, c.free.Devices), mix
	}
	free.Sub(&d.size)
	devices := append(p.index.devices[:0], c.free.Devices...)
	if gpus := d.size.GPUs(); gpus >= resources.One {
		// The devices are sorted, so the wholly free ones are last.
		devices = devices[:len(devices)-int(gpus/resources.One)]
	} else if gpus > 0 {
		devices[devices.Fullest(gpus)] -= gpus
	}
	p.index.devices = devices
	return waste(*mix, &free, devices) - c.waste
}

// waste measures the free GPUs of an agent that the tasks in mix could not use.
// For each size it adds two views: the GPUs that the next such task could not
// be put on, and those that would be left after as many as fit.
func waste(mix store.Mix, free *resources.Scalars, devices resources.Devices) float64 {
	all, whole := free.GPUs(), devices.Whole()
	if all == 0 {
		return 0
	}
	sum := 0.0
	for i := range mix {
		size := mix[i].Scalars.Standard()
		gpus := size.GPUs()
		var reachable resources.Quantity
		var copies int64
		switch {
		case gpus == 0 || !free.Contains(&size):
		case gpus >= resources.One:
			if copies = int64(whole / gpus); copies > 0 {
				reachable = whole
			}
		default:
			reachable, copies = whole, int64(whole/resources.One*(resources.One/gpus))
			for _, left := range devices {
				if left >= gpus && left < resources.One {
					reachable, copies = reachable+left, copies+int64(left/gpus)
				}
			}
		}
		if copies > 1 {
			copies = min(copies, free.Copies(&size))
		}
		sum += float64(mix[i].Tasks) * float64(2*all-reachable-resources.Quantity(copies)*gpus)
	}
	return sum
}
