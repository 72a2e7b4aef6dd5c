package store

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/allot/allot/internal/resources"
)

// user is the members of one person in one role. They take one turn together.
type user struct {
	name    string
	role    *role
	slot    int
	members int
	held    resources.Scalars
	grants  uint64
	past    *past
}

// CheckUser reports why name cannot name a user.
func CheckUser(name string) error {
	if !utf8.ValidString(name) || name != strings.TrimSpace(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return errors.New("has a control character, or a space at either end")
	}
	return checkName(name)
}

// Who names the user of a framework in a sentence, or the framework if it stands alone.
func (spec *FrameworkSpec) Who() string {
	if spec.User == "" {
		return fmt.Sprintf("the framework %q", spec.ID)
	}
	return fmt.Sprintf("the user %q", spec.User)
}

// joinUser puts a member that has nothing in the sums under its framework's user, if that has one.
func (s *State) joinUser(m *member) {
	name, r := m.framework.record.User, m.role
	if name == "" {
		return
	}
	if r.users[name] == nil {
		if r.users == nil {
			r.users = map[string]*user{}
		}
		u := &user{name: name, role: r, past: s.recall(pastKey{User: name, Role: r.name()})}
		u.slot, r.users[name] = s.changes.users.add(u), u
	}
	m.user = r.users[name]
	m.user.members++
	if s.byUser[name] == nil {
		s.byUser[name] = map[*member]struct{}{}
	}
	s.byUser[name][m] = struct{}{}
}

func (s *State) leaveUser(m *member) {
	u := m.user
	if u == nil {
		return
	}
	m.user = nil
	delete(s.byUser[u.name], m)
	if len(s.byUser[u.name]) == 0 {
		delete(s.byUser, u.name)
	}
	u.members--
	if u.members == 0 {
		delete(u.role.users, u.name)
		s.changes.users.remove(u.slot)
		s.retire(u.past)
	}
}

// membersOfUser yields, in no order, the members within a role's subtree of a framework's user, or of the framework if it has none.
func (s *State) membersOfUser(f *framework, within *role) iter.Seq[*member] {
	all := maps.Values(f.members)
	if name := f.record.User; name != "" {
		all = maps.Keys(s.byUser[name])
	}
	return func(yield func(*member) bool) {
		for m := range all {
			if resources.InSubtree(m.role.name(), within.name()) && !yield(m) {
				return
			}
		}
	}
}

// maxMovedTasks bounds a change of user, which rewrites each task in one hold of the mutex.
const maxMovedTasks = 10_000

func (f *framework) checkUser(next string) error {
	if live := f.tasks.Len() - f.endedTasks(); next != f.record.User && live > maxMovedTasks {
		return conflict(fmt.Sprintf("the framework %q has %d tasks that have not ended, and its user can change only with up to %d; end some first",
			f.record.ID, live, maxMovedTasks))
	}
	return nil
}

// changeUser moves a framework that has no offers, with its tasks that have not ended, to the user in its record.
func (s *State) changeUser(f *framework) {
	live := slices.DeleteFunc(f.tasks.Values(), func(t *task) bool { return t.member == nil })
	countPlaced := func(sign sign) {
		for _, t := range live {
			if t.agent != nil {
				s.countAllocated(t, sign)
				s.meter(t.record, sign)
			}
		}
	}
	countPlaced(remove)
	for _, role := range slices.Sorted(maps.Keys(f.members)) {
		s.leaveUser(f.members[role])
		s.joinUser(f.members[role])
	}
	for _, t := range live {
		next := *t.record
		next.User = f.record.User
		s.replaceTask(t, next)
	}
	countPlaced(add)
}
