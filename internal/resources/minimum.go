package resources

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const maxAlternatives = 64

// Minimum is the least that is worth offering: an offer must meet one of the
// alternatives. Ranges and sets count by their size. With none, any offer will do.
type Minimum []Scalars

// ParseMinimum reads alternatives split by "|", such as "cpus:1;mem:512|gpus:1".
func ParseMinimum(text string) (Minimum, error) {
	m := Minimum{}
	if strings.TrimSpace(text) == "" {
		return m, nil
	}
	for part := range strings.SplitSeq(text, "|") {
		in, err := ParseText(part)
		if err != nil {
			return nil, err
		}
		alternative, err := in.Scalars()
		if err != nil {
			return nil, err
		}
		m = append(m, alternative)
	}
	return m, m.check()
}

func (m Minimum) check() error {
	if len(m) > maxAlternatives {
		return fmt.Errorf("has more than %d alternatives", maxAlternatives)
	}
	if slices.ContainsFunc(m, func(s Scalars) bool { return s.IsZero() }) {
		return errors.New("has an empty alternative; for no minimum, leave the whole value empty")
	}
	// A minimum is stored as text, which cannot hold every name of a GPU model.
	for _, alternative := range m {
		for name := range alternative.All() {
			if strings.ContainsAny(name, separators) {
				return &Error{name, errors.New("a name here cannot contain spaces or any of :;|()")}
			}
		}
	}
	return nil
}

// MetBy reports whether r is not empty and meets one of the alternatives.
func (m Minimum) MetBy(r *Resources) bool {
	have := r.Scalars()
	for i := range m {
		if have.Contains(&m[i]) {
			return true
		}
		if len(m[i].custom) > 0 {
			if counts := r.Whole().Counts(); counts.Contains(&m[i]) {
				return true
			}
		}
	}
	return len(m) == 0 && !r.IsZero()
}

// Equal reports whether both list the same alternatives.
func (m Minimum) Equal(o Minimum) bool {
	return slices.EqualFunc(m, o, func(a, b Scalars) bool { return a.Equal(&b) })
}

func (m Minimum) String() string {
	parts := make([]string, len(m))
	for i, alternative := range m {
		parts[i] = alternative.String()
	}
	return strings.Join(parts, "|")
}

// MarshalJSONTo writes the text form.
func (m Minimum) MarshalJSONTo(enc *jsontext.Encoder) error {
	return enc.WriteToken(jsontext.String(m.String()))
}

// UnmarshalJSONFrom reads the text form, one alternative as an object, or an array of alternatives.
func (m *Minimum) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	switch dec.PeekKind() {
	case '"':
		var text string
		if err := json.UnmarshalDecode(dec, &text); err != nil {
			return err
		}
		*m, err = ParseMinimum(text)
		return err
	case '[':
		err = json.UnmarshalDecode(dec, (*[]Scalars)(m))
	default:
		*m = make(Minimum, 1)
		err = json.UnmarshalDecode(dec, &(*m)[0])
	}
	return cmp.Or(err, m.check())
}
