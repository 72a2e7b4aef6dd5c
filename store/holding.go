package store

import (
	"fmt"
	"strings"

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

// stockWords has, for each stock, how a call can add less of it and how a client can free some.
var stockWords = [stocks]struct{ what, less, free string }{
	stockAgents:        {"agents", "register fewer", "delete some of your agents"},
	stockFrameworks:    {"frameworks", "", "delete some of your frameworks"},
	stockRoles:         {"roles, with their ancestors", "name fewer or shallower roles", "give up some of your roles"},
	stockMembers:       {"roles of frameworks, counted for each framework", "list fewer roles", "take roles from your frameworks"},
	stockWaiting:       {"waiting tasks", "submit fewer", "wait until some of your tasks are placed"},
	stockTasks:         {"tasks that have not ended", "ask for fewer", "end some of your tasks"},
	stockText:          {"bytes of labels, attributes, constraints, commands and resources", "send less of those", "delete some of what you have with them"},
	stockPatterns:      {"bytes of compiled regular expressions", `send fewer or simpler "matches" patterns`, "delete some of what you have with them"},
	stockResourceNames: {"different custom resources on agents", "name fewer new ones", "take some from your agents"},
}

// bounds is the most of each stock for one client, and for all. One client has a quarter, except of agents and tasks:
// in real use one principal registers all the machines, or submits nearly all the work.
type bounds [stocks]struct{ one, all int }

var usualBounds = bounds{
	stockAgents:        {100_000, 150_000},
	stockFrameworks:    {10_000, 40_000},
	stockRoles:         {12_500, 50_000},
	stockMembers:       {50_000, 200_000},
	stockWaiting:       {750_000, 1_000_000},
	stockTasks:         {1_500_000, 2_000_000},
	stockText:          {128 << 20, 512 << 20},
	stockPatterns:      {64 << 20, 256 << 20},
	stockResourceNames: {256, 1024},
}

// A role counts once for each roleUnitBytes of its name, which every one of its series repeats.
const roleUnitBytes = 128

// item is a thing that counts once, however often it is used.
type item struct {
	stock   stock
	size    int
	name    string
	pattern *pattern
	command *Command
}

// holding is what one client has, or all together. A client is a principal, or else one agent or framework.
type holding struct {
	who  string
	used [stocks]int
	uses map[item]int
	// pending is what a client's waiting tasks ask for.
	pending resources.Scalars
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
	most, used, added, words := g.bounds[stock].one, h.used[stock], g.added[h].used[stock], stockWords[stock]
	if h == g.all {
		most = g.bounds[stock].all
	}
	if g.err != nil || added <= 0 || used+added <= most {
		return
	}
	// The rest of a refused call is not counted, so it may add more.
	g.err = refuse(ErrOverCapacity, fmt.Sprintf("%s would have too many %s: this call adds at least %d to the %d there, and the limit is %d; %s",
		h.who, words.what, added, used, most, excess{
			hasRoom: used < most, couldFit: added <= most, hasOwn: g.own.used[stock] > 0, shared: h == g.all,
		}.remedies(words.less, words.free)))
}

// excess is what decides the ways out of a refusal past a total.
type excess struct {
	// hasRoom says that a smaller call could pass, and couldFit that this one would if the total were empty.
	hasRoom, couldFit bool
	// hasOwn says that the caller has some of the total, and shared that other clients may.
	hasOwn, shared bool
}

// remedies lists only the ways that can work.
func (e excess) remedies(less, free string) string {
	var ways []string
	if less != "" && (e.hasRoom || !e.couldFit) {
		ways = append(ways, less)
	}
	if e.couldFit && e.hasOwn {
		ways = append(ways, free)
	}
	if e.couldFit && e.shared {
		ways = append(ways, "ask an operator to delete what other clients no longer need")
	}
	return strings.Join(ways, ", or ")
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
	to.count(stockText, pairBytes(spec.Attributes)+faultBytes(spec.Faults)+len(spec.Resources.AppendKey(nil)))
	for _, part := range spec.Resources.Reserved {
		tallyRole(to, part.Role)
	}
	all := spec.Resources.Scalars()
	for name := range all.Minus(all.Standard()).All() {
		to.use(resourceName(name))
	}
}

func resourceName(name string) item { return item{stock: stockResourceNames, size: 1, name: name} }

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
	to.count(stockText, taskBytes(spec, shapeBytes))
	tallyPatterns(to, spec.Shape.Constraints)
	tallyCommand(to, spec.Command)
}

func tallyCommand[T tally](to T, c *Command) {
	if c != nil {
		to.use(item{stock: stockText, size: c.bytes(), command: c})
	}
}

func taskBytes(spec *TaskSpec, shapeBytes int) int {
	return len(spec.Name) + pairBytes(spec.Labels) + listBytes(spec.After) + shapeBytes
}

func listBytes(list []string) (n int) {
	const overhead = 16
	for _, text := range list {
		n += overhead + len(text)
	}
	return n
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
	g.count(stockTasks, len(fresh))
	var last *Shape
	var key []byte
	var text int
	for _, i := range fresh {
		if g.isSettled() {
			break
		}
		if shape := specs[i].Shape; shape != last {
			last, key = shape, shape.appendKey(key[:0])
			tallyPatterns(g, shape.Constraints)
			tallyCommand(g, specs[i].Command)
		}
		text += taskBytes(&specs[i], len(key))
	}
	g.count(stockText, text)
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
