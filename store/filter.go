package store

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/allot/allot/internal/resources"
)

const (
	// Past maxFiltersPerPair for one member on one agent, a new filter replaces the oldest.
	maxFiltersPerPair = 64
	// Past maxFilters in all, no more are filed. That costs offers that are declined again, and nothing else.
	maxFilters = 2_000_000
)

// Filter keeps declined resources of one agent from one member for a while.
// It hides any offer that it contains.
type Filter struct {
	Until time.Time

	member  int // slot
	refused resources.Resources
	agent   *agent
	timer   timer
	dropped bool
}

// Filters is the filters of one agent, sorted by member and then by age. It and [Filter] are for package allocation only.
type Filters []*Filter

// start returns where the filters of a member begin.
func (fs Filters) start(member int) int {
	i, _ := slices.BinarySearchFunc(fs, member, func(f *Filter, member int) int { return cmp.Compare(f.member, member) })
	return i
}

// Hiding returns a filter of the member that contains the given resources, or nil.
func (fs Filters) Hiding(member int, r *resources.Resources) *Filter {
	for _, f := range fs[fs.start(member):] {
		if f.member != member {
			break
		}
		if f.refused.Contains(r) {
			return f
		}
	}
	return nil
}

// addFilter files what a member has refused of an offer. With no time of
// refusal there is no filter and no wake-up, or the same offer would go to and fro without pause.
func (s *State) addFilter(o *Offer, refused resources.Resources, refusal time.Duration) {
	if refusal <= 0 || refused.IsZero() {
		return
	}
	s.wakeSoon()
	a, m := s.parties(o)
	slot := m.record.slot
	if first := a.filters.start(slot); a.filters.start(slot+1)-first == maxFiltersPerPair {
		s.dropFilters(a.filters[first : first+1])
	}
	if s.filters < maxFilters {
		s.linkFilter(&Filter{member: slot, refused: refused, Until: s.now.Add(refusal), agent: a})
	}
}

func (s *State) linkFilter(f *Filter) {
	a, m := f.agent, s.changes.members.entries[f.member]
	a.filters = slices.Insert(slices.Clip(a.filters), a.filters.start(f.member+1), f)
	if m.filters == nil {
		m.filters = map[*Filter]struct{}{}
	}
	m.filters[f] = struct{}{}
	m.role.filters++
	s.filters++
	s.changes.agents.touch(a.record.slot)
	s.arm(&f.timer, f.Until, func() {
		s.dropFilters(Filters{f})
		s.wakeSoon()
	})
}

func (s *State) dropFilters(filters Filters) {
	for _, f := range filters {
		m := s.changes.members.entries[f.member]
		delete(m.filters, f)
		m.role.filters--
		s.filters--
		f.dropped, f.agent.unswept = true, true
		s.disarm(&f.timer)
	}
	for _, f := range filters {
		if a := f.agent; a.unswept {
			a.filters, a.unswept = slices.DeleteFunc(slices.Clone(a.filters), func(f *Filter) bool { return f.dropped }), false
			s.changes.agents.touch(a.record.slot)
		}
	}
}

func (s *State) clearFilters(m *member) { s.dropFilters(slices.Collect(maps.Keys(m.filters))) }
