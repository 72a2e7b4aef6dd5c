package trace

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/allot/allot/internal/resources"
)

// This file reads what sets nodes of one size apart: their attributes and their disabled GPUs.

type traitColumns struct {
	attributes map[string]column
	disabled   column
}

func (t *table) traitColumns() traitColumns {
	attributes := map[string]column{}
	add := func(name string, c column) {
		if _, twice := attributes[name]; twice {
			t.fail(fmt.Errorf("two columns give the attribute %.40s", name))
		}
		attributes[name] = c
	}
	for _, name := range []string{modelAttribute, resources.ModelAttribute} {
		if c := t.optional(name); c != absent {
			add(name, c)
		}
	}
	for _, cell := range t.header {
		if prefix, name, ok := strings.Cut(cell, ":"); ok && fold(prefix) == "attribute" {
			if strings.TrimSpace(name) == "" {
				t.fail(fmt.Errorf("the column %s needs a name, as in attribute:rack", cell))
			}
			add(spelling(prefix, strings.TrimSpace(name), []string{resources.ModelAttribute}), t.optional(cell))
		}
	}
	// Quotas know the model by one name and Alibaba's pods by the other, so one column serves for both.
	alibabas, hasAlibabas := attributes[modelAttribute]
	if own, hasOwn := attributes[resources.ModelAttribute]; hasOwn && !hasAlibabas {
		attributes[modelAttribute] = own
	} else if hasAlibabas && !hasOwn {
		attributes[resources.ModelAttribute] = alibabas
	}
	return traitColumns{attributes, t.optional("disabled_gpus")}
}

func (columns traitColumns) of(r *row) Node {
	node := Node{Line: r.line, DisabledGPUs: r.devices(columns.disabled)}
	for name, c := range columns.attributes {
		if r.text(c) == "" {
			continue
		}
		if node.Attributes == nil {
			node.Attributes = map[string]string{}
		}
		node.Attributes[name] = r.text(c)
	}
	return node
}

// wholeWithComma matches a whole number as a spreadsheet with a decimal comma may save it.
var wholeWithComma = regexp.MustCompile(`^\d+,0+$`)

// devices reads a list of indices.
func (r *row) devices(c column) (indices []int) {
	if wholeWithComma.MatchString(r.text(c)) {
		r.check(c, fmt.Errorf("%.40q may be one GPU or two; write whole numbers split by |", r.text(c)))
	}
	for text := range strings.FieldsFuncSeq(r.text(c), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("|,;[]", r) }) {
		n, err := parseNumber(text)
		r.check(c, err)
		index, err := wholeNumber(n, 0, resources.MaxDevices-1)
		r.check(c, err)
		indices = append(indices, index)
	}
	return indices
}

// attributeNames reads a list of attributes, and spells them as the cluster does.
func (r *row) attributeNames(c column) []string {
	names, inCluster := r.list(c), r.table.options.Attributes
	for n, name := range names {
		if inCluster == nil || slices.Contains(inCluster, name) {
			continue
		}
		if i := slices.IndexFunc(inCluster, func(known string) bool { return fold(known) == fold(name) }); i >= 0 {
			names[n] = inCluster[i]
		} else {
			r.table.noteLine(r.line, fmt.Sprintf("%s: no node has the attribute %.40q; give the nodes a column attribute:NAME", r.table.header[c], name))
		}
	}
	return names
}
