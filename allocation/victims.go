package allocation

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/allot/allot/allocation/internal/fair"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// victims lists what a run could take back, and says in which order. Victims are taken from the end of a list.
type victims struct {
	c *cluster
	// offers has the offers from earlier runs, and tasks the preemptible tasks, by member.
	offers, tasks map[int][]*booking
	// tasksOn has the same tasks by agent.
	tasksOn map[*fit.Agent][]*booking
	// mostFree has what would be free on each agent in those lists if all of it were taken back, without repeats.
	mostFree []resources.Scalars
	// passedOver counts the times that an offer or an agent was no candidate, or might not have been, because of who was asking.
	passedOver int
}

// listVictims lists the offers that earlier runs made, and the given preemptible tasks.
func listVictims(c *cluster, preemptible []*booking) *victims {
	v := &victims{c: c, offers: map[int][]*booking{}, tasks: map[int][]*booking{}, tasksOn: map[*fit.Agent][]*booking{}}
	v.listTasks(preemptible)
	if c.mirror.OpenOffers > 0 || len(preemptible) > 0 {
		v.listOffers()
	}
	c.borrowers.Fill(maps.Keys(v.tasks))
	c.offerHolders.Fill(maps.Keys(v.offers))
	return v
}

func (v *victims) listTasks(preemptible []*booking) {
	slices.SortFunc(preemptible, compareVictims)
	gangs := map[uint64][]*booking{}
	for _, b := range preemptible {
		v.tasks[b.member] = append(v.tasks[b.member], b)
		v.tasksOn[b.agent] = append(v.tasksOn[b.agent], b)
		if gang := b.task.Record.Gang; gang != 0 {
			gangs[gang] = append(gangs[gang], b)
		}
	}
	for _, b := range preemptible {
		b.gang = gangs[b.task.Record.Gang]
	}
}

// compareVictims puts last the task to evict first: one that is on its way out, then
// the lowest priority, then one that takes no gang with it, then the newest.
func compareVictims(a, b *booking) int {
	x, y := a.task.Record, b.task.Record
	return cmp.Or(
		falseFirst(x.State == store.TaskKilling, y.State == store.TaskKilling),
		cmp.Compare(y.Priority, x.Priority),
		falseFirst(x.Gang == 0, y.Gang == 0),
		x.PlacedAt.Compare(y.PlacedAt),
		cmp.Compare(x.Seq, y.Seq),
	)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

func (v *victims) listOffers() {
	seen := map[resources.Vector]bool{}
	for _, a := range v.c.index.Agents() {
		earlier := v.c.offered.earlier(a)
		for _, o := range earlier {
			v.offers[o.Member.Slot()] = append(v.offers[o.Member.Slot()], offerBooking(a, o))
		}
		if len(earlier)+len(v.tasksOn[a]) == 0 {
			continue
		}
		if most := v.mostFreeOn(a); !seen[most.Vector()] {
			seen[most.Vector()] = true
			v.mostFree = append(v.mostFree, most)
		}
	}
	for _, list := range v.offers {
		slices.Reverse(list)
	}
}

func (v *victims) mostFreeOn(a *fit.Agent) resources.Scalars {
	most := a.Free.Resources.Scalars()
	for _, o := range a.Offers {
		most = most.Plus(o.Resources.Scalars())
	}
	for _, b := range v.tasksOn[a] {
		most = most.Plus(b.grant.Resources.Scalars())
	}
	return most
}

// couldMakeRoom turns away a task that is too large for all that could be freed, without a walk through the lists.
func (v *victims) couldMakeRoom(d *fit.Demand) bool {
	return v.c.exhaustive || slices.ContainsFunc(v.mostFree, func(most resources.Scalars) bool { return most.Contains(&d.Standard) })
}

// trim drops what has been given back from the end of a member's list, so that searches need not step over it.
func trim(lists map[int][]*booking, order *fair.Order, member int) {
	list := lists[member]
	for len(list) > 0 && list[len(list)-1].givenBack {
		list = list[:len(list)-1]
	}
	lists[member] = list
	if len(list) == 0 {
		order.Drop(member)
	}
}

// mayRescind reports whether an offer may be taken back for a unit: its holder is
// idle, or would come after the unit's member even without it.
func (v *victims) mayRescind(b *booking, ar *arrangement) bool {
	c, u := v.c, ar.Unit
	if c.mirror.Members[b.member].Idle || c.holds.HasClaim(u) && c.holds.IsHolder(u, b.agent) {
		return true
	}
	holder := fair.Supposed{Member: b.member}
	if !b.givenBack {
		holder.Less = b.grant.Resources.Scalars()
	}
	return ar.hasLessThan(&holder)
}

// hasLessThan reports whether the unit's member had a lower share than another before the arrangement.
func (ar *arrangement) hasLessThan(other *fair.Supposed) bool {
	return ar.c.shares.HasLess(&fair.Supposed{Member: ar.Member, Less: ar.Booked}, other)
}

// candidates yields what may be taken back for a unit within a role's subtree, what
// costs least first: the offers of idle members, other offers, and preemptible tasks.
func (v *victims) candidates(ar *arrangement, within *quota.Role) iter.Seq[*booking] {
	c := v.c
	return func(yield func(*booking) bool) {
		hasClaim := c.holds.HasClaim(ar.Unit)
		offer := func(b *booking) bool {
			if v.mayRescind(b, ar) {
				return yield(b)
			}
			v.passedOver++
			return true
		}
		for member := range c.offerHolders.Backward(within.Slot) {
			if c.mirror.Members[member].Idle && !eachStanding(v.offers[member], offer) {
				return
			}
		}
		for member := range c.offerHolders.Backward(within.Slot) {
			switch {
			case c.mirror.Members[member].Idle:
			case !hasClaim && !ar.hasLessThan(&fair.Supposed{Member: member}):
				v.passedOver++
			case !eachStanding(v.offers[member], offer):
				return
			}
		}
		for member := range c.borrowers.Backward(within.Slot) {
			// A unit with a claim has had its evictions.
			if hasClaim || !eachStanding(v.tasks[member], yield) {
				return
			}
		}
	}
}

// eachStanding visits the bookings that are not given back, from the end, for as long as visit returns true.
func eachStanding(list []*booking, visit func(*booking) bool) bool {
	for _, b := range slices.Backward(list) {
		if !b.givenBack && !visit(b) {
			return false
		}
	}
	return true
}

// firstWith returns the first of the candidates that has some of a resource unreserved, or nil.
func (v *victims) firstWith(name string, ar *arrangement, within *quota.Role) *booking {
	for b := range v.candidates(ar, within) {
		if b.grant.Resources.Unreserved.Scalars.Get(name) > 0 {
			return b
		}
	}
	return nil
}

// nextOn returns the task to evict next from an agent, as the shares stand now, or nil.
func (v *victims) nextOn(a *fit.Agent, within *quota.Role) (next *booking) {
	for _, b := range slices.Backward(v.tasksOn[a]) {
		if b.givenBack || within.Slot != store.RootSlot && !resources.InSubtree(b.task.Record.Role, within.Record.Role) {
			continue
		}
		if next == nil || b.member != next.member && v.c.shares.Compare(b.member, next.member) > 0 {
			next = b
		}
	}
	return next
}
