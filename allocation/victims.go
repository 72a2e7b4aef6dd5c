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
	// forShares says that a task may go only if that is fair to its owner. Otherwise any may.
	forShares bool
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

// mayTake reports whether an offer or a task may be taken back for a unit, if some others that still stand are too.
func (v *victims) mayTake(b *booking, ar *arrangement, others ...*booking) bool {
	if b.offer != nil {
		return v.mayRescind(b, ar)
	}
	if !v.forShares || ar.isOwn(b.member) && b.task.Record.Priority < ar.Unit.Tasks[0].Record.Priority {
		return true
	}
	var lost resources.Scalars
	for _, mate := range b.withGang() {
		if !mate.givenBack {
			lost.Add(new(mate.grant.Resources.Scalars()))
		}
	}
	for _, other := range others {
		if other.task != nil && other.task.Record.Role == b.task.Record.Role && !slices.Contains(b.gang, other) {
			lost.Add(new(other.grant.Resources.Scalars()))
		}
	}
	return ar.leavesAsMuch(b.member, lost)
}

// isOwn reports whether a member is of the unit's framework.
func (ar *arrangement) isOwn(member int) bool {
	return ar.c.member(member).record.Framework == ar.c.member(ar.Member).record.Framework
}

// leavesAsMuch reports whether another member, after a loss, would still have no lower a share than the unit's member with the whole unit.
func (ar *arrangement) leavesAsMuch(member int, lost resources.Scalars) bool {
	evictor := fair.Supposed{Member: ar.Member, More: ar.Unit.Size().Minus(ar.Booked)}
	sameTurn := member == ar.Member || slices.Contains(ar.c.shares.OfSameUser(ar.Member), member)
	return !sameTurn && !ar.c.shares.HasLess(&fair.Supposed{Member: member, Less: lost}, &evictor)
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

// candidates yields what may be taken back for a unit under a bound, what
// costs least first: the offers of idle members, other offers, and preemptible tasks.
func (v *victims) candidates(ar *arrangement, within quota.Bound) iter.Seq[*booking] {
	c := v.c
	return func(yield func(*booking) bool) {
		visit := func(b *booking) bool {
			if v.mayTake(b, ar) {
				return yield(b)
			}
			v.passedOver++
			return true
		}
		// A walk through the members that have offers or tasks, and that are worth a look.
		walk := func(order *fair.Order, lists map[int][]*booking, worth func(member int) bool) bool {
			for member := range order.Backward(within.Slot) {
				if within.Covers(c.quota.Member(member)) && worth(member) && !eachStanding(lists[member], visit) {
					return false
				}
			}
			return true
		}
		idle := func(member int) bool { return c.mirror.Members[member].Idle }
		busy := func(member int) bool { return !idle(member) && v.mayHaveOffersFor(ar, member) }
		// A unit with a claim has had its evictions.
		if walk(c.offerHolders, v.offers, idle) && walk(c.offerHolders, v.offers, busy) && !c.holds.HasClaim(ar.Unit) {
			walk(c.borrowers, v.tasks, func(member int) bool { return v.mayHaveTasksFor(ar, member) })
		}
	}
}

func (v *victims) mayHaveOffersFor(ar *arrangement, member int) bool {
	return v.note(v.c.holds.HasClaim(ar.Unit) || ar.hasLessThan(&fair.Supposed{Member: member}))
}

func (v *victims) mayHaveTasksFor(ar *arrangement, member int) bool {
	return v.note(!v.forShares || ar.isOwn(member) || ar.leavesAsMuch(member, resources.Scalars{}))
}

// note counts a member that is no candidate as passed over.
func (v *victims) note(candidate bool) bool {
	if !candidate {
		v.passedOver++
	}
	return candidate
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
func (v *victims) firstWith(name string, ar *arrangement, within quota.Bound) *booking {
	for b := range v.candidates(ar, within) {
		if b.grant.Resources.Unreserved.Scalars.OnModel(b.agent.Model).Get(name) > 0 {
			return b
		}
	}
	return nil
}

// nextOn returns the task to evict next from an agent, as the shares stand now, or nil.
func (v *victims) nextOn(a *fit.Agent, ar *arrangement, within quota.Bound) (next *booking) {
	for _, b := range slices.Backward(v.tasksOn[a]) {
		if b.givenBack || !within.Covers(v.c.quota.Member(b.member)) || !v.mayTake(b, ar) {
			continue
		}
		if next == nil || b.member != next.member && v.c.shares.Compare(b.member, next.member) > 0 {
			next = b
		}
	}
	return next
}
