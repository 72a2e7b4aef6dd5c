package store

import (
	"cmp"

	"github.com/allot/allot/internal/policy"
	"github.com/allot/allot/internal/resources"
)

// A role that is gone is remembered for this long, or for so many half-lives if that is longer.
const (
	rememberRoles     = 30 * day
	rememberHalfLives = 10
)

// pastKey names a member, a user in a role, or a role alone.
type pastKey struct {
	Framework string `json:"framework,omitzero"`
	User      string `json:"user,omitzero"`
	Role      string `json:"role"`
}

// pastRecord is what has been learnt about a member or a role.
type pastRecord struct {
	pastKey
	RunTimes policy.RunTimes `json:"run_times_ns,omitempty"`
	// Own is the use of the member, or of the role's own members. Subtree is that of a role and all below it.
	Own     resources.Average `json:"own,omitzero"`
	Subtree resources.Average `json:"subtree,omitzero"`
}

type past struct {
	pastRecord
	// lastGang is the gang of the task that ended last, or zero.
	lastGang uint64
	unsaved  bool
	// expiry runs while the role does not exist.
	expiry timer
}

// pasts has an entry for each member and role that there is something to remember of.
type pasts struct {
	byKey   map[pastKey]*past
	unsaved []*past
	// loading says that the tasks that enter the books have been there all along.
	loading bool
}

// changePast returns an entry for the caller to change, and has it stored.
func (s *State) changePast(entry **past, key pastKey) *past {
	if *entry == nil {
		*entry = &past{pastRecord: pastRecord{pastKey: key}}
		s.pasts.byKey[key] = *entry
	}
	p := *entry
	if s.durable && !p.unsaved {
		p.unsaved = true
		s.pasts.unsaved = append(s.pasts.unsaved, p)
	}
	return p
}

func (s *State) pastOfMember(m *member) *past {
	return s.changePast(&m.past, pastKey{Framework: m.framework.record.ID, Role: m.role.name()})
}

func (s *State) pastOfRole(r *role) *past { return s.changePast(&r.past, pastKey{Role: r.name()}) }

// savePasts queues the entries that have changed, once for however many tasks changed them.
func (s *State) savePasts() {
	for _, p := range s.pasts.unsaved {
		p.unsaved = false
		if s.pasts.byKey[p.pastKey] == p {
			s.save(new(p.pastRecord))
		}
	}
	s.pasts.unsaved = s.pasts.unsaved[:0]
}

// recall returns the entry of a member or role that enters the books, or nil.
func (s *State) recall(key pastKey) *past {
	p := s.pasts.byKey[key]
	if p != nil {
		s.disarm(&p.expiry)
	}
	return p
}

// retire follows the end of a member, user or role. The last two may come back, and would otherwise shed their past use by leaving.
func (s *State) retire(p *past) {
	if p == nil {
		return
	}
	forget := func() {
		delete(s.pasts.byKey, p.pastKey)
		s.erase(&pastRecord{pastKey: p.pastKey})
	}
	if p.Framework != "" {
		forget()
	} else {
		s.arm(&p.expiry, s.now.Add(max(rememberRoles, rememberHalfLives*min(s.options.UsageHalfLife, 365*day))), forget)
	}
}

// countUse enters a grant in the averages of a member and the roles above it, or takes it out.
func (s *State) countUse(m *member, amount *resources.Scalars, sign sign) {
	if s.options.UsageHalfLife == 0 {
		return
	}
	count := func(a *resources.Average) {
		if !s.pasts.loading || a.AsOf.IsZero() {
			a.Advance(s.stamp(), s.options.UsageHalfLife)
		}
		sign.Apply(&a.InUse, amount)
	}
	count(&s.pastOfMember(m).Own)
	if u := m.user; u != nil {
		count(&s.changePast(&u.past, pastKey{User: u.name, Role: u.role.name()}).Own)
	}
	count(&s.pastOfRole(m.role).Own)
	for r := m.role; r != s.root; r = r.parent {
		count(&s.pastOfRole(r).Subtree)
	}
}

// averages returns copies of an entry's averages, or nil for those that have not started.
func (p *past) averages() (own, subtree *resources.Average) {
	if p != nil && !p.Own.AsOf.IsZero() {
		own = new(p.Own)
	}
	if p != nil && !p.Subtree.AsOf.IsZero() {
		subtree = new(p.Subtree)
	}
	return own, subtree
}

// pastUse returns the average use of a role's subtree.
func (s *State) pastUse(r *role) resources.Scalars {
	if r.past == nil {
		return resources.Scalars{}
	}
	return r.past.Subtree.At(s.stamp(), s.options.UsageHalfLife)
}

// restorePasts enters stored entries, before anything else is in the books.
func (s *State) restorePasts(records []*pastRecord) {
	s.pasts.loading = true
	for _, record := range records {
		p := &past{pastRecord: *record}
		s.pasts.byKey[p.pastKey] = p
		p.Own.InUse, p.Subtree.InUse = resources.Scalars{}, resources.Scalars{}
		// An average that is not kept up would be wrong if a half-life were set again.
		if s.options.UsageHalfLife == 0 && !cmp.Or(p.Own.AsOf, p.Subtree.AsOf).IsZero() {
			p.Own, p.Subtree = resources.Average{}, resources.Average{}
			s.changePast(&p, p.pastKey)
		}
	}
}

// endRestoringPasts retires the entries of members and roles that have not come back.
func (s *State) endRestoringPasts(records []*pastRecord) {
	s.pasts.loading = false
	for _, record := range records {
		r, exists := s.roles.Get(record.Role)
		exists = exists && (record.User == "" || r.users[record.User] != nil)
		if record.Framework != "" {
			f, ok := s.frameworks.Get(record.Framework)
			exists = ok && f.members[record.Role] != nil
		}
		if !exists {
			s.retire(s.pasts.byKey[record.pastKey])
		}
	}
}

// ended returns an average as it would be if all its tasks ended now.
func (s *State) ended(a resources.Average) resources.Average {
	if !a.AsOf.IsZero() {
		a.Advance(s.stamp(), s.options.UsageHalfLife)
	}
	a.InUse = resources.Scalars{}
	return a
}
