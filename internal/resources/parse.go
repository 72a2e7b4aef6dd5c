package resources

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Unreserved is the role that Mesos's forms write for resources that are not reserved.
const Unreserved = "*"

type valueType string

const (
	scalarType valueType = "SCALAR"
	rangesType valueType = "RANGES"
	setType    valueType = "SET"
)

// entry is one resource as it was written, in whichever form.
type entry struct {
	role     string
	kind     valueType
	quantity Quantity
	item     Item
}

// Input is a list of resources as it was written. Zeros are still there, which matters to limits.
type Input struct {
	entries []entry
	// stored lifts the limit on ranges and set members, which reservations and grants may outgrow.
	stored bool
}

// ParseText reads Mesos's text form, such as "cpus:4;mem(eng):16GB;ports:[80-90]".
func ParseText(text string) (Input, error) {
	var in Input
	for part := range strings.SplitSeq(text, ";") {
		if strings.TrimSpace(part) == "" {
			continue
		}
		label, value, ok := strings.Cut(part, ":")
		if !ok {
			return Input{}, fmt.Errorf("%.40q is not name:value", strings.TrimSpace(part))
		}
		name, role, isReserved := strings.Cut(strings.TrimSpace(label), "(")
		role, closed := strings.CutSuffix(role, ")")
		if isReserved && (!closed || strings.TrimSpace(role) == "" || !utf8.ValidString(role)) {
			return Input{}, fmt.Errorf("%.40q is not name(role)", label)
		}
		if err := in.addText(strings.TrimSpace(name), strings.TrimSpace(role), value); err != nil {
			return Input{}, err
		}
	}
	return in, nil
}

func (in *Input) addText(name, role, value string) error {
	e := entry{role: role, kind: scalarType, item: Item{Name: name}}
	var err error
	value = strings.TrimSpace(value)
	switch {
	case strings.HasPrefix(value, "["):
		e.kind = rangesType
		e.item.ranges, err = parseRanges(value)
	case strings.HasPrefix(value, "{"):
		e.kind = setType
		e.item.set, err = splitList(value, "{", "}")
		if err == nil {
			e.item.set, err = newSet(e.item.set)
		}
	default:
		e.quantity, err = parseQuantity(name, value)
	}
	return in.add(e, err)
}

// add checks an entry and keeps it. A fault in the name goes before valueErr, which it may have caused.
func (in *Input) add(e entry, valueErr error) error {
	name := e.item.Name
	err := CheckName(name)
	switch {
	case err != nil:
	case valueErr != nil:
		err = valueErr
	case e.kind != scalarType && standardAt(name) >= 0:
		err = errors.New("must be a number")
	case e.kind == setType && name == Ports:
		err = errors.New(`must be ranges, such as "[31000-32000]"`)
	case slices.ContainsFunc(in.entries, func(o entry) bool { return o.item.Name == name && o.kind != e.kind }):
		err = errors.New("is given with two different types")
	case !in.stored && len(e.item.ranges)+len(e.item.set) > maxItems:
		err = fmt.Errorf("is past the limit of %d ranges or set members", maxItems)
	case len(in.entries) == maxNames:
		err = fmt.Errorf("is past the limit of %d resources in one list", maxNames)
	}
	if err != nil {
		return &Error{name, err}
	}
	if e.role == Unreserved {
		e.role = ""
	}
	in.entries = append(in.entries, e)
	return nil
}

// Resources sums the input: scalars add up, ranges and sets unite.
func (in Input) Resources() (Resources, error) {
	var r Resources
	for _, e := range in.entries {
		b := Bundle{Scalars: Scalars{}.With(e.item.Name, e.quantity)}
		if !e.item.isZero() {
			b.Items = Items{e.item}
		}
		part := Resources{Unreserved: b}
		if e.role != "" {
			part = ReservedTo(e.role, b)
		}
		r.Add(&part)
	}
	return r, checkSum(r)
}

func checkSum(r Resources) error {
	whole := r.Unreserved
	for _, part := range r.Reserved {
		if both := whole.Items.intersect(part.Bundle.Items); len(both) > 0 {
			return &Error{both[0].Name, fmt.Errorf("%v is listed under two roles", Bundle{Items: both[:1]})}
		}
		whole.Add(&part.Bundle)
	}
	for name, q := range whole.Scalars.All() {
		if q > MaxAmount {
			return &Error{name, fmt.Errorf("adds up to %v, above the largest amount, %v", q, MaxAmount)}
		}
	}
	return nil
}

// Bundle sums an input that may not name roles.
func (in Input) Bundle() (Bundle, error) {
	for _, e := range in.entries {
		if e.role != "" {
			return Bundle{}, &Error{e.item.Name, errors.New("cannot name a role here")}
		}
	}
	r, err := in.Resources()
	return r.Unreserved, err
}

// Scalars sums an input that may have only unreserved scalars.
func (in Input) Scalars() (Scalars, error) {
	for _, e := range in.entries {
		if e.kind != scalarType {
			return Scalars{}, &Error{e.item.Name, errors.New("must be a number here, not ranges or a set")}
		}
	}
	b, err := in.Bundle()
	return b.Scalars, err
}

// Limits is like Scalars, but keeps the zeros.
func (in Input) Limits() (Limits, error) {
	sum, err := in.Scalars()
	var l Limits
	for _, e := range in.entries {
		l = l.With(e.item.Name, sum.Get(e.item.Name))
	}
	return l, err
}
