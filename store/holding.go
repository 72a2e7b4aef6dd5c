package store

import (
	"cmp"
	"fmt"

	"github.com/allot/allot/internal/resources"
)

// This file bounds what one client, and all together, can have in the books. A call is refused only for
// what it adds, so data that was stored past a bound still loads, and can shrink. docs/limits.md has the numbers.

// stock is a kind of thing that takes memory.
type stock int

const (
	stockAgents stock = iota
	stockFrameworks
	stockRoles
	stockMembers
	stockWaiting
	stockTasks
	stockText
	stockPatterns
	stockResourceNames
	stocks
)

var stockWords = [stocks]struct{ what, remedy string }{
	stockAgents:        {"agents", "delete some first"},
	stockFrameworks:    {"frameworks", "delete some first"},
	stockRoles:         {"roles, with their ancestors", "use fewer or shallower roles, or give some up first"},
	stockMembers:       {"roles of frameworks, counted for each framework", "list fewer roles, or delete some frameworks first"},
	stockWaiting:       {"waiting tasks", "submit more when some are placed"},
	stockTasks:         {"tasks that have not ended", "end some first"},
	stockText:          {"bytes of labels, attributes, constraints and resources", "send less of those, or delete some of what has them"},
	stockPatterns:      {"bytes of compiled regular expressions", `share or simplify the "matches" patterns, or delete some of what has them`},
	stockResourceNames: {"different custom resources on agents", "use fewer, or delete some agents first"},
}

// bounds is the most of each stock for one client, and for all. The difference is the room that one client leaves to others.
type bounds [stocks]struct{ one, all int }

var usualBounds = bounds{
	stockAgents:        {100_000, 150_000},
	stockFrameworks:    {10_000, 20_000},
	stockRoles:         {15_000, 30_000},
	stockMembers:       {100_000, 200_000},
	stockWaiting:       {750_000, 1_000_000},
	stockTasks:         {1_500_000, 2_000_000},
	stockText:          {256 << 20, 512 << 20},
	stockPatterns:      {128 << 20, 256 << 20},
	stockResourceNames: {512, 1024},
}

// A role counts once for each roleUnitBytes of its name, which every one of its series repeats.
const roleUnitBytes = 128

// item is a thing that counts once, however often it is used.
type item struct {
	stock   stock
	size    int
	name    string
	pattern *pattern
}

// holding is what one client has, or all together. A client is a principal, or else one agent or framework.
type holding struct {
	who  string
	used [stocks]int
	uses map[item]int
}

type holdings struct {
	all holding
	// settings has the roles that have a weight, a quota or rules, since nothing says who set those.
	settings    holding
	byPrincipal map[string]*holding
}

func newHoldings() holdings {
	return holdings{all: holding{who: "the cluster"}, settings: holding{who: "the weights, quotas and rules"}, byPrincipal: map[string]*holding{}}
}

// of returns the holding of an owner, or if there is none, a new one for the agent or framework alone.
func (hs *holdings) of(owner, what string) *holding {
	if owner == "" {
		return &holding{who: what}
	}
	if hs.byPrincipal[owner] == nil {
		hs.byPrincipal[owner] = &holding{who: fmt.Sprintf("the principal %q", owner)}
	}
	return hs.byPrincipal[owner]
}

func (hs *holdings) ofAgent(spec *AgentSpec) *holding { return hs.of(spec.Owner, "the agent") }

func (hs *holdings) ofFramework(spec *FrameworkSpec) *holding {
	return hs.of(spec.Owner, "the framework")
}

func (h *holding) use(it item, sign sign) {
	if h.uses == nil {
		h.uses = map[item]int{}
	}
	before := h.uses[it]
	after := before + int(sign)
	h.uses[it] = after
	if after == 0 {
		delete(h.uses, it)
	}
	if before == 0 || after == 0 {
		h.used[it.stock] += int(sign) * it.size
	}
}

// tally is told what something is made of. One description then serves both the check of a call and the books.
type tally interface {
	count(stock, int)
	use(item)
}

// booking enters things in a holding and in the total, or takes them out.
type booking struct {
	own, all *holding
	sign     sign
}

func (s *State) book(own *holding, sign sign) booking { return booking{own, &s.holdings.all, sign} }

func (b booking) count(stock stock, n int) {
	b.own.used[stock] += int(b.sign) * n
	b.all.used[stock] += int(b.sign) * n
}

func (b booking) use(it item) {
	b.own.use(it, b.sign)
	b.all.use(it, b.sign)
	if it.pattern != nil && b.all.uses[it] == 0 {
		it.pattern.compiled.Store(nil)
	}
}

// growth is what a call would add.
type growth struct {
	bounds *bounds
	// own is the client whose things are being told.
	own, all *holding
	added    map[*holding]*holding
	err      error
}

func (s *State) growthOf(own *holding) *growth {
	g := &growth{own: own, all: &s.holdings.all, added: map[*holding]*holding{}}
	if !s.afresh {
		g.bounds = s.options.bounds
	}
	return g
}

// isSettled reports whether the rest of a call need not be looked at.
func (g *growth) isSettled() bool { return g.bounds == nil || g.err != nil }

func (g *growth) addedTo(h *holding) *holding {
	if g.added[h] == nil {
		g.added[h] = &holding{}
	}
	return g.added[h]
}

func (g *growth) count(stock stock, n int) {
	if g.isSettled() {
		return
	}
	for _, h := range [...]*holding{g.own, g.all} {
		g.addedTo(h).used[stock] += n
		g.check(h, stock)
	}
}

func (g *growth) use(it item) {
	if g.isSettled() {
		return
	}
	for _, h := range [...]*holding{g.own, g.all} {
		if h.uses[it] == 0 {
			g.addedTo(h).use(it, add)
			g.check(h, it.stock)
		}
	}
}

func (g *growth) check(h *holding, stock stock) {
	most, added, words := g.bounds[stock].one, g.added[h].used[stock], stockWords[stock]
	if h == g.all {
		most = g.bounds[stock].all
	}
	if added > 0 && h.used[stock]+added > most {
		g.err = cmp.Or(g.err, refuse(ErrOverCapacity, fmt.Sprintf("%s would have too many %s: there are %d, and the limit is %d; %s",
			h.who, words.what, h.used[stock], most, words.remedy)))
	}
}

// replacing lets a call have back the plain amounts of what it replaces.
type replacing struct{ *growth }

func (r replacing) count(stock stock, n int) { r.growth.count(stock, -n) }
func (replacing) use(item)                   {}

func tallyRole[T tally](to T, name string) {
	for ; name != ""; name = resources.ParentOf(name) {
		to.use(item{stock: stockRoles, size: 1 + (len(name)-1)/roleUnitBytes, name: name})
	}
}

func tallyPatterns[T tally](to T, cs Constraints) {
	for i := range cs {
		if p := cs[i].pattern; p != nil {
			to.use(item{stock: stockPatterns, size: p.bytes, pattern: p})
		}
	}
}

func tallyAgent[T tally](to T, spec *AgentSpec) {
	to.count(stockAgents, 1)
	to.count(stockText, pairBytes(spec.Attributes)+len(spec.Resources.AppendKey(nil)))
	for _, part := range spec.Resources.Reserved {
		tallyRole(to, part.Role)
	}
	all := spec.Resources.Scalars()
	for name := range all.Minus(all.Standard()).All() {
		to.use(item{stock: stockResourceNames, size: 1, name: name})
	}
}

func tallyFramework[T tally](to T, spec *FrameworkSpec) {
	to.count(stockFrameworks, 1)
	to.count(stockText, len(spec.Constraints.AppendKey(nil)))
	tallyPatterns(to, spec.Constraints)
}

func tallyMember[T tally](to T, role string) {
	to.count(stockMembers, 1)
	tallyRole(to, role)
}

// tallyTask counts a task's shape though others may share it, since each is stored, loaded and listed in full.
func tallyTask[T tally](to T, spec *TaskSpec, shapeBytes int) {
	to.count(stockTasks, 1)
	to.count(stockText, len(spec.Name)+pairBytes(spec.Labels)+shapeBytes)
	tallyPatterns(to, spec.Shape.Constraints)
}

func pairBytes(pairs map[string]string) (n int) {
	const overhead = 32
	for key, value := range pairs {
		n += overhead + len(key) + len(value)
	}
	return n
}

// admitFramework checks the bounds for a framework's next spec. old is nil if it is new.
func (s *State) admitFramework(old *framework, next *FrameworkSpec) error {
	g := s.growthOf(s.holdings.ofFramework(next))
	var members map[string]*member
	if old != nil {
		g.own, members = old.holding, old.members
		tallyFramework(replacing{g}, &old.record.FrameworkSpec)
	}
	tallyFramework(g, next)
	for _, role := range next.Roles {
		if members[role] == nil && !g.isSettled() {
			tallyMember(g, role)
		}
	}
	return g.err
}

// admitChange checks the bounds for an agent's next spec.
func (s *State) admitChange(a *agent, next *AgentSpec) error {
	g := s.growthOf(a.holding)
	tallyAgent(replacing{g}, &a.record.AgentSpec)
	tallyAgent(g, next)
	return g.err
}

// admitTasks checks the bounds for specs[i], for each i in fresh. So many of them would wait.
func (s *State) admitTasks(f *framework, specs []TaskSpec, fresh []int, waiting int) error {
	g := s.growthOf(f.holding)
	g.count(stockWaiting, waiting)
	var last *Shape
	var key []byte
	for _, i := range fresh {
		if g.isSettled() {
			break
		}
		if shape := specs[i].Shape; shape != last {
			last, key = shape, shape.appendKey(key[:0])
		}
		tallyTask(g, &specs[i], len(key))
	}
	return g.err
}

// admitSettings checks the bounds for settings that would be in force.
func (s *State) admitSettings(all []*RoleSettings) error {
	g := s.growthOf(&s.holdings.settings)
	for _, settings := range all {
		if settings.isSet() && !g.isSettled() {
			tallyRole(g, settings.Role)
		}
	}
	return g.err
}
