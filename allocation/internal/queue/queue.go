package queue

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/store"
)

// Queue is the waiting tasks of one member, with a cursor that a pass moves through them.
type Queue struct {
	// Member is the slot of the member.
	Member   int
	termsKey string
	tasks    int

	groups map[groupKey]*group
	// heads has the first unit of each group, and first is the first of those, which is all that most passes look at.
	heads *btree.BTreeG[head]
	first *Unit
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
	q.heads.Ascend(head{Turn: q.cursor}, func(h head) bool {
		u = h.unit
		return false
	})
	return u
}

// Skip moves the cursor past a unit that is blocked, and past all that are like it.
func (q *Queue) Skip(u *Unit) { q.cursor, q.skipped = Turn{u.priority, u.seq + 1}, true }

// Skipped reports whether the cursor is past a unit.
func (q *Queue) Skipped(u *Unit) bool { return q.skipped && u.Before(q.cursor) }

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
		q.heads.Set(head{u.Turn, u})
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
		q.heads.Set(head{g.units[0].Turn, g.units[0]})
	}
	q.noteFirst()
}

func (q *Queue) noteFirst() {
	first, _ := q.heads.Min()
	q.first = first.unit
}
