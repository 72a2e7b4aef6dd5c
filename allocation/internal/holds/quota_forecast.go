package holds

import (
	"iter"
	"slices"
	"time"

	"github.com/allot/allot/allocation/internal/ends"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// leftFor returns what each bound of a hold leaves its unit, and the least of those.
func (tb *Table) leftFor(h *Hold) (each map[quota.Bound]resources.Limits, least resources.Limits) {
	u, role := h.Unit, tb.quotaOf(h.Unit)
	al := tb.Quota.Allowance(role, u.Kind, tb.Reach.heldModel(u), tb.Quota.Withheld())
	each = make(map[quota.Bound]resources.Limits, len(h.kept))
	for bound := range h.kept {
		left := role.LeftBy(bound, u.Kind, &al)
		each[bound] = left
		least.Tighten(&left)
	}
	return each, least
}

// foreseeQuota makes the forecasts of the holds on quota. One that has gathered nothing keeps
// nobody waiting, and one with as much again to spare hardly anybody, so those need none.
func (tb *Table) foreseeQuota() {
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
		if !h.quota.gathered.IsZero() && !left.Allows(new(ask.Plus(ask))) {
			tb.awaitReleases(h)
			tb.countOnLimits(h)
		}
	}
}

// releasesFor yields the releases within the scope of a hold, in order. Open offers end now.
func (tb *Table) releasesFor(h *Hold) iter.Seq[*ends.Release] {
	within := func(member int) bool { return h.scope.Covers(tb.Quota.Member(member)) }
	return func(yield func(*ends.Release) bool) {
		for i := 0; tb.Mirror.Offers > 0 && i < len(tb.Mirror.Agents); i++ {
			for _, o := range tb.Mirror.Agents[i].Offers {
				member := o.Member.Slot()
				if within(member) && !yield(&ends.Release{Basis: ends.Guess, Grant: &o.Grant, Agent: i, Task: &store.TaskBooks{Record: &store.Task{}, Member: member}}) {
					return
				}
			}
		}
		tb.Ends.Releases(within)(yield)
	}
}

// suppose enters the end of a task in the ledger, or takes it back.
func (tb *Table) suppose(r *ends.Release, sign resources.Sign) {
	tb.Quota.Charge(r.Task.Member, &r.Grant.Resources, tb.Mirror.Agents[r.Agent].Model, r.Task.Record.Preemptible, -sign)
}

// awaitReleases supposes one release after another, until quota would allow a hold's unit.
func (tb *Table) awaitReleases(h *Hold) {
	f, ask := &h.quota, tb.quotaAsk(h.Unit)
	_, left := tb.leftFor(h)
	allowed := ask
	left.Cut(&allowed)
	lacking := ask.Minus(allowed)
	f.at = time.Time{}
	for r := range tb.releasesFor(h) {
		if left.Allows(&ask) {
			break
		}
		if new(r.Grant.Resources.Unreserved.Scalars.OnModel(tb.Mirror.Agents[r.Agent].Model)).Overlaps(&lacking) {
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
func (tb *Table) countOnLimits(h *Hold) {
	var limited []*ends.Release
	for r := range tb.releasesFor(h) {
		if r.At.After(h.From()) {
			break
		}
		if r.Basis == ends.Limit {
			limited = append(limited, r)
		}
	}
	supposeAll := func(sign resources.Sign) {
		for _, r := range limited {
			tb.suppose(r, sign)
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
