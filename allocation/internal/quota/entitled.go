package quota

import "github.com/allot/allot/internal/resources"

// maxLeverage is how many times its guaranteed part of the cluster an entitled task may take of other resources.
const maxLeverage = 8

// Guaranteed returns the part of ask that is in resources of which r or an ancestor has a guarantee.
func (r *Role) Guaranteed(ask *resources.Scalars) resources.Scalars { return ask.Only(r.guaranteed) }

// Entitled reports whether a task of r is served from a guarantee, on some agents at least.
func (l *Ledger) Entitled(r *Role, kind Kind, ask *resources.Scalars) bool {
	if kind != Task || !r.UnderQuota {
		return false
	}
	entitled := l.EntitledOn("", r, ask)
	for _, model := range l.mirror.Models {
		entitled = entitled || l.EntitledOn(model, r, ask)
	}
	return entitled
}

// EntitledOn reports whether a task that can evict is served from a guarantee on the agents of a model:
// it asks for a guaranteed resource, for no more of any such than r is owed, and for the others in proportion.
func (l *Ledger) EntitledOn(model string, r *Role, ask *resources.Scalars) bool {
	owed, guaranteed := l.usableOn(model, r.entitledBelow(nil, Task)), r.Guaranteed(ask)
	return !guaranteed.IsZero() && owed.Contains(&guaranteed) && l.InProportion(r, ask)
}

// InProportion reports whether an ask is more than a lever, by which a small guarantee would take much of other resources.
func (l *Ledger) InProportion(r *Role, ask *resources.Scalars) bool {
	part := func(s resources.Scalars, of *resources.Scalars) float64 {
		part, whole := s.Dominant(of)
		return float64(part) / float64(whole)
	}
	guaranteed, total := r.Guaranteed(ask), &l.mirror.Total
	return part(*ask, total) <= maxLeverage*part(guaranteed, total) ||
		part(r.Consumed.Minus(r.Lent).Plus(*ask), total) <= part(r.guaranteed, total) ||
		// A GPU is of no use without the rest of what its task needs, which may be a whole agent.
		guaranteed.GPUs() > 0 && part(*ask, l.largestAgent()) <= float64(guaranteed.GPUs())/float64(resources.One)
}

// largestAgent returns the most that any agent has of each resource.
func (l *Ledger) largestAgent() *resources.Scalars {
	if l.largest == nil {
		l.largest = &resources.Scalars{}
		for i := range l.mirror.Agents {
			if a := l.mirror.Agents[i].Record; a != nil {
				*l.largest = l.largest.Max(a.Resources.Scalars())
			}
		}
	}
	return l.largest
}
