package resources

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// UnmarshalJSONFrom reads resources in any of their three forms: an object, Mesos's text, or Mesos's array.
func (in *Input) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	switch dec.PeekKind() {
	case '{':
		return in.readObject(dec)
	case '[':
		return in.readArray(dec)
	case '"':
		var text string
		if err := json.UnmarshalDecode(dec, &text); err != nil {
			return err
		}
		*in, err = ParseText(text)
		return err
	}
	return cmp.Or(dec.SkipValue(), errors.New(`must be an object such as {"cpus": 4, "mem": 4096}, or text such as "cpus:4;mem:4096"`))
}

// readEach calls read for each member of the object or array that comes next.
func readEach(dec *jsontext.Decoder, read func() error) error {
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

func (in *Input) readObject(dec *jsontext.Decoder) error {
	return readEach(dec, func() error {
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		return in.readValue(dec, token.String())
	})
}

func (in *Input) readValue(dec *jsontext.Decoder, name string) error {
	if dec.PeekKind() == '[' {
		var members []string
		if json.UnmarshalDecode(dec, &members) != nil {
			return &Error{name, errors.New(`a set is an array of strings; write ranges as text, such as "[80-90]"`)}
		}
		set, err := newSet(members)
		return in.add(entry{kind: setType, item: Item{Name: name, set: set}}, err)
	}
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if kind := token.Kind(); kind != '"' && kind != '0' {
		return &Error{name, errors.New(`must be a number, ranges such as "[80-90]", or an array of strings`)}
	}
	return in.addText(name, "", token.String())
}

// mesosResource is one member of Mesos's array form.
type mesosResource struct {
	Name   string    `json:"name"`
	Type   valueType `json:"type"`
	Scalar *struct {
		Value jsonNumber `json:"value"`
	} `json:"scalar"`
	Ranges *struct {
		Range []struct {
			Begin jsonNumber `json:"begin"`
			End   jsonNumber `json:"end"`
		} `json:"range"`
	} `json:"ranges"`
	Set *struct {
		Item []string `json:"item"`
	} `json:"set"`
	Role         string `json:"role"`
	Reservations []struct {
		Role      string `json:"role"`
		Type      string `json:"type"`
		Principal string `json:"principal"`
	} `json:"reservations"`
	// Mesos adds this to offered resources. It says nothing about the amount.
	AllocationInfo struct {
		Role string `json:"role"`
	} `json:"allocation_info"`
}

// jsonNumber is the text of a number, which Mesos allows to be quoted.
type jsonNumber string

func (n *jsonNumber) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if kind := token.Kind(); kind != '"' && kind != '0' {
		return errors.New("must be a number")
	}
	*n = jsonNumber(token.String())
	return nil
}

func (in *Input) readArray(dec *jsontext.Decoder) error {
	return readEach(dec, func() error {
		var m mesosResource
		if err := json.UnmarshalDecode(dec, &m); err != nil {
			return err
		}
		return in.add(m.entry())
	})
}

func (m *mesosResource) entry() (e entry, err error) {
	e = entry{role: m.Role, kind: m.Type, item: Item{Name: m.Name}}
	// Reservations are a stack, and the last one is the owner.
	if n := len(m.Reservations); n > 0 {
		e.role = m.Reservations[n-1].Role
		if e.role == "" || m.Role != "" && m.Role != e.role {
			return e, fmt.Errorf("is reserved to %q, but its role is %q", e.role, m.Role)
		}
	}
	switch {
	case m.Type == scalarType && m.Scalar != nil && m.Ranges == nil && m.Set == nil:
		e.quantity, err = parseQuantity(m.Name, string(m.Scalar.Value))
	case m.Type == rangesType && m.Ranges != nil && m.Scalar == nil && m.Set == nil:
		list := make(ranges, len(m.Ranges.Range))
		for i, r := range m.Ranges.Range {
			list[i], err = parseRange(string(r.Begin), string(r.End), string(r.Begin+"-"+r.End))
			if err != nil {
				return e, err
			}
		}
		e.item.ranges = list.union(nil)
	case m.Type == setType && m.Set != nil && m.Scalar == nil && m.Ranges == nil:
		e.item.set, err = newSet(m.Set.Item)
	default:
		err = errors.New(`needs the type SCALAR, RANGES or SET, and just the matching field "scalar", "ranges" or "set"`)
	}
	return e, err
}

// readAs reads an input in any form and converts it.
func readAs[T Bundle | Scalars | Limits](dec *jsontext.Decoder, into *T, convert func(Input) (T, error)) (err error) {
	var in Input
	if err := in.UnmarshalJSONFrom(dec); err != nil {
		return err
	}
	*into, err = convert(in)
	return err
}

// UnmarshalJSONFrom reads a bundle in any input form.
func (b *Bundle) UnmarshalJSONFrom(dec *jsontext.Decoder) error { return readAs(dec, b, Input.Bundle) }

// UnmarshalJSONFrom reads scalars in any input form.
func (s *Scalars) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return readAs(dec, s, Input.Scalars)
}

// UnmarshalJSONFrom reads limits in any input form.
func (l *Limits) UnmarshalJSONFrom(dec *jsontext.Decoder) error { return readAs(dec, l, Input.Limits) }
