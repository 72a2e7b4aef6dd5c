package trace

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allot/allot/internal/resources"
)

// row reads the cells of one line. It keeps the first fault, so that a reader need not check each cell.
type row struct {
	table *table
	cells []string
	line  int
	fault error
}

func (r *row) checkWidth() error {
	header := r.table.header
	if len(r.cells) > len(header) && slices.ContainsFunc(r.cells[len(header):], isFilled) {
		return fmt.Errorf("the row has %d cells and the header %d; put quotes around a value that contains %q", len(r.cells), len(header), r.table.delimiter)
	}
	if len(r.cells) < len(header) && slices.ContainsFunc(header[len(r.cells):], isFilled) {
		r.table.note("some rows are shorter than the header, and their last cells count as empty")
	}
	return nil
}

func (r *row) check(c column, err error) {
	if err != nil && r.fault == nil {
		r.fault = fmt.Errorf("%s: %w", r.table.header[c], err)
	}
}

func (r *row) text(c column) string {
	if c == absent || int(c) >= len(r.cells) {
		return ""
	}
	return r.cells[c]
}

// filled refuses an empty cell, if the table has the column.
func (r *row) filled(c column) string {
	if c != absent && r.text(c) == "" {
		r.check(c, errors.New("the cell is empty"))
	}
	return r.text(c)
}

// decimal returns a cell with any number in it spelt as Go spells it.
func (r *row) decimal(c column) string {
	text, err := r.table.respell(r.text(c))
	r.check(c, err)
	return text
}

// number returns 0 for an empty cell.
func (r *row) number(c column) float64 {
	if r.text(c) == "" {
		return 0
	}
	n, err := parseNumber(r.decimal(c))
	r.check(c, err)
	return n
}

func (r *row) whole(c column, otherwise, least, most int) int {
	if r.text(c) == "" {
		return otherwise
	}
	n, err := wholeNumber(r.number(c), least, most)
	r.check(c, err)
	return n
}

func (r *row) seconds(c column) time.Duration {
	r.filled(c)
	span, err := spanOf(r.number(c), time.Second)
	r.check(c, err)
	return span
}

// amount reads a resource as the API does, units included.
func (r *row) amount(c column, name string) resources.Quantity {
	if r.text(c) == "" {
		return 0
	}
	q, err := parseAmount(name, r.decimal(c))
	r.check(c, err)
	return q
}

// thousandths reads an amount that is given in thousandths.
func (r *row) thousandths(c column) resources.Quantity {
	r.filled(c)
	return resources.Quantity(r.whole(c, 0, 0, math.MaxInt32))
}

func (r *row) flag(c column) bool {
	switch strings.ToLower(r.text(c)) {
	case "true", "t", "yes", "y", "1", "1.0", "1,0", "x", "on":
		return true
	case "", "false", "f", "no", "n", "0", "0.0", "0,0", "off":
	default:
		r.check(c, fmt.Errorf("%.40q is neither true nor false", r.text(c)))
	}
	return false
}

// list reads values that are split by bars, commas or semicolons.
func (r *row) list(c column) []string {
	if r.text(c) == "" {
		return nil
	}
	values := strings.FieldsFunc(r.text(c), func(r rune) bool { return r == '|' || r == ',' || r == ';' })
	trimAll(values)
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}

func parseNumber(text string) (float64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) || strings.ContainsAny(text, "xX") {
		return 0, fmt.Errorf("%.40q is not a number", text)
	}
	return n, nil
}

func wholeNumber(n float64, least, most int) (int, error) {
	if n != math.Trunc(n) || n < float64(least) || n > float64(most) {
		return least, fmt.Errorf("%v is not a whole number from %d to %d", n, least, most)
	}
	return int(n), nil
}

// spanOf rounds to microseconds, which is as fine as a float carries seconds since 1970.
func spanOf(n float64, unit time.Duration) (time.Duration, error) {
	switch {
	case n < 0:
		return 0, fmt.Errorf("%v is negative", n)
	case n*float64(unit) > float64(maxSpan):
		return 0, fmt.Errorf("%.0f is more than 80 years; is it in the right unit?", n)
	}
	return time.Duration(math.Round(n*float64(unit/time.Microsecond))) * time.Microsecond, nil
}

func parseAmount(name, text string) (resources.Quantity, error) {
	// The common case skips the API's parser, which a million rows would feel.
	if n, err := parseNumber(text); err == nil && (n == 0 || n >= 0.001 && n <= resources.MaxAmount.Float()) {
		return resources.FromFloat(n), nil
	}
	if strings.ContainsAny(text, ";[{") {
		return 0, fmt.Errorf("%.40q is not a number", text)
	}
	in, err := resources.ParseText(name + ":" + text)
	if fault, ok := errors.AsType[*resources.Error](err); ok {
		return 0, fault.Reason
	}
	amounts, _ := in.Scalars()
	return amounts.Get(name), err
}
