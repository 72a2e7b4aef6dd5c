package resources

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxRangeEnd keeps every bound exact as a JSON number, and every size clear of overflow.
	maxRangeEnd = 1 << 53
	// maxItems bounds the ranges, or the set members, of one resource in one input.
	maxItems = 10_000
)

// Range is the whole numbers from Begin to End, both included.
type Range struct {
	Begin uint64 `json:"begin"`
	End   uint64 `json:"end"`
}

// ranges is sorted, and no two of its members overlap or touch.
type ranges []Range

// parseRanges reads "[1-5, 80]".
func parseRanges(text string) (ranges, error) {
	parts, err := splitList(text, "[", "]")
	if err != nil {
		return nil, err
	}
	list := make(ranges, len(parts))
	for i, part := range parts {
		first, last, isPair := strings.Cut(part, "-")
		if !isPair {
			last = first
		}
		list[i], err = parseRange(first, last, part)
		if err != nil {
			return nil, err
		}
	}
	return list.union(nil), nil
}

// parseRange reads the two bounds of the range that was written as text.
func parseRange(first, last, text string) (Range, error) {
	begin, beginErr := strconv.ParseUint(strings.TrimSpace(first), 10, 64)
	end, endErr := strconv.ParseUint(strings.TrimSpace(last), 10, 64)
	switch {
	case beginErr != nil || endErr != nil:
		return Range{}, fmt.Errorf("%.40q is not a range of whole numbers, such as 31000-31009", text)
	case begin > end:
		return Range{}, fmt.Errorf("the range %d-%d ends before it begins", begin, end)
	case end > maxRangeEnd:
		return Range{}, fmt.Errorf("the range %d-%d ends above the largest bound, %d", begin, end, maxRangeEnd)
	}
	return Range{begin, end}, nil
}

// splitList returns the trimmed, comma-separated members between two brackets.
func splitList(text, opening, closing string) ([]string, error) {
	inner, ok := strings.CutSuffix(strings.TrimPrefix(text, opening), closing)
	switch {
	case !ok || strings.ContainsAny(inner, "[]{}"):
		return nil, fmt.Errorf("the brackets of %.40q do not match", text)
	case strings.TrimSpace(inner) == "":
		return nil, nil
	}
	parts := strings.Split(inner, ",")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return parts, nil
}

func (r ranges) union(o ranges) ranges {
	all := slices.Concat(r, o)
	slices.SortFunc(all, func(a, b Range) int { return cmp.Compare(a.Begin, b.Begin) })
	out := all[:0]
	for _, next := range all {
		if last := len(out) - 1; last >= 0 && next.Begin <= out[last].End+1 {
			out[last].End = max(out[last].End, next.End)
		} else {
			out = append(out, next)
		}
	}
	return out
}

func (r ranges) without(o ranges) ranges {
	var out ranges
	for _, rest := range r {
		for len(o) > 0 && o[0].End < rest.Begin {
			o = o[1:]
		}
		for _, cut := range o {
			if cut.Begin > rest.End {
				break
			}
			if cut.Begin > rest.Begin {
				out = append(out, Range{rest.Begin, cut.Begin - 1})
			}
			rest.Begin = cut.End + 1
		}
		if rest.Begin <= rest.End {
			out = append(out, rest)
		}
	}
	return out
}

func (r ranges) size() uint64 {
	var n uint64
	for _, x := range r {
		n += x.End - x.Begin + 1
	}
	return n
}

// first returns the n lowest numbers, or all if there are fewer.
func (r ranges) first(n uint64) ranges {
	var out ranges
	for ; n > 0 && len(r) > 0; r = r[1:] {
		take := min(n, r[0].End-r[0].Begin+1)
		out = append(out, Range{r[0].Begin, r[0].Begin + take - 1})
		n -= take
	}
	return out
}

func (r ranges) append(b []byte) []byte {
	b = append(b, '[')
	for i, x := range r {
		if i > 0 {
			b = append(b, ", "...)
		}
		b = strconv.AppendUint(b, x.Begin, 10)
		b = strconv.AppendUint(append(b, '-'), x.End, 10)
	}
	return append(b, ']')
}
