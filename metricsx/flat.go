package metricsx

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// flat collects the members of a flat JSON object. All keys share one buffer,
// since a large cluster has hundreds of thousands.
type flat struct {
	keys    []byte
	members []member
}

type member struct {
	start, end int
	value      float64
}

func (f *flat) key(m member) []byte { return f.keys[m.start:m.end] }

// pattern is the name of a metric split at its placeholders: text, placeholder, text and so on.
type pattern []string

func compile(name string) pattern { return strings.Split(strings.ReplaceAll(name, ">", "<"), "<") }

// add appends a member whose key is prefix and then p filled in from s.
func (f *flat) add(prefix []byte, p pattern, s series, value float64) {
	start := len(f.keys)
	f.keys = append(f.keys, prefix...)
	for i, part := range p {
		switch {
		case i%2 == 0:
		case part == "role":
			part = s.role
		case part == "resource":
			part = s.resource
		default:
			part = s.detail
		}
		f.keys = append(f.keys, part...)
	}
	f.members = append(f.members, member{start, len(f.keys), value})
}

// sort orders the members by key, and sums those that have the same.
func (f *flat) sort() {
	slices.SortFunc(f.members, func(a, b member) int { return bytes.Compare(f.key(a), f.key(b)) })
	merged := f.members[:0]
	for _, m := range f.members {
		if last := len(merged) - 1; last >= 0 && bytes.Equal(f.key(merged[last]), f.key(m)) {
			merged[last].value += m.value
		} else {
			merged = append(merged, m)
		}
	}
	f.members = merged
}

// json returns the members whose keys start with prefix as an object, one to a line.
func (f *flat) json(prefix string) []byte {
	out := append(make([]byte, 0, len(f.keys)+16*len(f.members)+4), '{')
	for _, m := range f.members {
		if key := f.key(m); len(key) >= len(prefix) && string(key[:len(prefix)]) == prefix {
			if len(out) > 1 {
				out = append(out, ',')
			}
			// Roles and resource names are valid UTF-8, and framework names are encoded.
			out, _ = jsontext.AppendQuote(append(out, '\n'), key)
			out = appendNumber(append(out, ':'), m.value)
		}
	}
	return append(out, "\n}\n"...)
}

func appendNumber(out []byte, value float64) []byte {
	if whole := int64(value); float64(whole) == value {
		return strconv.AppendInt(out, whole, 10)
	}
	return strconv.AppendFloat(out, value, 'f', -1, 64)
}
