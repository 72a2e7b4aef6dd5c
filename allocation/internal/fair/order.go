package fair

import (
	"iter"
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Order is some of a tree's members in fair order: a depth-first walk with siblings
// sorted by rank. A run keeps one for each purpose, so that it never steps over
// members that have nothing to do with it.
//
// Changes wait for [Order.Refresh], so the order stands still during a walk.
type Order struct {
	tree *Tree
	// wanted is what inner nodes are measured against.
	wanted  *resources.Scalars
	entries []entry // by node id
	listed  []*entry
	moved   []int
	dropped []int
}

// entry stands for a node that has members of the order under it.
type entry struct {
	node     *node
	rank     rank
	parent   *entry
	children []*entry
	// only backs children while there is one, which is so for most nodes.
	only [1]*entry
}

// NewOrder returns an empty order that follows the tree.
func (t *Tree) NewOrder() *Order {
	o := &Order{tree: t, wanted: &t.shareable}
	t.orders = append(t.orders, o)
	return o
}

// Fill makes the order consist of the given members. It is quickest if they come nearly in order.
func (o *Order) Fill(members iter.Seq[int]) {
	o.Clear()
	for member := range members {
		if len(o.listed) == 0 && len(o.entries) != o.tree.nodes {
			o.entries = zeroed(o.entries, o.tree.nodes)
		}
		o.list(&o.tree.members[member])
	}
	o.sort()
}

func (o *Order) list(n *node) *entry {
	e := &o.entries[n.id]
	if e.node != nil {
		return e
	}
	e.node, e.children = n, e.only[:0]
	o.listed = append(o.listed, e)
	if n.parent != nil {
		e.parent = o.list(n.parent)
		e.parent.children = append(e.parent.children, e)
	}
	return e
}

func (o *Order) sort() {
	for _, e := range o.listed {
		// The rank of an only child never matters, since orders do not grow.
		if len(e.children) > 1 {
			for _, child := range e.children {
				child.rank = o.tree.rank(child.node, o.wanted)
			}
			slices.SortFunc(e.children, compareEntries)
		}
	}
}

func compareEntries(a, b *entry) int { return a.rank.compare(&b.rank) }

// Clear empties the order.
func (o *Order) Clear() {
	for _, e := range o.listed {
		*e = entry{}
	}
	o.listed, o.moved, o.dropped = o.listed[:0], o.moved[:0], o.dropped[:0]
}

// find returns the entry of a node, or nil if the order has no member under it.
func (o *Order) find(n *node) *entry {
	if len(o.listed) == 0 || o.entries[n.id].node == nil {
		return nil
	}
	return &o.entries[n.id]
}

// top refreshes the order and returns the entry of the root, or nil if the order is empty.
func (o *Order) top() *entry {
	o.Refresh()
	return o.find(&o.tree.roles[store.RootSlot].subtree)
}

// first returns the member whose turn it is among those under an entry.
func (e *entry) first() int {
	for len(e.children) > 0 {
		e = e.children[0]
	}
	return e.node.member
}

// Walk visits the members in order, for as long as visit returns true. It reports whether the order has any.
func (o *Order) Walk(visit func(member int) bool) bool {
	e := o.top()
	if e != nil {
		e.forward(visit)
	}
	return e != nil
}

func (e *entry) forward(visit func(int) bool) bool {
	if len(e.children) == 0 {
		return visit(e.node.member)
	}
	for _, child := range e.children {
		if !child.forward(visit) {
			return false
		}
	}
	return true
}

// Backward yields the members in a role's subtree, the one furthest above its fair share first, as of the last refresh.
func (o *Order) Backward(role int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if e := o.find(&o.tree.roles[role].subtree); e != nil {
			e.backward(yield)
		}
	}
}

func (e *entry) backward(visit func(int) bool) bool {
	if len(e.children) == 0 {
		return visit(e.node.member)
	}
	for _, child := range slices.Backward(e.children) {
		if !child.backward(visit) {
			return false
		}
	}
	return true
}

// move notes that a member's usage has changed. It need not be in the order, as its ancestors may be.
func (o *Order) move(member int) {
	if last := len(o.moved) - 1; len(o.listed) > 0 && (last < 0 || o.moved[last] != member) {
		o.moved = append(o.moved, member)
	}
}

// Drop takes a member out of the order at the next refresh.
func (o *Order) Drop(member int) { o.dropped = append(o.dropped, member) }

// Refresh carries out the drops, and sorts in again the nodes above the members that have moved.
func (o *Order) Refresh() {
	for _, member := range o.dropped {
		for e := o.find(&o.tree.members[member]); e != nil && len(e.children) == 0; e = e.parent {
			e.node = nil
			if e.parent != nil {
				e.leave()
			}
		}
	}
	for _, member := range o.moved {
		for n := &o.tree.members[member]; n.parent != nil; n = n.parent {
			if e := o.find(n); e != nil && len(e.parent.children) > 1 {
				e.leave()
				e.rank = o.tree.rank(n, o.wanted)
				e.enter()
			}
		}
	}
	o.moved, o.dropped = o.moved[:0], o.dropped[:0]
	if o.tree.Exhaustive {
		o.sort()
	}
}

// leave and enter are quickest for the usual move, which is from the front to the back.
func (e *entry) leave() {
	siblings := e.parent.children
	if siblings[0] == e {
		e.parent.children = siblings[1:]
		return
	}
	i, _ := slices.BinarySearchFunc(siblings, e, compareEntries)
	e.parent.children = slices.Delete(siblings, i, i+1)
}

func (e *entry) enter() {
	siblings := e.parent.children
	i := len(siblings)
	if compareEntries(siblings[i-1], e) > 0 {
		i, _ = slices.BinarySearchFunc(siblings, e, compareEntries)
	}
	e.parent.children = slices.Insert(siblings, i, e)
}
