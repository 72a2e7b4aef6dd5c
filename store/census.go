package store

import (
	"maps"
	"slices"
	"time"

	"github.com/allot/allot/internal/resources"
)

// Census is a copy of the numbers that metrics are made of.
type Census struct {
	Total resources.Scalars
	// Guaranteed sums the guarantees. One within another counts once.
	Guaranteed resources.Scalars
	// Cluster sums all roles.
	Cluster RoleStatus
	Roles   []RoleCensus // by name
	// Frameworks is by id, and includes the completed ones that are kept.
	Frameworks []FrameworkCensus

	Counters
	Wakeups, OpenOffers, Holds int
}

// RoleCensus is the numbers of one role.
type RoleCensus struct {
	RoleStatus
	// Seconds is the use of its subtree, since the role came to be or the state was loaded.
	Seconds resources.Seconds
	// OwnByType is what the tasks of its own frameworks hold, in the order of [UsageTypes].
	OwnByType [len(UsageTypes)]resources.Scalars

	average  resources.Average
	now      time.Time
	halfLife time.Duration
}

// PastAfter returns what Past will be when the state has stood as it is for a span of time.
func (r *RoleCensus) PastAfter(span time.Duration) resources.Scalars {
	return r.average.At(r.now.Add(span), r.halfLife)
}

// FrameworkCensus is the numbers of one framework.
type FrameworkCensus struct {
	FrameworkStatus
	FrameworkCounters
	// Demanding lists the roles in which it has tasks that wait, or that hold resources on agents that can be reached.
	Demanding []string
}

// Census copies the numbers. It takes time for each role and framework, but none for an agent or task.
// Resource-seconds are counted up to the state's own time.
func (s *State) Census() *Census {
	c := new(Census)
	s.Recount(c)
	return c
}

// Recount is [State.Census] in the memory of an earlier one.
func (s *State) Recount(c *Census) {
	*c = Census{
		Total: s.total, Cluster: s.summary(s.root), Counters: s.counters, Wakeups: s.wakeups.Count, OpenOffers: s.offers, Holds: s.holds,
		Roles: slices.Grow(c.Roles[:0], s.roles.Len()), Frameworks: slices.Grow(c.Frameworks[:0], s.frameworks.Len()),
	}
	c.Guaranteed = s.root.childGuarantees
	c.Endings = maps.Clone(c.Endings)
	c.Messages = maps.Clone(c.Messages)
	s.roles.Scan(func(_ string, r *role) bool {
		c.Roles = append(c.Roles, s.roleCensus(r))
		return true
	})
	s.frameworks.Scan(func(_ string, f *framework) bool {
		c.Frameworks = append(c.Frameworks, f.census())
		return true
	})
}

func (s *State) roleCensus(r *role) RoleCensus {
	c := RoleCensus{RoleStatus: s.summary(r), Seconds: r.seconds, OwnByType: r.ownByType, now: s.stamp(), halfLife: s.options.UsageHalfLife}
	c.Seconds.Accrue(&r.Allocated, s.now.Sub(r.secondsAt))
	if r.past != nil {
		c.average = r.past.Subtree
	}
	return c
}

// FrameworkCensus returns the numbers of one framework, which may be completed.
func (s *State) FrameworkCensus(id string) (FrameworkCensus, error) {
	f, err := s.keptFramework(id)
	if err != nil {
		return FrameworkCensus{}, err
	}
	return f.census(), nil
}

func (f *framework) census() FrameworkCensus {
	c := FrameworkCensus{FrameworkStatus: f.status(), FrameworkCounters: f.counters}
	for role, m := range f.members {
		if m.PendingTasks > 0 || !m.Allocated.IsZero() {
			c.Demanding = append(c.Demanding, role)
		}
	}
	return c
}
