package allocation

import (
	"slices"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// member is the rules for one framework in one role, worked out from its settings and the server's.
type member struct {
	// record is as it was when this was worked out.
	record    *store.Member
	terms     fit.Terms
	takesGPUs bool
	minimum   resources.Minimum
}

// members has all of them. It needs rebuilding only when a record changes.
type members struct {
	mirror *store.Mirror
	bySlot []member
	roles  []roleRecord // by slot
	// users and models are the mirror's count of user slots and its models, as of the last rebuild.
	users  int
	models []string
	// takers has the slots of those that take offers. An agent with less free than floor is worth offering to none of them.
	takers []int
	floor  resources.Minimum
}

// roleRecord is what the planner's parts were built from, of one role.
type roleRecord struct {
	settings *store.RoleSettings
	reserves bool
}

func recordOf(r *store.RoleBooks) roleRecord { return roleRecord{r.Record, r.HasReservations} }

// outdated reports whether the last sync changed the record of a role or a member.
func (ms *members) outdated(m *store.Mirror) bool {
	return len(ms.roles) != len(m.Roles) || len(ms.bySlot) != len(m.Members) || ms.users != len(m.Users) || !slices.Equal(ms.models, m.Models) ||
		slices.ContainsFunc(m.ChangedRoles, func(slot int) bool { return ms.roles[slot] != recordOf(&m.Roles[slot]) }) ||
		slices.ContainsFunc(m.ChangedMembers, func(slot int) bool { return ms.bySlot[slot].record != m.Members[slot].Record })
}

func (ms *members) rebuild(m *store.Mirror, options *Options) {
	ms.mirror, ms.takers = m, ms.takers[:0]
	ms.users, ms.models = len(m.Users), m.Models
	ms.roles = slices.Grow(ms.roles[:0], len(m.Roles))
	for slot := range m.Roles {
		ms.roles = append(ms.roles, recordOf(&m.Roles[slot]))
	}
	ms.bySlot = slices.Grow(ms.bySlot[:0], len(m.Members))
	for slot := range m.Members {
		books := &m.Members[slot]
		ms.bySlot = append(ms.bySlot, newMember(m, books, options))
		if r := books.Record; r != nil && r.Active && r.Subscribed && !r.Suppressed && r.Framework.Mode == store.ModeOffers {
			ms.takers = append(ms.takers, slot)
		}
	}
	ms.floor = ms.lowestMinimum(options.Minimum)
}

func newMember(m *store.Mirror, books *store.MemberBooks, options *Options) member {
	if books.Record == nil {
		return member{}
	}
	f := books.Record.Framework
	made := member{
		record:    books.Record,
		terms:     fit.Terms{Constraints: f.Constraints, KeepPerFreeGPU: options.KeepPerFreeGPU},
		takesGPUs: !options.FilterGPUs || slices.Contains(f.Capabilities, store.CapabilityGPUs),
		minimum:   options.Minimum,
	}
	if f.Minimum != nil {
		made.minimum = *f.Minimum
	}
	if !slices.Contains(f.Capabilities, store.CapabilityRegions) {
		made.terms.Region = options.Region
	}
	for slot := books.Role; slot != store.RootSlot && made.terms.ReservedTo == ""; slot = m.Roles[slot].Parent {
		if r := &m.Roles[slot]; r.HasReservations {
			made.terms.ReservedTo = r.Record.Role
		}
	}
	return made
}

func (ms *members) lowestMinimum(usual resources.Minimum) resources.Minimum {
	floor := slices.Clone(usual)
	for _, slot := range ms.takers {
		minimum := ms.bySlot[slot].minimum
		if len(minimum) == 0 {
			return nil
		}
		for _, alternative := range minimum {
			if !slices.ContainsFunc(floor, func(lower resources.Scalars) bool { return alternative.Contains(&lower) }) {
				floor = append(floor, alternative)
			}
		}
	}
	return floor
}

// takerRoles yields the role of each member that takes offers, and whether the member can be offered GPUs.
func (ms *members) takerRoles(yield func(role int, gpus bool) bool) {
	for _, slot := range ms.takers {
		if !yield(ms.mirror.Members[slot].Role, ms.bySlot[slot].takesGPUs) {
			return
		}
	}
}
