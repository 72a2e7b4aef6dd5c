package allocation

import (
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// node is a competitor in the share tree: a role, a role's own members as a group, or one member.
type node struct {
	id     int
	parent *node
	depth  int
	name   string
	weight uint64
	held   *resources.Scalars
	grants *uint64
	member *member
}

type role struct {
	*store.RoleBooks
	// settings and reserves are as they were when the tree was built.
	settings *store.RoleSettings
	reserves bool

	parent *role
	// all competes with the role's siblings. own stands for its members, and competes with its children.
	all, own node

	// guaranteed has the names that this role or an ancestor is guaranteed some of.
	guaranteed resources.Scalars
	// underQuota says that this role or an ancestor has a quota.
	underQuota bool
	// reservedTo is the nearest role, from this one up, that has reservations.
	reservedTo string
	// takesOffers says that a member somewhere in the subtree does, and takesGPUs that one such can be offered GPUs.
	takesOffers, takesGPUs bool
	debts
}

type member struct {
	*store.MemberBooks
	// record is as it was when the tree was built.
	record *store.Member

	role *role
	// queue is nil unless the member has waiting tasks.
	queue *queue
	node  node
	terms
	takesOffers bool
	takesGPUs   bool
	minimum     resources.Minimum
}

// terms is what decides, apart from quota, which parts of which agents a member can use.
type terms struct {
	constraints store.Constraints
	anyRegion   bool
	reservedTo  string
}

func (t *terms) key() string {
	key := resources.AppendText(t.constraints.AppendKey(nil), t.reservedTo)
	if t.anyRegion {
		key = append(key, 1)
	}
	return string(key)
}

// tree is the roles and members of a mirror, linked. Their amounts are read
// from the mirror, so it needs rebuilding only when a record changes.
type tree struct {
	roles   []role
	members []member
	root    *role
	nodes   int
	// shareable is what shares are measured against.
	shareable resources.Scalars
	hasQuota  bool
	// holdsReviewed says that the holds have been checked against the members' terms.
	holdsReviewed bool

	takers []*member // the members that take offers
	// floor is met by whatever meets the minimum of any taker.
	floor resources.Minimum
}

// outdated reports whether the last sync changed a record that the tree was built from.
func (t *tree) outdated(m *store.Mirror) bool {
	return len(t.roles) != len(m.Roles) || len(t.members) != len(m.Members) ||
		slices.ContainsFunc(m.ChangedRoles, func(slot int) bool {
			return t.roles[slot].settings != m.Roles[slot].Record || t.roles[slot].reserves != m.Roles[slot].HasReservations
		}) ||
		slices.ContainsFunc(m.ChangedMembers, func(slot int) bool {
			return t.members[slot].record != m.Members[slot].Record
		})
}

func (t *tree) rebuild(m *store.Mirror, options *Options) {
	*t = tree{roles: cleared(t.roles, len(m.Roles)), members: cleared(t.members, len(m.Members)), takers: t.takers[:0]}
	t.root = t.linkRole(m, store.RootSlot)
	for slot := range m.Roles {
		if m.Roles[slot].Record != nil {
			t.linkRole(m, slot)
		}
	}
	for slot := range m.Members {
		if m.Members[slot].Record != nil {
			t.linkMember(&t.members[slot], &m.Members[slot], options)
		}
	}
	t.floor = lowestMinimum(t.takers, options.Minimum)
	for i := range t.roles {
		if r := &t.roles[i]; r.settings != nil && !r.settings.Guarantees.IsZero() {
			r.updateDebts()
		}
	}
}

// cleared returns n zero values, in the memory of list if it has room.
func cleared[E role | member | place](list []E, n int) []E {
	clear(list)
	return slices.Grow(list[:0], n)[:n]
}

func (t *tree) newNode(parent *node, name string, weight uint64, held *resources.Scalars, grants *uint64) node {
	n := node{id: t.nodes, parent: parent, name: name, weight: weight, held: held, grants: grants}
	if t.nodes++; parent != nil {
		n.depth = parent.depth + 1
	}
	return n
}

func (t *tree) linkRole(m *store.Mirror, slot int) *role {
	r, books := &t.roles[slot], &m.Roles[slot]
	if r.RoleBooks != nil {
		return r
	}
	r.RoleBooks, r.settings, r.reserves = books, books.Record, books.HasReservations
	var above *node
	if slot != store.RootSlot {
		r.parent = t.linkRole(m, books.Parent)
		above, r.guaranteed, r.underQuota, r.reservedTo = &r.parent.all, r.parent.guaranteed, r.parent.underQuota, r.parent.reservedTo
	}
	if r.settings.HasQuota() {
		r.guaranteed, r.underQuota, t.hasQuota = r.guaranteed.Max(r.settings.Guarantees), true, true
	}
	if r.reserves {
		r.reservedTo = r.settings.Role
	}
	r.all = t.newNode(above, r.settings.Role, fixedWeight(r.settings.EffectiveWeight()), &books.Held, &books.Grants)
	// The empty name puts the role's own members before its children in a tie.
	r.own = t.newNode(&r.all, "", unitWeight, &books.OwnHeld, &books.OwnGrants)
	return r
}

func (t *tree) linkMember(m *member, books *store.MemberBooks, options *Options) {
	record, f, r := books.Record, books.Record.Framework, &t.roles[books.Role]
	*m = member{
		MemberBooks: books, record: record, role: r,
		node:        t.newNode(&r.own, f.ID, unitWeight, &books.Held, &books.Grants),
		terms:       terms{f.Constraints, slices.Contains(f.Capabilities, store.CapabilityRegions), r.reservedTo},
		takesOffers: record.Active && f.Mode == store.ModeOffers && record.Subscribed && !record.Suppressed,
		takesGPUs:   !options.FilterGPUs || slices.Contains(f.Capabilities, store.CapabilityGPUs),
		minimum:     options.Minimum,
	}
	if m.node.member = m; f.Minimum != nil {
		m.minimum = *f.Minimum
	}
	if m.takesOffers {
		t.takers = append(t.takers, m)
		for ; r != nil; r = r.parent {
			r.takesOffers, r.takesGPUs = true, r.takesGPUs || m.takesGPUs
		}
	}
}

func lowestMinimum(takers []*member, usual resources.Minimum) resources.Minimum {
	floor := slices.Clone(usual)
	for _, m := range takers {
		if len(m.minimum) == 0 {
			return nil
		}
		for _, alternative := range m.minimum {
			if !slices.ContainsFunc(floor, func(lower resources.Scalars) bool { return alternative.Contains(&lower) }) {
				floor = append(floor, alternative)
			}
		}
	}
	return floor
}

func (t *tree) rank(n *node) rank {
	return rank{shareOf(n.held, &t.shareable, n.weight), *n.grants, n.name}
}

// rivals returns the two siblings, one above each member, that decide which of them comes first.
func rivals(a, b *member) (x, y *node) {
	for x, y = &a.node, &b.node; x.parent != y.parent; {
		if x.depth > y.depth {
			x = x.parent
		} else {
			y = y.parent
		}
	}
	return x, y
}

// compare orders two members fairly.
func (t *tree) compare(a, b *member) int {
	x, y := rivals(a, b)
	first, second := t.rank(x), t.rank(y)
	return first.compare(&second)
}

// shift is a supposed change to what a member holds.
type shift struct{ more, less resources.Scalars }

// hasLess reports whether a would have a strictly lower share than b after the
// given changes. Ties do not count, so that nothing is taken from an equal.
func (t *tree) hasLess(a *member, aShift *shift, b *member, bShift *shift) bool {
	x, y := rivals(a, b)
	supposed := func(n *node, by *shift) share {
		held := n.held.Plus(by.more).Minus(by.less)
		return shareOf(&held, &t.shareable, n.weight)
	}
	first, second := supposed(x, aShift), supposed(y, bShift)
	return a != b && first.compare(&second) < 0
}

// charge books a grant to a member and the roles above it, or with sign -1 takes it off.
func (t *tree) charge(m *member, granted *resources.Resources, preemptible bool, sign sign) {
	all, plain := granted.Scalars(), &granted.Unreserved.Scalars
	sign.Apply(&m.Held, &all)
	sign.Apply(&m.role.OwnHeld, &all)
	for r := m.role; r != nil; r = r.parent {
		sign.Apply(&r.Held, &all)
		sign.Apply(&r.Consumed, plain)
		if preemptible {
			sign.Apply(&r.Lent, plain)
		}
	}
	if m.role.underQuota {
		m.role.updateDebts()
	}
}

// countGrant does to the mirror what the store does when it applies a grant.
func (m *member) countGrant() {
	m.Grants++
	m.role.OwnGrants++
	for r := m.role; r != nil; r = r.parent {
		r.Grants++
	}
}

type sign = resources.Sign

// A grant is taken from the free resources, or given back.
const (
	take = resources.Enter
	give = resources.Leave
)
