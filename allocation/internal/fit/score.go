package fit

import (
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Best returns the agent of a group on which a task of the demand is best placed now, or nil.
func (ix *Index) Best(d *Demand, g *Group) *Agent {
	if g == nil {
		return d.fitting.top(ix, d, &criteria{})
	}
	if g.demand != d {
		g.demand, g.fitting = d, ranking{}
	}
	return g.fitting.top(ix, d, &criteria{group: g})
}

// BestWhere is [Index.Best] among the agents that permit accepts.
func (ix *Index) BestWhere(d *Demand, g *Group, permit func(*Agent) bool) *Agent {
	return new(ranking).top(ix, d, &criteria{group: g, agent: permit})
}

// BestDiscounted is [Index.BestWhere] among the agents on which a task could cost
// less quota than its size: those with a reservation or a shared GPU.
func (ix *Index) BestDiscounted(d *Demand, g *Group, permit func(*Agent) bool) *Agent {
	discounted := func(c *class) bool { return len(c.free.Resources.Reserved) > 0 || c.free.Devices.Remainder() > 0 }
	return new(ranking).top(ix, d, &criteria{group: g, class: discounted, agent: permit})
}

// scoredMix returns the mix of tasks if scores depend on it.
func (ix *Index) scoredMix() *store.Mix {
	if ix.Spread || ix.mirror.Total.GPUs() == 0 {
		return nil
	}
	return ix.mirror.Mix
}

// ratePlacement applies the rules of "Choosing an agent" in docs/tasks.md.
func (ix *Index) ratePlacement(d *Demand, c *class) (s score, fits bool) {
	free, reserved := &c.free.Resources.Unreserved.Scalars, false
	if len(c.free.Resources.Reserved) > 0 {
		var usable resources.Scalars
		usable, reserved = d.usable(&c.free)
		free = &usable
	}
	gpus := d.Size.GPUs()
	if !free.Contains(&d.Standard) || !d.suitsDevices(&c.free) {
		return s, false
	}
	s.closes = c.closes
	if !reserved {
		s.tier++
	}
	left := free.Minus(d.Size)
	s.second = left.Fraction(&c.total) / c.kinds
	switch {
	case ix.Spread:
		s.first, s.second = -free.Fraction(&c.total)/c.kinds, -s.second
	case len(c.free.Devices) > 0:
		if gpus == 0 {
			s.tier += 2
		}
		s.first = ix.addedWaste(c, d)
	}
	return s, true
}

// addedWaste returns by how much a task raises the GPUs of an agent that typical tasks could not use.
func (ix *Index) addedWaste(c *class, d *Demand) float64 {
	mix, free := ix.mirror.Mix, c.free.Resources.Scalars()
	if c.mix != mix {
		c.waste, c.mix = waste(*mix, &free, c.free.Devices), mix
	}
	free.Sub(&d.Size)
	devices := append(ix.devices[:0], c.free.Devices...)
	if gpus := d.Size.GPUs(); gpus >= resources.One {
		// The devices are sorted, so the wholly free ones are last.
		devices = devices[:len(devices)-int(gpus/resources.One)]
	} else if gpus > 0 {
		devices[devices.Fullest(gpus)] -= gpus
	}
	ix.devices = devices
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
			copies = int64(whole / gpus)
			if copies > 0 {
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
