package allocation

import (
	"github.com/allot/allot/internal/resources"
)

// debts is what a role's subtree is still guaranteed. Every difference stops at zero.
//
//	owed = max(guarantee - used, childOwed), where used leaves preemptible tasks out
//	kept = the part of owed that a framework which takes offers could use
//
// What is kept is never lent, because such a framework cannot evict to get it back.
type debts struct {
	owed, childOwed resources.Scalars
	kept, childKept resources.Scalars
}

// updateDebts follows a change in what r's subtree consumes, up to the root.
func (r *role) updateDebts() {
	for ; r.parent != nil; r = r.parent {
		owed := r.settings.Guarantees.Plus(r.Lent).Minus(r.Consumed).Max(r.childOwed)
		kept := r.childKept
		if r.takesOffers {
			kept = kept.Plus(owed).Minus(r.childOwed)
		}
		if !r.takesGPUs {
			kept.SetGPUs(0)
		}
		r.parent.childOwed = r.parent.childOwed.Plus(owed).Minus(r.owed)
		r.parent.childKept = r.parent.childKept.Plus(kept).Minus(r.kept)
		r.owed, r.kept = owed, kept
	}
}

// grantKind is what a grant is, as far as quota goes.
type grantKind int

const (
	kindOffer grantKind = iota
	kindTask
	kindPreemptible
)

// binding returns the debts that a grant of a kind has to leave room for: the subtree's, and the children's part of that.
func (d *debts) binding(kind grantKind) (all, children *resources.Scalars) {
	if kind == kindPreemptible {
		return &d.kept, &d.childKept
	}
	return &d.owed, &d.childOwed
}

// allowance is how many more unreserved scalars a role may be granted.
type allowance struct {
	// entitled is what the role is guaranteed and does not have yet.
	entitled resources.Scalars
	// room keeps it within the limits above it, and headroom leaves enough for everyone else's guarantees.
	room, headroom resources.Limits
	// Headroom counts whole GPUs. If it limits them, these two say what may be had of devices that are in use.
	scraps resources.Quantity
	mayPin bool
}

// allowance works out what r may be granted. A task that holds agents passes what is idle there as own.
func (p *Planner) allowance(r *role, kind grantKind, own *resources.Scalars) (al allowance) {
	var ownKept resources.Scalars
	for n := r; n.underQuota; n = n.parent {
		if kind != kindPreemptible {
			al.entitled = al.entitled.Plus(n.owed).Minus(n.childOwed)
			ownKept = ownKept.Plus(n.kept).Minus(n.childKept)
		}
		if !n.settings.Limits.IsZero() {
			room := n.room(kind, &al.entitled)
			al.room.Tighten(&room)
		}
	}
	if !p.root.childOwed.IsZero() {
		p.setHeadroom(&al, kind, ownKept, own)
	}
	return al
}

// room returns what is left under r's limits for a descendant that is entitled to so much of r's debt.
func (r *role) room(kind grantKind, entitled *resources.Scalars) resources.Limits {
	left := r.settings.Limits
	left.Sub(&r.Consumed)
	left.Sub(&r.Stranded)
	room, others := left, r.kept
	if kind != kindPreemptible {
		others = r.owed.Minus(*entitled)
	}
	room.Sub(&others)
	// When more is owed than the limit leaves, siblings must not block each other for ever.
	room.Raise(entitled)
	room.Tighten(&left)
	return room
}

// spare is the unreserved scalars that are free, and those that would be without preemptible tasks.
type spare struct{ free, reclaimable resources.Scalars }

// spare leaves out what is idle on held agents, except for own. It counts GPUs in two ways.
func (p *Planner) spare(own *resources.Scalars) (inWholeGPUs, withScraps spare) {
	withheld := p.withheld
	if own != nil {
		withheld.Sub(own)
	}
	gone := p.root.Consumed.Plus(withheld)
	withScraps = spare{p.mirror.Total.Minus(gone), p.mirror.Total.Plus(p.root.Lent).Minus(gone)}
	inWholeGPUs, goneGPUs := withScraps, withheld.GPUs()+p.claimedGPUs
	inWholeGPUs.free.SetGPUs(max(p.wholeGPUs.free-goneGPUs, 0))
	inWholeGPUs.reclaimable.SetGPUs(max(p.wholeGPUs.reclaimable-goneGPUs, 0))
	return inWholeGPUs, withScraps
}

func (p *Planner) setHeadroom(al *allowance, kind grantKind, ownKept resources.Scalars, own *resources.Scalars) {
	_, need := p.root.binding(kind)
	whole, scraps := p.spare(own)
	most := p.leaving(&whole, kind, al.entitled, ownKept)
	if al.headroom = resources.LimitsOn(need, &most); need.GPUs() > 0 {
		most = p.leaving(&scraps, kind, al.entitled, ownKept)
		al.scraps = most.GPUs()
		al.mayPin = kind == kindPreemptible || al.entitled.GPUs()+max(whole.reclaimable.GPUs()-need.GPUs(), 0) >= resources.One
	}
}

// leaving returns the most of what is spare that a grant can take, leaving enough for the guarantees of others.
func (p *Planner) leaving(s *spare, kind grantKind, entitled, ownKept resources.Scalars) resources.Scalars {
	need, kept := p.root.childOwed, p.root.childKept
	surplus := s.free.Minus(kept)
	if kind == kindPreemptible {
		return surplus
	}
	if kind == kindTask {
		// A task can evict, so it takes back what was lent before it takes what is kept for others.
		notKept := s.free.Plus(ownKept).Minus(kept)
		entitled = entitled.Min(notKept.Max(entitled.Plus(s.free).Minus(s.reclaimable)))
	}
	return surplus.Min(s.reclaimable.Minus(need)).Plus(entitled)
}

// deviceUse is what a grant does to the devices that its GPUs are on.
type deviceUse int

const (
	// opensDevices takes or spoils wholly free ones.
	opensDevices deviceUse = iota
	// pinsDevice joins one that only preemptible tasks use, which can then no longer be taken back whole.
	pinsDevice
	sharesDevice
)

// mostGPUs returns the most GPUs that headroom leaves a fraction on a device that is in use.
func (al *allowance) mostGPUs(use deviceUse) resources.Quantity {
	if most, limited := al.headroom.Get(resources.GPUs); !limited {
		return most
	}
	if use == pinsDevice && !al.mayPin {
		return min(al.scraps, al.entitled.GPUs())
	}
	return al.scraps
}

// permits checks the unreserved part of a grant.
func (al *allowance) permits(plain resources.Scalars, use deviceUse) obstacle {
	if name, over := al.room.Exceeded(&plain); over {
		return obstacle{codeQuotaLimit, name}
	}
	switch gpus := plain.GPUs(); {
	case use != opensDevices && gpus > al.mostGPUs(use):
		return obstacle{codeHeadroom, resources.GPUs}
	case use != opensDevices:
		plain.SetGPUs(0)
	case gpus > al.entitled.GPUs():
		// A fraction spoils a whole device for others.
		plain.SetGPUs(max(gpus, resources.One))
	}
	if name, over := al.headroom.Exceeded(&plain); over {
		return obstacle{codeHeadroom, name}
	}
	return obstacle{}
}

// covers reports whether ask is entitled: it has a guaranteed resource, and fits what is owed of each such.
func (al *allowance) covers(r *role, ask *resources.Scalars) bool {
	guaranteed := ask.Only(r.guaranteed)
	return !guaranteed.IsZero() && al.entitled.Contains(&guaranteed)
}

// tightest returns the role, from r up, whose limit leaves r the least of a resource, and that amount.
func (r *role) tightest(kind grantKind, name string) (limiter *role, least resources.Quantity) {
	var entitled resources.Scalars
	for n := r; n.underQuota; n = n.parent {
		if kind != kindPreemptible {
			entitled = entitled.Plus(n.owed).Minus(n.childOwed)
		}
		if room, limited := n.room(kind, &entitled).Get(name); limited && (limiter == nil || room < least) {
			limiter, least = n, room
		}
	}
	return limiter, least
}
