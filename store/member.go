package store

import (
	"maps"
	"slices"

	"github.com/allot/allot/internal/resources"
)

// Member is the record of a framework's place in one role, which is the unit
// that shares are kept for. It lasts while the framework has that role, and
// then while it has tasks there.
type Member struct {
	Framework  *Framework
	Role       string
	Subscribed bool
	Suppressed bool
	// Active says that the framework may be granted resources.
	Active bool

	slot int
}

// Slot returns the member's position in a [Mirror]. It is for package allocation only.
func (m *Member) Slot() int { return m.slot }

type member struct {
	record    *Member
	framework *framework
	role      *role
	// user is nil if its framework has none.
	user     *user
	position int // in role.members
	Usage
	// granted and onOffer are its tasks and offers as rules count them: with GPU models, and on unreachable agents too.
	granted, onOffer resources.Scalars
	tasks            int // that have not ended
	grants           uint64
	filters          map[*Filter]struct{}
	past             *past
	first            First
}

// updateMembers brings a framework's members in line with its record.
func (s *State) updateMembers(f *framework) {
	var subscribed map[string]bool
	if !f.isCompleted() {
		subscribed = setOf(f.record.Roles)
		// New roles are joined before old ones are left, so that a common ancestor keeps its count of grants.
		for _, role := range f.record.Roles {
			s.join(f, role)
		}
	}
	suppressed := setOf(f.record.SuppressedRoles)
	for _, role := range slices.Sorted(maps.Keys(f.members)) {
		m := f.members[role]
		m.record = &Member{f.record, role, subscribed[role], suppressed[role], f.isActive(), m.record.slot}
		s.changes.members.touch(m.record.slot)
		s.leaveIfDone(m)
	}
	s.changes.loosened++
}

// join returns a framework's member in a role, and creates it if need be.
func (s *State) join(f *framework, roleName string) *member {
	if m, ok := f.members[roleName]; ok {
		return m
	}
	own := s.role(roleName)
	m := &member{framework: f, role: own, position: len(own.members), past: s.recall(pastKey{Framework: f.record.ID, Role: roleName})}
	m.record = &Member{Framework: f.record, Role: roleName, Active: f.isActive(), slot: s.changes.members.add(m)}
	f.members[roleName] = m
	tallyMember(s.book(f.holding, add), roleName)
	s.joinUser(m)
	if len(own.members) == 0 {
		own.ownGrants = 0
	}
	for r := own; r != nil; r = r.parent {
		// A role's own members start to compete with its children, and take the role's count with them.
		if r != own && !r.hasSharingChildren() {
			r.ownGrants = r.grants
		}
		r.subtreeMembers++
		s.changes.roles.touch(r.slot)
	}
	own.members = append(own.members, m)
	return m
}

// leaveIfDone removes a member that has neither its role nor tasks any more.
func (s *State) leaveIfDone(m *member) {
	if m.record.Subscribed || m.tasks > 0 {
		return
	}
	own := m.role
	own.members = swapOut(own.members, m.position, func(moved *member) { moved.position = m.position })
	for r := own; r != nil; r = r.parent {
		r.subtreeMembers--
		if r.subtreeMembers == 0 {
			r.grants = 0
		}
		s.changes.roles.touch(r.slot)
	}
	delete(m.framework.members, own.name())
	tallyMember(s.book(m.framework.holding, remove), own.name())
	s.changes.members.remove(m.record.slot)
	s.retire(m.past)
	s.leaveUser(m)
	s.prune(own)
}

// swapOut removes list[i] by moving the last entry there, and tells moved of it.
func swapOut[E *member | *task](list []E, i int, moved func(E)) []E {
	last := len(list) - 1
	list[i] = list[last]
	moved(list[i])
	list[last] = nil
	return list[:last]
}

// touch has the next sync copy a member and the roles above it.
func (s *State) touch(m *member) {
	s.changes.members.touch(m.record.slot)
	if m.user != nil {
		s.changes.users.touch(m.user.slot)
	}
	for r := m.role; r != nil; r = r.parent {
		s.changes.roles.touch(r.slot)
	}
}

// countGrant moves a member back among those with the same share.
func (m *member) countGrant() {
	m.grants++
	if m.user != nil {
		m.user.grants++
	}
	m.role.ownGrants++
	for r := m.role; r != nil; r = r.parent {
		r.grants++
	}
}

func (m *member) countOffer(offered *resources.Resources, model string, sign sign) {
	all, unreserved := offered.Scalars(), &offered.Unreserved.Scalars
	sign.Apply(&m.Offered, &all)
	counted := &all
	if model != "" {
		counted, unreserved = new(all.OnModel(model)), new(unreserved.OnModel(model))
	}
	sign.Apply(&m.onOffer, counted)
	m.countHeld(&all, sign)
	for r := m.role; r != nil; r = r.parent {
		sign.Apply(&r.Offered, &all)
		sign.Apply(&r.unreservedOffered, unreserved)
	}
}

func (m *member) countHeld(amount *resources.Scalars, sign sign) {
	sign.Apply(&m.role.ownHeld, amount)
	if m.user != nil {
		sign.Apply(&m.user.held, amount)
	}
}

// countAllocated enters the grant of a task that is on an agent in the sums, or takes it out.
func (s *State) countAllocated(t *task, sign sign) {
	s.countConsumed(t, sign)
	if t.agent.record.Unreachable {
		return
	}
	m, all := t.member, t.record.Grant.Resources.Scalars()
	s.countUse(m, &all, sign)
	sign.Apply(&m.Allocated, &all)
	m.countHeld(&all, sign)
	sign.Apply(&m.role.ownByType[t.record.typeIndex()], &all)
	for r := m.role; r != nil; r = r.parent {
		if !r.secondsAt.Equal(s.now) {
			r.seconds.Accrue(&r.Allocated, s.now.Sub(r.secondsAt))
			r.secondsAt = s.now
		}
		sign.Apply(&r.Allocated, &all)
	}
}

// countConsumed is the part of countAllocated that quotas and rules are measured against. Only it depends on the agent's model.
func (s *State) countConsumed(t *task, sign sign) {
	m, granted := t.member, &t.record.Grant.Resources
	unreserved := new(granted.Unreserved.Scalars.OnModel(t.agent.model))
	s.touch(m)
	sign.Apply(&m.granted, new(granted.Scalars().OnModel(t.agent.model)))
	for r := m.role; r != nil; r = r.parent {
		if t.agent.record.Unreachable {
			sign.Apply(&r.stranded, unreserved)
			continue
		}
		sign.Apply(&r.unreservedAllocated, unreserved)
		if t.record.Preemptible {
			sign.Apply(&r.lent, unreserved)
		}
	}
}

func (m *member) countPending(t *Task, sign sign) {
	all := t.Shape.Request.Resources.Scalars()
	count := func(u *Usage) {
		sign.Apply(&u.Pending, &all)
		u.PendingTasks += int(sign)
	}
	count(&m.Usage)
	sign.Apply(&m.role.ownPending, &all)
	if t.Blocked {
		sign.Apply(&m.role.ownBlocked, &all)
	}
	for r := m.role; r != nil; r = r.parent {
		count(&r.Usage)
	}
}
