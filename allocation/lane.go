package allocation

import (
	"iter"
	"slices"
)

// lane is some of the members in fair order: a depth-first walk of the share
// tree with siblings sorted by rank. A run keeps one for each purpose, so that
// it never steps over members that have nothing to do with it.
//
// Changes wait for [lane.settle], so the order stands still during a walk.
type lane struct {
	tree    *tree
	places  []place // by node id
	listed  []*place
	moved   []*member
	dropped []*member
}

// place is a node's entry in a lane.
type place struct {
	node     *node
	rank     rank
	parent   *place
	children []*place
	// only backs children while there is one, which is so for most nodes.
	only [1]*place
}

// fill makes the lane consist of the given members.
func (l *lane) fill(t *tree, members iter.Seq[*member]) {
	l.clear()
	l.tree = t
	for m := range members {
		if len(l.listed) == 0 && len(l.places) != t.nodes {
			l.places = cleared(l.places, t.nodes)
		}
		l.list(&m.node)
	}
	for _, p := range l.listed {
		// The rank of an only child never matters, since lanes do not grow.
		if len(p.children) > 1 {
			for _, child := range p.children {
				child.rank = t.rank(child.node)
			}
			slices.SortFunc(p.children, comparePlaces)
		}
	}
}

func comparePlaces(a, b *place) int { return a.rank.compare(&b.rank) }

func (l *lane) clear() {
	for _, p := range l.listed {
		*p = place{}
	}
	l.listed, l.moved, l.dropped = l.listed[:0], l.moved[:0], l.dropped[:0]
}

func (l *lane) list(n *node) *place {
	p := &l.places[n.id]
	if p.node == nil {
		p.node, p.children = n, p.only[:0]
		l.listed = append(l.listed, p)
		if n.parent != nil {
			p.parent = l.list(n.parent)
			p.parent.children = append(p.parent.children, p)
		}
	}
	return p
}

// find returns the place of a node, or nil if the lane has no member under it.
func (l *lane) find(n *node) *place {
	if len(l.listed) == 0 || l.places[n.id].node == nil {
		return nil
	}
	return &l.places[n.id]
}

// top returns the place of the root, or nil if the lane is empty.
func (l *lane) top() *place {
	if l.settle(); len(l.listed) == 0 {
		return nil
	}
	return l.find(&l.tree.root.all)
}

// first returns the member whose turn it is, or nil.
func (l *lane) first() *member {
	p := l.top()
	if p == nil {
		return nil
	}
	for len(p.children) > 0 {
		p = p.children[0]
	}
	return p.node.member
}

// forward visits the members under p in order, for as long as visit returns true.
func (p *place) forward(visit func(*member) bool) bool {
	if m := p.node.member; m != nil {
		return visit(m)
	}
	for _, child := range p.children {
		if !child.forward(visit) {
			return false
		}
	}
	return true
}

func (p *place) backward(visit func(*member) bool) bool {
	if m := p.node.member; m != nil {
		return visit(m)
	}
	for _, child := range slices.Backward(p.children) {
		if !child.backward(visit) {
			return false
		}
	}
	return true
}

// lastFirst yields the members in a role's subtree, the one furthest above its fair share first.
func (l *lane) lastFirst(within *role) iter.Seq[*member] {
	return func(yield func(*member) bool) {
		if p := l.find(&within.all); p != nil {
			p.backward(yield)
		}
	}
}

// move notes that what m holds has changed. It need not be in the lane, as its ancestors may be.
func (l *lane) move(m *member) {
	if len(l.listed) > 0 {
		l.moved = append(l.moved, m)
	}
}

// drop notes that m is done with the lane.
func (l *lane) drop(m *member) { l.dropped = append(l.dropped, m) }

// settle carries out the moves and drops. Only the nodes above those members change places.
func (l *lane) settle() {
	for _, m := range l.dropped {
		for p := l.find(&m.node); p != nil && len(p.children) == 0; p = p.parent {
			if p.node = nil; p.parent != nil {
				p.leave()
			}
		}
	}
	for _, m := range l.moved {
		for n := &m.node; n.parent != nil; n = n.parent {
			if p := l.find(n); p != nil && len(p.parent.children) > 1 {
				p.leave()
				p.rank = l.tree.rank(n)
				p.enter()
			}
		}
	}
	l.moved, l.dropped = l.moved[:0], l.dropped[:0]
}

// leave and enter are quickest for the usual move, which is from the front to the back.
func (p *place) leave() {
	siblings := p.parent.children
	if siblings[0] == p {
		p.parent.children = siblings[1:]
		return
	}
	i, _ := slices.BinarySearchFunc(siblings, p, comparePlaces)
	p.parent.children = slices.Delete(siblings, i, i+1)
}

func (p *place) enter() {
	siblings := p.parent.children
	i := len(siblings)
	if comparePlaces(siblings[i-1], p) > 0 {
		i, _ = slices.BinarySearchFunc(siblings, p, comparePlaces)
	}
	p.parent.children = slices.Insert(siblings, i, p)
}
