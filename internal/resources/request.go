package resources

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// Request is what a task asks for. A scalar under the name of a range or set
// resource asks for any so many of its members.
type Request struct {
	Resources Resources `json:"resources"`
	// Exact says that the task draws on just the reservations in Resources.
	// Otherwise all of Resources is unreserved, and the task draws on its role's reservations first.
	Exact bool `json:"exact,omitzero"`
}

// Check reports why no agent could ever grant the request.
func (q *Request) Check() error {
	all := q.Resources.Scalars()
	switch gpus := all.GPUs(); {
	case q.Resources.IsZero():
		return errors.New("must ask for some of at least one resource")
	case gpus > One && gpus%One != 0:
		return &Error{GPUs, fmt.Errorf("%v is neither whole nor below 1; a fraction shares one device", gpus)}
	case all.Get(Ports)%One != 0:
		return &Error{Ports, fmt.Errorf("%v is not a whole number of ports", all.Get(Ports))}
	}
	return nil
}

// Equal reports whether both ask for the same.
func (q *Request) Equal(o *Request) bool {
	return q.Exact == o.Exact && q.Resources.Equal(&o.Resources)
}

// Take returns the part of free that a task of role would be granted, and whether that is all it asks for.
func (q *Request) Take(free *Resources, role string) (Resources, bool) {
	want := &q.Resources.Unreserved
	// Most tasks ask for standard scalars only, on an agent without reservations.
	if len(free.Reserved) == 0 && len(q.Resources.Reserved) == 0 && len(want.Scalars.custom) == 0 {
		return q.Resources, free.Unreserved.Contains(want)
	}
	got, missing := q.Draw(free, role)
	return got, missing.IsZero()
}

// Draw splits the request into what free can grant to a task of role and what is missing.
func (q *Request) Draw(free *Resources, role string) (got Resources, missing Bundle) {
	from := func(part Reservation, want *Bundle) {
		taken := ReservedTo(part.Role, draw(&part.Bundle, want))
		got.Add(&taken)
	}
	want := q.Resources.Unreserved
	if !q.Exact {
		// The nearest reservation goes first: fewer roles can use it.
		for _, part := range slices.Backward(free.ReservedFor(role)) {
			from(part, &want)
		}
	}
	got.Unreserved = draw(&free.Unreserved, &want)
	for _, part := range q.Resources.Reserved {
		if i, ok := findRole(free.Reserved, part.Role); ok {
			from(free.Reserved[i], &part.Bundle)
		}
		want.Add(&part.Bundle)
	}
	return got, want
}

// draw returns what pool has of want, and lowers want by it.
func draw(pool, want *Bundle) Bundle {
	got := pool.Intersect(*want)
	want.Sub(&got)
	for _, a := range want.Scalars.custom {
		if a.quantity%One != 0 {
			continue
		}
		if picked := pool.Items.Get(a.name).first(uint64(a.quantity / One)); !picked.isZero() {
			got.Items = got.Items.union(Items{picked})
			want.Scalars = want.Scalars.With(a.name, a.quantity-Quantity(picked.Size())*One)
		}
	}
	return got
}

// AppendKey appends bytes that are equal for equal resources and for no others.
func (r *Resources) AppendKey(key []byte) []byte {
	key = r.Unreserved.appendKey(key)
	key = binary.AppendUvarint(key, uint64(len(r.Reserved)))
	for i := range r.Reserved {
		key = r.Reserved[i].Bundle.appendKey(AppendText(key, r.Reserved[i].Role))
	}
	return key
}

func (b *Bundle) appendKey(key []byte) []byte {
	key = binary.AppendUvarint(b.Scalars.AppendKey(key), uint64(len(b.Items)))
	for _, it := range b.Items {
		key = binary.AppendUvarint(AppendText(key, it.Name), uint64(len(it.ranges)))
		for _, r := range it.ranges {
			key = binary.AppendUvarint(binary.AppendUvarint(key, r.Begin), r.End)
		}
		key = binary.AppendUvarint(key, uint64(len(it.set)))
		for _, member := range it.set {
			key = AppendText(key, member)
		}
	}
	return key
}

// AppendKey appends bytes that are equal for equal scalars and for no others.
func (s *Scalars) AppendKey(key []byte) []byte {
	for _, q := range &s.standard {
		key = binary.AppendUvarint(key, uint64(q))
	}
	key = binary.AppendUvarint(key, uint64(len(s.custom)))
	for _, a := range s.custom {
		key = binary.AppendUvarint(AppendText(key, a.name), uint64(a.quantity))
	}
	return key
}

// AppendText appends text to a key behind its length, so that it cannot run into what follows.
func AppendText(key []byte, text string) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}
