package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/allot/allot/internal/resources"
)

// The sums of what waiting tasks ask for must not overflow, nor have so many names that each change to them is slow.
// Ordinary tasks cannot bring that about, so only calls with outsized ones are refused for it, and nobody can use the sums up for others.
const (
	// ordinaryAmount times the most waiting tasks is half of maxWaitingAmount.
	ordinaryAmount = resources.One << 28
	// The waiting tasks of one role or client, and all together, may ask for this much of a resource.
	maxOwnAmount                        = resources.One << 46
	maxWaitingAmount resources.Quantity = 1 << 59
	// They may ask for so many resources that no agent has.
	maxClientUnknown, maxRoleUnknown, maxUnknown = 64, 256, 1024
)

// isUnknown reports whether no agent has a custom resource. An unreachable one counts, since it is expected back.
func (s *State) isUnknown(name string) bool { return s.holdings.all.uses[resourceName(name)] == 0 }

// asked is what some tasks of a call ask for.
type asked struct {
	// outsized sums the amounts past ordinaryAmount, up to twice maxWaitingAmount so that it cannot overflow.
	outsized map[string]resources.Quantity
	custom   map[string]bool
}

func newAsked() *asked { return &asked{map[string]resources.Quantity{}, map[string]bool{}} }

func (a *asked) add(task resources.Scalars) {
	for name, q := range task.All() {
		if q > ordinaryAmount {
			a.outsized[name] = min(a.outsized[name]+q, 2*maxWaitingAmount)
		}
	}
	for name := range task.Minus(task.Standard()).All() {
		a.custom[name] = true
	}
}

// waitingSum is what some waiting tasks ask for, with its bounds.
type waitingSum struct {
	whose string
	// own is the part of pending that the caller can delete.
	pending, own resources.Scalars
	amount       resources.Quantity
	unknown      int
	shared       bool
}

// checkOutsized checks the sums with the outsized tasks of a submission in them.
func (s *State) checkOutsized(f *framework, specs []TaskSpec, fresh []int) error {
	all, byRole := newAsked(), map[string]*asked{}
	var ordinary *Shape
	for _, i := range fresh {
		shape := specs[i].Shape
		if shape == ordinary {
			continue
		}
		task, role := shape.Request.Resources.Scalars(), f.roleOf(&specs[i])
		if all.add(task); len(all.outsized)+len(all.custom) == 0 {
			ordinary = shape
			continue
		}
		if byRole[role] == nil {
			byRole[role] = newAsked()
		}
		byRole[role].add(task)
	}
	if len(byRole) == 0 {
		return nil
	}
	own := f.holding.pending
	err := s.checkSum(all, waitingSum{"of " + f.holding.who, own, own, maxOwnAmount, maxClientUnknown, false})
	for _, role := range slices.Sorted(maps.Keys(byRole)) {
		if m := f.members[role]; err == nil {
			err = s.checkSum(byRole[role], waitingSum{fmt.Sprintf("of the role %q", role), m.role.ownPending, m.Pending, maxOwnAmount, maxRoleUnknown, true})
		}
	}
	return cmp.Or(err, s.checkSum(all, waitingSum{"together", s.root.Pending, own, maxWaitingAmount, maxUnknown, true}))
}

func (s *State) checkSum(call *asked, sum waitingSum) error {
	const free = "delete some of your waiting tasks"
	for _, name := range slices.Sorted(maps.Keys(call.outsized)) {
		if used, added := sum.pending.Get(name), call.outsized[name]; used+added > sum.amount {
			ways := excess{hasRoom: true, couldFit: added <= sum.amount, hasOwn: sum.own.Get(name) > 0, shared: sum.shared}
			return refuse(ErrOverCapacity, fmt.Sprintf("the waiting tasks %s would ask for too much: this call adds at least %v %s to the %v there, and the limit is %v; %s",
				sum.whose, added, name, used, sum.amount, ways.remedies("ask for less", free)))
		}
	}
	var added int
	var example string
	var grows bool
	for name := range call.custom {
		if sum.pending.Get(name) > 0 {
			continue
		}
		if grows = true; s.isUnknown(name) {
			added, example = added+1, min(name, cmp.Or(example, name))
		}
	}
	// A client past its own bound may add no custom name at all, or it could go on by registering and deleting agents.
	if !grows || added == 0 && sum.shared {
		return nil
	}
	used := s.unknownNames(sum.pending)
	if used+added <= sum.unknown {
		return nil
	}
	less := "register agents that have those resources first"
	if added > 0 {
		less = fmt.Sprintf("check the spelling of names such as %q, or register agents that have them first", example)
	}
	ways := excess{hasRoom: true, couldFit: added <= sum.unknown, hasOwn: s.unknownNames(sum.own) > 0, shared: sum.shared}
	return refuse(ErrOverCapacity, fmt.Sprintf(
		"the waiting tasks %s would ask for too many different resources that no agent has: this call adds %d to the %d there, and the limit is %d; %s",
		sum.whose, added, used, sum.unknown, ways.remedies(less, free)))
}

func (s *State) unknownNames(sum resources.Scalars) (n int) {
	for name := range sum.Minus(sum.Standard()).All() {
		if s.isUnknown(name) {
			n++
		}
	}
	return n
}
