package runner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/allot/allot/api"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheTailIsTheLastLines(t *testing.T) {
	// The search goes by blocks of 64 KiB, so these put line breaks on both sides of an edge.
	long := strings.Repeat("x", 64<<10-2)
	for _, text := range []string{"", "\n", "a", "a\n", "\n\n\n", "a\nb\nc", "\na\n\nb\n", "a\n" + long + "\n", "a\nx" + long + "\n", "a\nxx" + long + "\n", long + long + "\nb\n" + long + long} {
		var lines []string
		for line := range strings.Lines(text) {
			lines = append(lines, line)
		}
		for count := range len(lines) + 2 {
			want := len(strings.Join(lines[:max(len(lines)-count, 0)], ""))
			if got, err := startOfTail(strings.NewReader(text), int64(len(text)), count); got != int64(want) || err != nil {
				t.Errorf("the last %d lines of %.20q (%d bytes) start at %d (%v), want %d", count, text, len(text), got, err, want)
			}
		}
	}
}

func TestTheTailOfAHugeLineIsCut(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)
	defer func() { _ = file.Close() }()
	const size = 1<<30 + 5
	check(t, file.Truncate(size))
	if got, err := startOfTail(file, size, 1); got != size-longestTail || err != nil {
		t.Errorf("it starts %d bytes before the end (%v)", size-got, err)
	}
}

func TestAPartOfALog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	check(t, os.WriteFile(path, []byte("one\ntwo\n"), 0o600))
	file, err := os.Open(path)
	check(t, err)
	defer func() { _ = file.Close() }()
	for _, c := range []struct {
		name   string
		read   api.LogRead
		offset int64
		data   string
	}{
		{"up to the limit", api.LogRead{Offset: 1, Limit: 4}, 1, "ne\nt"},
		{"a tail", api.LogRead{Tail: new(1), Limit: 100}, 4, "two\n"},
		{"of a file that was cut shorter", api.LogRead{Offset: 50, Limit: 100}, 8, ""},
	} {
		if part, err := readPart(file, c.read); err != nil || part.Size != 8 || part.Offset != c.offset || string(part.Data) != c.data {
			t.Errorf("%s: got %+v (%v), want %q at %d", c.name, part, err, c.data, c.offset)
		}
	}
}
