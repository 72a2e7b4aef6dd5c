package trace

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxUnpackedBytes = 2 << 30
	maxNotes         = 20
)

// source is the text of one file.
type source struct {
	path  string
	text  []byte
	notes []string
	// repeats has the notes about lines, by their text.
	repeats map[string]*repeat
	// lines counts the line ends before the offset counted.
	lines, counted int
}

func open(path string) (*source, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return newSource(path, data)
}

func newSource(path string, data []byte) (s *source, err error) {
	s = &source{path: path, repeats: map[string]*repeat{}}
	if bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		data, err = unpack(data)
		if err != nil {
			return nil, fmt.Errorf("%s: cannot unpack it: %w", path, err)
		}
	}
	s.text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if at := bytes.IndexByte(s.text, 0); at >= 0 {
		return nil, s.at(s.lineOf(at), errors.New("this is not a text file; save it as CSV or JSON in UTF-8"))
	}
	if !utf8.Valid(s.text) {
		// Every byte has a meaning in this encoding, so it cannot fail.
		s.text, _ = charmap.Windows1252.NewDecoder().Bytes(s.text)
		s.note("is not UTF-8, and is read as Windows-1252")
	}
	if bytes.Contains(s.text, []byte("\r")) {
		s.text = lineEnd.ReplaceAllLiteral(s.text, []byte("\n"))
	}
	return s, nil
}

var lineEnd = regexp.MustCompile(`\r+\n|\r`)

func unpack(data []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	data, err = io.ReadAll(io.LimitReader(r, maxUnpackedBytes))
	if len(data) == maxUnpackedBytes {
		return nil, fmt.Errorf("it has more than %d bytes", maxUnpackedBytes)
	}
	return data, err
}

var jsonStart = regexp.MustCompile(`^\s*(\{|\[\s*[{\]])`)

func (s *source) isJSON() bool { return jsonStart.Match(s.text) }

// lineOf returns the line of an offset. It is quick for offsets that rise.
func (s *source) lineOf(offset int) int {
	offset = min(offset, len(s.text))
	if offset < s.counted {
		s.lines, s.counted = 0, 0
	}
	s.lines += bytes.Count(s.text[s.counted:offset], []byte("\n"))
	s.counted = offset
	return s.lines + 1
}

func (s *source) at(line int, err error) error { return At(s.path, line, err) }

// At says where in a file an error has its cause. It returns nil for no error.
func At(path string, line int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: line %d: %w", path, line, err)
}

func (s *source) empty(things string) error {
	err := s.at(1, fmt.Errorf("the file has no %s", things))
	if len(s.notes) > 0 {
		err = fmt.Errorf("%w\n%s", err, strings.Join(s.notes, "\n"))
	}
	return err
}

func (s *source) note(text string) {
	if len(s.notes) >= maxNotes {
		text = "has more to note than is shown"
	}
	text = s.path + ": " + text
	if !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}

// repeat is the lines that share one note, which is at the position note.
type repeat struct{ note, firstLine, more int }

// noteLine notes something about a line. Lines with the same text share a note, which counts them.
func (s *source) noteLine(line int, text string) {
	r := s.repeats[text]
	if r == nil {
		s.repeats[text] = &repeat{note: len(s.notes), firstLine: line}
		s.notes = append(s.notes, fmt.Sprintf("%s: line %d: %s", s.path, line, text))
		return
	}
	r.more++
	s.notes[r.note] = fmt.Sprintf("%s: line %d and %d more: %s", s.path, r.firstLine, r.more, text)
}
