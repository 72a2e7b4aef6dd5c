package api

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Amount is how much there is of one resource, as text: a number such as "0.5", ranges such as "[80-90]", or a set
// such as `["a","b"]`. Memory and disk are in MiB. A request may give them a unit, as in "16GiB", and a set as "{a,b}".
type Amount string

// Float returns a plain number, and 0 for any other amount.
func (a Amount) Float() float64 {
	if !a.isNumber() {
		return 0
	}
	number, _ := strconv.ParseFloat(string(a), 64)
	return number
}

func (a Amount) isNumber() bool {
	isDigit := func(b byte) bool { return '0' <= b && b <= '9' }
	return a != "" && isDigit(a[0]) && isDigit(a[len(a)-1]) && jsontext.Value(a).IsValid()
}

// Resources are amounts by name, such as {"gpus": "1", "mem": "4096"}.
type Resources map[string]Amount

// standard are the names that lead a reply, in their order.
var standard = []string{"cpus", "mem", "disk", "gpus"}

func compareNames(a, b string) int {
	// The -1 of any other name becomes the largest.
	return cmp.Or(cmp.Compare(uint(slices.Index(standard, a)), uint(slices.Index(standard, b))), strings.Compare(a, b))
}

// MarshalJSON writes numbers as numbers, sets as arrays, and the rest as strings.
func (r Resources) MarshalJSON() ([]byte, error) {
	names := make([]string, 0, 8)
	for name := range r {
		names = append(names, name)
	}
	slices.SortFunc(names, compareNames)
	out := append(make([]byte, 0, 64), '{')
	for _, name := range names {
		out = r[name].appendJSON(append(appendString(out, name), ':'))
	}
	return append(out, '}'), nil
}

func (a Amount) appendJSON(out []byte) []byte {
	if a.isNumber() || strings.HasPrefix(string(a), `["`) {
		return append(out, a...)
	}
	return appendString(out, string(a))
}

// appendString appends a JSON string, behind a comma if a value goes before it.
func appendString(out []byte, text string) []byte {
	if last := out[len(out)-1]; last != '{' && last != ':' {
		out = append(out, ',')
	}
	// The only error is invalid UTF-8, which comes out as the replacement character.
	out, _ = jsontext.AppendQuote(out, text)
	return out
}

// UnmarshalJSON reads a number, a string, or an array of strings.
func (a *Amount) UnmarshalJSON(data []byte) error {
	switch jsontext.Value(data).Kind() {
	case '0':
		*a = Amount(bytes.TrimSpace(data))
		return nil
	case '"':
		return json.Unmarshal(data, (*string)(a))
	case '[':
		set := jsontext.Value(bytes.Clone(data))
		err := set.Compact()
		*a = Amount(set)
		return err
	default:
		return fmt.Errorf("%.40s is not a number, ranges or a set", data)
	}
}
