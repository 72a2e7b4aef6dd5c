package holds

import (
	"iter"
	"slices"

	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// A hold on quota has a scope, which is one of its member's bounds. It holds that bound and
// the nearer ones. Each bound has at most one hold, so that two cannot wait for each other.

func (tb *Table) quotaOf(u *queue.Unit) quota.Member { return tb.Quota.Member(u.Member()) }

// quotaAsk returns the least quota that a unit costs.
func (tb *Table) quotaAsk(u *queue.Unit) resources.Scalars {
	ask := u.Ask
	if slices.ContainsFunc(u.Tasks, func(t *queue.Task) bool { return t.Demand.DrawsOnReservations() }) {
		ask = tb.quotaOf(u).LessReservations(ask)
	}
	return ask.OnModel(tb.Reach.heldModel(u))
}

// boundsTo returns the bounds of a unit up to a scope, or nil if it has no such bound.
func (tb *Table) boundsTo(u *queue.Unit, scope string) (bounds []quota.Bound) {
	for bound := range tb.quotaOf(u).Bounds() {
		bounds = append(bounds, bound)
		if bound.Name() == scope {
			return bounds
		}
	}
	return nil
}

// limiter returns the furthest limit that leaves a unit too little now, if there is one.
func (tb *Table) limiter(u *queue.Unit) (furthest quota.Bound, limited bool) {
	if !tb.Quota.InUse() {
		return furthest, false
	}
	return tb.quotaOf(u).Furthest(u.Kind, new(tb.quotaAsk(u)))
}

// HoldsQuota reports whether any hold does.
func (tb *Table) HoldsQuota() bool { return len(tb.byBound) > 0 }

// Gate fills in what the holds on quota leave of an asker's allowance.
func (tb *Table) Gate(who *Asker, al *quota.Allowance) {
	for _, left := range tb.gates(who, al) {
		al.Held.Tighten(&left)
	}
}

// Gatekeeper returns the hold that leaves an asker the least quota of a resource, or nil.
func (tb *Table) Gatekeeper(who *Asker, al *quota.Allowance, name string) (tightest *Hold) {
	var least resources.Quantity
	for h, left := range tb.gates(who, al) {
		if amount, limited := left.Get(name); limited && (tightest == nil || amount < least) {
			tightest, least = h, amount
		}
	}
	return tightest
}

// gates yields the holds on an asker's bounds that it may not pass, with what each leaves it.
func (tb *Table) gates(who *Asker, al *quota.Allowance) iter.Seq2[*Hold, resources.Limits] {
	return func(yield func(*Hold, resources.Limits) bool) {
		// A claim was charged to its role when it was made.
		if !tb.HoldsQuota() || who.Unit != nil && tb.HasClaim(who.Unit) {
			return
		}
		role, kind := tb.Quota.Member(who.Member), who.Kind()
		for bound := range role.Bounds() {
			h := tb.byBound[bound]
			// What is lent is headroom still.
			borrows := h != nil && bound.IsRoot() && kind == quota.Preemptible && h.Unit.Kind != kind
			if h == nil || borrows || tb.passes(who, h, &h.quota) {
				continue
			}
			left := role.LeftBy(bound, kind, al)
			left.Sub(new(h.kept[bound]))
			left.Raise(new(role.EntitledApartFrom(tb.quotaOf(h.Unit).Role, kind)))
			if !yield(h, left) {
				return
			}
		}
	}
}

// keepQuota enters a hold under its bounds, keeping all that it asks for until it has a forecast.
func (tb *Table) keepQuota(h *Hold) {
	if h.kept != nil {
		// What is kept of its room has depended on the old forecast.
		h.kept, h.quota, h.foreseen = nil, forecast{}, 0
	}
	if !h.isWhole() || !h.record().Quota {
		return
	}
	h.kept = map[quota.Bound]resources.Scalars{}
	for _, bound := range tb.boundsTo(h.Unit, h.record().Scope) {
		h.scope = bound
		if tb.byBound[bound] == nil || tb.byBound[bound] == h {
			tb.byBound[bound], h.kept[bound] = h, tb.quotaAsk(h.Unit)
		}
	}
}

// delaysOnlyItself reports whether a hold has only quota, under a limit that no other member is asking for.
func (tb *Table) delaysOnlyItself(h *Hold) bool {
	if h.hasRoom() || h.scope.IsRoot() {
		return false
	}
	for slot := range tb.Mirror.Members {
		m := tb.Mirror.Members[slot].Record
		if m == nil || slot == h.Unit.Member() || !m.Active || !h.scope.Covers(tb.Quota.Member(slot)) {
			continue
		}
		if tb.Waiting.Of(slot) != nil || m.Framework.Mode == store.ModeOffers && !m.Suppressed {
			return false
		}
	}
	return true
}
