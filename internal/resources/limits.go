package resources

import "iter"

// Limits caps scalar resources. Unlike in [Scalars], a name that is left out is
// unlimited and zero is a real limit. The zero value limits nothing.
type Limits struct {
	// slack is unlimited less the limit, so that the zero value means no limit.
	slack  [standardCount]Quantity
	custom amounts
}

// LimitsOn returns limits at the given amounts, for the resources that names has any of.
func LimitsOn(names, at *Scalars) Limits {
	var l Limits
	for i, q := range &names.standard {
		if q > 0 {
			l.slack[i] = unlimited - at.standard[i]
		}
	}
	for _, a := range names.custom {
		l.custom = append(l.custom, amount{a.name, at.custom.get(a.name, 0)})
	}
	return l
}

// Get returns the limit on one resource, if there is one.
func (l Limits) Get(name string) (Quantity, bool) {
	q := l.custom.get(name, unlimited)
	if i := standardAt(name); i >= 0 {
		q = unlimited - l.slack[i]
	}
	return q, q != unlimited
}

// With returns l with a limit on one resource.
func (l Limits) With(name string, q Quantity) Limits {
	if i := standardAt(name); i >= 0 {
		l.slack[i] = unlimited - q
	} else {
		l.custom = l.custom.with(name, q, unlimited)
	}
	return l
}

// WithoutGPUs returns l with no limit on GPUs.
func (l Limits) WithoutGPUs() Limits {
	l.slack[gpusAt] = 0
	return l
}

// All yields the limits, the standard resources first.
func (l Limits) All() iter.Seq2[string, Quantity] {
	return func(yield func(string, Quantity) bool) {
		for i, slack := range l.slack {
			if slack != 0 && !yield(standardNames[i], unlimited-slack) {
				return
			}
		}
		for _, a := range l.custom {
			if !yield(a.name, a.quantity) {
				return
			}
		}
	}
}

// IsZero reports whether l limits nothing.
func (l *Limits) IsZero() bool {
	return l.slack[0]|l.slack[1]|l.slack[2]|l.slack[3] == 0 && len(l.custom) == 0
}

// Sub lowers each limit by used, stopping at zero.
func (l *Limits) Sub(used *Scalars) {
	for i, slack := range &l.slack {
		if slack != 0 {
			l.slack[i] += min(used.standard[i], unlimited-slack)
		}
	}
	if len(l.custom) > 0 {
		l.custom = combine(l.custom, unlimited, used.custom, 0, func(limit, q Quantity) Quantity {
			if limit == unlimited {
				return unlimited
			}
			return minus(limit, q)
		})
	}
}

// Raise lifts each limit to at least floor.
func (l *Limits) Raise(floor *Scalars) {
	for i := range l.slack {
		l.slack[i] = min(l.slack[i], unlimited-floor.standard[i])
	}
	if len(l.custom) > 0 {
		l.custom = combine(l.custom, unlimited, floor.custom, 0, greater)
	}
}

// Tighten lowers each limit to at most o's.
func (l *Limits) Tighten(o *Limits) {
	for i := range l.slack {
		l.slack[i] = max(l.slack[i], o.slack[i])
	}
	if len(o.custom) > 0 {
		l.custom = combine(l.custom, unlimited, o.custom, unlimited, lesser)
	}
}

// Cut lowers each amount of s to its limit.
func (l *Limits) Cut(s *Scalars) {
	for i, slack := range &l.slack {
		s.standard[i] = min(s.standard[i], unlimited-slack)
	}
	if len(l.custom) > 0 {
		s.custom = combine(s.custom, 0, l.custom, unlimited, lesser)
	}
}

// Vector returns the limits on the standard resources.
func (l *Limits) Vector() (v Vector) {
	for i, slack := range &l.slack {
		v[i] = unlimited - slack
	}
	return v
}

// LowerToUnused cuts each amount of v to what used leaves of its limit.
func (l *Limits) LowerToUnused(v *Vector, used *Scalars) {
	for i, slack := range &l.slack {
		v[i] = min(v[i], minus(unlimited-slack, used.standard[i]))
	}
}

// Exceeded names a resource of which s has more than its limit.
func (l *Limits) Exceeded(s *Scalars) (name string, found bool) {
	for i, slack := range &l.slack {
		if s.standard[i] > unlimited-slack {
			return standardNames[i], true
		}
	}
	for _, a := range l.custom {
		if s.custom.get(a.name, 0) > a.quantity {
			return a.name, true
		}
	}
	return "", false
}

// Allows reports whether s is within every limit.
func (l *Limits) Allows(s *Scalars) bool {
	_, over := l.Exceeded(s)
	return !over
}
