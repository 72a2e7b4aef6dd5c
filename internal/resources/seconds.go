package resources

import (
	"math"
	"time"
)

// Seconds is use over time: for each scalar resource, its amount times the
// seconds that it was held. A year of a large cluster's memory would overflow
// whole thousandths, so unlike amounts these are floating point.
type Seconds struct{ floats }

// Accrue adds the use of held over a span of time.
func (s *Seconds) Accrue(held *Scalars, span time.Duration) {
	if span > 0 {
		s.addTimes(held, span.Seconds())
	}
}

// Add adds o to s.
func (s *Seconds) Add(o Seconds) {
	for name, seconds := range o.All() {
		s.add(name, seconds)
	}
}

// Rounded returns s by name, to the nearest thousandth.
func (s Seconds) Rounded() map[string]float64 {
	rounded := map[string]float64{}
	for name, seconds := range s.All() {
		rounded[name] = math.Round(seconds*1000) / 1000
	}
	return rounded
}
