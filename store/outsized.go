package store

import (
	"fmt"

	"github.com/allot/allot/internal/resources"
)

// The sums of what waiting tasks ask for must not overflow, nor have so many names that each change to them is slow.
// Ordinary tasks cannot bring that about, so only calls with outsized ones are refused for it, and nobody can use the sums up for others.
const (
	// ordinaryAmount times the most waiting tasks is half of what [resources.Scalars.CheckSum] allows.
	ordinaryAmount = resources.One << 28
	// The waiting tasks of one role may ask for this much of a resource, and for so many that no agent has.
	maxRoleAmount   = resources.One << 46
	maxUnknownNames = 256
)

func (s *State) unknownNames(asked resources.Scalars) (n int) {
	for name := range asked.Minus(asked.Standard()).All() {
		if s.total.Get(name) == 0 {
			n++
		}
	}
	return n
}

func (s *State) isOutsized(asked resources.Scalars) bool {
	for _, q := range asked.All() {
		if q > ordinaryAmount {
			return true
		}
	}
	return s.unknownNames(asked) > 0
}

// checkOutsized checks the sums with the outsized tasks of a submission in them.
func (s *State) checkOutsized(f *framework, specs []TaskSpec, fresh []int) error {
	all, byRole := s.root.Pending, map[*role]resources.Scalars{}
	for _, i := range fresh {
		asked := specs[i].Shape.Request.Resources.Scalars()
		if !s.isOutsized(asked) {
			continue
		}
		own := f.members[f.roleOf(&specs[i])].role
		if _, ok := byRole[own]; !ok {
			byRole[own] = own.ownPending
		}
		all, byRole[own] = all.Plus(asked), byRole[own].Plus(asked)
		if err := s.checkRoleSum(byRole[own]); err != nil {
			return refuse(ErrOverCapacity, fmt.Sprintf("the waiting tasks of the role %q would ask for %v; delete some first", own.name(), err))
		}
		if err := all.CheckSum(); err != nil {
			return refuse(ErrOverCapacity, fmt.Sprintf("the waiting tasks together would have %v", err))
		}
	}
	return nil
}

func (s *State) checkRoleSum(sum resources.Scalars) error {
	if s.unknownNames(sum) > maxUnknownNames {
		return fmt.Errorf("more than the limit of %d different resources that no agent has", maxUnknownNames)
	}
	for name, q := range sum.All() {
		if q > maxRoleAmount {
			return fmt.Errorf("more %s than the limit of %v", name, maxRoleAmount)
		}
	}
	return nil
}
