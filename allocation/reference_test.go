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
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// The fair order and the quota formulas are written a second time here, as docs/fairness.md has them.
func TestPlannerAgreesWithReferencePolicy(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, true)
		t.Repeat(map[string]func(*rapid.T){"step": func(t *rapid.T) {
			w.change()
			// The reference takes no offers back, so where tasks wait, none may be open or ever declined.
			if len(w.tasks(store.TaskFilter{States: []store.TaskState{store.TaskPending}})) > 0 {
				w.reviveAll()
			}
			want := newReference(w.state, w.planner.options).run()
			plan, _ := planOn(w.planner, w.state)
			got := slices.DeleteFunc(describePlan(plan), func(line string) bool { return strings.HasPrefix(line, "the first of ") })
			if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("plans differ (-reference +planner):\n%s", diff)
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

// reference is the policy with no regard to speed: it works everything out again for each decision, from the
// mirror's books. It borrows only the checks and the score for one agent, and knows nothing of gangs, holds or taking back.
type reference struct {
	*cluster
	pending []store.TaskBooks
	offered map[[2]int]bool
	// line has the members that are left in the pass, with the resources that each wants.
	line  map[int]resources.Scalars
	lines []string
}

// nobody is a slot that no member has.
const nobody = -1

func newReference(s *store.State, options Options) *reference {
	planner := NewPlanner(options)
	planner.exhaustive = true
	s.Snapshot().State().Sync(planner.begin())
	p := &reference{pending: slices.Clone(planner.mirror.ChangedTasks), offered: map[[2]int]bool{}}
	slices.SortFunc(p.pending, func(a, b store.TaskBooks) int {
		return cmp.Or(cmp.Compare(b.Record.Priority, a.Record.Priority), cmp.Compare(a.Record.Seq, b.Record.Seq))
	})
	p.cluster = planner.view()
	return p
}

func (p *reference) run() []string {
	agents, start := p.index.Agents(), firstAgent(p.mirror)
	for _, stage := range []stage{stageGuarantees, stageRest} {
		p.lineUp(stage)
		for _, a := range slices.Concat(agents[start:], agents[:start]) {
			for _, m := range p.fairOrder() {
				if _, ok := p.draft(stage, m, a); !ok {
					continue
				}
				p.placeBefore(stage, m)
				if grant, ok := p.draft(stage, m, a); ok {
					record := p.mirror.Members[m].Record
					p.offered[[2]int{m, a.Slot}] = true
					p.grant("offer to "+record.Framework.ID+" in "+record.Role, m, a, grant)
				}
			}
		}
		p.placeBefore(stage, nobody)
	}
	return p.lines
}

// path returns the slots of a member's role and of those above it, without the root.
func (p *reference) path(member int) (roles []int) {
	for r := p.mirror.Members[member].Role; r != store.RootSlot; r = p.mirror.Roles[r].Parent {
		roles = append(roles, r)
	}
	return roles
}

func (p *reference) grant(to string, member int, a *fit.Agent, g resources.Grant) {
	p.lines = append(p.lines, describeGrant(to, a.Record, g))
	a.Free.Take(&g)
	p.index.Changed(a)
	// The checks ask the ledger which devices are in use.
	p.mirror.ChangedAgents = []int{a.Slot}
	p.quota.SyncAgents()

	all, m := g.Resources.Scalars(), &p.mirror.Members[member]
	m.Held.Add(&all)
	m.Consumed.Add(&all)
	m.Grants++
	if m.Record.Framework.User != "" {
		p.mirror.Users[m.User].Held.Add(&all)
		p.mirror.Users[m.User].Grants++
	}
	p.mirror.Roles[m.Role].OwnHeld.Add(&all)
	p.mirror.Roles[m.Role].OwnGrants++
	for _, slot := range p.path(member) {
		r := &p.mirror.Roles[slot]
		r.Held.Add(&all)
		r.Consumed.Add(&g.Resources.Unreserved.Scalars)
		r.Grants++
	}
}

func (p *reference) draft(stage stage, m int, a *fit.Agent) (grant resources.Grant, ok bool) {
	if a.Record == nil || !slices.Contains(p.members.takers, m) || p.offered[[2]int{m, a.Slot}] {
		return grant, false
	}
	al := p.allowed(m, quota.Offer)
	ok = p.checkOffer(p.member(m), a, &a.Free, &al, &grant) == ""
	return grant, ok && (stage == stageRest || grant.Resources.Unreserved.Scalars.Overlaps(&al.Entitled))
}

// placeBefore goes on with the stage's pass for as long as the turn is that of a member before rival.
func (p *reference) placeBefore(stage stage, rival int) {
	for len(p.line) > 0 {
		m, order := p.turn(), p.fairOrder()
		if rival != nobody && slices.Index(order, m) >= slices.Index(order, rival) {
			return
		}
		if !p.placeOne(stage, m) {
			delete(p.line, m)
		}
	}
}

// lineUp starts a pass. It notes what the role of each member with waiting tasks has or waits for.
func (p *reference) lineUp(stage stage) {
	p.line = map[int]resources.Scalars{}
	for _, t := range p.pending {
		books := &p.mirror.Members[t.Member]
		if books.Record.Active && (stage == stageRest || !new(p.allowed(t.Member, quota.Task)).Entitled.IsZero()) {
			p.line[t.Member] = p.mainly(p.mirror.Roles[books.Role].OwnDemand)
		}
	}
}

// turn returns the member of the line that is next. Level by level, the lowest standing
// wins, and the members stay in the running for which it beats every other child.
func (p *reference) turn() int {
	running := slices.Sorted(maps.Keys(p.line))
	for level := 0; len(running) > 1; level++ {
		all := slices.Clone(running)
		running = slices.DeleteFunc(running, func(m int) bool {
			own := p.standings(m, p.line[m])[level]
			return slices.ContainsFunc(all, func(other int) bool {
				theirs := p.standings(other, p.line[other])[level]
				return theirs.name != own.name && theirs.compare(own) < 0
			})
		})
	}
	return running[0]
}

func (p *reference) placeOne(stage stage, m int) bool {
	al := p.allowed(m, quota.Task)
	var guaranteed resources.Scalars
	for _, r := range p.path(m) {
		guaranteed = guaranteed.Max(p.mirror.Roles[r].Record.Guarantees)
	}
	for i, t := range p.pending {
		d := p.waiting.Task(t.Record.Seq).Demand
		wanted := d.Unreserved().Only(guaranteed)
		if t.Member != m || stage == stageGuarantees && (wanted.IsZero() || !al.Entitled.Contains(&wanted) || !p.quota.InProportion(p.roleOf(m), d.Unreserved())) {
			continue
		}
		allowed := func(a *fit.Agent) bool {
			grant, _ := d.Grant(&a.Free)
			return !al.Check(&grant.Resources, p.quota.UseOf(a.Slot, grant.GPUIndices)).Blocks()
		}
		a := p.index.Best(d, fit.Choice{})
		if a != nil && !allowed(a) {
			a = p.index.Best(d, fit.Choice{Permit: allowed})
		}
		if a != nil {
			grant, _ := d.Grant(&a.Free)
			p.grant(t.Record.ID, m, a, grant)
			p.pending = slices.Delete(p.pending, i, i+1)
			return true
		}
	}
	return false
}

type standing struct {
	share  *big.Rat
	grants uint64
	name   string
}

func (x standing) compare(y standing) int {
	return cmp.Or(x.share.Cmp(y.share), cmp.Compare(x.grants, y.grants), strings.Compare(x.name, y.name))
}

// mainly returns the part of a demand that is over half as large a part of the cluster as its largest.
func (p *reference) mainly(demand resources.Scalars) (main resources.Scalars) {
	parts, most := map[string]*big.Rat{}, new(big.Rat)
	for name, total := range p.options.Shareable(p.mirror.Total).All() {
		parts[name] = big.NewRat(int64(demand.Get(name)), int64(total))
		if parts[name].Cmp(most) > 0 {
			most = parts[name]
		}
	}
	for name, part := range parts {
		if new(big.Rat).Add(part, part).Cmp(most) > 0 {
			main = main.With(name, demand.Get(name))
		}
	}
	return main
}

// standings returns those of a member's roles from the top, of its role's own members, of its user, and its own.
// Of a role with child roles, only the wanted resources count.
func (p *reference) standings(member int, wanted resources.Scalars) []standing {
	of := func(held resources.Scalars, weight float64, grants uint64, name string) standing {
		most := new(big.Rat)
		for resource, total := range p.mirror.Total.All() {
			part := big.NewRat(int64(held.Get(resource)), int64(total))
			if part.Cmp(most) > 0 && !slices.Contains(p.options.ExcludedFromShares, resource) {
				most = part
			}
		}
		return standing{most.Quo(most, new(big.Rat).SetFloat64(weight)), grants, name}
	}
	m := &p.mirror.Members[member]
	own := &p.mirror.Roles[m.Role]
	path := []standing{of(m.Held, 1, m.Grants, m.Record.Framework.ID)}
	if m.Record.Framework.User != "" {
		user := &p.mirror.Users[m.User]
		path = append(path, of(user.Held, 1, user.Grants, " "+user.Name))
	}
	path = append(path, of(own.OwnHeld, 1, own.OwnGrants, ""))
	for _, above := range p.path(member) {
		r := &p.mirror.Roles[above]
		held := r.Held
		if slices.ContainsFunc(p.mirror.Roles, func(child store.RoleBooks) bool { return child.Record != nil && child.Parent == above }) {
			held = held.Only(wanted)
		}
		path = append(path, of(held, r.Record.EffectiveWeight(), r.Grants, r.Record.Role))
	}
	slices.Reverse(path)
	return path
}

// fairOrder returns all members in Mesos's order.
func (p *reference) fairOrder() []int {
	paths := map[int][]standing{}
	for slot, m := range p.mirror.Members {
		if m.Record != nil {
			paths[slot] = p.standings(slot, p.mirror.Total)
		}
	}
	return slices.SortedFunc(maps.Keys(paths), func(a, b int) int { return slices.CompareFunc(paths[a], paths[b], standing.compare) })
}

func (p *reference) owedBelow(role int) (sum resources.Scalars) {
	for slot, child := range p.mirror.Roles {
		if slot != store.RootSlot && child.Record != nil && child.Parent == role {
			sum = sum.Plus(p.owedTo(slot))
		}
	}
	return sum
}

func (p *reference) owedTo(role int) resources.Scalars {
	r := &p.mirror.Roles[role]
	return r.Record.Guarantees.Minus(r.Consumed).Max(p.owedBelow(role))
}

// usedByUser returns what the user of a member, or else its framework, has under a role.
func (p *reference) usedByUser(member, role int) (used resources.Scalars) {
	own := p.mirror.Members[member].Record.Framework
	for slot, m := range p.mirror.Members {
		if m.Record != nil && slices.Contains(p.path(slot), role) && m.Record.Framework.User == own.User && (own.User != "" || m.Record.Framework.ID == own.ID) {
			used.Add(&m.Consumed)
		}
	}
	return used
}

func (p *reference) allowed(member int, kind quota.Kind) (al quota.Allowance) {
	for _, slot := range p.path(member) {
		r := &p.mirror.Roles[slot]
		left := r.Record.Rules.LimitsPerUser
		left.Sub(new(p.usedByUser(member, slot)))
		al.User.Tighten(&left)
		al.Entitled = al.Entitled.Plus(p.owedTo(slot).Minus(p.owedBelow(slot)))
		for name, limit := range r.Record.Limits.All() {
			left, entitled := max(limit-r.Consumed.Get(name), 0), al.Entitled.Get(name)
			soFar, _ := al.Limit.Get(name)
			al.Limit = al.Limit.With(name, min(soFar, left, max(left-(p.owedTo(slot).Get(name)-entitled), entitled)))
		}
	}
	var inWholeGPUs, withFractions resources.Scalars
	for _, a := range p.index.Agents() {
		if !a.Open && kind != quota.Offer {
			continue
		}
		free := a.Free.Resources.Unreserved.Scalars
		withFractions = withFractions.Plus(free)
		inWholeGPUs = inWholeGPUs.Plus(free.With(resources.GPUs, min(free.GPUs(), a.Free.Devices.Whole())))
	}
	owed := p.owedBelow(store.RootSlot)
	for name, need := range owed.All() {
		al.Headroom = al.Headroom.With(name, al.Entitled.Get(name)+max(inWholeGPUs.Get(name)-need, 0))
	}
	al.Fractions = al.Entitled.GPUs() + max(withFractions.GPUs()-owed.GPUs(), 0)
	return al
}
