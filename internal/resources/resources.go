package resources

import (
	"fmt"
	"slices"
	"strings"
)

// Resources is a bundle split into its unreserved part and its reservations.
type Resources struct {
	Unreserved Bundle
	// Reserved is sorted by role, which puts a role before its descendants. None is empty.
	Reserved []Reservation
}

// Reservation is the part of some resources that is set aside for a role.
type Reservation struct {
	Role   string
	Bundle Bundle
}

// Serves reports whether role may use the reservation: it is the owner or one of its descendants.
func (r *Reservation) Serves(role string) bool { return InSubtree(role, r.Role) }

// InSubtree reports whether role is root or one of its descendants.
func InSubtree(role, root string) bool {
	rest, ok := strings.CutPrefix(role, root)
	return ok && (rest == "" || rest[0] == '/')
}

// ParentOf returns the parent of a role, which is "" for a top-level one.
func ParentOf(role string) string { return role[:max(strings.LastIndexByte(role, '/'), 0)] }

// ReservedTo returns resources that consist of one reservation.
func ReservedTo(role string, b Bundle) Resources {
	if b.IsZero() {
		return Resources{}
	}
	return Resources{Reserved: []Reservation{{role, b}}}
}

func findRole(list []Reservation, role string) (int, bool) {
	return slices.BinarySearchFunc(list, role, func(r Reservation, role string) int { return strings.Compare(r.Role, role) })
}

// IsZero reports whether r is empty.
func (r *Resources) IsZero() bool { return r.Unreserved.IsZero() && len(r.Reserved) == 0 }

// Equal reports whether both hold the same resources, reserved alike.
func (r *Resources) Equal(o *Resources) bool {
	return r.Unreserved.Equal(&o.Unreserved) && slices.EqualFunc(r.Reserved, o.Reserved, func(a, b Reservation) bool {
		return a.Role == b.Role && a.Bundle.Equal(&b.Bundle)
	})
}

// Whole returns everything in r, reserved or not.
func (r Resources) Whole() Bundle {
	for i := range r.Reserved {
		r.Unreserved.Add(&r.Reserved[i].Bundle)
	}
	return r.Unreserved
}

// Scalars returns the scalars in r, reserved or not.
func (r *Resources) Scalars() Scalars {
	sum := r.Unreserved.Scalars
	for i := range r.Reserved {
		sum.Add(&r.Reserved[i].Bundle.Scalars)
	}
	return sum
}

// GPUs returns the GPUs in r, reserved or not.
func (r *Resources) GPUs() Quantity {
	sum := r.Unreserved.Scalars.GPUs()
	for i := range r.Reserved {
		sum += r.Reserved[i].Bundle.Scalars.GPUs()
	}
	return sum
}

// Add adds o to r, part by part.
func (r *Resources) Add(o *Resources) {
	r.Unreserved.Add(&o.Unreserved)
	if len(o.Reserved) == 0 {
		return
	}
	r.Reserved = slices.Clone(r.Reserved)
	for _, part := range o.Reserved {
		if i, ok := findRole(r.Reserved, part.Role); ok {
			r.Reserved[i].Bundle.Add(&part.Bundle)
		} else {
			r.Reserved = slices.Insert(r.Reserved, i, part)
		}
	}
}

// Sub takes from each part of r whatever it has of the same part of o.
func (r *Resources) Sub(o *Resources) {
	r.Unreserved.Sub(&o.Unreserved)
	if len(o.Reserved) == 0 {
		return
	}
	var rest []Reservation
	for _, part := range r.Reserved {
		if i, ok := findRole(o.Reserved, part.Role); ok {
			part.Bundle.Sub(&o.Reserved[i].Bundle)
		}
		if !part.Bundle.IsZero() {
			rest = append(rest, part)
		}
	}
	r.Reserved = rest
}

// Minus returns what r has beyond o.
func (r Resources) Minus(o Resources) Resources {
	r.Sub(&o)
	return r
}

// Contains reports whether each part of r has all of the same part of o.
func (r *Resources) Contains(o *Resources) bool {
	if !r.Unreserved.Contains(&o.Unreserved) {
		return false
	}
	for j := range o.Reserved {
		i, ok := findRole(r.Reserved, o.Reserved[j].Role)
		if !ok || !r.Reserved[i].Bundle.Contains(&o.Reserved[j].Bundle) {
			return false
		}
	}
	return true
}

// Overlaps reports whether both have some of the same resource in the same part.
func (r *Resources) Overlaps(o *Resources) bool {
	rest := r.Minus(*o)
	return !rest.Equal(r)
}

// ReservedFor returns the reservations that role may use.
func (r *Resources) ReservedFor(role string) []Reservation {
	var usable []Reservation
	for i := range r.Reserved {
		if r.Reserved[i].Serves(role) {
			usable = append(usable, r.Reserved[i])
		}
	}
	return usable
}

// Reserve returns r with b moved from its unreserved part to a reservation for role.
func (r Resources) Reserve(role string, b Bundle) (Resources, error) {
	if !r.Unreserved.Contains(&b) {
		b.Sub(&r.Unreserved)
		return Resources{}, fmt.Errorf("reserves more than there is, by %v", b)
	}
	r.Unreserved.Sub(&b)
	part := ReservedTo(role, b)
	r.Add(&part)
	return r, nil
}

func (r Resources) String() string {
	var parts []string
	if !r.Unreserved.IsZero() || len(r.Reserved) == 0 {
		parts = append(parts, r.Unreserved.String())
	}
	for _, part := range r.Reserved {
		parts = append(parts, fmt.Sprintf("%v reserved to %s", part.Bundle, part.Role))
	}
	return strings.Join(parts, " and ")
}
