package quota

import (
	"iter"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// A role's bounds are the roles at or above it that have limits, and the root, which stands for headroom.

// Bounds yields the bounds of r, the nearest first.
func (r *Role) Bounds() iter.Seq[*Role] {
	return func(yield func(*Role) bool) {
		for n := r; n != nil; n = n.parent {
			if (n.parent == nil || !n.Record.Limits.IsZero()) && !yield(n) {
				return
			}
		}
	}
}

// IsRoot reports whether r is the root of the tree.
func (r *Role) IsRoot() bool { return r.Slot == store.RootSlot }

// within reports whether r is another role or is below it.
func (r *Role) within(other *Role) bool {
	for r != nil && r != other {
		r = r.parent
	}
	return r != nil
}

// LeftBy returns what one of its bounds leaves r. Only the root needs r's allowance.
func (r *Role) LeftBy(bound *Role, kind Kind, al *Allowance) resources.Limits {
	if !bound.IsRoot() {
		return bound.ceiling(kind, new(r.entitledBelow(bound.parent, kind)))
	}
	if _, limited := al.Headroom.Get(resources.GPUs); limited {
		return al.Headroom.With(resources.GPUs, al.Fractions)
	}
	return al.Headroom
}

// EntitledApartFrom returns what r is owed by the guarantees that it does not share with another role.
func (r *Role) EntitledApartFrom(other *Role, kind Kind) resources.Scalars {
	common := r
	for !other.within(common) {
		common = common.parent
	}
	return r.entitledBelow(common, kind)
}

// entitledBelow returns what r is owed by its own guarantee and those of its ancestors below top.
func (r *Role) entitledBelow(top *Role, kind Kind) (entitled resources.Scalars) {
	for n := r; n != top && n.UnderQuota && kind != Preemptible; n = n.parent {
		entitled = entitled.Plus(n.owed).Minus(n.childOwed)
	}
	return entitled
}

// LessReservations returns the part of ask that the reservations which serve r could not cover. They cost no quota.
func (r *Role) LessReservations(ask resources.Scalars) resources.Scalars {
	for n := r; n != nil; n = n.parent {
		if n.HasReservations {
			ask.Sub(&n.Reserved)
		}
	}
	return ask
}

// CouldAllow reports whether quota would let r have ask once all tasks had ended.
func (l *Ledger) CouldAllow(r *Role, kind Kind, ask *resources.Scalars) bool {
	// others is what the guarantees beside r's own keep under each role in turn, and own what r may count on.
	var others resources.Scalars
	own := r.promised.Minus(r.childPromised)
	if kind != Preemptible {
		others = r.childPromised
	}
	for n := r; n.UnderQuota; n = n.parent {
		left := n.Record.Limits
		left.Sub(&others)
		left.Raise(&own)
		if !left.Allows(ask) || !n.Record.Limits.Allows(ask) {
			return false
		}
		if kind != Preemptible {
			others = others.Plus(n.parent.childPromised).Minus(n.promised)
		}
	}
	owed, entitled := l.root.childPromised, resources.Scalars{}
	if kind == Preemptible {
		owed = l.root.childKept
	}
	for n := r; n.UnderQuota && kind != Preemptible; n = n.parent {
		entitled = entitled.Plus(n.promised).Minus(n.childPromised)
	}
	most := l.mirror.Total.Minus(owed).Plus(entitled)
	return new(resources.LimitsOn(&owed, &most)).Allows(ask)
}

// promise works out what the roles from r up are owed when nothing runs.
func (r *Role) promise() {
	for ; r.parent != nil; r = r.parent {
		promised := r.Record.Guarantees.Max(r.childPromised)
		r.parent.childPromised = r.parent.childPromised.Plus(promised).Minus(r.promised)
		r.promised = promised
	}
}
