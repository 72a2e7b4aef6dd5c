package policy

import (
	"iter"

	"github.com/allot/allot/internal/resources"
)

// Quota is a quota that has just been set, with what its subtree consumes, offers included.
type Quota struct {
	Role       string
	Guarantees resources.Scalars
	Limits     resources.Limits
	Consumed   resources.Scalars
}

// Offer is the role and the unreserved scalars of an open offer.
type Offer struct {
	Role   string
	Amount *resources.Scalars
}

// OffersToRescind returns the keys of the offers that stand in the way of a quota: the subtree's
// own while they exceed its limits, then others' until they could meet its guarantees.
func OffersToRescind(q Quota, offers iter.Seq2[int, Offer]) (keys []int) {
	cover := func(need resources.Scalars, own bool) (freed resources.Scalars) {
		for key, o := range offers {
			if need.IsZero() {
				break
			}
			if need.Overlaps(o.Amount) && resources.InSubtree(o.Role, q.Role) == own {
				keys = append(keys, key)
				need.Sub(o.Amount)
				freed.Add(o.Amount)
			}
		}
		return freed
	}
	allowed := q.Consumed
	q.Limits.Cut(&allowed)
	kept := q.Consumed.Minus(cover(q.Consumed.Minus(allowed), true))
	cover(q.Guarantees.Minus(kept), false)
	return keys
}
