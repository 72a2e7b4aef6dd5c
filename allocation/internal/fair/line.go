package fair

import (
	"slices"

	"github.com/allot/allot/internal/resources"
)

// maxWants bounds the orders of a line. Members with yet other wants are ranked by all resources.
const maxWants = 8

// Line is the members that submit tasks, in fair order. A role's rank depends on what the member
// below it wants (see [Tree.wanted]), so the line has an [Order] for each set of wanted resources.
type Line struct {
	tree *Tree
	// parts starts with that of the members which want everything. Those from used on are spare.
	parts []*part
	used  int
	// running is scratch space.
	running []runner
}

type part struct {
	*Order
	wants   resources.Scalars
	members []int
}

// runner is an order that may yet have the turn, and its entry at the level that is being decided.
type runner struct {
	order *Order
	at    *entry
}

// NewLine returns an empty line that follows the tree.
func (t *Tree) NewLine() *Line { return &Line{tree: t} }

// Fill makes the line consist of the given members. It is quickest if they come nearly in order.
func (l *Line) Fill(members []int) {
	if !l.divide(members) {
		// Which wants get an order must not depend on the order in which the members came.
		l.divide(slices.Sorted(slices.Values(members)))
	}
	for _, p := range l.parts[:l.used] {
		p.Fill(slices.Values(p.members))
	}
}

// divide shares members out among the parts, and reports whether all their wants got one.
func (l *Line) divide(members []int) (all bool) {
	l.Clear()
	everything := l.partFor(&l.tree.shareable)
	all = true
	for _, member := range members {
		p := l.partFor(new(l.tree.wanted(member)))
		if p == nil {
			p, all = everything, false
		}
		p.members = append(p.members, member)
	}
	return all
}

// partFor returns the part for some wants, or nil if there would be too many.
func (l *Line) partFor(wants *resources.Scalars) *part {
	for _, p := range l.parts[:l.used] {
		if p.wants.Equal(wants) {
			return p
		}
	}
	if l.used == maxWants {
		return nil
	}
	if l.used == len(l.parts) {
		p := &part{Order: l.tree.NewOrder()}
		p.wanted = &p.wants
		l.parts = append(l.parts, p)
	}
	p := l.parts[l.used]
	p.wants, p.members = *wants, p.members[:0]
	l.used++
	return p
}

// Clear empties the line.
func (l *Line) Clear() {
	for _, p := range l.parts[:l.used] {
		p.Clear()
	}
	l.used = 0
}

// Drop takes a member out of the line.
func (l *Line) Drop(member int) {
	for _, p := range l.parts[:l.used] {
		p.Drop(member)
	}
}

// Walk visits the members, roughly in order.
func (l *Line) Walk(visit func(member int) bool) {
	for _, p := range l.parts[:l.used] {
		p.Walk(visit)
	}
}

// First returns the member whose turn it is, if the line has any. At each level, the child with the lowest
// rank for any of its members wins. Only the members for which it beats all its siblings stay in the running.
func (l *Line) First() (member int, ok bool) {
	l.running = l.running[:0]
	for _, p := range l.parts[:l.used] {
		if top := p.top(); top != nil {
			l.running = append(l.running, runner{p.Order, top})
		}
	}
	if len(l.running) == 0 {
		return 0, false
	}
	for len(l.running) > 1 {
		l.descend()
	}
	return l.running[0].at.first(), true
}

func (l *Line) descend() {
	winner, _ := l.best(nil)
	runnerUp, toBeat := l.best(winner)
	kept := l.running[:0]
	for _, r := range l.running {
		e := r.order.find(winner)
		if e != nil && (runnerUp == nil || new(l.tree.rank(winner, r.order.wanted)).compare(&toBeat) < 0) {
			kept = append(kept, runner{r.order, e})
		}
	}
	l.running = kept
}

// best returns the child with the lowest rank in any order that is still running, apart from one, or nil.
func (l *Line) best(except *node) (best *node, lowest rank) {
	for _, r := range l.running {
		children := r.at.children
		if children[0].node == except {
			children = children[1:]
		}
		if len(children) == 0 {
			continue
		}
		if own := l.tree.rank(children[0].node, r.order.wanted); best == nil || own.compare(&lowest) < 0 {
			best, lowest = children[0].node, own
		}
	}
	return best, lowest
}
