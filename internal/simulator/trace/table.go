package trace

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// table is a CSV file whose header has been found.
type table struct {
	*source
	options   Options
	delimiter rune
	// body is the text from the header on, which is on the line headerLine.
	body       []byte
	headerLine int
	header     []string
	// asked marks the columns that a reader has looked up, and numeric lists those with numbers.
	asked   []bool
	numeric []column
	// known lists the names that were looked up.
	known []string
	fault error
}

var errNoHeader = errors.New("this is neither JSON nor a CSV file whose header has columns")

// newTable takes for the header the first line that has the most of the given names, whatever splits them.
func newTable(src *source, options Options, names ...string) (*table, error) {
	const linesSearched = 50
	t := &table{source: src, options: options}
	wanted := slices.AppendSeq(slices.Clone(names), maps.Values(options.Columns))
	most, offset, number := 0, 0, 0
	for line := range bytes.Lines(src.text) {
		number++
		if number > linesSearched {
			break
		}
		for _, delimiter := range ",;\t|" {
			cells, _ := newReader(line, delimiter).Read()
			trimAll(cells)
			if n := countNamed(cells, wanted); n > most {
				most = n
				t.delimiter = delimiter
				t.body = src.text[offset:]
				t.headerLine = number
				t.header = cells
			}
		}
		offset += len(line)
	}
	if most == 0 {
		return nil, src.at(1, fmt.Errorf("%w such as %s", errNoHeader, strings.Join(names[:4], ", ")))
	}
	t.asked = make([]bool, len(t.header))
	t.checkGivenHeaders()
	return t, t.fault
}

// quotedCell includes the padding around the quotes, which encoding/csv refuses.
var quotedCell = regexp.MustCompile(`[ \x{a0}]*("(?:[^"]|"")*")[ \x{a0}]*`)

func newReader(text []byte, delimiter rune) *csv.Reader {
	if bytes.Contains(text, []byte(`"`)) {
		text = quotedCell.ReplaceAll(text, []byte("$1"))
	}
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma = delimiter
	r.FieldsPerRecord = -1
	r.ReuseRecord = true
	return r
}

func trimAll(cells []string) {
	for i, cell := range cells {
		cells[i] = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
	}
}

// addQuotes is for a form that never quotes its cells, so that a quote is text, and the named columns may
// contain the delimiter. It puts in the quotes that the form lacks, unless a spreadsheet has saved the file since.
func (t *table) addQuotes(freeText ...string) {
	if t.delimiter != '|' || bytes.HasPrefix(bytes.TrimSpace(t.body), []byte(`"`)) {
		return
	}
	var free []column
	for _, name := range freeText {
		free = append(free, t.find(name)...)
	}
	var body bytes.Buffer
	w := csv.NewWriter(&body)
	w.Comma = t.delimiter
	for line := range bytes.Lines(t.body) {
		cells := strings.Split(strings.TrimSuffix(string(line), "\n"), "|")
		// With two such columns, there is no telling which has the extra cells.
		if extra := len(cells) - len(t.header); extra > 0 && len(free) == 1 {
			at := int(free[0])
			cells = slices.Replace(cells, at, at+extra+1, strings.Join(cells[at:at+extra+1], "|"))
		}
		// Writing to memory cannot fail.
		_ = w.Write(cells)
	}
	w.Flush()
	t.body = body.Bytes()
}

// mostRows is how many rows to make room for.
func (t *table) mostRows() int {
	const shortestRow = 10
	return min(bytes.Count(t.body, []byte("\n")), len(t.body)/shortestRow)
}

func (t *table) fail(err error) {
	if t.fault == nil {
		t.fault = t.at(t.headerLine, err)
	}
}

// read calls visit for each row, once the columns have been looked up.
func (t *table) read(visit func(*row) error) error {
	if err := cmp.Or(t.checkGivenNames(), t.fault); err != nil {
		return err
	}
	var ignored []string
	for i, name := range t.header {
		if !t.asked[i] && name != "" {
			ignored = append(ignored, fmt.Sprintf("%.40q%s", name, t.resourceHint(name)))
		}
	}
	if len(ignored) > 0 {
		t.note("these columns are ignored: " + strings.Join(ignored, ", "))
	}
	return t.scan(func(r *row) error {
		if err := r.checkWidth(); err != nil {
			return err
		}
		if strings.HasPrefix(r.cells[0], "#") {
			t.note(`some rows start with "#" and are read as data; a comment starts with "# "`)
		}
		if err := visit(r); r.fault == nil {
			return err
		}
		return r.fault
	})
}

// scan calls visit for each row that has data.
func (t *table) scan(visit func(*row) error) error {
	reader, r := newReader(t.body, t.delimiter), &row{table: t}
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return t.at(t.headerLine+syntax.StartLine-1, syntax.Err)
		}
		trimAll(cells)
		if !slices.ContainsFunc(cells, isFilled) || slices.Equal(cells, t.header) || t.isComment(cells) {
			continue
		}
		line, _ := reader.FieldPos(0)
		r.cells, r.line = cells, t.headerLine+line-1
		if err := visit(r); err != nil {
			return t.at(r.line, err)
		}
	}
}

// isComment leaves a note if the row could be data too, since an id may start with "#".
func (t *table) isComment(cells []string) bool {
	if !strings.HasPrefix(cells[0], "#") {
		return false
	}
	if !slices.ContainsFunc(cells[1:], isFilled) {
		return true
	}
	if strings.HasPrefix(cells[0], "# ") {
		t.note(`the rows that start with "# " are left out as comments`)
		return true
	}
	return false
}

func isFilled(cell string) bool { return cell != "" }
