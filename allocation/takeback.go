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
	// placeable is the demands that have not been found to fit nowhere in this pass.
	placeable []*demand
	// owedRoom says that an entitled task found no room, and freed that a pass has freed something.
	owedRoom, freed bool
}

// offersOpen reports whether any offers from earlier runs are open.
func (r *run) offersOpen() bool { return r.mirror.OpenOffers > 0 }

func (r *run) listOffers() {
	r.offers = map[*member][]*holding{}
	for _, a := range r.agents {
		earlier := a.Offers
		if a.offeredIn == r.runs {
			earlier = earlier[:a.firstNew]
		}
		for _, o := range earlier {
			m := &r.members[o.Member.Slot()]
			r.offers[m] = append(r.offers[m], &holding{agent: a, member: m, grant: &o.Grant, offer: o})
		}
	}
	for _, list := range r.offers {
		slices.Reverse(list)
	}
	r.offerHolders.fill(&r.tree, maps.Keys(r.offers))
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

// makeRoom releases on trial just enough that a task can be placed, and returns where. It adds what it released to ar.
func (r *run) makeRoom(t *task, ar *arrangement) (*agent, resources.Grant) {
	u, d := t.unit, t.demand
	if !r.offersOpen() && r.stage != stageReclaim {
		return nil, resources.Grant{}
	}
	if r.offers == nil {
		r.listOffers()
	}
	r.offerHolders.settle()
	r.borrowers.settle()
	// What was learnt holds for members later in the order too, but not for one that has agents of its own.
	known, own := r.lessons(d), quotaCase{kind: u.kind}
	if len(u.tasks) > 1 || u.holds > 0 {
		known = &lessons{}
	}
	if role := u.queue.member.role; role.underQuota {
		own.role = role
	}
	if known.overQuota[own] {
		return nil, resources.Grant{}
	}
	a, freed := r.chooseRoom(t, ar, known)
	if a == nil {
		return nil, resources.Grant{}
	}
	mark := len(r.journal)
	freed, ok := r.releaseEnough(t, a, ar, freed)
	if !ok {
		if r.undo(mark); !d.mayCostLess() {
			known.markOverQuota(own)
		}
		return nil, resources.Grant{}
	}
	freed = r.spareNeedless(t, a, freed)
	all := append(slices.Clip(ar.freed), freed...)
	if slices.ContainsFunc(all, func(h *holding) bool { return h.offer != nil && !r.yieldsTo(h, u, ar) }) {
		r.undo(mark)
		return nil, resources.Grant{}
	}
	ar.freed = all
	grant, _ := r.check(t, a)
	return a, grant
}

func (l *lessons) markOverQuota(c quotaCase) {
	if l.overQuota == nil {
		l.overQuota = map[quotaCase]bool{}
	}
	l.overQuota[c] = true
}

func (p *Planner) check(t *task, a *agent) (resources.Grant, obstacle) {
	al := p.allowanceOf(t.unit)
	return p.checkTask(t.demand, a, &al)
}

// chooseRoom returns the agent to put a task on, and what on it has to go.
func (r *run) chooseRoom(t *task, ar *arrangement, known *lessons) (*agent, []*holding) {
	u, d := t.unit, t.demand
	// Under a limit something in its subtree has to go anyway, and that may be enough.
	al := r.allowanceOf(u)
	if name, over := al.room.Exceeded(d.plain()); over {
		limiter, _ := u.queue.member.role.tightest(u.kind, name)
		if firstWith(name, r.candidates(u, ar, limiter)) == nil && !d.mayCostLess() {
			return nil, nil
		}
		if a, freed := r.clearAgent(t, r.candidates(u, ar, limiter)); a != nil {
			return a, freed
		}
	}
	if a := t.held; a != nil && d.fits(&a.Free) {
		return a, nil
	}
	if a := r.bestAgent(d); a != nil && !u.claims {
		return a, nil
	}
	if known.noRoom {
		return nil, nil
	}
	a, freed := r.clearAgent(t, r.candidates(u, ar, r.root))
	known.noRoom = a == nil
	return a, freed
}

// mayClear reports whether holds let a task make room on an agent.
func (r *run) mayClear(t *task, a *agent) bool {
	if t.unit.claims {
		return a == t.held
	}
	// A guarantee goes before a hold, and claims share their agents.
	return r.stage == stageReclaim || !a.cooling && (!a.isHeld() || a.heldOnlyBy(t.unit))
}

// clearAgent goes down the candidates until those on one agent make room for a
// task. So the dearest that it takes is as cheap as can be.
func (r *run) clearAgent(t *task, candidates iter.Seq[*holding]) (*agent, []*holding) {
	type trial struct {
		pool  resources.Pool
		freed []*holding
	}
	trials := map[*agent]*trial{}
	for h := range candidates {
		a := h.agent
		tr, seen := trials[a]
		if !seen {
			if r.mayClear(t, a) && r.admitsTask(t.demand, a) == "" {
				tr = &trial{pool: a.Free}
			}
			trials[a] = tr
		}
		if tr == nil {
			continue
		}
		tr.pool.Return(h.grant)
		if tr.freed = append(tr.freed, h); t.demand.fits(&tr.pool) {
			return a, tr.freed
		}
	}
	return nil, nil
}

func firstWith(name string, candidates iter.Seq[*holding]) *holding {
	for h := range candidates {
		if h.grant.Resources.Unreserved.Scalars.Get(name) > 0 {
			return h
		}
	}
	return nil
}

// releaseEnough releases chosen, and then more for as long as quota blocks the task. It returns all that it released.
func (r *run) releaseEnough(t *task, a *agent, ar *arrangement, chosen []*holding) (freed []*holding, ok bool) {
	for _, h := range chosen {
		if !h.released {
			r.tryWithGang(h, give)
			freed = append(freed, h)
		}
	}
	for {
		_, why := r.check(t, a)
		within := r.root
		switch why.code {
		case "":
			return freed, true
		case codeQuotaLimit:
			within, _ = t.unit.queue.member.role.tightest(t.unit.kind, why.resource)
		case codeHeadroom:
		default:
			return nil, false
		}
		h := firstWith(why.resource, r.candidates(t.unit, ar, within))
		if h == nil {
			return nil, false
		}
		r.tryWithGang(h, give)
		freed = append(freed, h)
	}
}

// spareNeedless gives back, dearest first, whatever the task can do without, and returns the rest.
func (r *run) spareNeedless(t *task, a *agent, freed []*holding) (needed []*holding) {
	for _, h := range slices.Backward(freed) {
		mark := len(r.journal)
		r.tryWithGang(h, take)
		if _, why := r.check(t, a); why.blocks() {
			r.undo(mark)
			needed = append(needed, h.withGang()...)
		}
	}
	return needed
}

// withGang returns the holding and those that go with it: part of a gang is of no use to its owner.
func (h *holding) withGang() []*holding {
	if h.gang != nil {
		return h.gang
	}
	return []*holding{h}
}

func (r *run) tryWithGang(h *holding, sign sign) {
	for _, mate := range h.withGang() {
		r.try(mate, sign)
	}
}

// listLoans lists the preemptible tasks, and releases on trial the tasks that are being killed already.
func (r *run) listLoans() {
	r.loans = map[*member][]*holding{}
	gangs := map[uint64][]*holding{}
	for _, a := range r.agents {
		for i := range a.Yielding {
			t := &a.Yielding[i]
			h := &holding{agent: a, member: &r.members[t.Member], grant: &t.Record.Grant, preemptible: t.Record.Preemptible, task: t}
			if t.Record.State == store.TaskKilling {
				r.try(h, give)
				continue
			}
			if r.loans[h.member] = append(r.loans[h.member], h); t.Record.Gang != 0 {
				gangs[t.Record.Gang] = append(gangs[t.Record.Gang], h)
			}
		}
	}
	for _, gang := range gangs {
		for _, h := range gang {
			h.gang = gang
		}
	}
	for _, list := range r.loans {
		slices.SortFunc(list, func(a, b *holding) int {
			x, y := a.task.Record, b.task.Record
			return cmp.Or(cmp.Compare(y.Priority, x.Priority), x.PlacedAt.Compare(y.PlacedAt), cmp.Compare(x.Seq, y.Seq))
		})
	}
	r.borrowers.fill(&r.tree, maps.Keys(r.loans))
}
