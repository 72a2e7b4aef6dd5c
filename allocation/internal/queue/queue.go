package queue

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Queue is the waiting tasks of one member, with a cursor that a pass moves through them.
type Queue struct {
	// Member is the slot of the member.
	Member int
	// Borrows says that it has had a preemptible task.
	Borrows  bool
	termsKey string
	tasks    int

	groups map[groupKey]*group
	// heads has the first unit of each group, and first is the first of those, which is all that most passes look at.
	heads *btree.BTreeG[head]
	first *Unit
	// least is no more than the need of any of them.
	least Need
	// cursor is the first turn that the pass has not skipped, if skipped is set.
	cursor  Turn
	skipped bool
}

// group is units that are alike, oldest first. None overtakes another, so only the first needs trying.
type group struct {
	// units starts with one that is in the group. Those that have left it further on are swept out in bulk.
	units []*Unit
	live  int
}

type groupKey struct {
	shape    *store.Shape
	priority int
	limit    time.Duration
	kind     quota.Kind
	// gang is the Seq of a gang, which is like no other unit, or zero.
	gang uint64
}

type head struct {
	Turn
	unit *Unit
	need Need
}

// Need is enough about a unit to tell that it has no chance, without fetching it. That of a gang is empty.
type Need struct {
	Size  resources.Vector
	Limit time.Duration
	Scope *fit.Scope
	// IsLeast marks the least of several needs. There a limit of zero may stand for short ones too.
	IsLeast bool
}

func (q *Queue) setHead(u *Unit) {
	h := head{Turn: u.Turn, unit: u}
	if t := u.Tasks[0]; !u.Gang {
		h.need = Need{Size: t.Demand.Size.Vector(), Limit: t.Record.TimeLimit, Scope: t.Demand.Scope}
	}
	q.heads.Set(h)
	if q.heads.Len() == 1 {
		q.least = h.need
	}
	q.least.lower(&h.need)
}

// lower makes a need no more than another. One without a scope has a chance anywhere.
func (n *Need) lower(to *Need) {
	n.Size.Lower(&to.Size)
	n.Limit, n.IsLeast = min(n.Limit, to.Limit), true
	if n.Scope != to.Scope {
		n.Scope = nil
	}
}

// end is a turn after every unit's.
var end = Turn{priority: math.MinInt, seq: math.MaxUint64}

// SkipUntil follows [Queue.Skip]. It moves the cursor on to the next unit that has a chance, or to the end.
// If a need has one, any lower must.
func (q *Queue) SkipUntil(hasChance func(Need) bool) {
	from := q.cursor
	q.cursor = end
	if !hasChance(q.least) {
		return
	}
	q.heads.Ascend(head{Turn: from}, func(h head) bool {
		if hasChance(h.need) {
			q.cursor = h.Turn
		}
		return q.cursor == end
	})
}

func newQueue(member int, termsKey string) *Queue {
	heads := btree.NewBTreeGOptions(func(a, b head) bool { return a.Before(b.Turn) }, btree.Options{NoLocks: true})
	return &Queue{Member: member, termsKey: termsKey, groups: map[groupKey]*group{}, heads: heads}
}

// Rewind moves the cursor back to the first unit.
func (q *Queue) Rewind() { q.skipped = false }

// Next returns the unit at the cursor, or nil.
func (q *Queue) Next() (u *Unit) {
	if !q.skipped {
		return q.first
	}
	if q.cursor == end {
		return nil
	}
	q.heads.Ascend(head{Turn: q.cursor}, func(h head) bool {
		u = h.unit
		return false
	})
	return u
}

// Skip moves the cursor past a unit that is blocked, and past all that are like it.
func (q *Queue) Skip(u *Unit) { q.cursor, q.skipped = Turn{u.priority, u.seq + 1}, true }

// Resume has a suspended unit take its turn again.
func (u *Unit) Resume() {
	q := u.Queue
	g := q.groups[u.key]
	if g == nil {
		g = &group{}
		q.groups[u.key] = g
	}
	i, unswept := len(g.units), false
	if i > 0 && g.units[i-1].seq >= u.seq {
		i, unswept = slices.BinarySearchFunc(g.units, u.seq, func(other *Unit, seq uint64) int { return cmp.Compare(other.seq, seq) })
	}
	if i == 0 {
		if g.live > 0 {
			q.heads.Delete(head{Turn: g.units[0].Turn})
		}
		q.setHead(u)
		q.noteFirst()
	}
	if unswept {
		g.units[i] = u
	} else {
		g.units = slices.Insert(g.units, i, u)
	}
	u.group = g
	g.live++
}

// Suspend has a unit take no turn, although it waits on.
func (u *Unit) Suspend() {
	q, g := u.Queue, u.group
	gone := func(u *Unit) bool { return u.group == nil }
	u.group = nil
	g.live--
	if g.units[0] != u {
		if g.live < len(g.units)/2 {
			g.units = slices.DeleteFunc(g.units, gone)
		}
		return
	}
	q.heads.Delete(head{Turn: u.Turn})
	for len(g.units) > 0 && gone(g.units[0]) {
		g.units[0] = nil
		g.units = g.units[1:]
	}
	if g.live == 0 {
		delete(q.groups, u.key)
	} else {
		q.setHead(g.units[0])
	}
	q.noteFirst()
}

func (q *Queue) noteFirst() {
	first, _ := q.heads.Min()
	q.first = first.unit
}
