package trace

import (
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/allot/allot/internal/resources"
)

// This file notes what is valid, but more often a slip than meant.

func (b *builder) noteSimilar(kind string, names iter.Seq[string]) {
	seen := map[string]string{}
	for _, name := range slices.Compact(slices.Sorted(names)) {
		looks := strings.ToLower(strings.TrimRight(norm.NFKC.String(name), ".,;"))
		if other, ok := seen[looks]; ok {
			b.note(fmt.Sprintf("%.40q and %.40q are two %s, although they look alike", other, name, kind))
		}
		seen[looks] = name
	}
}

func (b *builder) users() iter.Seq[string] {
	users := map[string]bool{}
	for _, job := range b.Jobs {
		users[job.User] = true
	}
	return maps.Keys(users)
}

func (b *builder) noteSerialDates() {
	// A spreadsheet counts days from 1900, so these are the years from 2009 to 2064.
	const first, last = 40_000 * time.Second, 60_000 * time.Second
	if !slices.ContainsFunc(b.Batches, func(batch Batch) bool { return batch.Submit < first || batch.Submit > last }) {
		b.note("its times are read as seconds, but look like a spreadsheet's day numbers; if they are, format them as dates")
	}
}

func (b *builder) noteCompactDates() {
	isNoDate := func(batch Batch) bool {
		day, err := time.Parse("20060102", strconv.FormatFloat(batch.Submit.Seconds(), 'f', -1, 64))
		return err != nil || day.Year() < 1970 || day.Year() > 2150
	}
	if !b.dated && !slices.ContainsFunc(b.Batches, isNoDate) {
		b.note("its times are read as seconds, but look like dates without dashes; if they are, write them as 2030-12-31")
	}
}

// noteRoundedTime is given a time as it is written. A spreadsheet saves a long number as it shows it: 1.9E+09.
func (b *builder) noteRoundedTime(text string) {
	if strings.Contains(text, "E+") {
		b.note(`some of its times have an "E+", so a spreadsheet may have rounded them; if so, format them as whole numbers`)
	}
}

// resourceWords matches the folded headings that people give to cpus, mem, disk and gpus, in that order.
var resourceWords = regexp.MustCompile(`^(?:num|n|req)?(?:(v?cpu|v?core)|(mem|ram)|(disk|storage)|(gpu))(?:ory|s)?(?:count|[kmgt]i?b|[(\[].*)?$`)

// resourceHint says how to rename an ignored column that seems to have a resource that the file lacks.
func (t *table) resourceHint(heading string) string {
	if parts := resourceWords.FindStringSubmatch(fold(heading)); parts != nil {
		if name := resources.StandardNames()[slices.IndexFunc(parts[1:], isFilled)]; !t.has(name) {
			return " (to count it, name it " + name + unitAdvice(name) + ")"
		}
	}
	return ""
}

func unitAdvice(resource string) string {
	if resource == resources.Mem || resource == resources.Disk {
		return ", with values in MiB or with a unit"
	}
	return ""
}

func (r *nodeReader) noteSumRow() {
	// A spreadsheet sums the rows, or the rows times their counts.
	var rows, nodes resources.Scalars
	last, above := &r.nodes[len(r.nodes)-1], 0
	for ; r.nodes[above].Line != last.Line; above++ {
		size := &r.nodes[above].Resources.Unreserved.Scalars
		nodes.Add(size)
		if r.nodes[above].Line != r.nodes[above+1].Line {
			rows.Add(size)
		}
	}
	size := &last.Resources.Unreserved.Scalars
	if above > 1 && (size.Equal(&nodes) || size.Equal(&rows) && r.nodes[0].Line != r.nodes[above-1].Line) {
		r.note(fmt.Sprintf("line %d is read as a node, but is the sum of those above it; if it is a row of totals, remove it", last.Line))
	}
}

// noteShortClock notes a length of time such as 05:00, which is five minutes to Slurm and five hours to a spreadsheet.
func (r *row) noteShortClock(c column) {
	if strings.Contains(r.text(c), ":") && minutesFirst.MatchString(r.text(c)) {
		r.table.noteLine(r.line, r.table.header[c]+": a time such as 05:00 is read as minutes and seconds; if it has hours, write 05:00:00")
	}
}
