package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/allot/allot/internal/resources"
)

const (
	maxConstraints      = 64
	maxConstraintValues = 10_000
)

type operator string

const (
	opIn        operator = "in"
	opNotIn     operator = "not_in"
	opExists    operator = "exists"
	opNotExists operator = "not_exists"
	opMatches   operator = "matches"
)

// Constraint is a condition on one attribute of an agent.
type Constraint struct {
	form    constraintForm
	sorted  []string
	pattern *pattern
}

type constraintForm struct {
	Attribute string   `json:"attribute"`
	Op        operator `json:"op"`
	Values    []string `json:"values,omitempty"`
}

// NewConstraint checks a constraint.
func NewConstraint(attribute, op string, values []string) (Constraint, error) {
	c := Constraint{form: constraintForm{attribute, operator(op), values}}
	if attribute == "" || len(attribute) > maxNameBytes {
		return c, fmt.Errorf("needs an attribute of 1 to %d bytes", maxNameBytes)
	}
	var err error
	switch c.form.Op {
	case opExists, opNotExists:
		if len(values) > 0 {
			err = fmt.Errorf("the op %q takes no values", op)
		}
	case opIn, opNotIn, opMatches:
		if len(values) == 0 || len(values) > maxConstraintValues {
			return c, fmt.Errorf("the op %q takes 1 to %d values", op, maxConstraintValues)
		}
		c.sorted = slices.Compact(slices.Sorted(slices.Values(values)))
		if c.form.Op == opMatches {
			c.pattern, err = sharedPattern(values)
		}
	default:
		err = fmt.Errorf("unknown op %.40q; use in, not_in, exists, not_exists or matches", op)
	}
	return c, err
}

// MarshalJSONTo writes the constraint as it was given.
func (c Constraint) MarshalJSONTo(enc *jsontext.Encoder) error {
	return json.MarshalEncode(enc, &c.form)
}

// UnmarshalJSONFrom reads and checks a constraint.
func (c *Constraint) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	var form constraintForm
	if err := json.UnmarshalDecode(dec, &form); err != nil {
		return err
	}
	*c, err = NewConstraint(form.Attribute, string(form.Op), form.Values)
	return err
}

// Pattern returns the regular expression of a constraint that has one, or "".
func (c *Constraint) Pattern() string {
	if c.pattern == nil {
		return ""
	}
	return c.pattern.source
}

// Parts returns what [NewConstraint] was given.
func (c *Constraint) Parts() (attribute, op string, values []string) {
	return c.form.Attribute, string(c.form.Op), c.form.Values
}

// OneOf returns the attribute and its different values, if the constraint is that it has one of them.
// It is for package allocation only.
func (c *Constraint) OneOf() (attribute string, values []string) {
	if c.form.Op != opIn {
		return "", nil
	}
	return c.form.Attribute, c.sorted
}

func (c *Constraint) holds(a *Agent) bool {
	value, exists := a.Attribute(c.form.Attribute)
	switch c.form.Op {
	case opExists, opNotExists:
		return exists == (c.form.Op == opExists)
	case opMatches:
		return exists && c.pattern.matches(value)
	default:
		_, listed := slices.BinarySearch(c.sorted, value)
		return (exists && listed) == (c.form.Op == opIn)
	}
}

func (c *Constraint) String() string {
	if len(c.form.Values) == 0 {
		return fmt.Sprintf("%s %s", c.form.Attribute, c.form.Op)
	}
	return fmt.Sprintf("%s %s %.200s", c.form.Attribute, c.form.Op, strings.Join(c.form.Values, ", "))
}

// Constraints is a list of conditions that must all hold.
type Constraints []Constraint

// UnmarshalJSONFrom stops at the limit, before more patterns than that have been parsed.
func (cs *Constraints) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch token, err := dec.ReadToken(); {
	case err != nil || token.Kind() == 'n':
		return err
	case token.Kind() != '[':
		return errors.New("must be an array")
	}
	for *cs = (Constraints{}); dec.PeekKind() != ']'; {
		if len(*cs) == maxConstraints {
			return fmt.Errorf("is past the limit of %d constraints", maxConstraints)
		}
		*cs = append(*cs, Constraint{})
		if err := json.UnmarshalDecode(dec, &(*cs)[len(*cs)-1]); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

// Unmet returns the first constraint that rules the agent out, or nil.
func (cs Constraints) Unmet(a *Agent) *Constraint {
	for i := range cs {
		if !cs[i].holds(a) {
			return &cs[i]
		}
	}
	return nil
}

func (cs Constraints) check() error {
	if len(cs) > maxConstraints {
		return invalid("constraints", fmt.Sprintf("has %d entries, and the limit is %d", len(cs), maxConstraints))
	}
	return nil
}

func (cs Constraints) equal(o Constraints) bool {
	return slices.EqualFunc(cs, o, func(a, b Constraint) bool {
		return a.form.Attribute == b.form.Attribute && a.form.Op == b.form.Op && slices.Equal(a.form.Values, b.form.Values)
	})
}

// AppendKey appends bytes that are equal for equal constraints and for no others.
func (cs Constraints) AppendKey(key []byte) []byte {
	key = binary.AppendUvarint(key, uint64(len(cs)))
	for _, c := range cs {
		key = resources.AppendText(resources.AppendText(key, c.form.Attribute), string(c.form.Op))
		key = binary.AppendUvarint(key, uint64(len(c.form.Values)))
		for _, value := range c.form.Values {
			key = resources.AppendText(key, value)
		}
	}
	return key
}
