package terminal

import (
	"bufio"
	"slices"
	"strings"
)

// Column describes one column of a [Table].
type Column struct {
	Title string
	// Right aligns it as numbers are.
	Right bool
	// Whole keeps it from being cut or left out, for what is typed into the next command.
	Whole bool
	// Spare makes it one of the first to be left out of a narrow terminal.
	Spare bool
	// Optional leaves it out if all its cells are empty.
	Optional bool
	// Colour chooses the colour of a cell, and may be nil.
	Colour func(cell string) Colour
}

// Table is rows of text under titles. Its cells may hold anything that a user wrote.
type Table struct {
	Columns []Column
	rows    [][]string
}

// Add appends a row, which has a cell for each column.
func (t *Table) Add(cells ...string) {
	for i, cell := range cells {
		cells[i] = Safe(cell)
	}
	t.rows = append(t.rows, cells)
}

const (
	gap = 2
	// narrowest is the least that still tells cells apart.
	narrowest = 8
)

// widths returns the room of each column, which is 0 for one that is left out.
func (t *Table) widths(limit int) []int {
	widths := make([]int, len(t.Columns))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], textWidth(cell))
		}
	}
	for i, column := range t.Columns {
		if widths[i] > 0 || !column.Optional {
			widths[i] = max(widths[i], textWidth(Safe(column.Title)), 1)
		}
	}
	for {
		cut := slices.Clone(widths)
		if limit == 0 || t.narrow(cut, limit) || !t.leaveOut(widths) {
			return cut
		}
	}
}

func lineWidth(widths []int) int {
	total := -gap
	for _, w := range widths {
		if w > 0 {
			total += w + gap
		}
	}
	return total
}

// narrow takes from the widest columns of text, and reports whether a line then fits. A number that is cut would mislead.
func (t *Table) narrow(widths []int, limit int) bool {
	for lineWidth(widths) > limit {
		widest := -1
		for i, column := range t.Columns {
			if !column.Whole && !column.Right && widths[i] > narrowest && (widest < 0 || widths[i] >= widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			return false
		}
		widths[widest]--
	}
	return true
}

// leaveOut drops the last spare column, or else the last that may go.
func (t *Table) leaveOut(widths []int) bool {
	last := -1
	for i, column := range t.Columns {
		if !column.Whole && widths[i] > 0 && (last < 0 || column.Spare || !t.Columns[last].Spare) {
			last = i
		}
	}
	if last >= 0 {
		widths[last] = 0
	}
	return last >= 0
}

// Print writes the table. An empty cell shows as a dash, so that every line has every column.
func (t *Table) Print(s Screen) error {
	widths, out := t.widths(s.Width), bufio.NewWriter(s)
	titles := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		titles[i] = Safe(column.Title)
	}
	for n, row := range slices.Concat([][]string{titles}, t.rows) {
		var line strings.Builder
		for i, column := range t.Columns {
			if widths[i] == 0 {
				continue
			}
			colour := Plain
			if n == 0 {
				colour = Bold
			} else if column.Colour != nil {
				colour = column.Colour(row[i])
			}
			line.WriteString(s.cell(row[i], widths[i], column.Right, colour))
		}
		// The writer keeps its first error for Flush.
		_, _ = out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return out.Flush()
}

func (s Screen) cell(text string, width int, right bool, colour Colour) string {
	if text == "" {
		text = "-"
	}
	text = shorten(text, width)
	padding := width - textWidth(text)
	if right {
		return strings.Repeat(" ", padding) + s.paint(text, colour) + strings.Repeat(" ", gap)
	}
	return s.paint(text, colour) + strings.Repeat(" ", padding+gap)
}
