package resources

import (
	"math"
	"time"
)

// Average is what has been in use, averaged over time with a weight that halves with each half-life of age.
// It needs work only when the amount in use changes, or when it is read.
type Average struct {
	Amounts floats    `json:"amounts"`
	AsOf    time.Time `json:"as_of"`
	// InUse is the amount since AsOf. It is not stored, since the tasks give it.
	InUse Scalars `json:"-"`
}

// Advance brings the average up to a time. One that is new starts then, from zero.
func (a *Average) Advance(now time.Time, halfLife time.Duration) {
	if a.AsOf.IsZero() {
		a.AsOf = now
	}
	if !now.After(a.AsOf) {
		return
	}
	kept := math.Exp2(-float64(now.Sub(a.AsOf)) / float64(halfLife))
	var next floats
	for i, value := range &a.Amounts.standard {
		next.standard[i] = value * kept
	}
	for name, value := range a.Amounts.custom {
		// Resources that were used long ago must not pile up.
		if value*kept > negligible {
			next.add(name, value*kept)
		}
	}
	next.addTimes(&a.InUse, 1-kept)
	a.Amounts, a.AsOf = next, now
}

// negligible is far below the thousandth that an average is read to.
const negligible = 1e-12

// At returns the average at a time, to the nearest thousandth, so that shares can be compared exactly.
func (a Average) At(now time.Time, halfLife time.Duration) (amounts Scalars) {
	a.Advance(now, halfLife)
	round := func(value float64) Quantity { return Quantity(math.Round(value * float64(One))) }
	for i, value := range &a.Amounts.standard {
		amounts.standard[i] = round(value)
	}
	for name, value := range a.Amounts.custom {
		amounts = amounts.With(name, round(value))
	}
	return amounts
}
