package storage

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func zip(content string) []byte {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return zipped.Bytes()
}

// soundBackup is spelled out, since later releases have to read it.
const soundBackup = "allot backup 1\n" + "\x01a\x04one" + "\x02bb\x01" + "\x00\x00"

func TestABackupIsFixedOnceTaken(t *testing.T) {
	b, scratch := open(t, t.TempDir()), t.TempDir()
	check(t, b.Commit(t.Context(), []Entry{{"a", []byte("one")}, {"bb", []byte{}}}))
	t.Setenv("TMPDIR", scratch)
	backup, err := Backup(t.Context(), b)
	check(t, err)
	// Close would wait for a read transaction.
	check(t, errors.Join(b.Commit(t.Context(), []Entry{{"a", nil}}), b.Close()))
	if left, err := os.ReadDir(scratch); err != nil || len(left) != 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
	unzipped, err := gzip.NewReader(backup)
	check(t, err)
	content, err := io.ReadAll(unzipped)
	check(t, errors.Join(err, backup.Close()))
	if want := strings.Replace(soundBackup, "backup 1", "backup 2", 1); string(content) != want {
		t.Errorf("got %q, want %q", content, want)
	}
}

func TestABadBackupRestoresNothing(t *testing.T) {
	b, sound := open(t, t.TempDir()), zip(soundBackup)
	refused := func(name string, backup io.Reader, want error) {
		t.Helper()
		if err := Restore(t.Context(), b, backup); !errors.Is(err, want) || len(load(t, b)) != 0 {
			t.Fatalf("%s: got %v and %q, want %v and nothing", name, err, load(t, b), want)
		}
	}
	for n := range sound {
		refused(fmt.Sprint("cut at ", n), bytes.NewReader(sound[:n]), ErrDamaged)
	}
	for n := range soundBackup {
		refused(fmt.Sprint("content cut at ", n), bytes.NewReader(zip(soundBackup[:n])), ErrDamaged)
	}
	for name, backup := range map[string][]byte{
		"an error reply": []byte(`{"error": "unauthorized"}`),
		"a tail":         append(slices.Clone(sound), 'x'),
		"two in one":     slices.Concat(sound, sound),
		"out of order":   zip("allot backup 1\n\x01b\x01\x01a\x01\x00\x00"),
		"a key twice":    zip("allot backup 1\n\x01a\x01\x01a\x01\x00\x00"),
		"a deletion":     zip("allot backup 1\n\x01a\x00\x00\x00"),
		"a huge length":  zip("allot backup 1\n\x01a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"),
	} {
		refused(name, bytes.NewReader(backup), ErrDamaged)
	}
	refused("newer", bytes.NewReader(zip(fmt.Sprintf("allot backup %d\nanything", Format+1))), ErrNewer)
	refused("unreadable", iotest.ErrReader(os.ErrPermission), os.ErrPermission)

	check(t, Restore(t.Context(), b, bytes.NewReader(sound)))
	if got := load(t, b); !slices.Equal(got, []string{"a=one", "bb="}) {
		t.Errorf("got %q", got)
	}
	check(t, b.Close())
}

func TestAFlippedBitInABackupIsRefusedOrHarmless(t *testing.T) {
	sound, want := zip(soundBackup), []Entry{{"a", []byte("one")}, {"bb", []byte{}}}
	for bit := range 8 * len(sound) {
		backup := slices.Clone(sound)
		backup[bit/8] ^= 1 << (bit % 8)
		if got, err := readBackup(bytes.NewReader(backup)); !errors.Is(err, ErrDamaged) && !reflect.DeepEqual(got, want) {
			t.Errorf("bit %d: got %q, %v", bit, got, err)
		}
	}
}

func FuzzReadBackup(f *testing.F) {
	f.Add([]byte(soundBackup), true)
	f.Add(zip(soundBackup), false)
	f.Fuzz(func(t *testing.T, backup []byte, unzipped bool) {
		// Changes to zipped bytes seldom get past the checksum.
		if unzipped {
			backup = zip(string(backup))
		}
		records, err := readBackup(bytes.NewReader(backup))
		if errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewer) {
			return
		}
		check(t, err)
		var content []byte
		for i, e := range records {
			if e.Key == "" || e.Value == nil || i > 0 && e.Key <= records[i-1].Key {
				t.Fatalf("not a batch of records: %q", records)
			}
			content = e.Append(content)
		}
		if again, err := decodeBackup(Entry{}.Append(content)); err != nil || !reflect.DeepEqual(again, records) {
			t.Fatalf("%q came back as %q, %v", records, again, err)
		}
	})
}
