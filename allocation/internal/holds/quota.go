package holds

import (
	"iter"
	"slices"
	"time"

	"github.com/allot/allot/allocation/internal/ends"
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
	return ask.OnModel(tb.heldModel(u))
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
	m, ask := tb.quotaOf(u), tb.quotaAsk(u)
	for bound := range m.Bounds() {
		if !bound.IsRoot() && !new(m.LeftBy(bound, u.Kind, nil)).Allows(&ask) {
			furthest, limited = bound, true
		}
	}
	return furthest, limited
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

// leftFor returns what each bound of a hold leaves its unit, and the least of those.
func (tb *Table) leftFor(h *Hold) (each map[quota.Bound]resources.Limits, least resources.Limits) {
	u, role := h.Unit, tb.quotaOf(h.Unit)
	al := tb.Quota.Allowance(role, u.Kind, tb.heldModel(u), tb.Quota.Withheld())
	each = make(map[quota.Bound]resources.Limits, len(h.kept))
	for bound := range h.kept {
		left := role.LeftBy(bound, u.Kind, &al)
		each[bound] = left
		least.Tighten(&left)
	}
	return each, least
}

// foreseeQuota makes the forecasts of the holds on quota. One that has gathered nothing keeps nobody waiting, and needs none.
func (tb *Table) foreseeQuota() {
	var gathering []*Hold
	for _, h := range tb.all {
		if h.kept == nil {
			continue
		}
		ask := tb.quotaAsk(h.Unit)
		_, left := tb.leftFor(h)
		for name, amount := range left.All() {
			h.quota.gathered = h.quota.gathered.With(name, min(amount, ask.Get(name)))
		}
		allowed := ask
		left.Cut(&allowed)
		h.quota.missing = allowed.Lacking(&ask)
		if h.quota.missing > 0 {
			h.quota.at = ends.Unknown
		}
		if !h.quota.gathered.IsZero() {
			gathering = append(gathering, h)
		}
	}
	if len(gathering) == 0 {
		return
	}
	releases := tb.releasesByScope(gathering)
	for _, h := range gathering {
		tb.awaitReleases(h, releases[h.scope])
		tb.countOnLimits(h, releases[h.scope])
	}
}

// releasesByScope returns the releases within the scope of each of some holds, in order. Open offers end now.
func (tb *Table) releasesByScope(holds []*Hold) map[quota.Bound][]ends.Release {
	byScope := map[quota.Bound][]ends.Release{}
	for _, h := range holds {
		byScope[h.scope] = nil
	}
	add := func(r ends.Release) {
		for bound := range tb.Quota.Member(r.Task.Member).Bounds() {
			if list, wanted := byScope[bound]; wanted {
				byScope[bound] = append(list, r)
			}
		}
	}
	for _, a := range tb.Index.Agents() {
		for _, o := range a.Offers {
			add(ends.Release{Basis: ends.Guess, Grant: &o.Grant, Agent: a.Slot, Task: &store.TaskBooks{Record: &store.Task{}, Member: o.Member.Slot()}})
		}
		for _, r := range tb.Ends.Line(a.Slot).Releases {
			add(r)
		}
	}
	for _, list := range byScope {
		slices.SortStableFunc(list, ends.Compare)
	}
	return byScope
}

// suppose enters the end of a task in the ledger, or takes it back.
func (tb *Table) suppose(r *ends.Release, sign resources.Sign) {
	tb.Quota.Charge(r.Task.Member, &r.Grant.Resources, tb.Mirror.Agents[r.Agent].Model, r.Task.Record.Preemptible, -sign)
}

// awaitReleases supposes one release after another, until quota would allow a hold's unit.
func (tb *Table) awaitReleases(h *Hold, releases []ends.Release) {
	f, ask := &h.quota, tb.quotaAsk(h.Unit)
	_, left := tb.leftFor(h)
	allowed := ask
	left.Cut(&allowed)
	lacking := ask.Minus(allowed)
	f.at = time.Time{}
	for i := 0; i < len(releases) && !left.Allows(&ask); i++ {
		if r := &releases[i]; new(r.Grant.Resources.Unreserved.Scalars.OnModel(tb.Mirror.Agents[r.Agent].Model)).Overlaps(&lacking) {
			tb.suppose(r, resources.Enter)
			f.at, f.blockers = r.At, append(f.blockers, *r)
			_, left = tb.leftFor(h)
		}
	}
	if !left.Allows(&ask) {
		f.at = ends.Never
	} else if ends.Known(f.at) {
		f.from = f.at
	}
	for i := range f.blockers {
		tb.suppose(&f.blockers[i], resources.Leave)
	}
	f.blockers = slices.DeleteFunc(f.blockers, func(r ends.Release) bool { return r.At.IsZero() })
}

// countOnLimits lowers what a hold keeps under each bound by what time limits will have freed there when it is met.
func (tb *Table) countOnLimits(h *Hold, releases []ends.Release) {
	supposeAll := func(sign resources.Sign) {
		for i := 0; i < len(releases) && !releases[i].At.After(h.From()); i++ {
			if releases[i].Basis == ends.Limit {
				tb.suppose(&releases[i], sign)
			}
		}
	}
	now, _ := tb.leftFor(h)
	supposeAll(resources.Enter)
	then, _ := tb.leftFor(h)
	supposeAll(resources.Leave)
	for bound, kept := range h.kept {
		for name, after := range then[bound].All() {
			before, _ := now[bound].Get(name)
			kept = kept.Minus(resources.Scalars{}.With(name, max(after-before, 0)))
		}
		h.kept[bound] = kept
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
