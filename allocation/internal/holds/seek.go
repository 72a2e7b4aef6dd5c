package holds

import (
	"math"
	"time"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/store"
)

// heldPercent bounds the agents that are held for single tasks.
const heldPercent = 5

// Seek lets a unit that an obstacle has kept from being placed hold what it waits for. It
// reports whether that decides its queue's hold: if the unit has no use for one, the next may.
func (k *Keeper) Seek(u *queue.Unit, why verdict.Obstacle) (decided bool) {
	tb := k.Table
	if !tb.couldRun(u) {
		if tb.firstOf(u).Seq == u.Seq() {
			k.setFirst(u.Queue, nil)
		}
		return false
	}
	if tb.leads(u) {
		k.setFirst(u.Queue, u)
	}
	own, first := tb.InQueue(u.Queue), u.Tasks[0]
	limiter, limited := tb.limiter(u)
	switch {
	case own != nil && own.Unit.Before(u.Turn), k.isToCome(first.Record.SubmittedAt.Add(k.After)):
		return true
	case k.isToCome(first.NoHoldUntil):
		return false
	case limited:
		return k.seekQuota(u, limiter)
	case tb.Quota.IsModel(why.Resource) && tb.Reach.heldModel(u) != why.Resource:
		// Agents of another model would do.
	case why.Code == verdict.Headroom:
		return k.seekQuota(u, tb.Quota.Root())
	case why.IsQuota():
		return tb.Of(u) != nil
	}
	return k.seekRoom(u)
}

// couldRun reports whether a unit could start if all other tasks ended.
func (tb *Table) couldRun(u *queue.Unit) bool {
	return (!tb.Quota.InUse() || tb.Quota.CouldAllow(tb.quotaOf(u), u.Kind, new(tb.quotaAsk(u)))) && tb.Reach.CouldFit(u)
}

// isToCome reports whether a time is, and if so asks for a run then.
func (k *Keeper) isToCome(t time.Time) bool {
	if !t.After(k.Table.Mirror.Now) {
		return false
	}
	k.remindAt(t)
	return true
}

// begin returns the record of a unit's hold, or that of a new one. It ends any other hold in the unit's queue.
func (k *Keeper) begin(u *queue.Unit) store.Hold {
	own := k.Table.InQueue(u.Queue)
	if own != nil && own.Unit == u {
		return *own.record()
	}
	if own != nil {
		k.Release(own.Unit)
	}
	return store.Hold{Since: k.Table.Mirror.Now, ProgressAt: k.Table.Mirror.Now}
}

// seekQuota has a unit hold its bounds up to a scope, if it outranks all who hold one of those.
func (k *Keeper) seekQuota(u *queue.Unit, scope quota.Bound) bool {
	tb, own := k.Table, k.Table.Of(u)
	if own != nil && tb.byBound[scope] == own {
		return true
	}
	bounds := tb.boundsTo(u, scope.Name())
	for _, bound := range bounds {
		if h := tb.byBound[bound]; h != nil && h != own && !tb.displaces(u, h, &h.quota) {
			return own != nil
		}
	}
	record := k.begin(u)
	for _, bound := range bounds {
		if h := tb.byBound[bound]; h != nil && h != own {
			k.Release(h.Unit)
		}
	}
	// The next review finds what is missing, and counts that as progress.
	record.Quota, record.Scope, record.Missing = true, scope.Name(), math.Inf(1)
	var agents []*fit.Agent
	if own != nil {
		agents = tb.agentsOf(own)
	}
	k.change(u, &record, agents)
	tb.keepQuota(tb.Of(u))
	return true
}

// seekRoom has a unit hold the agents on which it could start soonest.
func (k *Keeper) seekRoom(u *queue.Unit) bool {
	tb := k.Table
	if h := tb.Of(u); h != nil && h.hasRoom() || !k.mayAdd(u) {
		return true
	}
	agents := k.agentsFor(u)
	if agents == nil {
		return tb.Of(u) != nil
	}
	record, room := k.begin(u), tb.forecastOn(u, agents, nil)
	record.Missing, record.ProgressAt = room.missing, dueOf((&Hold{room: room}).blockers, tb.Mirror.Now)
	for _, a := range agents {
		if h := tb.On(a); h != nil {
			// The clock runs on, or frameworks could keep an agent idle by taking it from each other.
			if h.record().ProgressAt.Before(record.ProgressAt) {
				record.ProgressAt = h.record().ProgressAt
			}
			k.Release(h.Unit)
		}
	}
	// Overdue units may hold beyond the bound, and keep their holds against one that only replaces its queue's.
	if k.isFull(u) && k.mayAdd(u) {
		k.Release(k.lastLike(u).Unit)
	}
	// The room would be of no use if others had used up the quota by then.
	hadQuota := record.Quota
	for bound := range tb.quotaOf(u).Bounds() {
		if hadQuota || bound.IsRoot() || tb.byBound[bound] != nil {
			break
		}
		record.Quota, record.Scope = true, bound.Name()
	}
	k.change(u, &record, agents)
	tb.keepQuota(tb.Of(u))
	tb.foreseeRoom(tb.Of(u))
	return true
}

// agentsFor returns an agent for each task of a unit to hold, or nil.
func (k *Keeper) agentsFor(u *queue.Unit) []*fit.Agent {
	tb := k.Table
	mayTakeOver := func(a *fit.Agent) bool {
		h := tb.On(a)
		return !h.Claim && tb.displaces(u, h, &h.room)
	}
	if u.Gang {
		return tb.scout.agentsForGang(u, func(a *fit.Agent) bool { return tb.Open(a) || mayTakeOver(a) })
	}
	t, best := u.Tasks[0], noChoice()
	tb.scout.considerOpen(&best, t, func(a *fit.Agent) bool { return !t.Demand.Fits(&a.Free) })
	needed := best.agent == nil
	for _, a := range tb.Agents() {
		// Where a hold has to end anyway, the new one may as well have what that has gathered.
		if (needed || k.isFull(u) && !tb.On(a).Unit.Gang) && mayTakeOver(a) {
			tb.scout.consider(&best, t, a)
		}
	}
	return best.agents()
}

// isFull reports whether as many units like u hold room as may.
func (k *Keeper) isFull(u *queue.Unit) bool {
	held := k.Table.count()
	if u.Gang {
		return held.gangs > 0
	}
	singles := held.singles
	if u == k.Table.ahead {
		singles -= k.distant
	}
	return singles >= max(k.Table.Index.Count()*heldPercent/100, 1)
}

// mayAdd reports whether there may be another hold like u's, or u may take the place of one.
func (k *Keeper) mayAdd(u *queue.Unit) bool {
	if own := k.Table.InQueue(u.Queue); !k.isFull(u) || own != nil && own.hasRoom() && own.Unit.Gang == u.Gang {
		return true
	}
	last := k.lastLike(u)
	return k.Table.displaces(u, last, &last.room)
}

// lastHold remembers the hold of a single task that comes last in the fair order, for one state of the holds and shares.
type lastHold struct {
	hold    *Hold
	census  *census
	version uint64
}

// lastLike returns the hold on room of a unit like u that comes last in the fair order. There must be one.
func (k *Keeper) lastLike(u *queue.Unit) (last *Hold) {
	tb := k.Table
	now := lastHold{k.last.hold, tb.count(), tb.Shares.Version()}
	if !u.Gang && k.last == now && !tb.Index.Exhaustive {
		return k.last.hold
	}
	for _, h := range tb.all {
		if !h.hasRoom() || h.Unit.Gang != u.Gang {
			continue
		}
		if last == nil || tb.compareHolders(h.Unit, last.Unit) > 0 {
			last = h
		}
	}
	if !u.Gang {
		now.hold = last
		k.last = now
	}
	return last
}

// compareHolders puts overdue units first, and the others in fair order.
func (tb *Table) compareHolders(a, b *queue.Unit) int {
	switch first, second := tb.isOverdue(a), tb.isOverdue(b); {
	case first && second:
		return tb.compareOverdue(a, b)
	case first:
		return -1
	case second:
		return 1
	}
	return tb.Shares.Compare(a.Member(), b.Member())
}
