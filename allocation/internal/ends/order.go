package ends

import (
	"cmp"
	"iter"
	"time"

	"github.com/tidwall/btree"
)

// order has the releases of all agents in order of time. It is filled only once it is asked for.
type order struct {
	tree *btree.BTreeG[listed]
	// byAgent has what is in the tree, by slot, as of a version of the timeline.
	byAgent [][]listed
	version int
}

// listed stands for the release at a position in an agent's line.
type listed struct {
	at                      time.Time
	seq                     uint64
	agent, position, member int
}

func (a listed) before(b listed) bool {
	return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.seq, b.seq)) < 0
}

// Releases yields the releases of some members in order of time. Nothing may be booked on trial.
func (tl *Timeline) Releases(of func(member int) bool) iter.Seq[*Release] {
	o := &tl.order
	if o.tree == nil {
		o.tree = btree.NewBTreeGOptions(listed.before, btree.Options{NoLocks: true})
	}
	o.byAgent = append(o.byAgent, make([][]listed, len(tl.agents)-len(o.byAgent))...)
	changed := tl.CatchUp(&o.version)
	// All go before any comes, since a task that a plan could not place may be on another agent by now.
	for _, slot := range changed {
		for _, old := range o.byAgent[slot] {
			o.tree.Delete(old)
		}
	}
	for _, slot := range changed {
		o.byAgent[slot] = o.byAgent[slot][:0]
		for i, r := range tl.Line(slot).Releases {
			next := listed{r.At, r.Task.Record.Seq, slot, i, r.Task.Member}
			o.byAgent[slot] = append(o.byAgent[slot], next)
			o.tree.Set(next)
		}
	}
	return func(yield func(*Release) bool) {
		o.tree.Scan(func(l listed) bool { return !of(l.member) || yield(&tl.agents[l.agent].line.Releases[l.position]) })
	}
}
