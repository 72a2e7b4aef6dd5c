package store

import (
	"time"

	"github.com/allot/allot/internal/resources"
)

// Census is a copy of the numbers that metrics are made of.
type Census struct {
	Now   time.Time
	Total resources.Scalars
	// Cluster sums all roles.
	Cluster RoleStatus
	Roles   []RoleStatus // by name
	// Frameworks includes the completed ones that are kept.
	Frameworks []FrameworkStatus
	Wakeups    int
}

// Census copies the numbers. It takes time for each role and framework, but none for an agent or task.
func (s *State) Census() *Census {
	c := &Census{
		Now: s.now, Total: s.total, Cluster: s.root.summary(), Wakeups: s.demand.Wakeups,
		Roles: make([]RoleStatus, 0, s.roles.Len()), Frameworks: make([]FrameworkStatus, 0, s.frameworks.Len()),
	}
	s.roles.Scan(func(_ string, r *role) bool {
		c.Roles = append(c.Roles, r.summary())
		return true
	})
	s.frameworks.Scan(func(_ string, f *framework) bool {
		c.Frameworks = append(c.Frameworks, f.status())
		return true
	})
	return c
}
