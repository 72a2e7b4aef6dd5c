package resources

import (
	"iter"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// floats is a floating-point value for each scalar resource.
type floats struct {
	standard [standardCount]float64
	// custom is replaced and never changed, so that copies can share it.
	custom map[string]float64
}

// addTimes adds each amount, multiplied by a factor. The conversions keep the compiler
// from fusing the two steps, which would round differently on some processors.
func (f *floats) addTimes(amounts *Scalars, factor float64) {
	for i, q := range &amounts.standard {
		f.standard[i] += float64(q.Float() * factor)
	}
	for _, a := range amounts.custom {
		f.add(a.name, float64(a.quantity.Float()*factor))
	}
}

func (f *floats) add(name string, value float64) {
	if i := standardAt(name); i >= 0 {
		f.standard[i] += value
		return
	}
	custom := map[string]float64{name: f.custom[name] + value}
	for other, sum := range f.custom {
		if other != name {
			custom[other] = sum
		}
	}
	f.custom = custom
}

// IsZero reports whether every value is zero.
func (f *floats) IsZero() bool { return f.standard == [standardCount]float64{} && len(f.custom) == 0 }

// Get returns the value of one resource.
func (f floats) Get(name string) float64 {
	if i := standardAt(name); i >= 0 {
		return f.standard[i]
	}
	return f.custom[name]
}

// All yields the values that are not zero, the standard ones first.
func (f floats) All() iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for _, name := range slices.Concat(standardNames[:], slices.Sorted(maps.Keys(f.custom))) {
			if value := f.Get(name); value != 0 && !yield(name, value) {
				return
			}
		}
	}
}

// MarshalJSONTo writes f as an object from name to number.
func (f floats) MarshalJSONTo(enc *jsontext.Encoder) error {
	return json.MarshalEncode(enc, maps.Collect(f.All()))
}

// UnmarshalJSONFrom reads what MarshalJSONTo writes.
func (f *floats) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var byName map[string]float64
	err := json.UnmarshalDecode(dec, &byName)
	*f = floats{}
	for name, value := range byName {
		f.add(name, value)
	}
	return err
}
