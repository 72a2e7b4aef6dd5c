package usage

import (
	"bytes"
	"encoding/csv"
	"maps"
	"slices"
	"strconv"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/internal/sheet"
)

// TasksCSV renders the result of [OfTasks].
func TasksCSV(q Query, groups []Group[Tally]) []byte {
	lines := make([]line, len(groups))
	for i, g := range groups {
		lines[i] = line{append(slices.Clip(g.Values), strconv.Itoa(g.Sum.Tasks)), map[string]float64{}}
		for name, amount := range g.Sum.Resources.All() {
			lines[i].amounts[name] = amount.Float()
		}
	}
	return table(append(slices.Clip(q.GroupBy), "tasks"), "", lines)
}

// HistoryCSV renders the result of [History.Groups].
func HistoryCSV(q Query, groups []Group[resources.Seconds]) []byte {
	lines := make([]line, len(groups))
	for i, g := range groups {
		lines[i] = line{g.Values, g.Sum.Rounded()}
	}
	return table(q.GroupBy, "_seconds", lines)
}

type line struct {
	cells   []string
	amounts map[string]float64
}

// table writes the cells of each line under the headings, and then a column for each resource.
func table(headings []Dimension, unit string, lines []line) []byte {
	names := resourceNames(lines)
	var out bytes.Buffer
	var row []string
	for _, heading := range headings {
		row = append(row, sheet.Text(string(heading)))
	}
	for _, name := range names {
		row = append(row, sheet.Text(name+unit))
	}
	// A buffer takes every write.
	w := csv.NewWriter(&out)
	_ = w.Write(row)
	for _, l := range lines {
		row = row[:0]
		for _, cell := range l.cells {
			row = append(row, sheet.Text(cell))
		}
		for _, name := range names {
			row = append(row, strconv.FormatFloat(l.amounts[name], 'f', -1, 64))
		}
		_ = w.Write(row)
	}
	w.Flush()
	return out.Bytes()
}

// resourceNames always has the standard names, so that their columns stay put from one report to the next.
func resourceNames(lines []line) []string {
	standard, others := resources.StandardNames(), map[string]float64{}
	for _, l := range lines {
		maps.Copy(others, l.amounts)
	}
	for _, name := range standard {
		delete(others, name)
	}
	return append(standard, slices.Sorted(maps.Keys(others))...)
}
