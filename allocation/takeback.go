package allocation

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// takeback is what a run could take back to make room for a task.
type takeback struct {
	// offers has each member's offers from earlier runs, and loans its preemptible
	// tasks, the first to go last. Each is nil until it is needed.
	offers, loans map[*member][]*holding
	lent          []*holding
	// potentials has what could be free on the agents in those lists, without repeats.
	potentials []resources.Scalars
	// placeable is the demands that have not been found to fit nowhere in this pass.
	placeable []*demand
	// owedRoom says that an entitled task found no room, and freed that a pass has freed something.
	owedRoom, freed bool
}

// offersOpen reports whether any offers from earlier runs are open.
func (r *run) offersOpen() bool { return r.mirror.OpenOffers > 0 }

func (r *run) listOffers() {
	r.offers = map[*member][]*holding{}
	seen := map[[4]resources.Quantity]bool{}
	for i := 0; (r.offersOpen() || len(r.lent) > 0) && i < len(r.agents); i++ {
		a := r.agents[i]
		earlier := a.Offers
		if a.offeredIn == r.runs {
			earlier = earlier[:a.firstNew]
		}
		for _, o := range earlier {
			m := &r.members[o.Member.Slot()]
			r.offers[m] = append(r.offers[m], &holding{agent: a, member: m, grant: &o.Grant, offer: o})
		}
		if len(earlier)+len(a.loans) > 0 {
			r.notePotential(a, seen)
		}
	}
	for _, list := range r.offers {
		slices.Reverse(list)
	}
	r.offerHolders.fill(&r.tree, maps.Keys(r.offers))
}

// notePotential notes the most that taking back could ever free on an agent. A task that
// is too large for every such amount is then turned away without a walk through all offers.
func (r *run) notePotential(a *agent, seen map[[4]resources.Quantity]bool) {
	most := a.Free.Resources.Scalars()
	for _, o := range a.Offers {
		most = most.Plus(o.Resources.Scalars())
	}
	for _, h := range a.loans {
		most = most.Plus(h.grant.Resources.Scalars())
	}
	if key := [...]resources.Quantity{most.CPUs(), most.Mem(), most.Get(resources.Disk), most.GPUs()}; !seen[key] {
		seen[key], r.potentials = true, append(r.potentials, most)
	}
}

// listLoans lists the preemptible tasks, and releases on trial the tasks that will be gone within the grace period anyway.
func (r *run) listLoans() {
	r.dropLists()
	r.loans = map[*member][]*holding{}
	for i := 0; r.yielding > 0 && i < len(r.agents); i++ {
		a := r.agents[i]
		for i := range a.Yielding {
			t := &a.Yielding[i]
			h := &holding{agent: a, member: &r.members[t.Member], grant: &t.Record.Grant, preemptible: t.Record.Preemptible, task: t}
			if t.Record.State == store.TaskKilling && !t.Record.KillAt.After(r.now.Add(r.options.PreemptionGrace)) {
				r.try(h, give)
			} else if h.preemptible {
				r.lent = append(r.lent, h)
			}
		}
	}
	slices.SortFunc(r.lent, compareLoans)
	gangs := map[uint64][]*holding{}
	for _, h := range r.lent {
		r.loans[h.member], h.agent.loans = append(r.loans[h.member], h), append(h.agent.loans, h)
		if gang := h.task.Record.Gang; gang != 0 {
			gangs[gang] = append(gangs[gang], h)
		}
	}
	for _, h := range r.lent {
		h.gang = gangs[h.task.Record.Gang]
	}
	r.borrowers.fill(&r.tree, maps.Keys(r.loans))
	// Before any claim is booked, so that the potentials are the most there can be.
	r.listOffers()
}

// compareLoans puts last the task to evict first: one that is on its way out, then
// the lowest priority, then one that takes no gang with it, then the newest.
func compareLoans(a, b *holding) int {
	x, y := a.task.Record, b.task.Record
	return cmp.Or(
		cmp.Compare(truth(x.State == store.TaskKilling), truth(y.State == store.TaskKilling)), cmp.Compare(y.Priority, x.Priority),
		cmp.Compare(truth(x.Gang == 0), truth(y.Gang == 0)), x.PlacedAt.Compare(y.PlacedAt), cmp.Compare(x.Seq, y.Seq),
	)
}

func truth(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (r *run) dropLists() {
	for _, h := range r.lent {
		h.agent.loans = nil
	}
	r.offers, r.loans, r.lent, r.potentials = nil, nil, nil, nil
	r.borrowers.clear()
	r.offerHolders.clear()
}

// rescinded follows the plan's taking back of an offer that is already released.
func (r *run) rescinded(h *holding) {
	a := h.agent
	a.Offers = slices.DeleteFunc(slices.Clone(a.Offers), func(o *store.Offer) bool { return o == h.offer })
	a.firstNew--
	r.mirror.OpenOffers--
	forget(r.offers, &r.offerHolders, h.member)
	r.moved(h.member)
	r.freed, r.placeable = true, nil
	r.epoch++
}

// forget drops the released holdings at the end of a member's list, so that searches need not step over them.
func forget(lists map[*member][]*holding, l *lane, m *member) {
	list := lists[m]
	for len(list) > 0 && list[len(list)-1].released {
		list = list[:len(list)-1]
	}
	if lists[m] = list; len(list) == 0 {
		l.drop(m)
	}
}

// yieldsTo reports whether an offer may be rescinded for a unit: its holder is
// idle, or would come after the unit's member even without it.
func (r *run) yieldsTo(h *holding, u *unit, ar *arrangement) bool {
	if h.member.Idle || u.claims && slices.Contains(h.agent.holders, u) {
		return true
	}
	var without shift
	if !h.released {
		without.less = h.grant.Resources.Scalars()
	}
	return r.hasLess(u.queue.member, &shift{less: ar.booked}, h.member, &without)
}

// candidates yields what may be taken back for a unit within a role's subtree,
// what costs least first: idle offers, other offers, and when reclaiming preemptible tasks.
func (r *run) candidates(u *unit, ar *arrangement, within *role) iter.Seq[*holding] {
	return func(yield func(*holding) bool) {
		offer := func(h *holding) bool { return !r.yieldsTo(h, u, ar) || yield(h) }
		for m := range r.offerHolders.lastFirst(within) {
			if m.Idle && !eachHeld(r.offers[m], offer) {
				return
			}
		}
		for m := range r.offerHolders.lastFirst(within) {
			behind := u.claims || r.hasLess(u.queue.member, &shift{less: ar.booked}, m, &shift{})
			if !m.Idle && behind && !eachHeld(r.offers[m], offer) {
				return
			}
		}
		for m := range r.borrowers.lastFirst(within) {
			if u.claims || !eachHeld(r.loans[m], yield) {
				return
			}
		}
	}
}

// eachHeld visits the holdings that are not released, from the end, for as long as visit returns true.
func eachHeld(list []*holding, visit func(*holding) bool) bool {
	for _, h := range slices.Backward(list) {
		if !h.released && !visit(h) {
			return false
		}
	}
	return true
}
