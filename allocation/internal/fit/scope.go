package fit

import (
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Scope is what the demands have in common that differ only in their standard amounts.
type Scope struct {
	constraints store.Constraints
	submitter   *store.Submitter
	// extras is what they ask for beside standard resources, or nil.
	extras *resources.Request
	// searches counts those in this era. After a few, refuses remembers by slot the open agents that it does not admit.
	searches int
	refuses  []bool
	// named and few are the answer of [Index.Named] in one era of the index.
	named []*Agent
	few   bool
	era   int
}

func newScope(shape *store.Shape, terms *Terms) *Scope {
	s := &Scope{constraints: slices.Concat(shape.Constraints, terms.Constraints), submitter: shape.Submitter}
	extras := shape.Request.Resources.Whole()
	extras.Scalars.Sub(new(extras.Scalars.Standard()))
	if !extras.IsZero() {
		s.extras = &resources.Request{Resources: resources.Resources{Unreserved: extras}}
	}
	return s
}

func (s *Scope) appendKey(key []byte) []byte {
	key = s.submitter.AppendKey(s.constraints.AppendKey(key))
	if s.extras != nil {
		key = s.extras.Resources.AppendKey(key)
	}
	return key
}

// HasExtras reports whether a pool has the custom resources and the ports that the scope's demands ask for.
func (s *Scope) HasExtras(pool *resources.Pool) bool {
	if s.extras == nil {
		return true
	}
	_, ok := s.extras.Take(&resources.Resources{Unreserved: pool.Resources.Whole()}, "")
	return ok
}

// searched counts a search of the lists.
func (s *Scope) searched(agents int) {
	const worthRemembering = 4
	s.searches++
	if s.searches == worthRemembering && len(s.constraints) > 0 {
		s.refuses = make([]bool, agents)
	}
}

// admitsOpen is [Demand.Admits] for an agent that is open.
func (d *Demand) admitsOpen(a *Agent) bool {
	refuses := d.Scope.refuses
	if a.Slot >= len(refuses) {
		return d.Admits(a)
	}
	refuses[a.Slot] = refuses[a.Slot] || !d.Admits(a)
	return !refuses[a.Slot]
}

// Named returns the only agents that a scope could admit, if its constraints name a few.
func (ix *Index) Named(s *Scope) (named []*Agent, few bool) {
	if s.era != ix.era {
		s.named, s.few = ix.namedBy(s.constraints)
		s.era, s.searches, s.refuses = ix.era, 0, nil
	}
	return s.named, s.few
}

// within returns agents that include all which a scope admits, in order of slot.
func (ix *Index) within(s *Scope) []*Agent {
	if named, few := ix.Named(s); few && !ix.Exhaustive {
		return named
	}
	return ix.agents
}
