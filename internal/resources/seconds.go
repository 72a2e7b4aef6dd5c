package resources

import (
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Seconds is use over time: for each scalar resource, its amount times the
// seconds that it was held. A year of a large cluster's memory would overflow
// whole thousandths, so unlike amounts these are floating point.
type Seconds struct {
	standard [standardCount]float64
	// custom is replaced and never changed, so that copies can share it.
	custom map[string]float64
}

// Accrue adds the use of held over a span of time.
func (s *Seconds) Accrue(held *Scalars, span time.Duration) {
	if span <= 0 {
		return
	}
	for i, q := range &held.standard {
		s.standard[i] += q.Float() * span.Seconds()
	}
	for _, a := range held.custom {
		s.add(a.name, a.quantity.Float()*span.Seconds())
	}
}

func (s *Seconds) add(name string, seconds float64) {
	if i := standardAt(name); i >= 0 {
		s.standard[i] += seconds
		return
	}
	custom := map[string]float64{name: s.custom[name] + seconds}
	for other, sum := range s.custom {
		if other != name {
			custom[other] = sum
		}
	}
	s.custom = custom
}

// Add adds o to s.
func (s *Seconds) Add(o Seconds) {
	for name, seconds := range o.All() {
		s.add(name, seconds)
	}
}

// IsZero reports whether nothing has been used.
func (s *Seconds) IsZero() bool { return s.standard == [standardCount]float64{} && len(s.custom) == 0 }

// Get returns the use of one resource.
func (s Seconds) Get(name string) float64 {
	if i := standardAt(name); i >= 0 {
		return s.standard[i]
	}
	return s.custom[name]
}

// All yields the resources that have been used, the standard ones first.
func (s Seconds) All() iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for _, name := range slices.Concat(standardNames[:], slices.Sorted(maps.Keys(s.custom))) {
			if seconds := s.Get(name); seconds != 0 && !yield(name, seconds) {
				return
			}
		}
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

// MarshalJSONTo writes s as an object from name to number.
func (s Seconds) MarshalJSONTo(enc *jsontext.Encoder) error {
	return json.MarshalEncode(enc, maps.Collect(s.All()))
}

// UnmarshalJSONFrom reads what MarshalJSONTo writes.
func (s *Seconds) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var byName map[string]float64
	err := json.UnmarshalDecode(dec, &byName)
	*s = Seconds{}
	for name, seconds := range byName {
		s.add(name, seconds)
	}
	return err
}
