package explain

import (
	"fmt"

	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
)

// Shortfall is a grant that quota allows too little of one resource.
type Shortfall struct {
	Resource        string
	Wanted, Allowed resources.Quantity
	Agents          int
	// OfModel says that the resource is the GPUs of one model.
	OfModel bool
}

func (s Shortfall) words(q resources.Quantity) string   { return resources.Words(s.Resource, q) }
func (s Shortfall) measure(q resources.Quantity) string { return resources.Measure(s.Resource, q) }

// Limit is for a shortfall under the limit of a role, which has used so much of it.
func Limit(s Shortfall, role string, limit, used resources.Quantity) Finding {
	kept := ""
	if left := limit - used; left > s.Allowed {
		kept = fmt.Sprintf(", and %s is kept for the guarantees of roles under it", s.measure(left-s.Allowed))
	}
	brief := fmt.Sprintf("the limit of the role %q, %s, leaves too little", role, s.words(limit))
	return found(verdict.QuotaLimit, s.Agents, brief, fmt.Sprintf(
		"The role %q is limited to %s. It has %s in tasks, offers and reservations%s. That leaves %s, and it takes %s. Raise the limit, or %s.",
		role, s.words(limit), s.measure(used), kept, s.measure(s.Allowed), s.measure(s.Wanted), s.remedy(limit))).about(role, s.Resource)
}

func (s Shortfall) remedy(limit resources.Quantity) string {
	if s.Wanted > limit {
		return "ask for less"
	}
	return "wait for its tasks to end"
}

// UserLimit is for a shortfall under a role's limit for each user. who names the user, who has used so much of it.
func UserLimit(s Shortfall, role, who string, limit, used resources.Quantity) Finding {
	brief := fmt.Sprintf("the limit for each user of the role %q, %s, leaves too little", role, s.words(limit))
	return found(verdict.UserLimit, s.Agents, brief, fmt.Sprintf(
		"The role %q allows each user %s, and %s has %s there. That leaves %s, and it takes %s. Raise the limit, or %s.",
		role, s.words(limit), who, s.measure(used), s.measure(s.Allowed), s.measure(s.Wanted), s.remedy(limit))).about(role, s.Resource)
}

// Guarantees is what unmet guarantees keep of a resource.
type Guarantees struct {
	// Role is owed the most, which is Owed.
	Role                  string
	Owed, OwedInAll, Free resources.Quantity
	// Closed is what is idle on agents that take no grants, and so is not in Free.
	Closed resources.Quantity
	// Borrowing says that the grant is preemptible, and CouldBorrow that it would help if it were.
	Borrowing, CouldBorrow bool
}

// Headroom is for a shortfall beside the guarantees of others.
func Headroom(s Shortfall, g Guarantees) Finding {
	counted := ""
	if s.Resource == resources.GPUs || s.OfModel {
		counted = ", counted in whole devices"
		if s.Wanted < resources.One && s.Allowed >= s.Wanted {
			s.Wanted = resources.One
		}
	}
	which, advice := "", "Lower that guarantee, add agents, or give this role a guarantee"
	if g.Borrowing {
		which = " that cannot be lent"
		advice = "A guarantee is not lent while a framework under it takes offers. Suppress that framework, lower the guarantee, or add agents"
	} else if g.CouldBorrow {
		advice += "; a preemptible task may borrow them"
	}
	closed := ""
	if g.Closed > 0 {
		closed = fmt.Sprintf(" beside %s on drained or closed agents", s.measure(g.Closed))
	}
	brief := fmt.Sprintf("the guarantee of %q keeps the free %s", g.Role, resources.Noun(s.Resource))
	return found(verdict.Headroom, s.Agents, brief, fmt.Sprintf(
		"The cluster has %s free%s, but unmet guarantees%s add up to %s, with %s owed to %q. That leaves this role %s, and it takes %s%s. %s.",
		s.words(g.Free), closed, which, s.measure(g.OwedInAll), s.measure(g.Owed), g.Role, s.measure(s.Allowed), s.measure(s.Wanted), counted, advice,
	)).about(g.Role, s.Resource)
}

// NoEviction is added for a task that asks for so much of what its role is guaranteed, and has evicted nothing.
func NoEviction(guaranteed, owed resources.Scalars) string {
	if name := FirstName(guaranteed.Minus(owed)); name != "" {
		return fmt.Sprintf(" It evicts nothing, since it needs %s and its role is owed only %s.", amountOf(guaranteed, name), measureOf(owed, name))
	}
	return " Its role is owed that much, but no eviction of preemptible tasks has made room."
}

// OutOfProportion is added for a task whose guaranteed part is too small to evict for.
func OutOfProportion(guaranteed resources.Scalars) string {
	return fmt.Sprintf(" It evicts nothing on its role's guarantee, since that covers only %s, which is a very small part of what it asks for.", amounts(guaranteed))
}

// NoEvictionForShares is added for a task that preempt_for=shares has not helped.
const NoEvictionForShares = " No eviction has made room for it without leaving those who lose with the lower share."
