package trace

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// This file finds a table's columns by name.

// column is a position in a row, or absent.
type column int

const absent column = -1

// Columns says which header has each column that a file calls something else.
type Columns map[string]string

// Set takes in one NAME=HEADER.
func (c Columns) Set(text string) error {
	name, header, _ := strings.Cut(text, "=")
	name, header = strings.TrimSpace(name), strings.TrimSpace(header)
	if name == "" || header == "" {
		return fmt.Errorf("%.40q is not NAME=HEADER, such as duration_seconds=Runtime", text)
	}
	if earlier := c.headerOf(name); earlier != "" && earlier != header {
		return fmt.Errorf("%s is given as both %.40q and %.40q", name, earlier, header)
	}
	c[name] = header
	return nil
}

func (c Columns) names() []string { return slices.Sorted(maps.Keys(c)) }

// headerOf returns the header that was given for a name, or "".
func (c Columns) headerOf(name string) string {
	for given, header := range c {
		if fold(given) == fold(name) {
			return header
		}
	}
	return ""
}

// takes reports whether a header was given another meaning. That of the roles keeps its own too, as qos must.
func (c Columns) takes(header string) bool {
	for name, given := range c {
		if fold(given) == fold(header) && fold(name) != "role" {
			return true
		}
	}
	return false
}

// fold makes "Submit Time", "submit-time" and "submitTime" the same name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func countNamed(cells, names []string) (n int) {
	for _, name := range names {
		if slices.ContainsFunc(cells, func(cell string) bool { return fold(cell) == fold(name) }) {
			n++
		}
	}
	return n
}

// find returns the columns that have a name.
func (t *table) find(name string) (found []column) {
	if header := t.options.Columns.headerOf(name); header != "" {
		name = header
	} else if t.options.Columns.takes(name) {
		return nil
	}
	for i, cell := range t.header {
		if fold(cell) == fold(name) {
			found = append(found, column(i))
		}
	}
	return found
}

// has reports whether the table has a column of any of the names.
func (t *table) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return len(t.find(name)) > 0 })
}

// optional returns the column of the first of the names that the table has.
func (t *table) optional(names ...string) column {
	first := absent
	for _, name := range names {
		t.known = append(t.known, name)
		found := t.find(name)
		if len(found) > 1 {
			t.fail(fmt.Errorf("the column %s is there twice", name))
		}
		for _, c := range found {
			t.asked[c] = true
			if first == absent {
				first = c
			}
		}
	}
	return first
}

func (t *table) required(name string) column {
	c := t.optional(name)
	if c == absent {
		t.fail(fmt.Errorf("the column %s is missing; the header has %.300q%s", name, strings.Join(t.header, ", "), t.renameAdvice(name)))
	}
	return c
}

func (t *table) renameAdvice(name string) string {
	// Columns are given for a trace, and never for a file of nodes.
	if t.options.Columns == nil {
		return ""
	}
	return fmt.Sprintf("; if it has another name, give --column %s=HEADER", name)
}

// forReplay is a column that a replay needs. It counts as absent where only sizes are wanted.
func (t *table) forReplay(name string) column {
	if t.options.SizesOnly {
		t.pass(name)
		return absent
	}
	return t.required(name)
}

// numbers marks a column as one that can show how the file writes numbers.
func (t *table) numbers(c column) column {
	t.numeric = append(t.numeric, c)
	return c
}

// pass marks columns that belong to a form but play no part in a simulation.
func (t *table) pass(names ...string) { t.optional(names...) }

// checkGivenHeaders refuses a header that was given for a column, but is not in the file.
func (t *table) checkGivenHeaders() {
	for _, name := range t.options.Columns.names() {
		if !t.has(name) {
			t.fail(fmt.Errorf("the column %.40q, which was given for %s, is missing; the header has %.300q",
				t.options.Columns[name], name, strings.Join(t.header, ", ")))
		}
	}
}

// checkGivenNames refuses a name that no reader has looked up, since its column would be lost without a word.
func (t *table) checkGivenNames() error {
	for _, name := range t.options.Columns.names() {
		if countNamed(t.known, []string{name}) == 0 {
			known := slices.Compact(slices.Sorted(slices.Values(t.known)))
			return t.at(t.headerLine, fmt.Errorf("--column: %.40q is not a column of this form, which has %s", name, strings.Join(known, ", ")))
		}
	}
	return nil
}
