package holds

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/store"
)

// The first unit of a queue is the earliest that could ever run. Only its wait counts, so a flood gains nothing by its age.

func (tb *Table) firstOf(u *queue.Unit) *store.First { return &tb.Mirror.Members[u.Member()].First }

// leads reports whether a unit is the first of its queue, or would be if it could run.
func (tb *Table) leads(u *queue.Unit) bool {
	seq := tb.firstOf(u).Seq
	if seq == u.Seq() {
		return true
	}
	first := tb.Waiting.Unit(seq)
	return first == nil || tb.HasClaim(first) || u.Before(first.Turn)
}

func (tb *Table) overdueAt(first *store.First) time.Time { return first.Since.Add(tb.OverdueAfter) }

func (tb *Table) isOverdue(u *queue.Unit) bool {
	first := tb.firstOf(u)
	return tb.OverdueAfter > 0 && first.Seq == u.Seq() && !tb.overdueAt(first).After(tb.Mirror.Now) && tb.leadsUser(u)
}

// leadsUser reports whether the first unit of a queue has been so for longest among those of its user.
// Only that one can be overdue, so many frameworks gain a user nothing.
func (tb *Table) leadsUser(u *queue.Unit) bool {
	return !slices.ContainsFunc(tb.Shares.OfSameUser(u.Member()), func(member int) bool {
		books := &tb.Mirror.Members[member]
		other := tb.Waiting.Unit(books.First.Seq)
		return other != nil && books.Record.Active && !tb.HasClaim(other) && tb.compareOverdue(other, u) < 0
	})
}

// restartUser starts the clocks of a user's other queues again, if the unit that is placed has led them.
func (k *Keeper) restartUser(u *queue.Unit) {
	tb := k.Table
	if tb.firstOf(u).Seq != u.Seq() || !tb.leadsUser(u) {
		return
	}
	for _, member := range tb.Shares.OfSameUser(u.Member()) {
		if books := &tb.Mirror.Members[member]; member != u.Member() && books.First.Seq != 0 && books.First.Since.Before(tb.Mirror.Now) {
			books.First.Since = tb.Mirror.Now
			k.Plan.Steps = append(k.Plan.Steps, &store.FirstChange{Member: books.Record, First: books.First})
			k.remindOf(&books.First)
		}
	}
}

// remindOf asks for a run when the first unit of a queue would be overdue.
func (k *Keeper) remindOf(first *store.First) {
	if k.Table.OverdueAfter > 0 {
		k.isToCome(k.Table.overdueAt(first))
	}
}

// compareOverdue puts first the unit that has been overdue for longer.
func (tb *Table) compareOverdue(a, b *queue.Unit) int {
	return cmp.Or(tb.firstOf(a).Since.Compare(tb.firstOf(b).Since), cmp.Compare(a.Seq(), b.Seq()))
}

// setFirst notes that a unit is the first of its queue from now on, or with nil that none is.
func (k *Keeper) setFirst(q *queue.Queue, u *queue.Unit) {
	tb, books := k.Table, &k.Table.Mirror.Members[q.Member]
	var first store.First
	if u != nil {
		first = store.First{Seq: u.Seq(), Since: tb.Mirror.Now}
	}
	if first.Seq == books.First.Seq {
		return
	}
	books.First, k.last = first, lastHold{}
	k.Plan.Steps = append(k.Plan.Steps, &store.FirstChange{Member: books.Record, First: first})
	if tb.ahead != nil && tb.ahead.Queue == q {
		k.putAhead(nil)
	}
	if u != nil {
		k.remindOf(&first)
	}
}

func (k *Keeper) putAhead(u *queue.Unit) { k.Table.ahead, k.last = u, lastHold{} }

// maxDistant bounds the overdue holds that are too far off to keep the next overdue unit waiting.
const maxDistant = 3

// ServeOverdue puts the overdue units ahead of the fair order one at a time, and calls serve
// for each, until one of them is left holding room. That one stays ahead.
func (k *Keeper) ServeOverdue(serve func(*queue.Unit)) {
	tb := k.Table
	k.distant = 0
	for _, u := range k.overdue() {
		k.putAhead(u)
		serve(u)
		switch h := tb.byUnit[u]; {
		case h == nil || !h.hasRoom():
		case !u.Gang && k.distant < maxDistant && h.From().After(tb.Mirror.Now.Add(tb.OverdueAfter)):
			k.distant++
		default:
			return
		}
	}
	k.putAhead(nil)
}

func (k *Keeper) overdue() (units []*queue.Unit) {
	tb := k.Table
	if tb.OverdueAfter == 0 {
		return nil
	}
	for _, q := range tb.Waiting.Queues() {
		books := &tb.Mirror.Members[q.Member]
		if books.First.Seq == 0 || !books.Record.Active || k.isToCome(tb.overdueAt(&books.First)) {
			continue
		}
		if u := tb.Waiting.Unit(books.First.Seq); u != nil && !tb.HasClaim(u) && tb.isOverdue(u) {
			units = append(units, u)
		}
	}
	slices.SortFunc(units, tb.compareOverdue)
	return units
}
