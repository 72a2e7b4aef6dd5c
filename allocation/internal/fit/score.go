package fit

import (
	"cmp"
)

// score is how much a demand likes an agent. A later window is better, and of the rest lower is.
type score struct {
	closes        int64
	tier          int
	first, second float64
}

// What raises the tier of an agent: having no reservation for the task, and having GPUs that the task does not need.
const (
	unreserved = 1
	onGPUs     = 2
)

func (a *score) compare(b *score) int {
	return cmp.Or(cmp.Compare(b.closes, a.closes), cmp.Compare(a.tier, b.tier), cmp.Compare(a.first, b.first), cmp.Compare(a.second, b.second))
}

func (ix *Index) keepsOffGPUs(d *Demand) bool { return !ix.Spread && d.Size.GPUs() == 0 }

// rate applies the rules of "Choosing an agent" in docs/tasks.md to one that a task fits.
func (ix *Index) rate(d *Demand, a *Agent) score {
	free, reserved := d.usable(&a.Free)
	s := score{closes: a.kind.closes}
	if !reserved {
		s.tier += unreserved
	}
	s.second = new(free.Minus(d.Size)).Fraction(&a.total) / a.resourceCount
	switch {
	case ix.Spread:
		s.first, s.second = -free.Fraction(&a.total)/a.resourceCount, -s.second
	case len(a.Free.Devices) > 0:
		if ix.keepsOffGPUs(d) {
			s.tier += onGPUs
		}
		s.first = ix.addedWaste(a, d)
	}
	return s
}
