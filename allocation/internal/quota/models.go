package quota

import (
	"slices"

	"github.com/allot/allot/internal/resources"
)

// GPUs of a model that some quota names are counted twice: as gpus, and under a name such as gpus@H100.
// Here a model is that name, and the empty one stands for all other agents.

// IsModel reports whether a resource's name stands for a model.
func (l *Ledger) IsModel(name string) bool {
	_, found := slices.BinarySearch(l.mirror.Models, name)
	return found
}

// covered returns s with enough GPUs for all its models.
func (l *Ledger) covered(s resources.Scalars) resources.Scalars {
	if len(l.mirror.Models) == 0 {
		return s
	}
	return s.CoverModels(l.IsModel)
}

// usableOn returns the part of what a role is owed that an agent of a model could meet.
func (l *Ledger) usableOn(model string, owed resources.Scalars) resources.Scalars {
	for _, other := range l.mirror.Models {
		if gpus := owed.Get(other); other != model && gpus > 0 {
			owed = owed.With(other, 0)
			owed.SetGPUs(max(owed.GPUs()-gpus, 0))
		}
	}
	return owed
}

// payable returns debts without the GPUs that are owed of a model beyond its supply. No other GPU is kept for those.
func (l *Ledger) payable(owed resources.Scalars, supply *resources.Scalars) resources.Scalars {
	for _, model := range l.mirror.Models {
		owed.SetGPUs(owed.GPUs() - min(max(owed.Get(model)-supply.Get(model), 0), owed.GPUs()))
	}
	return owed
}

// withoutGPUs returns s with no GPUs of any model.
func (l *Ledger) withoutGPUs(s resources.Scalars) resources.Scalars {
	return l.usableOn("", s).With(resources.GPUs, 0)
}

// LimitsModel reports whether any limit on a member names a model.
func (m Member) LimitsModel(model string) bool {
	for b := range m.Bounds() {
		limits, _ := b.Limits()
		if _, limited := limits.Get(model); limited {
			return true
		}
	}
	return false
}

// LeavesModel reports whether the quotas on a model would leave a member so many of its GPUs, if nobody else's tasks were in the way.
// With ownLent, the preemptible tasks under its limits are supposed to go too.
func (l *Ledger) LeavesModel(m Member, kind Kind, model string, gpus resources.Quantity, ownLent bool) bool {
	if model == "" || gpus == 0 {
		return true
	}
	for b := range m.Bounds() {
		left, limited := m.LeftBy(b, kind, &Allowance{}).Get(model)
		if ownLent {
			left += b.Lent.Get(model)
		}
		if limited && left < gpus {
			return false
		}
	}
	return l.CouldAllow(m, kind, new(resources.Scalars{}.With(model, gpus)))
}
