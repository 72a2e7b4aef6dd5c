// Package fair works out shares, and orders members by weighted hierarchical
// Dominant Resource Fairness. No other package computes a share.
//
// Members and roles are named by their slots in a [store.Mirror]. Their usage is
// read from that mirror, so a [Tree] needs rebuilding only when a record changes.
package fair

import (
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// node competes with its siblings. It is a role's subtree, a role's own members as a group, a user, or one member.
type node struct {
	id     int
	parent *node
	depth  int
	name   string
	weight uint64
	// usage is the tasks and offers under the node, and grants how many of those it has been given so far.
	usage  *resources.Scalars
	grants *uint64
	// member is the slot of the member that a leaf stands for.
	member int
	// inner says that the node is a role with child roles.
	inner bool

	// average points to the books' average of usage, and past is its value as of the sync with the number pastAt.
	average **resources.Average
	past    resources.Scalars
	pastAt  uint64
}

// role is the two nodes of a role: subtree competes with the role's siblings, and own with its children.
type role struct{ subtree, own node }

// user is the members of one person in one role.
type user struct {
	node
	members []int
}

// Tree is the roles, users and members of a mirror, linked.
type Tree struct {
	mirror  *store.Mirror
	roles   []role // by slot
	users   []user // by slot
	members []node // by slot
	nodes   int
	orders  []*Order
	version uint64
	syncs   uint64
	// shareable is what shares are measured against.
	shareable resources.Scalars
	// Exhaustive has every order sorted afresh after each change, for tests.
	Exhaustive bool
}

// Sync follows a sync of the mirror. Shares are measured against shareable.
func (t *Tree) Sync(shareable resources.Scalars) {
	t.shareable = shareable
	t.syncs++
}

// Rebuild links the roles and members of a mirror. The tree's orders must be empty.
func (t *Tree) Rebuild(m *store.Mirror) {
	t.mirror, t.nodes = m, 0
	t.roles = zeroed(t.roles, len(m.Roles))
	t.users = zeroed(t.users, len(m.Users))
	t.members = zeroed(t.members, len(m.Members))
	for slot := range m.Roles {
		if m.Roles[slot].Record != nil {
			t.linkRole(slot)
		}
	}
	for slot := range m.Members {
		if books := &m.Members[slot]; books.Record != nil {
			t.members[slot] = t.newNode(t.parentOf(slot), books.Record.Framework.ID, &books.Held, &books.Grants)
			t.members[slot].member, t.members[slot].average = slot, &books.Past
		}
	}
}

// parentOf returns the node that a member goes under: its user's, or else its role's own.
func (t *Tree) parentOf(member int) *node {
	books := &t.mirror.Members[member]
	own := &t.roles[books.Role].own
	if books.Record.Framework.User == "" {
		return own
	}
	u, userBooks := &t.users[books.User], &t.mirror.Users[books.User]
	if u.members == nil {
		// No id of a framework has a space, so siblings keep distinct names.
		u.node = t.newNode(own, " "+userBooks.Name, &userBooks.Held, &userBooks.Grants)
		u.average = &userBooks.Past
	}
	u.members = append(u.members, member)
	return &u.node
}

// OfSameUser returns the members that take one turn together with a member, itself included, or nil if it has no user.
func (t *Tree) OfSameUser(member int) []int {
	if books := &t.mirror.Members[member]; books.Record.Framework.User != "" {
		return t.users[books.User].members
	}
	return nil
}

// zeroed returns n zero values, in the memory of list if that is large enough.
func zeroed[E role | user | node | entry](list []E, n int) []E {
	clear(list)
	return slices.Grow(list[:0], n)[:n]
}

func (t *Tree) newNode(parent *node, name string, usage *resources.Scalars, grants *uint64) node {
	n := node{id: t.nodes, parent: parent, name: name, weight: unitWeight, usage: usage, grants: grants}
	t.nodes++
	if parent != nil {
		n.depth = parent.depth + 1
	}
	return n
}

func (t *Tree) linkRole(slot int) *node {
	r, books := &t.roles[slot], &t.mirror.Roles[slot]
	if r.subtree.usage != nil {
		return &r.subtree
	}
	var parent *node
	if slot != store.RootSlot {
		parent = t.linkRole(books.Parent)
		parent.inner = true
	}
	r.subtree = t.newNode(parent, books.Record.Role, &books.Held, &books.Grants)
	r.subtree.weight = fixedWeight(books.Record.EffectiveWeight())
	// The empty name puts the role's own members before its children in a tie.
	r.own = t.newNode(&r.subtree, "", &books.OwnHeld, &books.OwnGrants)
	r.subtree.average, r.own.average = &books.Past, &books.OwnPast
	return &r.subtree
}

// Charge adds an amount to the usage of a member and of the roles above it, or takes it off.
func (t *Tree) Charge(member int, amount *resources.Scalars, sign resources.Sign) {
	t.moved(member)
	for n := &t.members[member]; n != nil; n = n.parent {
		sign.Apply(n.usage, amount)
	}
}

// CountGrant moves a member back among those with the same share, as the store will when it applies the grant.
func (t *Tree) CountGrant(member int) {
	t.moved(member)
	for n := &t.members[member]; n != nil; n = n.parent {
		*n.grants++
	}
}

// Version rises whenever a run changes a share, or a count of grants.
func (t *Tree) Version() uint64 { return t.version }

func (t *Tree) moved(member int) {
	t.version++
	for _, o := range t.orders {
		o.move(member)
	}
}

// RoleShare returns the dominant share of a role's subtree.
func (t *Tree) RoleShare(role int) float64 {
	books := &t.mirror.Roles[role]
	return DominantShare(&books.Held, &t.shareable, books.Record.EffectiveWeight())
}

// counted returns what the fair order counts against a node: its usage, and its average use in the past.
func (t *Tree) counted(n *node) resources.Scalars {
	if *n.average == nil {
		return *n.usage
	}
	if n.pastAt != t.syncs {
		n.past, n.pastAt = (*n.average).At(t.mirror.Now.UTC(), t.mirror.HalfLife), t.syncs
	}
	return n.usage.Plus(n.past)
}

// rank returns a node's rank on behalf of a member that wants the given resources.
func (t *Tree) rank(n *node, wanted *resources.Scalars) rank {
	return rank{t.share(n, new(t.counted(n)), wanted), *n.grants, n.name}
}

func (t *Tree) share(n *node, usage, wanted *resources.Scalars) share {
	if !n.inner {
		wanted = &t.shareable
	}
	return shareOf(usage, wanted, n.weight)
}

// wanted returns what the roles with child roles above a member are measured against on its behalf: only the resources that
// its own role mainly has or waits for. Otherwise a sibling that fills another resource would starve it (Bhattacharya and others, 2013).
func (t *Tree) wanted(member int) resources.Scalars {
	slot := t.mirror.Members[member].Role
	books := &t.mirror.Roles[slot]
	if books.Parent == store.RootSlot && !t.roles[slot].subtree.inner {
		return t.shareable
	}
	return t.shareable.Only(books.OwnDemand.Main(&t.shareable))
}

// rivals returns the two siblings, one above each member, that decide which of them comes first.
func (t *Tree) rivals(a, b int) (x, y *node) {
	x, y = &t.members[a], &t.members[b]
	for x.parent != y.parent {
		if x.depth > y.depth {
			x = x.parent
		} else {
			y = y.parent
		}
	}
	return x, y
}

// Compare returns a negative number if the member a comes before b in the fair order, and a positive one if after.
func (t *Tree) Compare(a, b int) int {
	x, y := t.rivals(a, b)
	first, second := t.rank(x, &t.shareable), t.rank(y, &t.shareable)
	return first.compare(&second)
}

// Supposed is a member as it would be with more or less than it has.
type Supposed struct {
	Member     int
	More, Less resources.Scalars
	// Submits says that it competes for a submitted task, and not over an offer.
	Submits bool
}

// HasLess reports whether a would have a strictly lower share than b. Ties do
// not count, so that nothing is taken from an equal.
func (t *Tree) HasLess(a, b *Supposed) bool {
	x, y := t.rivals(a.Member, b.Member)
	supposed := func(n *node, by *Supposed) share {
		usage, wanted := t.counted(n).Plus(by.More).Minus(by.Less), t.shareable
		if a.Submits && b.Submits {
			wanted = t.wanted(by.Member)
		}
		return t.share(n, &usage, &wanted)
	}
	first, second := supposed(x, a), supposed(y, b)
	return a.Member != b.Member && first.compare(&second) < 0
}
