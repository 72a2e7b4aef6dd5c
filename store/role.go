package store

import (
	"slices"
	"time"

	"github.com/allot/allot/internal/resources"
)

// RoleSettings is the record of what an operator has set on a role.
type RoleSettings struct {
	Role string `json:"role"`
	// Weight is zero if none is set.
	Weight     float64           `json:"weight,omitzero"`
	Guarantees resources.Scalars `json:"guarantees"`
	Limits     resources.Limits  `json:"limits"`
	Rules      Rules             `json:"rules,omitzero"`
}

// HasQuota reports whether there is any guarantee or limit.
func (r *RoleSettings) HasQuota() bool { return !r.Guarantees.IsZero() || !r.Limits.IsZero() }

// EffectiveWeight returns the weight, which is 1 if none is set.
func (r *RoleSettings) EffectiveWeight() float64 {
	if r.Weight == 0 {
		return 1
	}
	return r.Weight
}

func (r *RoleSettings) isSet() bool { return r.Weight != 0 || r.HasQuota() || !r.Rules.IsZero() }

// Usage is what a framework or the subtree of a role has and waits for.
type Usage struct {
	Allocated    resources.Scalars
	Offered      resources.Scalars
	Pending      resources.Scalars
	PendingTasks int
}

// Held returns what counts toward a share: tasks and open offers.
func (u *Usage) Held() resources.Scalars { return u.Allocated.Plus(u.Offered) }

// sums are the running totals of a role's subtree.
type sums struct {
	Usage
	// reserved counts reservations whether they are in use or not.
	reserved resources.Scalars
	// The next three count unreserved resources only. lent is the part of unreservedAllocated that is preemptible.
	unreservedAllocated resources.Scalars
	unreservedOffered   resources.Scalars
	lent                resources.Scalars
	// stranded is what would be consumed on agents that are unreachable. It counts against limits only.
	stranded resources.Scalars
	// subtreeMembers is above zero while the role is in the share tree.
	subtreeMembers int
}

// consumed returns what counts against the role's quota, leaving open offers aside.
func (s *sums) consumed() resources.Scalars { return s.reserved.Plus(s.unreservedAllocated) }

// role is a node of the role tree. It exists while it or a descendant has settings, a member or a reservation.
type role struct {
	settings *RoleSettings
	parent   *role
	slot     int
	sums
	children     int
	reservations int
	filters      int
	// changedAt is the number of the last change that voids the planned steps in its subtree.
	changedAt uint64
	// promised is what its subtree is guaranteed: its own guarantee, or childGuarantees, its children's, where it has none.
	promised, childGuarantees resources.Scalars

	members []*member
	users   map[string]*user
	// ownHeld is what the role's own members hold, and ownPending what they wait for. ownBlocked is the part of that which takes no turn.
	ownHeld, ownPending, ownBlocked resources.Scalars
	ownByType                       [len(UsageTypes)]resources.Scalars
	// seconds is the use of the subtree up to secondsAt.
	seconds   resources.Seconds
	secondsAt time.Time
	// grants and ownGrants break ties in the fair order, for the subtree and for the role's own members.
	grants    uint64
	ownGrants uint64

	past *past
	// unguessed has its own tasks that were placed while it had no run times. Some may have ended.
	unguessed []*task
}

func (r *role) name() string { return r.settings.Role }

// hasSharingChildren reports whether a descendant has members.
func (r *role) hasSharingChildren() bool { return r.subtreeMembers > len(r.members) }

type sign = resources.Sign

const (
	add    = resources.Enter
	remove = resources.Leave
)

// role returns the named role, and creates it and its ancestors if need be.
func (s *State) role(name string) *role {
	if name == "" {
		return s.root
	}
	r, ok := s.roles.Get(name)
	if !ok {
		r = s.newRole(name, s.role(resources.ParentOf(name)))
		r.parent.children++
		s.roles.Set(name, r)
	}
	return r
}

func (s *State) newRole(name string, parent *role) *role {
	r := &role{settings: &RoleSettings{Role: name}, parent: parent, past: s.recall(pastKey{Role: name})}
	r.slot = s.changes.roles.add(r)
	return r
}

// prune removes r and its ancestors for as long as nothing keeps them.
func (s *State) prune(r *role) {
	for ; r != s.root && r.children == 0 && r.reservations == 0 && len(r.members) == 0 && !r.settings.isSet(); r = r.parent {
		s.roles.Delete(r.name())
		s.changes.roles.remove(r.slot)
		s.retire(r.past)
		r.parent.children--
	}
}

// RoleStatus is a role with the amounts of its subtree.
type RoleStatus struct {
	*RoleSettings
	Usage
	Reserved resources.Scalars
	// Consumed is the subtree's reservations and what its tasks use beyond them.
	Consumed resources.Scalars
	// OwnHeld is what the role's own frameworks hold, in tasks and offers.
	OwnHeld resources.Scalars
	// Past is the decayed average of what its tasks have held. It is zero without a half-life.
	Past resources.Scalars
	// Members counts the role's own frameworks, and SubtreeMembers those of its descendants too.
	Members        int
	SubtreeMembers int
	Filters        int
	// Frameworks lists the ids of the role's own frameworks. [State.Census] leaves it out.
	Frameworks []string
}

func (s *State) summary(r *role) RoleStatus {
	return RoleStatus{
		RoleSettings: r.settings, Usage: r.Usage, Reserved: r.reserved, Consumed: r.consumed(), OwnHeld: r.ownHeld, Past: s.pastUse(r),
		Members: len(r.members), SubtreeMembers: r.subtreeMembers, Filters: r.filters,
	}
}

func (s *State) roleStatus(r *role) RoleStatus {
	status := s.summary(r)
	for _, m := range r.members {
		status.Frameworks = append(status.Frameworks, m.framework.record.ID)
	}
	slices.Sort(status.Frameworks)
	return status
}

// Role returns one role.
func (s *State) Role(name string) (RoleStatus, error) {
	r, ok := s.roles.Get(name)
	if !ok {
		return RoleStatus{}, notFound("role", name)
	}
	return s.roleStatus(r), nil
}

// Roles returns one page of the roles, and the cursor of the next.
func (s *State) Roles(page Page) ([]RoleStatus, string) {
	return collect(&s.roles, page, func(r *role) (RoleStatus, bool) { return s.roleStatus(r), true })
}

// Total returns the sum of all agents' scalars.
func (s *State) Total() resources.Scalars { return s.total }

// settingsOf returns a copy of a role's settings, which are empty for an unknown role.
func (s *State) settingsOf(name string) RoleSettings {
	if r, ok := s.roles.Get(name); ok {
		return *r.settings
	}
	return RoleSettings{Role: name}
}

// linkSettings puts a role's settings in force.
func (s *State) linkSettings(next *RoleSettings) {
	changed := s.role(next.Role)
	s.countSettings(next, add)
	s.countSettings(changed.settings, remove)
	changed.settings = next
	s.promise(changed)
	s.changes.roles.touch(changed.slot)
	s.prune(changed)
}

func (s *State) countSettings(settings *RoleSettings, sign sign) {
	s.models.countSettings(settings, sign)
	if settings.isSet() {
		tallyRole(s.book(&s.holdings.settings, sign), settings.Role)
	}
}

// promise works out what is promised to r and to the roles above it.
func (s *State) promise(r *role) {
	for ; r != s.root; r = r.parent {
		promised := r.settings.Guarantees.Max(r.childGuarantees).CoverModels(s.models.isModel)
		r.parent.childGuarantees = r.parent.childGuarantees.Plus(promised).Minus(r.promised)
		r.promised = promised
	}
}

// commitSettings stores settings that are in force, and has the next run obey them.
func (s *State) commitSettings(settings *RoleSettings) {
	if settings.isSet() {
		s.save(settings)
	} else {
		s.erase(settings)
	}
	s.followModels()
	if r, exists := s.roles.Get(settings.Role); exists {
		s.changes.bearOn(r)
	}
	if !settings.Guarantees.IsZero() {
		s.changes.tighten()
	}
	s.changes.loosened++
	s.wake()
}
