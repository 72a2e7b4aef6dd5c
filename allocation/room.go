package allocation

import (
	"iter"
	"slices"

	"github.com/allot/allot/internal/resources"
)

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
	chosen := r.chooseRoom(t, ar, known)
	a := chosen.agent
	if a == nil {
		return nil, resources.Grant{}
	}
	mark := len(r.journal)
	freed, ok := r.releaseEnough(t, ar, chosen)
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

// room is an agent to put a task on, and what on it has to go, all from within one role's subtree.
type room struct {
	agent  *agent
	freed  []*holding
	within *role
}

func (r *run) chooseRoom(t *task, ar *arrangement, known *lessons) room {
	u, d := t.unit, t.demand
	// Under a limit something in its subtree has to go anyway, and that may be enough.
	al := r.allowanceOf(u)
	if name, over := al.room.Exceeded(d.plain()); over {
		limiter, _ := u.queue.member.role.tightest(u.kind, name)
		if firstWith(name, r.candidates(u, ar, limiter)) == nil && !d.mayCostLess() {
			return room{}
		}
		if found := r.clearAgent(t, ar, limiter); found.agent != nil {
			return found
		}
	}
	if a := t.held; a != nil && d.fits(&a.Free) {
		return room{agent: a}
	}
	if a := r.bestAgent(d); a != nil && !u.claims {
		return room{agent: a}
	}
	if known.noRoom {
		return room{}
	}
	found := r.clearAgent(t, ar, r.root)
	known.noRoom = found.agent == nil
	return found
}

// mayClear reports whether holds let a task make room on an agent.
func (r *run) mayClear(t *task, a *agent) bool {
	if t.unit.claims {
		return a == t.held
	}
	// A guarantee goes before a hold, and claims share their agents.
	return r.stage == stageReclaim || !a.cooling && (!a.isHeld() || a.heldOnlyBy(t.unit))
}

// trial is what would be free on an agent without the candidates that one search has come by.
type trial struct {
	search uint64
	usable bool
	pool   resources.Pool
	freed  []*holding
}

// clearAgent goes down the candidates until those on one agent make room for a
// task. So the dearest that it takes is as cheap as can be.
func (r *run) clearAgent(t *task, ar *arrangement, within *role) room {
	d := t.demand
	if !slices.ContainsFunc(r.potentials, func(most resources.Scalars) bool { return most.Contains(&d.standard) }) {
		return room{}
	}
	r.searches++
	for h := range r.candidates(t.unit, ar, within) {
		a := h.agent
		if a.trial == nil {
			a.trial = &trial{}
		}
		tr := a.trial
		if tr.search != r.searches {
			if tr.search, tr.usable = r.searches, r.mayClear(t, a) && r.admitsTask(d, a) == ""; tr.usable {
				tr.pool, tr.freed = a.Free, tr.freed[:0]
			}
		}
		if !tr.usable {
			continue
		}
		tr.pool.Return(h.grant)
		if tr.freed = append(tr.freed, h); d.fits(&tr.pool) {
			return room{a, tr.freed, within}
		}
	}
	return room{}
}

// nextLoan returns the task to evict next from an agent, as the shares stand now.
func (r *run) nextLoan(a *agent, within *role) (next *holding) {
	for _, h := range slices.Backward(a.loans) {
		inside := within == r.root || resources.InSubtree(h.member.record.Role, within.settings.Role)
		if inside && !h.released && (next == nil || h.member != next.member && r.compare(h.member, next.member) > 0) {
			next = h
		}
	}
	return next
}

func firstWith(name string, candidates iter.Seq[*holding]) *holding {
	for h := range candidates {
		if h.grant.Resources.Unreserved.Scalars.Get(name) > 0 {
			return h
		}
	}
	return nil
}

// releaseEnough clears the chosen room, and then releases more for as long as quota blocks the task. It returns all that it released.
func (r *run) releaseEnough(t *task, ar *arrangement, chosen room) (freed []*holding, ok bool) {
	a := chosen.agent
	release := func(h *holding) {
		r.tryWithGang(h, give)
		freed = append(freed, h)
	}
	for _, h := range chosen.freed {
		if h.offer != nil {
			release(h)
		}
	}
	// Tasks are chosen again one by one, since each eviction lowers a share.
	for !t.demand.fits(&a.Free) {
		h := r.nextLoan(a, chosen.within)
		if h == nil {
			return nil, false
		}
		release(h)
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
		release(h)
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
