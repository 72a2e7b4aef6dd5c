package handlers

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/rs/xid"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// This file has the pieces that several requests and replies are made of. Replies are the types of package api.
// Requests are read into types of their own, which take more forms than a client needs and know what was left out.

// idOrNew returns the client's id, or a new one. New ids sort by age.
func idOrNew(id *string) string {
	if id == nil {
		return xid.New().String()
	}
	return *id
}

// seconds is a length of time in a body.
type seconds float64

// maxSpan is the longest that any length of time in a request can be.
const maxSpan = 365 * 24 * time.Hour

// duration never rounds down to zero, which would turn a short lease into none.
func (s seconds) duration() time.Duration {
	if s == 0 {
		return 0
	}
	return max(1, time.Duration(min(float64(s), maxSpan.Seconds())*float64(time.Second)+0.5))
}

// pairs is labels or attributes. A number or boolean counts as its text.
type pairs map[string]string

// UnmarshalJSONFrom reads an object, or Mesos's text such as "rack:r1;ssd:true".
func (p *pairs) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*p = pairs{}
	switch token, err := dec.ReadToken(); {
	case err != nil || token.Kind() == 'n':
		return err
	case token.Kind() == '"':
		return p.parse(token.String())
	case token.Kind() != '{':
		return errors.New(`must be an object such as {"rack": "r1"}`)
	}
	for dec.PeekKind() != '}' {
		var key string
		if err := json.UnmarshalDecode(dec, &key); err != nil {
			return err
		}
		if kind := dec.PeekKind(); kind == '{' || kind == '[' || kind == 'n' {
			return errors.New("must be a string, a number, true or false")
		}
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		if err := p.add(key, token.String()); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

func (p pairs) parse(text string) error {
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' || r == '\n' }) {
		key, value, ok := strings.Cut(part, ":")
		if !ok {
			return fmt.Errorf("%.40q is not key:value", part)
		}
		if err := p.add(strings.TrimSpace(key), strings.TrimSpace(value)); err != nil {
			return err
		}
	}
	return nil
}

func (p pairs) add(key, value string) error {
	if _, twice := p[key]; twice {
		return fmt.Errorf("%.40q is given twice", key)
	}
	p[key] = value
	if len(p) > store.MaxPairs {
		return fmt.Errorf("is past the limit of %d entries", store.MaxPairs)
	}
	return nil
}

// reservations says which part of some resources is reserved to which role.
type reservations map[string]resources.Bundle

func (rs reservations) list() []resources.Reservation {
	return convert(slices.Sorted(maps.Keys(rs)), func(role string) resources.Reservation {
		return resources.Reservation{Role: role, Bundle: rs[role]}
	})
}

// combine joins "resources" and "reserved". at makes the path of a field.
func combine(in *resources.Input, reserved reservations, at func(field string) string) (resources.Resources, error) {
	whole, err := in.Resources()
	if err != nil {
		return whole, problem.FromResource(at("resources"), err)
	}
	if len(whole.Reserved) > 0 && len(reserved) > 0 {
		return whole, problem.Invalid(at("reserved"), `cannot be given when "resources" names roles too; say it in one place`)
	}
	for _, part := range reserved.list() {
		whole, err = whole.Reserve(part.Role, part.Bundle)
		if err != nil {
			return whole, problem.Invalid(at("reserved."+part.Role), err.Error()+`; "resources" is the whole amount, reservations included`)
		}
	}
	return whole, nil
}

func (s *seconds) ifGiven() *time.Duration {
	if s == nil {
		return nil
	}
	return new(s.duration())
}

// removable is a field of a patch that null takes away.
type removable[T domain | resources.Minimum] struct {
	given bool
	value *T
}

func (r *removable[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	r.given = true
	return json.UnmarshalDecode(dec, &r.value)
}

func secondsOf(span time.Duration) wire.Seconds { return wire.Seconds(span.Seconds()) }

func constraintsOf(cs store.Constraints) []wire.Constraint {
	return convert(cs, func(c store.Constraint) (out wire.Constraint) {
		out.Attribute, out.Op, out.Values = c.Parts()
		return out
	})
}
