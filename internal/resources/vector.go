package resources

import "math/bits"

// Vector is the standard amounts alone, for a search that goes through thousands.
type Vector [standardCount]Quantity

// Vector returns the standard amounts of s.
func (s *Scalars) Vector() Vector { return s.standard }

// Contains reports whether v has at least o of each resource. It has no branch to mispredict.
func (v *Vector) Contains(o *Vector) bool {
	return (v[0]-o[0])|(v[1]-o[1])|(v[2]-o[2])|(v[3]-o[3]) >= 0
}

// Raise lifts each amount of v to at least that of o.
func (v *Vector) Raise(o *Vector) {
	v[0], v[1], v[2], v[3] = max(v[0], o[0]), max(v[1], o[1]), max(v[2], o[2]), max(v[3], o[3])
}

// Lower cuts each amount of v to at most that of o.
func (v *Vector) Lower(o *Vector) {
	v[0], v[1], v[2], v[3] = min(v[0], o[0]), min(v[1], o[1]), min(v[2], o[2]), min(v[3], o[3])
}

// Add adds o to v.
func (v *Vector) Add(o Vector) {
	v[0], v[1], v[2], v[3] = v[0]+o[0], v[1]+o[1], v[2]+o[2], v[3]+o[3]
}

// CopiesUpTo returns how many times o fits in v, or most if that is less. It divides only where it has to.
func (v *Vector) CopiesUpTo(o *Vector, most Quantity) Quantity {
	for i, q := range o {
		if high, low := bits.Mul64(uint64(q), uint64(most)); high > 0 || low > uint64(v[i]) {
			most = v[i] / q
		}
	}
	return most
}
