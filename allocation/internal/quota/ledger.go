// Package quota works out what each role is still owed of its guarantee, and how much
// more it may have under its limits and beside the guarantees of others.
// docs/fairness.md has the formulas. Only unreserved scalars count here, since a
// reservation was charged to its owner when it was made.
package quota

import (
	"iter"
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Kind is what a grant is, as far as quota goes.
type Kind int

// The kinds of grant.
const (
	// Offer cannot evict, so what it is owed must stay free.
	Offer Kind = iota
	// Task can evict, so what it is owed may be lent meanwhile.
	Task
	// Preemptible borrows, and is owed nothing.
	Preemptible
)

// KindOf returns the kind of a submitted task.
func KindOf(t *store.Task) Kind {
	if t.Preemptible {
		return Preemptible
	}
	return Task
}

// Ledger keeps the debts of a mirror's roles, and what its agents have free for them.
type Ledger struct {
	mirror *store.Mirror
	roles  []Role // by slot
	root   *Role
	inUse  bool
	// perUser has the bounds on the users of members, by slot.
	perUser map[int][]Bound
	agentSums
}

// Role is a role with what it is owed. Every difference stops at zero.
type Role struct {
	*store.RoleBooks
	Slot   int
	parent *Role

	// guaranteed has some of each resource that this role or an ancestor is guaranteed.
	guaranteed resources.Scalars
	// UnderQuota says that this role or an ancestor has a quota.
	UnderQuota bool
	// takesOffers says that a member in the subtree does, and takesGPUs that one such can be offered GPUs.
	takesOffers, takesGPUs bool

	// owed is max(guarantee - consumed, childOwed), where consumed leaves preemptible tasks out.
	owed, childOwed resources.Scalars
	// promised is what would be owed with nothing consumed.
	promised, childPromised resources.Scalars
	// kept is the part of owed that a framework which takes offers could use.
	// It is never lent, because such a framework cannot evict to get it back.
	kept, childKept resources.Scalars
}

// Rebuild links the roles of a mirror. takers yields the role of each member that
// takes offers, and whether that member can be offered GPUs.
func (l *Ledger) Rebuild(m *store.Mirror, takers iter.Seq2[int, bool]) {
	clear(l.roles)
	l.mirror, l.inUse = m, false
	l.roles = slices.Grow(l.roles[:0], len(m.Roles))[:len(m.Roles)]
	l.root = l.link(store.RootSlot)
	for slot := range m.Roles {
		if m.Roles[slot].Record != nil {
			l.link(slot)
		}
	}
	for slot, gpus := range takers {
		for r := &l.roles[slot]; r != nil; r = r.parent {
			r.takesOffers = true
			r.takesGPUs = r.takesGPUs || gpus
		}
	}
	for i := range l.roles {
		if r := &l.roles[i]; r.RoleBooks != nil && !r.Record.Guarantees.IsZero() {
			l.promise(r)
			l.updateDebts(r)
		}
	}
	l.openAccounts()
}

func (l *Ledger) link(slot int) *Role {
	r := &l.roles[slot]
	if r.RoleBooks != nil {
		return r
	}
	r.RoleBooks, r.Slot = &l.mirror.Roles[slot], slot
	if slot != store.RootSlot {
		r.parent = l.link(r.Parent)
		r.guaranteed, r.UnderQuota = r.parent.guaranteed, r.parent.UnderQuota
	}
	if r.Record.HasQuota() {
		r.guaranteed = r.guaranteed.Max(l.covered(r.Record.Guarantees))
		r.UnderQuota, l.inUse = true, true
	}
	return r
}

// Role returns the role in a slot. It is good until the next rebuild.
func (l *Ledger) Role(slot int) *Role { return &l.roles[slot] }

// InUse reports whether any role has a quota, or any user a limit.
func (l *Ledger) InUse() bool { return l.inUse }

// Owed returns the sum of the guarantees that are unmet.
func (l *Ledger) Owed() *resources.Scalars { return &l.root.childOwed }

// Sync follows the changes that the last sync made in what roles and members consume.
func (l *Ledger) Sync() {
	for _, slot := range l.mirror.ChangedRoles {
		if r := &l.roles[slot]; r.UnderQuota {
			l.updateDebts(r)
		}
	}
	stale := map[*account]bool{}
	for _, slot := range l.mirror.ChangedMembers {
		for _, b := range l.perUser[slot] {
			stale[b.user] = true
		}
	}
	for a := range stale {
		a.recount(l.mirror)
	}
}

// updateDebts follows a change in what r's subtree consumes, up to the root.
func (l *Ledger) updateDebts(r *Role) {
	for ; r.parent != nil; r = r.parent {
		owed := l.covered(r.Record.Guarantees.Plus(r.Lent).Minus(r.Consumed).Max(r.childOwed))
		kept := r.childKept
		if r.takesOffers {
			kept = kept.Plus(owed).Minus(r.childOwed)
		}
		if !r.takesGPUs {
			kept = l.withoutGPUs(kept)
		}
		r.parent.childOwed = r.parent.childOwed.Plus(owed).Minus(r.owed)
		r.parent.childKept = r.parent.childKept.Plus(kept).Minus(r.kept)
		r.owed, r.kept = owed, kept
	}
}

// debts returns what a grant of a kind has to leave for r's subtree, and the children's part of that.
func (r *Role) debts(kind Kind) (all, children *resources.Scalars) {
	if kind == Preemptible {
		return &r.kept, &r.childKept
	}
	return &r.owed, &r.childOwed
}

// IsOwed reports whether r could be served from an unmet guarantee: its own, or an ancestor's.
func (r *Role) IsOwed() bool {
	for ; r.UnderQuota; r = r.parent {
		if !r.childOwed.Contains(&r.owed) {
			return true
		}
	}
	return false
}

// Creditor is a role whose unmet guarantee of a resource keeps a grant from being made.
type Creditor struct {
	Role string
	// Owed is what the grant has to leave for that role, and OwedInAll for all roles.
	Owed, OwedInAll resources.Quantity
	// Lendable says that a preemptible task could borrow some of the resource.
	Lendable bool
}

// Creditor returns the role that is itself owed the most of a resource, if possible one that asker is not under.
func (l *Ledger) Creditor(name string, asker *Role, kind Kind) Creditor {
	best, most := asker, resources.Quantity(0)
	for i := range l.roles {
		r := &l.roles[i]
		all, children := r.debts(kind)
		if owed := all.Get(name) - children.Get(name); owed > most && !resources.InSubtree(asker.Record.Role, r.Record.Role) {
			best, most = r, owed
		}
	}
	owed, _ := best.debts(kind)
	_, inAll := l.root.debts(kind)
	return Creditor{
		Role: best.Record.Role, Owed: owed.Get(name), OwedInAll: inAll.Get(name),
		Lendable: l.root.childKept.Get(name) < l.root.childOwed.Get(name),
	}
}
