package store

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/allot/allot/internal/policy"
	"github.com/allot/allot/internal/resources"
)

// FrameworkPatch lists changes to a framework. A nil field stays as it is.
type FrameworkPatch struct {
	Active       *bool
	User         *string
	Roles        *[]string
	Mode         *Mode
	Capabilities *[]string
	Constraints  *Constraints

	Name            *string
	SuppressedRoles *[]string
	// Minimum points to nil for the server's.
	Minimum          **resources.Minimum
	HeartbeatTimeout *time.Duration
}

// UpdateFramework changes a framework, and rescinds the offers that no longer suit it.
func (s *State) UpdateFramework(id string, patch FrameworkPatch) (FrameworkStatus, error) {
	f, err := s.framework(id)
	if err != nil {
		return FrameworkStatus{}, err
	}
	next := *f.record
	assign(&next.Active, patch.Active)
	assign(&next.User, patch.User)
	assign(&next.Roles, patch.Roles)
	assign(&next.Mode, patch.Mode)
	assign(&next.Capabilities, patch.Capabilities)
	assign(&next.Constraints, patch.Constraints)
	assign(&next.Name, patch.Name)
	assign(&next.Minimum, patch.Minimum)
	assign(&next.HeartbeatTimeout, patch.HeartbeatTimeout)
	kept := setOf(next.Roles)
	next.SuppressedRoles = slices.DeleteFunc(slices.Clone(next.SuppressedRoles), func(role string) bool { return !kept[role] })
	assign(&next.SuppressedRoles, patch.SuppressedRoles)
	if err := next.check(); err != nil {
		return FrameworkStatus{}, err
	}
	if err := cmp.Or(f.checkWaiting(next.Mode, kept), f.checkUser(next.User), s.admitFramework(f, &next.FrameworkSpec)); err != nil {
		return FrameworkStatus{}, err
	}
	allOffers := !next.Active || next.User != f.record.User || !next.sameTerms(&f.record.FrameworkSpec)
	for _, o := range f.offers.after(0) {
		if allOffers || !kept[o.Member.Role] {
			s.rescind(o)
		}
	}
	for role, m := range f.members {
		if !next.Active || !kept[role] {
			s.clearFilters(m)
		}
	}
	if f.record.Active && !next.Active {
		s.counters.FrameworkDeactivations++
	}
	s.replaceFramework(f, next)
	s.countCall(f, CallUpdateFramework)
	return f.status(), nil
}

// checkWaiting refuses a change that would leave waiting tasks with no way to be placed.
func (f *framework) checkWaiting(mode Mode, roles map[string]bool) error {
	for _, role := range f.record.Roles {
		if waiting := f.members[role].PendingTasks; waiting > 0 && (mode != ModeTasks || !roles[role]) {
			return conflict(fmt.Sprintf("the framework %q has waiting tasks in the role %q (%d); delete them before it leaves that role or the mode %q",
				f.record.ID, role, waiting, ModeTasks))
		}
	}
	return nil
}

func (s *State) replaceFramework(f *framework, next Framework) {
	old := f.record
	sameSpec := next.equal(&old.FrameworkSpec)
	if sameSpec && next.Active == old.Active && next.Silent == old.Silent && next.Removing == old.Removing && next.CompletedSeq == old.CompletedSeq {
		return
	}
	if next.Original == nil && !sameSpec {
		next.Original = &old.FrameworkSpec
	}
	f.record = &next
	s.countFramework(f, &next, add)
	s.countFramework(f, old, remove)
	if next.User != old.User {
		s.changeUser(f)
	}
	s.updateMembers(f)
	s.save(f.record)
	s.wake()
}

// Suppress stops offers to a framework in the given roles, or in all if none is given.
func (s *State) Suppress(id string, roles []string) (FrameworkStatus, error) {
	f, _, err := s.setSuppressed(id, roles, true)
	if err != nil {
		return FrameworkStatus{}, err
	}
	s.countCall(f, CallSuppress)
	return f.status(), nil
}

// Revive undoes Suppress, and clears the framework's filters in those roles.
func (s *State) Revive(id string, roles []string) (FrameworkStatus, error) {
	f, roles, err := s.setSuppressed(id, roles, false)
	if err != nil {
		return FrameworkStatus{}, err
	}
	for _, role := range roles {
		s.clearFilters(f.members[role])
	}
	s.judge(f, policy.Wanting)
	s.askAgain(f)
	s.countCall(f, CallRevive)
	s.wake()
	return f.status(), nil
}

// setSuppressed returns the framework and the roles that were meant.
func (s *State) setSuppressed(id string, roles []string, suppressed bool) (*framework, []string, error) {
	f, err := s.framework(id)
	if err != nil {
		return nil, nil, err
	}
	next := *f.record
	if err := next.checkOwnRoles("roles", roles); err != nil {
		return nil, nil, err
	}
	if len(roles) == 0 {
		roles = next.Roles
	}
	set := setOf(next.SuppressedRoles)
	for _, role := range roles {
		set[role] = suppressed
	}
	next.SuppressedRoles = slices.DeleteFunc(slices.Clone(next.Roles), func(role string) bool { return !set[role] })
	s.replaceFramework(f, next)
	return f, roles, nil
}

func (s *State) trimFrameworks() {
	for ; len(s.completed) > s.options.MaxCompletedFrameworks; s.completed[0], s.completed = nil, s.completed[1:] {
		s.forgetFramework(s.completed[0])
	}
}

// forgetFramework drops a completed framework and its tasks from the books.
func (s *State) forgetFramework(f *framework) {
	for _, t := range f.tasks.Values() {
		s.forgetTask(t)
	}
	f.ended, f.failed = nil, nil
	s.frameworks.Delete(f.record.ID)
	s.erase(f.record)
}
