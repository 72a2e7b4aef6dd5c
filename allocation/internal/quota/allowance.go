package quota

import (
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
)

// Allowance is how much more a role may be granted. The zero value allows everything.
type Allowance struct {
	// Entitled is what the role is guaranteed and does not have yet.
	Entitled resources.Scalars
	// Limit keeps it within the limits above it, and Headroom leaves enough for everyone else's guarantees.
	Limit, Headroom resources.Limits
	// Held leaves the quota that is set aside for waiting tasks. Package holds fills it in.
	Held resources.Limits
	// Headroom counts whole GPUs. Where it bounds them, Fractions is what may be
	// had of devices that are in use, and mayPin allows [PinsDevice].
	Fractions resources.Quantity
	mayPin    bool
}

// Allowance works out what r may be granted. own is the part of what is withheld that the grant may use, or nil.
func (l *Ledger) Allowance(r *Role, kind Kind, own *resources.Scalars) (al Allowance) {
	var ownKept resources.Scalars
	for n := r; n.UnderQuota; n = n.parent {
		if kind != Preemptible {
			al.Entitled = al.Entitled.Plus(n.owed).Minus(n.childOwed)
			ownKept = ownKept.Plus(n.kept).Minus(n.childKept)
		}
		if !n.Record.Limits.IsZero() {
			ceiling := n.ceiling(kind, &al.Entitled)
			al.Limit.Tighten(&ceiling)
		}
	}
	if !l.root.childOwed.IsZero() {
		l.setHeadroom(&al, kind, ownKept, own)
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

// Tightest returns the role, from r up, whose limit leaves r the least of a resource, and that amount.
func (r *Role) Tightest(kind Kind, name string) (limiter *Role, least resources.Quantity) {
	var entitled resources.Scalars
	for n := r; n.UnderQuota; n = n.parent {
		if kind != Preemptible {
			entitled = entitled.Plus(n.owed).Minus(n.childOwed)
		}
		if left, limited := n.ceiling(kind, &entitled).Get(name); limited && (limiter == nil || left < least) {
			limiter, least = n, left
		}
	}
	return limiter, least
}

func (l *Ledger) setHeadroom(al *Allowance, kind Kind, ownKept resources.Scalars, own *resources.Scalars) {
	_, owed := l.root.debts(kind)
	whole, withFractions := l.supply(own)
	most := l.takeable(&whole, kind, al.Entitled, ownKept)
	al.Headroom = resources.LimitsOn(owed, &most)
	if owed.GPUs() == 0 {
		return
	}
	most = l.takeable(&withFractions, kind, al.Entitled, ownKept)
	al.Fractions = most.GPUs()
	surplus := max(whole.reclaimable.GPUs()-owed.GPUs(), 0)
	al.mayPin = kind == Preemptible || al.Entitled.GPUs()+surplus >= resources.One
}

// takeable returns the most of a supply that a grant can take, leaving enough for the guarantees of others.
func (l *Ledger) takeable(s *supply, kind Kind, entitled, ownKept resources.Scalars) resources.Scalars {
	owed, kept := l.root.childOwed, l.root.childKept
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

// Check says what rules out the unreserved part of a grant.
func (al *Allowance) Check(unreserved resources.Scalars, use DeviceUse) verdict.Obstacle {
	if name, over := al.Limit.Exceeded(&unreserved); over {
		return verdict.Obstacle{Code: verdict.QuotaLimit, Resource: name}
	}
	held, overHeld := al.Held.Exceeded(&unreserved)
	switch gpus := unreserved.GPUs(); {
	case use != OpensDevices && gpus > al.MostGPUs(use):
		return verdict.Obstacle{Code: verdict.Headroom, Resource: resources.GPUs}
	case use != OpensDevices:
		unreserved.SetGPUs(0)
	case gpus > al.Entitled.GPUs():
		// A fraction spoils a whole device for others.
		unreserved.SetGPUs(max(gpus, resources.One))
	}
	if name, over := al.Headroom.Exceeded(&unreserved); over {
		return verdict.Obstacle{Code: verdict.Headroom, Resource: name}
	}
	if overHeld {
		return verdict.Obstacle{Code: verdict.Held, Resource: held}
	}
	return verdict.Obstacle{}
}
