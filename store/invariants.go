package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/allot/allot/internal/resources"
)

// Check adds the books up again from their records, and reports every way in
// which they do not balance. It takes time in proportion to the whole state.
func (s *State) Check() error {
	c := &audit{
		State: s, granted: map[*member]resources.Scalars{}, sums: map[*role]*sums{}, usage: map[*member]*Usage{}, live: map[*member]int{},
		byType: map[typedRole]resources.Scalars{},
	}
	for _, a := range s.agents.Values() {
		c.agent(a)
	}
	tasks := 0
	for _, f := range s.frameworks.Values() {
		c.framework(f)
		tasks += f.tasks.Len()
	}
	for _, r := range append(s.roles.Values(), s.root) {
		c.role(r)
	}
	c.require(c.sum.Equal(&s.total) && c.agentCount == s.counters.Agents, "cluster", "total is not the sum of its agents")
	c.require(c.offerCount == s.offers && c.filterCount == s.filters && c.holdCount == s.holds, "cluster", "count of offers, filters or holds is off")
	c.require(tasks == s.tasks.Len() && c.liveCount == s.shapes.tasks, "cluster", "count of tasks is off")
	c.require(c.modelSum.Equal(&s.models.total), "cluster", "its GPUs by model are not the sum of its agents'")
	for _, g := range s.gangs {
		c.mateCount -= g.live
	}
	c.require(c.mateCount == 0, "cluster", "its gangs count tasks that are not theirs")
	c.require(len(s.completed) <= s.options.MaxCompletedFrameworks, "cluster", "history is too long")
	c.holdings()
	c.work()
	return errors.Join(c.faults...)
}

type audit struct {
	*State
	sum                                                       resources.Scalars
	sums                                                      map[*role]*sums
	usage                                                     map[*member]*Usage
	live                                                      map[*member]int
	agentCount, offerCount, filterCount, holdCount, liveCount int
	byType                                                    map[typedRole]resources.Scalars
	modelSum                                                  resources.Scalars
	granted                                                   map[*member]resources.Scalars
	mateCount                                                 int
	faults                                                    []error
}

type typedRole struct {
	role      *role
	usageType int
}

func (c *audit) require(holds bool, subject, fault string) {
	if !holds {
		c.faults = append(c.faults, fmt.Errorf("%s: %s", subject, fault))
	}
}

// along calls count with the sums of r and of each role above it.
func (c *audit) along(r *role, count func(*sums)) {
	for ; r != nil; r = r.parent {
		if c.sums[r] == nil {
			c.sums[r] = &sums{}
		}
		count(c.sums[r])
	}
}

// charge calls count with the usage of m and of each role above it.
func (c *audit) charge(m *member, count func(*Usage)) {
	if c.usage[m] == nil {
		c.usage[m] = &Usage{}
	}
	count(c.usage[m])
	c.along(m.role, func(s *sums) { count(&s.Usage) })
}

func (c *audit) agent(a *agent) {
	subject := a.record.key()
	free := resources.NewPool(a.record.Resources)
	var allocated resources.Resources
	take := func(g *resources.Grant) {
		c.require(free.Has(g), subject, "is over-committed")
		c.require(namesItsDevices(g), subject, "has a grant whose devices do not match its gpus")
		free.Take(g)
	}
	for i, t := range a.tasks {
		take(&t.record.Grant)
		allocated.Add(&t.record.Grant.Resources)
		c.require(t.agent == a && t.position == i && t.record.AgentID == a.record.ID, subject, "lists a task of another agent")
	}
	out := free.Disable(a.record.GPUsOut())
	c.require(a.model == c.models.nameFor(a.record), subject, "counts its GPUs under the wrong model")
	for _, o := range a.offers {
		take(&o.Grant)
		_, m := c.parties(o)
		c.granted[m] = c.granted[m].Plus(o.Resources.Scalars().OnModel(a.model))
		c.require(a.record.Active && !a.record.Unreachable && !a.inWindow && m.record.Subscribed && c.findOffer(m.framework, o.ID()) == o, subject, "has an offer that should be gone")
		c.charge(m, func(u *Usage) { u.Offered = u.Offered.Plus(o.Resources.Scalars()) })
		c.along(m.role, func(s *sums) { s.unreservedOffered.Add(new(o.Resources.Unreserved.Scalars.OnModel(a.model))) })
	}
	c.require(free.Equal(&a.free) && allocated.Equal(&a.allocated), subject, "its parts do not add up to its resources")
	c.offerCount += len(a.offers)
	c.filterCount += len(a.filters)
	c.holdCount += len(a.held)
	if !a.record.Unreachable {
		capacity := a.record.Resources.Scalars().Minus(out.Scalars())
		c.sum, c.modelSum = c.sum.Plus(capacity), c.modelSum.Plus(capacity.OnModel(a.model).Minus(capacity))
		c.agentCount++
	}
	for _, part := range a.record.Resources.Reserved {
		owner, ok := c.roles.Get(part.Role)
		c.require(ok && owner.reservations > 0, subject, "has a reservation that its role does not know")
		c.along(owner, func(s *sums) {
			if a.record.Unreachable {
				s.stranded.Add(new(part.Bundle.Scalars.OnModel(a.model)))
			} else {
				s.reserved.Add(new(part.Bundle.Scalars.OnModel(a.model)))
			}
		})
	}
}

func (c *audit) framework(f *framework) {
	subject := f.record.key()
	ended, live := 0, f.counters.Tasks
	for _, t := range f.tasks.Values() {
		if t.record.State.Ended() {
			ended++
		} else {
			c.task(t)
			live[t.state().rank()]--
		}
	}
	c.require(!slices.ContainsFunc(live[:TaskFinished.rank()], func(n int) bool { return n != 0 }), subject, "its counts of tasks by state are off")
	c.require(ended == f.endedTasks() && max(len(f.ended), len(f.failed)) <= c.options.MaxCompletedTasksPerFramework, subject, "its history is off")
	c.require(f.offers.open == len(f.offers.after(0)), subject, "its count of offers is off")
	c.require(f.offers.open == 0 || f.isActive() && f.record.Mode == ModeOffers, subject, "has offers that it cannot use")
	for role, m := range f.members {
		c.charge(m, func(*Usage) {})
		c.along(m.role, func(s *sums) { s.subtreeMembers++ })
		c.require(m.equal(c.usage[m]) && m.tasks == c.live[m], subject, "its usage in "+role+" is not the sum of its tasks and offers")
		c.require(m.record.Subscribed == (slices.Contains(f.record.Roles, role) && !f.isCompleted()), subject, "its member in "+role+" is out of date")
		c.require(c.options.UsageHalfLife == 0 || m.past == nil || m.past.Own.InUse.Equal(&m.Allocated), subject, "its past use in "+role+" does not follow its tasks")
		c.require(new(m.granted.Plus(m.onOffer)).Equal(new(c.granted[m])), subject, "what rules count of it in "+role+" is off")
		c.require(m.user == m.role.users[f.record.User], subject, "is under the wrong user in "+role)
		c.require(m.record.Subscribed || m.tasks > 0, subject, "lingers in "+role)
	}
}

func (c *audit) task(t *task) {
	r, m := t.record, t.member
	c.live[m]++
	c.liveCount++
	c.require((t.agent != nil) == r.HoldsResources() && (t.hold == nil || r.State == TaskPending), r.key(), "its state does not match its place")
	c.require(r.User == t.framework.record.User, r.key(), "its user is not its framework's")
	if g := c.gangs[r.Gang]; r.Gang != 0 {
		c.require(g != nil && g.tasks[r.GangRank()] == t, r.key(), "is not listed in its gang")
		c.mateCount++
	}
	if r.State == TaskPending {
		c.charge(m, func(u *Usage) {
			u.Pending = u.Pending.Plus(r.Shape.Request.Resources.Scalars())
			u.PendingTasks++
		})
	}
	if t.agent == nil {
		return
	}
	unreserved := r.Grant.Resources.Unreserved.Scalars.OnModel(t.agent.model)
	c.granted[m] = c.granted[m].Plus(r.Grant.Resources.Scalars().OnModel(t.agent.model))
	if t.agent.record.Unreachable {
		c.along(m.role, func(s *sums) { s.stranded.Add(&unreserved) })
		return
	}
	own := typedRole{m.role, r.typeIndex()}
	c.byType[own] = c.byType[own].Plus(r.Grant.Resources.Scalars())
	c.charge(m, func(u *Usage) { u.Allocated = u.Allocated.Plus(r.Grant.Resources.Scalars()) })
	c.along(m.role, func(s *sums) {
		s.unreservedAllocated.Add(&unreserved)
		if r.Preemptible {
			s.lent.Add(&unreserved)
		}
	})
}

func (u *Usage) equal(o *Usage) bool {
	return u.Allocated.Equal(&o.Allocated) && u.Offered.Equal(&o.Offered) && u.Pending.Equal(&o.Pending) && u.PendingTasks == o.PendingTasks
}

func (c *audit) role(r *role) {
	subject := r.settings.key()
	c.along(r, func(*sums) {})
	want := c.sums[r]
	c.require(r.equal(&want.Usage) && r.subtreeMembers == want.subtreeMembers, subject, "its usage is not the sum of its members'")
	c.require(r.reserved.Equal(&want.reserved) && r.unreservedAllocated.Equal(&want.unreservedAllocated) &&
		r.unreservedOffered.Equal(&want.unreservedOffered) && r.lent.Equal(&want.lent) && r.stranded.Equal(&want.stranded), subject, "its consumption is not the sum of its parts")
	c.require(c.options.UsageHalfLife == 0 || r.past == nil || r.past.Subtree.InUse.Equal(&r.Allocated), subject, "its past use does not follow its tasks")
	for i := range r.ownByType {
		c.require(r.ownByType[i].Equal(new(c.byType[typedRole{r, i}])), subject, "its usage by type is not the sum of its tasks")
	}
	var held, promised resources.Scalars
	filters, children := 0, 0
	c.users(r)
	for _, m := range r.members {
		held = held.Plus(m.Held())
		filters += len(m.filters)
	}
	c.roles.Ascend(r.name(), func(name string, child *role) bool {
		if child.parent == r {
			promised = promised.Plus(child.promised)
			children++
		}
		return strings.HasPrefix(name, r.name())
	})
	c.require(held.Equal(&r.ownHeld) && filters == r.filters, subject, "its own members do not add up")
	c.require(promised.Equal(&r.childGuarantees) && children == r.children, subject, "its children do not add up")
	c.require(r == c.root || children+r.reservations+len(r.members) > 0 || r.settings.isSet(), subject, "is kept for nothing")
}

func (c *audit) users(r *role) {
	held, members := map[*user]resources.Scalars{}, map[*user]int{}
	for _, m := range r.members {
		held[m.user] = held[m.user].Plus(m.Held())
		members[m.user]++
	}
	for name, u := range r.users {
		c.require(u.held.Equal(new(held[u])) && u.members == members[u] && u.members > 0, r.settings.key(), "its user "+name+" is not the sum of its members")
	}
}

// namesItsDevices reports whether a grant lists one device for each GPU, or part of one, and none twice.
func namesItsDevices(g *resources.Grant) bool {
	devices := int((g.Resources.GPUs() + resources.One - 1) / resources.One)
	return len(g.GPUIndices) == devices && (devices < 2 || len(slices.Compact(slices.Sorted(slices.Values(g.GPUIndices)))) == devices)
}

// holdings counts again what each client has.
func (c *audit) holdings() {
	kept := &c.State.holdings
	all := &holding{}
	again := map[*holding]*holding{&kept.all: all}
	book := func(h *holding) booking {
		if again[h] == nil {
			again[h] = &holding{}
		}
		return booking{again[h], all, add}
	}
	for _, h := range kept.byPrincipal {
		book(h)
	}
	for _, a := range c.agents.Values() {
		tallyAgent(book(a.holding), &a.record.AgentSpec)
	}
	for _, r := range c.roles.Values() {
		if r.settings.isSet() {
			tallyRole(book(&kept.settings), r.name())
		}
	}
	for _, f := range c.frameworks.Values() {
		c.tallyFramework(book(f.holding), f)
	}
	for h, want := range again {
		c.require(h.used == want.used && len(h.uses) == len(want.uses) && h.pending.Equal(&want.pending), h.who, "what counts against its bounds is off")
	}
}

func (c *audit) tallyFramework(to booking, f *framework) {
	if !f.isCompleted() {
		tallyFramework(to, &f.record.FrameworkSpec)
	}
	for role, m := range f.members {
		tallyMember(to, role)
		to.count(stockWaiting, m.PendingTasks)
		to.own.pending.Add(&m.Pending)
	}
	for _, t := range f.tasks.Values() {
		if t.member != nil {
			tallyTask(to, &t.record.TaskSpec, c.shapes.bytes(t.record.Shape))
		}
		if t.parked {
			tallyParked(to, t.record)
		}
	}
}
