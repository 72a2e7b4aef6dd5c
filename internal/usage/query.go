// Package usage sums tasks, and their use over time, into groups. It works on
// records that the store has handed out, and so needs no lock.
package usage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/allot/allot/internal/resources"
)

// Dimension is something to group or filter by, such as "role" or "label:team".
type Dimension string

// The dimensions that take no key.
const (
	Role      Dimension = "role"
	Framework Dimension = "framework"
	User      Dimension = "user"
	GPUModel  Dimension = "gpu_model"
	Agent     Dimension = "agent"
	State     Dimension = "state"
	Type      Dimension = "type"
	Day       Dimension = "day"
)

// The prefixes of the dimensions that take a key.
const (
	Label     = "label:"
	Attribute = "attribute:"
)

// maxDimensions bounds the size of a group's key.
const maxDimensions = 16

// Query selects rows and says how to group them.
type Query struct {
	GroupBy []Dimension
	// Filters has the values that pass, for each dimension that is filtered. A role covers its subtree.
	Filters map[Dimension][]string
}

// reader returns a row's value in one dimension, which is empty if it has none.
type reader[Row any] func(*Row) string

// source is a kind of row, with the dimensions that it has.
type source[Row any] struct {
	// reader returns nil for a dimension that the rows lack.
	reader func(Dimension) reader[Row]
	names  string
}

func (s source[Row]) check(dimensions []Dimension) error {
	if len(dimensions) > maxDimensions {
		return fmt.Errorf("is past the limit of %d names", maxDimensions)
	}
	for i, d := range dimensions {
		if s.reader(d) == nil {
			return fmt.Errorf("%.40q is not one of %s", d, s.names)
		}
		if slices.Contains(dimensions[:i], d) {
			return fmt.Errorf("%.40q is given twice", d)
		}
	}
	return nil
}

// grouping finds the group of each row.
type grouping[Row, Sum any] struct {
	key     []reader[Row]
	filters []func(*Row) bool
	groups  map[string]*Group[Sum]
	scratch []byte
}

// Group is the sum of the rows that have the same values, which are in the order of [Query.GroupBy].
type Group[Sum any] struct {
	Values []string
	Sum    Sum
}

func newGrouping[Row, Sum any](s source[Row], q Query) *grouping[Row, Sum] {
	g := &grouping[Row, Sum]{groups: map[string]*Group[Sum]{}}
	for _, d := range q.GroupBy {
		g.key = append(g.key, s.reader(d))
	}
	for d, values := range q.Filters {
		read := s.reader(d)
		g.filters = append(g.filters, func(row *Row) bool {
			value := read(row)
			return slices.ContainsFunc(values, func(want string) bool { return value == want || d == Role && resources.InSubtree(value, want) })
		})
	}
	return g
}

// sumOf returns the sum that a row adds to, or nil if the row is filtered out.
func (g *grouping[Row, Sum]) sumOf(row *Row) *Sum {
	for _, passes := range g.filters {
		if !passes(row) {
			return nil
		}
	}
	g.scratch = g.scratch[:0]
	for _, read := range g.key {
		g.scratch = resources.AppendText(g.scratch, read(row))
	}
	group := g.groups[string(g.scratch)]
	if group == nil {
		group = &Group[Sum]{}
		for _, read := range g.key {
			group.Values = append(group.Values, read(row))
		}
		g.groups[string(g.scratch)] = group
	}
	return &group.Sum
}

func (g *grouping[Row, Sum]) sorted() []Group[Sum] {
	groups := make([]Group[Sum], 0, len(g.groups))
	for _, group := range g.groups {
		groups = append(groups, *group)
	}
	slices.SortFunc(groups, func(a, b Group[Sum]) int { return slices.Compare(a.Values, b.Values) })
	return groups
}

// Key names the values of one of the query's groups.
func (q Query) Key(values []string) map[Dimension]string {
	key := make(map[Dimension]string, len(values))
	for i, d := range q.GroupBy {
		key[d] = values[i]
	}
	return key
}

func (d Dimension) keyAfter(prefix string) (key string, ok bool) {
	key, ok = strings.CutPrefix(string(d), prefix)
	return key, ok && key != ""
}
