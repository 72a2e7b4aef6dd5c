package quota

import (
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
)

// Allowance is how much more a member may be granted on the agents of one model. The zero value allows everything.
type Allowance struct {
	// Entitled is what the role is guaranteed and does not have yet.
	Entitled resources.Scalars
	// Limit keeps it within the limits above it, and Headroom leaves enough for everyone else's guarantees.
	Limit, Headroom resources.Limits
	// User keeps its user within the rules.
	User resources.Limits
	// Held leaves the quota that is set aside for waiting tasks. Package holds fills it in.
	Held resources.Limits
	// Headroom counts whole GPUs. Where it bounds them, Fractions is what may be
	// had of devices that are in use, and mayPin allows [PinsDevice].
	Fractions resources.Quantity
	mayPin    bool
	model     string
}

// Allowance works out what m may be granted. own is the part of what is withheld that the grant may use, or nil.
func (l *Ledger) Allowance(m Member, kind Kind, model string, own *resources.Scalars) (al Allowance) {
	for _, b := range m.perUser {
		al.User.Tighten(new(m.LeftBy(b, kind, nil)))
	}
	var ownKept resources.Scalars
	for n := m.Role; n.UnderQuota; n = n.parent {
		if kind != Preemptible {
			al.Entitled = al.Entitled.Plus(n.owed).Minus(n.childOwed)
			ownKept = ownKept.Plus(n.kept).Minus(n.childKept)
		}
		if !n.Record.Limits.IsZero() {
			ceiling := n.ceiling(kind, &al.Entitled)
			al.Limit.Tighten(&ceiling)
		}
	}
	al.model, al.Entitled = model, l.usableOn(model, al.Entitled)
	if !l.root.childOwed.IsZero() {
		l.setHeadroom(&al, kind, l.usableOn(model, ownKept), own)
	}
	return al
}

// ceiling returns what r's limits leave for a descendant that is entitled to so much of what r is owed.
func (r *Role) ceiling(kind Kind, entitled *resources.Scalars) resources.Limits {
	unused := r.Record.Limits
	unused.Sub(&r.Consumed)
	unused.Sub(&r.Stranded)
	others := r.kept
	if kind != Preemptible {
		others = r.owed.Minus(*entitled)
	}
	left := unused
	left.Sub(&others)
	// When more is owed than the limit leaves, siblings must not block each other for ever.
	left.Raise(entitled)
	left.Tighten(&unused)
	return left
}

// Tightest returns the bound that an obstacle of a limit comes from, and what that leaves m of the resource.
func (m Member) Tightest(kind Kind, o verdict.Obstacle) (tightest Bound, least resources.Quantity) {
	for b := range m.Bounds() {
		if b.IsRoot() || (b.user != nil) != (o.Code == verdict.UserLimit) {
			continue
		}
		if left, limited := m.LeftBy(b, kind, nil).Get(o.Resource); limited && (tightest.Role == nil || left < least) {
			tightest, least = b, left
		}
	}
	return tightest, least
}

func (l *Ledger) setHeadroom(al *Allowance, kind Kind, ownKept resources.Scalars, own *resources.Scalars) {
	_, owed := l.root.debts(kind)
	whole, withFractions := l.supply(kind, own)
	most := l.takeable(&whole, kind, al.Entitled, ownKept)
	al.Headroom = resources.LimitsOn(owed, &most)
	if owed.GPUs() == 0 {
		return
	}
	most = l.takeable(&withFractions, kind, al.Entitled, ownKept)
	al.Fractions = most.GPUs()
	if owed.Get(al.model) > 0 {
		al.Fractions = min(al.Fractions, most.Get(al.model))
	}
	payable := l.payable(*owed, &whole.reclaimable)
	mayPin := func(name string) bool {
		return payable.Get(name) == 0 || al.Entitled.Get(name)+max(whole.reclaimable.Get(name)-payable.Get(name), 0) >= resources.One
	}
	al.mayPin = kind == Preemptible || mayPin(resources.GPUs) && mayPin(al.model)
}

// takeable returns the most of a supply that a grant can take, leaving enough for the guarantees of others.
func (l *Ledger) takeable(s *supply, kind Kind, entitled, ownKept resources.Scalars) resources.Scalars {
	owed, kept := l.payable(l.root.childOwed, &s.reclaimable), l.payable(l.root.childKept, &s.free)
	surplus := s.free.Minus(kept)
	if kind == Preemptible {
		return surplus
	}
	if kind == Task {
		// A task can evict, so it takes back what was lent before it takes what is kept for others.
		notKept := s.free.Plus(ownKept).Minus(kept)
		beyondLent := entitled.Plus(s.free).Minus(s.reclaimable)
		entitled = entitled.Min(notKept.Max(beyondLent))
	}
	return surplus.Min(s.reclaimable.Minus(owed)).Plus(entitled)
}

// MostGPUs returns the most GPUs that headroom leaves a fraction on a device that is in use.
func (al *Allowance) MostGPUs(use DeviceUse) resources.Quantity {
	if most, limited := al.Headroom.Get(resources.GPUs); !limited {
		return most
	}
	if use == PinsDevice && !al.mayPin {
		return min(al.Fractions, al.Entitled.GPUs())
	}
	return al.Fractions
}

// OverLimit says which limit, on the role or on the user, a grant is over. It asks for all, of which unreserved is part.
func (al *Allowance) OverLimit(all, unreserved resources.Scalars) verdict.Obstacle {
	if name, over := al.Limit.Exceeded(new(unreserved.OnModel(al.model))); over {
		return verdict.Obstacle{Code: verdict.QuotaLimit, Resource: name}
	}
	if name, over := al.User.Exceeded(new(all.OnModel(al.model))); over {
		return verdict.Obstacle{Code: verdict.UserLimit, Resource: name}
	}
	return verdict.Obstacle{}
}

// Check says what rules out a grant.
func (al *Allowance) Check(grant *resources.Resources, use DeviceUse) verdict.Obstacle {
	unreserved := grant.Unreserved.Scalars
	if over := al.OverLimit(grant.Scalars(), unreserved); over.Blocks() {
		return over
	}
	held, overHeld := al.Held.Exceeded(new(unreserved.OnModel(al.model)))
	switch gpus := unreserved.GPUs(); {
	case use != OpensDevices && gpus > al.MostGPUs(use):
		return verdict.Obstacle{Code: verdict.Headroom, Resource: resources.GPUs}
	case use != OpensDevices:
		unreserved.SetGPUs(0)
	case gpus > 0:
		unreserved = unreserved.With(resources.GPUs, al.spoiled(resources.GPUs, gpus))
		if most, _ := al.Headroom.Get(al.model); al.spoiled(al.model, gpus) > most {
			return verdict.Obstacle{Code: verdict.Headroom, Resource: al.model}
		}
	}
	if name, over := al.Headroom.Exceeded(&unreserved); over {
		return verdict.Obstacle{Code: verdict.Headroom, Resource: name}
	}
	if overHeld {
		return verdict.Obstacle{Code: verdict.Held, Resource: held}
	}
	return verdict.Obstacle{}
}

// spoiled returns the headroom that GPUs on fresh devices take. A fraction that the role is not owed spoils a whole one for others.
func (al *Allowance) spoiled(name string, gpus resources.Quantity) resources.Quantity {
	if gpus > al.Entitled.Get(name) {
		return max(gpus, resources.One)
	}
	return gpus
}

// Cut lowers the amounts of an offer to one of the allowance's limits.
func (al *Allowance) Cut(offer *resources.Scalars, to *resources.Limits) {
	to.Cut(offer)
	if al.model != "" {
		most, _ := to.Get(al.model)
		offer.SetGPUs(min(offer.GPUs(), most))
	}
}
