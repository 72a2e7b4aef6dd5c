package allocation

import (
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
	// forShares says that a task may go only if that is fair to its owner. Otherwise any may.
	forShares bool
	// offers has the offers from earlier runs, and tasks the preemptible tasks, by member.
	offers, tasks map[int][]*booking
	// tasksOn has the same tasks by the slot of their agent.
	tasksOn [][]booking
	// named has the part of tasks that is on the agents of a scope which names a few.
	named map[*fit.Scope]map[int][]*booking
}

// listVictims lists the offers that earlier runs made, and the tasks that could be evicted.
func listVictims(tb *takeback) *victims {
	c := tb.c
	v := &victims{c: c, forShares: tb.forShares, offers: map[int][]*booking{}, tasks: map[int][]*booking{}, tasksOn: make([][]booking, len(c.mirror.Agents))}
	for _, a := range c.index.Agents() {
		for _, o := range c.offered.earlier(a) {
			v.offers[o.Member.Slot()] = append(v.offers[o.Member.Slot()], offerBooking(a, o))
		}
		for t := range tb.evictable(a) {
			if v.tasksOn[a.Slot] == nil {
				v.tasksOn[a.Slot] = make([]booking, 0, len(a.Yielding))
			}
			v.tasksOn[a.Slot] = append(v.tasksOn[a.Slot], taskBooking(a, t))
		}
	}
	for _, list := range v.offers {
		slices.Reverse(list)
	}
	v.named = map[*fit.Scope]map[int][]*booking{}
	v.sortTasks()
	c.borrowers.Fill(maps.Keys(v.tasks))
	c.offerHolders.Fill(maps.Keys(v.offers))
	return v
}

func (v *victims) sortTasks() {
	gangs := map[uint64][]*booking{}
	for _, on := range v.tasksOn {
		slices.SortFunc(on, func(a, b booking) int { return compareVictims(&a, &b) })
		for i := range on {
			b := &on[i]
			v.tasks[b.member] = append(v.tasks[b.member], b)
			if gang := b.task.Record.Gang; gang != 0 {
				gangs[gang] = append(gangs[gang], b)
			}
		}
	}
	for _, list := range v.tasks {
		slices.SortFunc(list, compareVictims)
	}
	for _, mates := range gangs {
		slices.SortFunc(mates, compareVictims)
		for _, b := range mates {
			b.gang = mates
		}
	}
}

// tasksIn returns lists by member that have all the tasks on the agents of a scope. Nil is any.
func (v *victims) tasksIn(scope *fit.Scope) map[int][]*booking {
	if scope == nil || v.c.exhaustive {
		return v.tasks
	}
	agents, few := v.c.index.Named(scope)
	if !few {
		return v.tasks
	}
	if v.named[scope] == nil {
		lists := map[int][]*booking{}
		for _, a := range agents {
			for i := range v.tasksOn[a.Slot] {
				b := &v.tasksOn[a.Slot][i]
				lists[b.member] = append(lists[b.member], b)
			}
		}
		for _, list := range lists {
			slices.SortFunc(list, compareVictims)
		}
		v.named[scope] = lists
	}
	return v.named[scope]
}

// victimRank is highest for the task to evict first: one that is on its way out, then the lowest priority,
// then one that takes no gang with it, then the newest. It is a copy, so that sorting fetches no records.
type victimRank [5]int64

func rankOf(t *store.Task) victimRank {
	rank := victimRank{0, -int64(t.Priority), 0, t.PlacedAt.UnixNano(), int64(t.Seq)}
	if t.State == store.TaskKilling {
		rank[0] = 1
	}
	if t.Gang == 0 {
		rank[2] = 1
	}
	return rank
}

func compareVictims(a, b *booking) int { return slices.Compare(a.rank[:], b.rank[:]) }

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
// costs least first: the offers of idle members, other offers, and preemptible tasks. It may leave out those outside a scope.
func (v *victims) candidates(ar *arrangement, within quota.Bound, scope *fit.Scope) iter.Seq[*booking] {
	c := v.c
	return func(yield func(*booking) bool) {
		visit := func(b *booking) bool {
			return !v.mayTake(b, ar) || yield(b)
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
			walk(c.borrowers, v.tasksIn(scope), func(member int) bool { return v.mayHaveTasksFor(ar, member) })
		}
	}
}

func (v *victims) mayHaveOffersFor(ar *arrangement, member int) bool {
	return v.c.holds.HasClaim(ar.Unit) || ar.hasLessThan(&fair.Supposed{Member: member})
}

func (v *victims) mayHaveTasksFor(ar *arrangement, member int) bool {
	return !v.forShares || ar.isOwn(member) || ar.leavesAsMuch(member, resources.Scalars{})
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
	for b := range v.candidates(ar, within, nil) {
		if b.grant.Resources.Unreserved.Scalars.OnModel(b.agent.Model).Get(name) > 0 {
			return b
		}
	}
	return nil
}

// standingOn yields the tasks on an agent that are under a bound and are not given back, each member's first victim first.
func (v *victims) standingOn(a *fit.Agent, within quota.Bound) iter.Seq[*booking] {
	return func(yield func(*booking) bool) {
		on := v.tasksOn[a.Slot]
		for i := len(on) - 1; i >= 0; i-- {
			if b := &on[i]; !b.givenBack && within.Covers(v.c.quota.Member(b.member)) && !yield(b) {
				return
			}
		}
	}
}

// nextOn returns the task to evict next from an agent, as the shares stand now, or nil.
func (v *victims) nextOn(a *fit.Agent, ar *arrangement, within quota.Bound) (next *booking) {
	for b := range v.standingOn(a, within) {
		if (next == nil || b.member != next.member && v.c.shares.Compare(b.member, next.member) > 0) && v.mayTake(b, ar) {
			next = b
		}
	}
	return next
}
