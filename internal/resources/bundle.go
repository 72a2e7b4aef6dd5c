package resources

import "strings"

// Bundle is an amount of resources of every type, with no regard to reservations.
type Bundle struct {
	Scalars Scalars
	Items   Items
}

// IsZero reports whether b is empty.
func (b *Bundle) IsZero() bool { return b.Scalars.IsZero() && len(b.Items) == 0 }

// Equal reports whether both hold the same resources.
func (b *Bundle) Equal(o *Bundle) bool { return b.Scalars.Equal(&o.Scalars) && b.Items.equal(o.Items) }

// Add adds o to b.
func (b *Bundle) Add(o *Bundle) {
	b.Scalars.Add(&o.Scalars)
	if len(o.Items) > 0 {
		b.Items = b.Items.union(o.Items)
	}
}

// Sub takes from b whatever it has of o.
func (b *Bundle) Sub(o *Bundle) {
	b.Scalars.Sub(&o.Scalars)
	if len(o.Items) > 0 {
		b.Items = b.Items.without(o.Items)
	}
}

// Contains reports whether b has all of o.
func (b *Bundle) Contains(o *Bundle) bool {
	return b.Scalars.Contains(&o.Scalars) && b.Items.contains(o.Items)
}

// Intersect returns what both have.
func (b Bundle) Intersect(o Bundle) Bundle {
	return Bundle{b.Scalars.Min(o.Scalars), b.Items.intersect(o.Items)}
}

// Counts returns b as scalars, with ranges and sets counted by their size.
func (b Bundle) Counts() Scalars {
	counts := b.Scalars
	for _, it := range b.Items {
		size := Quantity(min(it.Size(), uint64(MaxAmount/One))) * One
		counts = counts.With(it.Name, counts.Get(it.Name)+size)
	}
	return counts
}

// String returns b in Mesos's text form, or "nothing".
func (b Bundle) String() string {
	var parts []string
	for name, q := range b.Scalars.All() {
		parts = append(parts, name+":"+q.String())
	}
	for _, it := range b.Items {
		if len(it.ranges) > 0 {
			parts = append(parts, it.Name+":"+string(it.ranges.append(nil)))
		}
		if len(it.set) > 0 {
			parts = append(parts, it.Name+":{"+strings.Join(it.set, ",")+"}")
		}
	}
	if len(parts) == 0 {
		return "nothing"
	}
	return strings.Join(parts, ";")
}
