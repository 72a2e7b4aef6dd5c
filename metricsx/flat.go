package metricsx

import (
	"bytes"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// flat collects the members of a flat object from name to number. All keys
// share one buffer, since a large cluster has hundreds of thousands.
type flat struct {
	keys    []byte
	members []member
}

type member struct {
	start, end int
	value      float64
}

func (f *flat) key(m member) []byte { return f.keys[m.start:m.end] }

func (f *flat) reset() { f.keys, f.members = f.keys[:0], f.members[:0] }

// pattern is the name of a metric split at its placeholders: text, placeholder, text and so on.
type pattern []string

func compile(name string) pattern { return strings.Split(strings.ReplaceAll(name, ">", "<"), "<") }

// field returns the part of a series that a placeholder or label stands for.
func (s *series) field(name string) string {
	switch name {
	case "role":
		return s.role
	case "resource", "cores":
		return s.resource
	case "cause":
		return s.cause
	case "principal":
		return s.principal
	case "app":
		return s.framework.ID
	}
	return s.detail
}

// add appends a member whose key is p filled in from s.
func (f *flat) add(p pattern, s *series, value float64) {
	start := len(f.keys)
	for i, part := range p {
		if i%2 == 1 {
			part = s.field(part)
		}
		f.keys = append(f.keys, part...)
	}
	f.members = append(f.members, member{start, len(f.keys), value})
}

// collect adds the metrics that have a name in one output. spell may change a series, or refuse it.
func (f *flat) collect(n *numbers, name func(*metric) string, spell func(p pattern, s *series, value float64) bool) {
	for i := range table {
		if m := &table[i]; name(m) != "" {
			p := compile(name(m))
			m.each(n, func(s series, value float64) {
				if spell(p, &s, value) {
					f.add(p, &s, value)
				}
			})
		}
	}
	f.sort()
}

// sort orders the members by key, and sums those that have the same.
func (f *flat) sort() {
	slices.SortFunc(f.members, func(a, b member) int { return bytes.Compare(f.key(a), f.key(b)) })
	merged := f.members[:0]
	for _, m := range f.members {
		if last := len(merged) - 1; last >= 0 && bytes.Equal(f.key(merged[last]), f.key(m)) {
			// Sums are of thousandths, so rounding takes away only the noise of adding them.
			merged[last].value = math.Round((merged[last].value+m.value)*1000) / 1000
		} else {
			merged = append(merged, m)
		}
	}
	f.members = merged
}

// object is a flat JSON object that is being written.
type object struct {
	out     []byte
	started bool
	// to, if set, takes out whenever that has grown long, until the first error.
	to  io.Writer
	err error
	// wanted is what a key must start with, and gap stands before each member.
	wanted, gap string
	// alwaysPoint writes 8 as 8.0.
	alwaysPoint bool
}

// write appends members, with prefix before each key.
func (o *object) write(prefix []byte, f *flat, members []member) {
	// No name has control characters or invalid UTF-8, so only these two bytes can need an escape.
	plain := bytes.IndexByte(f.keys, '"') < 0 && bytes.IndexByte(f.keys, '\\') < 0
	for _, m := range members {
		key := f.key(m)
		if o.wanted != "" && !bytes.HasPrefix(slices.Concat(prefix, key), []byte(o.wanted)) {
			continue
		}
		separator := byte(',')
		if !o.started {
			separator, o.started = '{', true
		}
		o.out = append(append(o.out, separator), o.gap...)
		if plain {
			o.out = append(append(append(append(o.out, '"'), prefix...), key...), '"')
		} else {
			o.out, _ = jsontext.AppendQuote(o.out, slices.Concat(prefix, key))
		}
		o.out = appendNumber(append(o.out, ':'), m.value)
		if o.alwaysPoint && m.value == math.Trunc(m.value) {
			o.out = append(o.out, ".0"...)
		}
		if o.to != nil && len(o.out) > pieceBytes {
			o.err = o.flush()
		}
	}
}

const pieceBytes = 64 << 10

func (o *object) flush() error {
	if o.err == nil {
		_, o.err = o.to.Write(o.out)
	}
	o.out = o.out[:0]
	return o.err
}

func (o *object) close() []byte {
	if !o.started {
		return []byte("{}\n")
	}
	return append(append(o.out, o.gap...), "}\n"...)
}

// json returns the members as an object, with gap before each.
func (f *flat) json(gap string) []byte {
	o := object{gap: gap}
	o.write(nil, f, f.members)
	return o.close()
}

func appendNumber(out []byte, value float64) []byte {
	if whole := int64(value); float64(whole) == value {
		return strconv.AppendInt(out, whole, 10)
	}
	return strconv.AppendFloat(out, value, 'f', -1, 64)
}
