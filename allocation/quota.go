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

// allowance is how many more unreserved scalars a role may be granted.
type allowance struct {
	// entitled is what the role is guaranteed and does not have yet.
	entitled resources.Scalars
	// room keeps it within the limits above it, and headroom leaves enough for everyone else's guarantees.
	room, headroom resources.Limits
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
	if need := &p.root.childOwed; !need.IsZero() {
		al.headroom = p.headroom(kind, al.entitled, ownKept, own)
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

func (p *Planner) headroom(kind grantKind, entitled, ownKept resources.Scalars, own *resources.Scalars) resources.Limits {
	need, kept := &p.root.childOwed, &p.root.childKept
	free, reclaimable := p.spare(own)
	surplus := free.Minus(*kept)
	if kind == kindPreemptible {
		return resources.LimitsOn(kept, &surplus)
	}
	surplus = surplus.Min(reclaimable.Minus(*need))
	if kind == kindTask {
		// A task can evict, so it takes back what was lent before it takes what is kept for others.
		notKept := free.Plus(ownKept).Minus(*kept)
		entitled = entitled.Min(notKept.Max(entitled.Plus(free).Minus(reclaimable)))
	}
	surplus.Add(&entitled)
	return resources.LimitsOn(need, &surplus)
}

// spare returns the unreserved scalars that are free, and those that would be
// without preemptible tasks. Both leave out what is idle on held agents, except for own.
func (p *Planner) spare(own *resources.Scalars) (free, reclaimable resources.Scalars) {
	withheld := p.withheld
	if own != nil {
		withheld.Sub(own)
	}
	gone := p.root.Consumed.Plus(withheld)
	free, reclaimable = p.mirror.Total.Minus(gone), p.mirror.Total.Plus(p.root.Lent).Minus(gone)
	// Scraps of GPUs cannot meet a guarantee, so only whole devices count.
	goneGPUs := withheld.GPUs() + p.claimedGPUs
	free.SetGPUs(max(p.wholeGPUs.free-goneGPUs, 0))
	reclaimable.SetGPUs(max(p.wholeGPUs.reclaimable-goneGPUs, 0))
	return free, reclaimable
}

// permits checks the unreserved part of a grant. onShared says that its GPUs
// are a fraction of a device already in use, which costs no headroom.
func (al *allowance) permits(plain resources.Scalars, onShared bool) obstacle {
	if name, over := al.room.Exceeded(&plain); over {
		return obstacle{codeQuotaLimit, name}
	}
	if gpus := plain.GPUs(); onShared {
		plain.SetGPUs(0)
	} else if gpus > al.entitled.GPUs() {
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
