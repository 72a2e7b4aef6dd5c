package resources

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"strings"
)

// Scalars is an amount of each scalar resource. The zero value is empty.
//
// The standard names sit in an array, so that arithmetic on them needs neither
// a lookup nor an allocation. That is all that most clusters ever use.
type Scalars struct {
	standard [standardCount]Quantity
	custom   amounts
}

type amount struct {
	name     string
	quantity Quantity
}

// amounts is sorted by name. A name that is left out has a default quantity:
// zero in Scalars, unlimited in Limits.
type amounts []amount

func (a amounts) get(name string, absent Quantity) Quantity {
	i, ok := slices.BinarySearchFunc(a, name, func(x amount, name string) int { return strings.Compare(x.name, name) })
	if !ok {
		return absent
	}
	return a[i].quantity
}

// combine applies op to each name in a or b, and leaves out results that equal a's default.
func combine(a amounts, absentA Quantity, b amounts, absentB Quantity, op func(x, y Quantity) Quantity) amounts {
	var out amounts
	for len(a) > 0 || len(b) > 0 {
		name, x, y := "", absentA, absentB
		inA := len(b) == 0 || len(a) > 0 && a[0].name <= b[0].name
		inB := len(a) == 0 || len(b) > 0 && b[0].name <= a[0].name
		if inA {
			name = a[0].name
			x = a[0].quantity
			a = a[1:]
		}
		if inB {
			name = b[0].name
			y = b[0].quantity
			b = b[1:]
		}
		if q := op(x, y); q != absentA {
			if out == nil {
				out = make(amounts, 0, 1+len(a)+len(b))
			}
			out = append(out, amount{name, q})
		}
	}
	return out
}

func plus(x, y Quantity) Quantity    { return x + y }
func minus(x, y Quantity) Quantity   { return max(x-y, 0) }
func lesser(x, y Quantity) Quantity  { return min(x, y) }
func greater(x, y Quantity) Quantity { return max(x, y) }

// with returns a with one name set.
func (a amounts) with(name string, q, absent Quantity) amounts {
	const keep = -1
	return combine(a, absent, amounts{{name, q}}, keep, func(x, y Quantity) Quantity {
		if y == keep {
			return x
		}
		return y
	})
}

// Get returns the amount of one resource.
func (s Scalars) Get(name string) Quantity {
	if i := standardAt(name); i >= 0 {
		return s.standard[i]
	}
	return s.custom.get(name, 0)
}

// With returns s with the amount of one resource replaced.
func (s Scalars) With(name string, q Quantity) Scalars {
	if i := standardAt(name); i >= 0 {
		s.standard[i] = q
	} else {
		s.custom = s.custom.with(name, q, 0)
	}
	return s
}

// CPUs returns the amount of cpus.
func (s *Scalars) CPUs() Quantity { return s.standard[cpusAt] }

// Mem returns the amount of memory.
func (s *Scalars) Mem() Quantity { return s.standard[memAt] }

// GPUs returns the amount of GPUs.
func (s *Scalars) GPUs() Quantity { return s.standard[gpusAt] }

// SetGPUs replaces the amount of GPUs.
func (s *Scalars) SetGPUs(q Quantity) { s.standard[gpusAt] = q }

// All yields the amounts that are not zero, the standard ones first.
func (s Scalars) All() iter.Seq2[string, Quantity] {
	return func(yield func(string, Quantity) bool) {
		for i, q := range s.standard {
			if q != 0 && !yield(standardNames[i], q) {
				return
			}
		}
		for _, a := range s.custom {
			if !yield(a.name, a.quantity) {
				return
			}
		}
	}
}

// IsZero reports whether s is empty.
func (s *Scalars) IsZero() bool {
	return s.standard[0]|s.standard[1]|s.standard[2]|s.standard[3] == 0 && len(s.custom) == 0
}

// Equal reports whether both hold the same amounts.
func (s *Scalars) Equal(o *Scalars) bool {
	return s.standard == o.standard && slices.Equal(s.custom, o.custom)
}

// Add adds o to s. Whoever admits new amounts to a sum checks it with [Scalars.CheckSum].
func (s *Scalars) Add(o *Scalars) {
	for i := range s.standard {
		s.standard[i] += o.standard[i]
	}
	if len(o.custom) > 0 {
		s.custom = combine(s.custom, 0, o.custom, 0, plus)
	}
}

// Sub takes o from s, stopping at zero.
func (s *Scalars) Sub(o *Scalars) {
	for i := range s.standard {
		s.standard[i] = minus(s.standard[i], o.standard[i])
	}
	if len(o.custom) > 0 {
		s.custom = combine(s.custom, 0, o.custom, 0, minus)
	}
}

// Plus returns s + o.
func (s Scalars) Plus(o Scalars) Scalars {
	s.Add(&o)
	return s
}

// Minus returns s - o, stopping at zero.
func (s Scalars) Minus(o Scalars) Scalars {
	s.Sub(&o)
	return s
}

// Min returns the lesser amount of each resource.
func (s Scalars) Min(o Scalars) Scalars {
	for i := range s.standard {
		s.standard[i] = min(s.standard[i], o.standard[i])
	}
	s.custom = combine(s.custom, 0, o.custom, 0, lesser)
	return s
}

// Max returns the greater amount of each resource.
func (s Scalars) Max(o Scalars) Scalars {
	for i := range s.standard {
		s.standard[i] = max(s.standard[i], o.standard[i])
	}
	s.custom = combine(s.custom, 0, o.custom, 0, greater)
	return s
}

// Only returns the amounts of the resources that names has any of.
func (s Scalars) Only(names Scalars) Scalars {
	keep := func(x, y Quantity) Quantity { return x * min(y, 1) }
	for i := range s.standard {
		s.standard[i] = keep(s.standard[i], names.standard[i])
	}
	s.custom = combine(s.custom, 0, names.custom, 0, keep)
	return s
}

// Contains reports whether s has at least o of every resource.
func (s *Scalars) Contains(o *Scalars) bool {
	for i := range s.standard {
		if s.standard[i] < o.standard[i] {
			return false
		}
	}
	for _, a := range o.custom {
		if s.custom.get(a.name, 0) < a.quantity {
			return false
		}
	}
	return true
}

// Overlaps reports whether both have some of the same resource.
func (s *Scalars) Overlaps(o *Scalars) bool {
	for i := range s.standard {
		if s.standard[i] > 0 && o.standard[i] > 0 {
			return true
		}
	}
	return slices.ContainsFunc(o.custom, func(a amount) bool { return s.custom.get(a.name, 0) > 0 })
}

// CheckSum reports why s is too large for a cluster-wide sum, in words that follow "would have".
func (s Scalars) CheckSum() error {
	if len(s.custom) > maxSummedNames {
		return fmt.Errorf("more than the limit of %d different custom resources", maxSummedNames)
	}
	for name, q := range s.All() {
		if q > maxSum {
			return fmt.Errorf("more %s than the limit of %v", name, maxSum)
		}
	}
	return nil
}

// Dominant returns the largest fraction of total that s has of any resource, as
// its two terms. Resources that total lacks do not count.
func (s *Scalars) Dominant(total *Scalars) (part, whole Quantity) {
	part, whole = 0, 1
	for i, q := range &s.standard {
		if t := total.standard[i]; t > 0 && productLess(part, t, q, whole) {
			part, whole = q, t
		}
	}
	for _, a := range s.custom {
		if t := total.custom.get(a.name, 0); t > 0 && productLess(part, t, a.quantity, whole) {
			part, whole = a.quantity, t
		}
	}
	return part, whole
}

// Main returns the amounts of s whose fraction of total is more than half of the dominant one.
func (s Scalars) Main(total *Scalars) Scalars {
	part, whole := s.Dominant(total)
	for name, q := range s.All() {
		if !productLess(part, total.Get(name), 2*q, whole) {
			s = s.With(name, 0)
		}
	}
	return s
}

// productLess reports whether a*b < c*d, without overflow.
func productLess(a, b, c, d Quantity) bool {
	leftHigh, leftLow := bits.Mul64(uint64(a), uint64(b))
	rightHigh, rightLow := bits.Mul64(uint64(c), uint64(d))
	return leftHigh < rightHigh || leftHigh == rightHigh && leftLow < rightLow
}

// Fraction returns the sum, over the resources of total, of the part that s has.
func (s *Scalars) Fraction(total *Scalars) float64 {
	sum := 0.0
	for i, t := range &total.standard {
		if t > 0 {
			sum += float64(s.standard[i]) / float64(t)
		}
	}
	for _, t := range total.custom {
		sum += float64(s.custom.get(t.name, 0)) / float64(t.quantity)
	}
	return sum
}

// Lacking is [Scalars.Fraction] of the part of want that s does not have.
func (s *Scalars) Lacking(want *Scalars) float64 {
	sum := 0.0
	for i, q := range &want.standard {
		if q > s.standard[i] {
			sum += float64(q-s.standard[i]) / float64(q)
		}
	}
	for _, a := range want.custom {
		sum += float64(minus(a.quantity, s.custom.get(a.name, 0))) / float64(a.quantity)
	}
	return sum
}

// Copies returns how many times o fits in s.
func (s *Scalars) Copies(o *Scalars) int64 {
	copies := unlimited
	for i, q := range &o.standard {
		if q > 0 {
			copies = min(copies, s.standard[i]/q)
		}
	}
	for _, a := range o.custom {
		copies = min(copies, s.custom.get(a.name, 0)/a.quantity)
	}
	return int64(copies)
}

func (s Scalars) String() string { return Bundle{Scalars: s}.String() }

// Standard returns s without its custom resources.
func (s *Scalars) Standard() Scalars { return Scalars{standard: s.standard} }

// Sign says whether an amount enters a running sum or leaves it, so that one piece of code can do both.
type Sign int

// The two signs.
const (
	Enter Sign = 1
	Leave Sign = -1
)

// Apply adds amount to sum, or takes it away.
func (sign Sign) Apply(sum, amount *Scalars) {
	if sign == Enter {
		sum.Add(amount)
	} else {
		sum.Sub(amount)
	}
}
