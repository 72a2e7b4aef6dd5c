package store

import (
	"fmt"
	"slices"
)

// The bounds of a weight. Within them, shares compare exactly.
const (
	minWeight = 1e-6
	maxWeight = 1e6
)

// Weight sets the weight of one role.
type Weight struct {
	Role   string
	Weight float64
}

// Weights returns one page of the roles whose weight is set, and the cursor of the next.
func (s *State) Weights(page Page) ([]*RoleSettings, string) {
	return collect(&s.roles, page, func(r *role) (*RoleSettings, bool) { return r.settings, r.settings.Weight != 0 })
}

// SetWeights sets all the weights or none.
func (s *State) SetWeights(weights []Weight) error {
	err := s.checkWeights(weights)
	if err == nil {
		s.reweigh(weights)
	}
	return err
}

func (s *State) checkWeights(weights []Weight) error {
	seen, set := roleSet{}, make([]*RoleSettings, len(weights))
	for i, w := range weights {
		if err := seen.add(w.Role); err != nil {
			return atItem(i, err)
		}
		if !(w.Weight >= minWeight && w.Weight <= maxWeight) {
			return atItem(i, invalid("weight", fmt.Sprintf("must be from %f to %.0f, not %g", minWeight, maxWeight, w.Weight)))
		}
		set[i] = &RoleSettings{Role: w.Role, Weight: w.Weight}
	}
	return s.admitSettings(set)
}

// RemoveWeight returns a role to the weight 1.
func (s *State) RemoveWeight(role string) error {
	if s.settingsOf(role).Weight == 0 {
		return notFound("weight for the role", role)
	}
	s.reweigh([]Weight{{Role: role}})
	return nil
}

func (s *State) reweigh(weights []Weight) {
	competes := func(w Weight) bool {
		r, ok := s.roles.Get(w.Role)
		return ok && r.subtreeMembers > 0
	}
	// Every open offer was made in an order that no longer holds.
	if slices.ContainsFunc(weights, competes) {
		s.rescindAll(s.openOffers())
	}
	for _, w := range weights {
		next := s.settingsOf(w.Role)
		next.Weight = w.Weight
		s.linkSettings(&next)
		s.commitSettings(&next)
	}
}

// roleSet checks the roles of a list of settings.
type roleSet map[string]bool

func (seen roleSet) add(role string) error {
	if seen[role] {
		return invalid("role", fmt.Sprintf("%q is listed twice", role))
	}
	seen[role] = true
	return inField("role", CheckRole(role))
}
