package quota

import (
	"iter"
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Bound is what may keep a member from more: a role's limits, its rule limits_per_user for one user, or the root, which stands for headroom.
type Bound struct {
	*Role
	user *account
}

// Root returns the bound that stands for headroom.
func (l *Ledger) Root() Bound { return Bound{Role: l.root} }

// IsRoot reports whether the bound is headroom.
func (b Bound) IsRoot() bool { return b.Slot == store.RootSlot }

// Name tells a bound from the others of one member. That of the root is empty.
func (b Bound) Name() string {
	if b.user != nil {
		return b.Record.Role + " per user"
	}
	return b.Record.Role
}

// Limits returns the limits of the bound, and what counts against them.
func (b Bound) Limits() (limits resources.Limits, used resources.Scalars) {
	if b.user != nil {
		return b.Record.Rules.LimitsPerUser, b.user.used
	}
	return b.Record.Limits, b.Consumed.Plus(b.Stranded)
}

// Covers reports whether what a member has counts against the bound.
func (b Bound) Covers(m Member) bool {
	if b.user != nil {
		return slices.Contains(m.perUser, b)
	}
	return m.within(b.Role)
}

// Bounds yields the bounds of m: those on its user, and then those of its roles, the nearest first.
func (m Member) Bounds() iter.Seq[Bound] {
	return func(yield func(Bound) bool) {
		for _, b := range m.perUser {
			if !yield(b) {
				return
			}
		}
		for n := m.Role; n != nil; n = n.parent {
			if (n.parent == nil || !n.Record.Limits.IsZero()) && !yield(Bound{Role: n}) {
				return
			}
		}
	}
}

// Furthest returns the furthest limit that leaves m less than ask, if there is one.
func (m Member) Furthest(kind Kind, ask *resources.Scalars) (furthest Bound, limited bool) {
	for b := range m.Bounds() {
		limits, used := b.Limits()
		// Most limits leave enough even beside all that is owed under them, which is quicker to see.
		used.Add(ask)
		used.Add(&b.owed)
		if !limits.Allows(&used) && !new(m.LeftBy(b, kind, nil)).Allows(ask) {
			furthest, limited = b, true
		}
	}
	return furthest, limited
}

// Unused returns what the limits on a member have left of the standard resources, whoever that is kept for.
func (m Member) Unused() resources.Vector {
	unused := new(resources.Limits).Vector()
	for _, b := range m.perUser {
		b.Record.Rules.LimitsPerUser.LowerToUnused(&unused, &b.user.used)
	}
	for r := m.Role; r.UnderQuota; r = r.parent {
		r.Record.Limits.LowerToUnused(&unused, &r.Consumed)
	}
	return unused
}

// within reports whether r is another role or is below it.
func (r *Role) within(other *Role) bool {
	for r != nil && r != other {
		r = r.parent
	}
	return r != nil
}

// LeftBy returns what one of its bounds leaves r. Only the root needs r's allowance.
func (r *Role) LeftBy(bound Bound, kind Kind, al *Allowance) resources.Limits {
	if bound.user != nil {
		left, used := bound.Limits()
		left.Sub(&used)
		return left
	}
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

// CouldAllow reports whether quota would let m have ask once all tasks had ended.
func (l *Ledger) CouldAllow(m Member, kind Kind, ask *resources.Scalars) bool {
	if slices.ContainsFunc(m.perUser, func(b Bound) bool { return !b.Record.Rules.LimitsPerUser.Allows(ask) }) {
		return false
	}
	r := m.Role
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
	open := l.total().Minus(l.closed.reclaimable)
	most := open.Minus(l.payable(owed, &open)).Plus(entitled)
	return new(resources.LimitsOn(&owed, &most)).Allows(ask)
}

// promise works out what the roles from r up are owed when nothing runs.
func (l *Ledger) promise(r *Role) {
	for ; r.parent != nil; r = r.parent {
		promised := l.covered(r.Record.Guarantees.Max(r.childPromised))
		r.parent.childPromised = r.parent.childPromised.Plus(promised).Minus(r.promised)
		r.promised = promised
	}
}
