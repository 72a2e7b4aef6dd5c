package allocation

import (
	"cmp"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// The planner's lanes, running debts, settled agents, groups, classes and rankings
// are all ways to skip work. None may change what a run grants.
func TestPlannerAgreesWithPlainPolicy(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, true)
		t.Repeat(map[string]func(*rapid.T){"step": func(t *rapid.T) {
			w.change()
			// The plain policy takes no offers back, so where tasks wait, none may be open or ever declined.
			if len(w.tasks(store.TaskFilter{States: []store.TaskState{store.TaskPending}})) > 0 {
				w.reviveAll()
			}
			want := newPlainPolicy(w.state, w.planner.options).run()
			w.state.Sync(&w.planner.mirror)
			w.planner.absorb()
			plan, _ := w.planner.plan()
			if diff := gocmp.Diff(want, describePlan(plan)); diff != "" {
				t.Fatalf("plans differ (-plain +planner):\n%s", diff)
			}
			w.state.Apply(plan, math.MaxInt)
		}})
	})
}

func (w *world) reviveAll() {
	frameworks, _ := w.state.Frameworks(false, everything)
	for _, f := range frameworks {
		for _, o := range w.offers(f.ID) {
			_, err := w.state.Decline(f.ID, []string{o.ID()}, 0)
			w.must(err)
		}
		_, err := w.state.Revive(f.ID, nil)
		w.must(err)
	}
}

// plainPolicy is the policy with no regard to speed: it works everything out
// again for each decision. It borrows only the checks and the score for one
// agent, and knows nothing of gangs, holds or taking back.
type plainPolicy struct {
	// Planner lends its tree and agents, which are used as plain lists.
	*Planner
	pending []store.TaskBooks
	offered map[[2]int]bool
	lines   []string
}

func newPlainPolicy(s *store.State, options Options) *plainPolicy {
	p := &plainPolicy{Planner: NewPlanner(options), offered: map[[2]int]bool{}}
	s.Snapshot().State().Sync(&p.mirror)
	p.pending = slices.Clone(p.mirror.ChangedTasks)
	slices.SortFunc(p.pending, func(a, b store.TaskBooks) int {
		return cmp.Or(cmp.Compare(b.Record.Priority, a.Record.Priority), cmp.Compare(a.Record.Seq, b.Record.Seq))
	})
	p.absorb()
	return p
}

func (p *plainPolicy) run() []string {
	start := p.startOfRound()
	for _, stage := range []stage{stageGuarantees, stageRest} {
		for _, a := range slices.Concat(p.agents[start:], p.agents[:start]) {
			for _, m := range p.fairOrder() {
				if _, ok := p.draft(stage, m, a); !ok {
					continue
				}
				p.placeBefore(stage, m)
				if grant, ok := p.draft(stage, m, a); ok {
					p.offered[[2]int{m.record.Slot(), a.Record.Slot()}] = true
					p.grant("offer to "+m.record.Framework.ID+" in "+m.record.Role, m, a, grant)
				}
			}
		}
		p.placeBefore(stage, nil)
	}
	return p.lines
}

func (p *plainPolicy) grant(to string, m *member, a *agent, g resources.Grant) {
	p.lines = append(p.lines, describeGrant(to, a.Record, g))
	if a.Free.Take(&g); a.gpus != nil {
		a.gpus.devices = a.Free.Devices
	}
	m.Held, m.role.OwnHeld = m.Held.Plus(g.Resources.Scalars()), m.role.OwnHeld.Plus(g.Resources.Scalars())
	for r := m.role; r != nil; r = r.parent {
		r.Held, r.Consumed = r.Held.Plus(g.Resources.Scalars()), r.Consumed.Plus(g.Resources.Unreserved.Scalars)
	}
	m.countGrant()
}

func (p *plainPolicy) draft(stage stage, m *member, a *agent) (grant resources.Grant, ok bool) {
	if a.Record == nil || !m.takesOffers || p.offered[[2]int{m.record.Slot(), a.Record.Slot()}] {
		return grant, false
	}
	al := p.allowed(m.role)
	ok = p.checkOffer(m, a, &al, &grant) == ""
	return grant, ok && (stage == stageRest || grant.Resources.Unreserved.Scalars.Overlaps(&al.entitled))
}

func (p *plainPolicy) placeBefore(stage stage, rival *member) {
	for placed := true; placed; {
		placed = false
		for _, m := range p.fairOrder() {
			if placed = m != rival && m.record.Active && p.placeOne(stage, m); placed || m == rival {
				break
			}
		}
	}
}

func (p *plainPolicy) placeOne(stage stage, m *member) bool {
	al := p.allowed(m.role)
	for i, t := range p.pending {
		d := p.waiting[t.Record.Seq].demand
		if t.Member != m.record.Slot() || stage == stageGuarantees && !al.covers(m.role, d.plain()) {
			continue
		}
		var options []candidate
		for _, a := range p.agents {
			if a.Record == nil {
				continue
			}
			if _, why := p.checkTask(d, a, &al); !why.blocks() {
				alone := &class{free: a.Free, total: a.Record.Resources.Scalars()}
				alone.kinds = alone.total.Fraction(&alone.total)
				alone.free.Devices = slices.Sorted(slices.Values(a.Free.Devices))
				s, _ := p.ratePlacement(d, alone)
				options = append(options, candidate{s, a.Record.ID, arrival{agent: a}})
			}
		}
		if len(options) > 0 {
			a := slices.MinFunc(options, compareCandidates).agent
			grant, _ := p.checkTask(d, a, &al)
			p.grant(t.Record.ID, m, a, grant)
			p.pending = slices.Delete(p.pending, i, i+1)
			return true
		}
	}
	return false
}

func (p *plainPolicy) fairOrder() []*member {
	type rival struct {
		share  *big.Rat
		grants uint64
		name   string
	}
	standing := func(held resources.Scalars, weight float64, grants uint64, name string) rival {
		most := new(big.Rat)
		for resource, total := range p.mirror.Total.All() {
			if part := big.NewRat(int64(held.Get(resource)), int64(total)); part.Cmp(most) > 0 && !slices.Contains(p.options.ExcludedFromShares, resource) {
				most = part
			}
		}
		return rival{most.Quo(most, new(big.Rat).SetFloat64(weight)), grants, name}
	}
	paths := map[*member][]rival{}
	for i := range p.members {
		if m := &p.members[i]; m.record != nil {
			paths[m] = []rival{standing(m.Held, 1, m.Grants, m.record.Framework.ID), standing(m.role.OwnHeld, 1, m.role.OwnGrants, "")}
			for r := m.role; r != nil; r = r.parent {
				paths[m] = append(paths[m], standing(r.Held, r.settings.EffectiveWeight(), r.Grants, r.settings.Role))
			}
			slices.Reverse(paths[m])
		}
	}
	return slices.SortedFunc(maps.Keys(paths), func(a, b *member) int {
		return slices.CompareFunc(paths[a], paths[b], func(x, y rival) int {
			return cmp.Or(x.share.Cmp(y.share), cmp.Compare(x.grants, y.grants), strings.Compare(x.name, y.name))
		})
	})
}

func (p *plainPolicy) owedBelow(r *role) (sum resources.Scalars) {
	for i := range p.roles {
		if child := &p.roles[i]; child.parent == r {
			sum = sum.Plus(p.owedTo(child))
		}
	}
	return sum
}

func (p *plainPolicy) owedTo(r *role) resources.Scalars {
	return r.settings.Guarantees.Minus(r.Consumed).Max(p.owedBelow(r))
}

// allowed spells out the formulas of docs/fairness.md.
func (p *plainPolicy) allowed(r *role) (al allowance) {
	for n := r; n != p.root; n = n.parent {
		al.entitled = al.entitled.Plus(p.owedTo(n).Minus(p.owedBelow(n)))
		for name, limit := range n.settings.Limits.All() {
			left, entitled := max(limit-n.Consumed.Get(name), 0), al.entitled.Get(name)
			soFar, _ := al.room.Get(name)
			al.room = al.room.With(name, min(soFar, left, max(left-(p.owedTo(n).Get(name)-entitled), entitled)))
		}
	}
	var free, scraps resources.Scalars
	for _, a := range p.agents {
		plain := a.Free.Resources.Unreserved.Scalars
		scraps = scraps.Plus(plain)
		free = free.Plus(plain.With(resources.GPUs, min(plain.GPUs(), a.Free.Devices.Whole())))
	}
	for name, need := range p.owedBelow(p.root).All() {
		al.headroom = al.headroom.With(name, al.entitled.Get(name)+max(free.Get(name)-need, 0))
	}
	al.scraps = al.entitled.GPUs() + max(scraps.GPUs()-p.owedBelow(p.root).Get(resources.GPUs), 0)
	return al
}
