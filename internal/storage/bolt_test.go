package storage

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Bolt {
	t.Helper()
	b, err := OpenBolt(dir)
	check(t, err)
	return b
}

func load(t *testing.T, b *Bolt) (records []string) {
	t.Helper()
	check(t, b.Load(t.Context(), func(key string, value []byte) error {
		records = append(records, key+"="+string(value))
		return nil
	}))
	return records
}

func read(t *testing.T, dir string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, fileName))
	check(t, err)
	return content
}

func TestCommitsAreWholeAndLast(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "folder")
	b := open(t, dir)
	check(t, b.Commit(t.Context(), []Entry{{"b", []byte("1")}, {"c", []byte("2")}, {"d", []byte{}}}))
	check(t, b.Commit(t.Context(), []Entry{{"a", []byte("3")}, {"b", nil}, {"c", []byte("4")}, {"never", nil}}))
	if b.Commit(t.Context(), []Entry{{"a", nil}, {string(make([]byte, bolt.MaxKeySize+1)), []byte("5")}}) == nil {
		t.Error("a key that is too long was stored")
	}
	check(t, b.Close())
	b = open(t, dir)
	if got, want := load(t, b), []string{"a=3", "c=4", "d="}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	check(t, b.Close())
}

func wantRefused(t *testing.T, dir string, want error) {
	t.Helper()
	before := read(t, dir)
	if _, err := OpenBolt(dir); !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
	if !bytes.Equal(read(t, dir), before) {
		t.Error("the file has changed")
	}
}

func TestAFolderInUseIsLocked(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	b := open(t, dir)
	wantRefused(t, dir, ErrLocked)
	check(t, b.Close())
}

func TestAnEmptyFileIsRefused(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, fileName), nil, 0o600))
	wantRefused(t, dir, ErrDamaged)
	if _, err := OpenBolt(dir); !strings.Contains(fmt.Sprint(err), "allot.db is empty; restore a backup") {
		t.Errorf("got %v", err)
	}
}

func TestNoCommitGoesToAFileThatIsGone(t *testing.T) {
	dir := t.TempDir()
	path, b := filepath.Join(dir, fileName), open(t, dir)
	wantFailure := func(when string) {
		t.Helper()
		if err := b.Commit(t.Context(), []Entry{{"lost", []byte("1")}}); !strings.Contains(fmt.Sprint(err), "removed or replaced") {
			t.Errorf("%s: got %v", when, err)
		}
	}
	content := read(t, dir)
	check(t, os.Rename(path, path+".aside"))
	wantFailure("removed")
	check(t, os.WriteFile(path, content, 0o600))
	wantFailure("replaced by a copy")
	check(t, os.Rename(path+".aside", path))
	check(t, b.Commit(t.Context(), []Entry{{"kept", []byte("2")}}))
	if got := load(t, b); !slices.Equal(got, []string{"kept=2"}) {
		t.Errorf("got %q", got)
	}
	check(t, b.Close())
}

func TestForeignContentIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*bolt.Tx) error
		want   error
	}{
		"a newer format": {func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put(formatKey, fmt.Append(nil, Format+1)) }, ErrNewer},
		"no format":      {func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Delete(formatKey) }, ErrDamaged},
		"no meta":        {func(tx *bolt.Tx) error { return tx.DeleteBucket(metaBucket) }, ErrDamaged},
		"no records":     {func(tx *bolt.Tx) error { return tx.DeleteBucket(recordsBucket) }, ErrDamaged},
		"a stray record": {func(tx *bolt.Tx) error { return tx.Bucket(recordsBucket).Put([]byte("k"), []byte("v")) }, ErrDamaged},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			b := open(t, dir)
			check(t, errors.Join(b.db.Update(c.change), b.Close()))
			wantRefused(t, dir, c.want)
		})
	}
}

func TestAnEarlierFormatIsRaisedByTheFirstCommit(t *testing.T) {
	dir := t.TempDir()
	b := open(t, dir)
	check(t, b.Commit(t.Context(), []Entry{{"a", []byte("old")}}))
	check(t, b.db.Update(func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put(formatKey, []byte("1")) }))
	reopen := func(mark string, records ...string) {
		t.Helper()
		check(t, b.Close())
		b = open(t, dir)
		check(t, b.db.View(func(tx *bolt.Tx) error {
			if got := string(tx.Bucket(metaBucket).Get(formatKey)); got != mark || !slices.Equal(load(t, b), records) {
				t.Errorf("got format %s with %q, want %s with %q", got, load(t, b), mark, records)
			}
			return nil
		}))
	}
	reopen("1", "a=old")
	if b.Commit(t.Context(), []Entry{{string(make([]byte, bolt.MaxKeySize+1)), []byte("new")}}) == nil {
		t.Error("a key that is too long was stored")
	}
	reopen("1", "a=old")
	check(t, b.Commit(t.Context(), []Entry{{"b", []byte("new")}}))
	reopen(Mark(), "a=old", "b=new")
	check(t, b.Close())
}

func numbered(step int, value string) (batch []Entry) {
	for i := 0; i < 60; i += step {
		batch = append(batch, Entry{fmt.Sprintf("task/%03d", i), bytes.Repeat([]byte(value), 100)})
	}
	return batch
}

func TestDamageIsRefusedOrHarmless(t *testing.T) {
	dir := t.TempDir()
	b := open(t, dir)
	check(t, errors.Join(b.Commit(t.Context(), numbered(1, "old")), b.Commit(t.Context(), numbered(25, "new"))))
	want, size, used := load(t, b), b.db.Info().PageSize, 0
	check(t, b.db.View(func(tx *bolt.Tx) error {
		used = int(tx.Size())
		return nil
	}))
	check(t, b.Close())
	whole := read(t, dir)[:used]

	for name, damage := range map[string]func(file []byte, at int) []byte{
		"cut":      func(file []byte, at int) []byte { return file[:at] },
		"cut in":   func(file []byte, at int) []byte { return file[:at+100] },
		"zeros":    func(file []byte, at int) []byte { clear(file[at : at+size]); return file },
		"ones":     func(file []byte, at int) []byte { copy(file[at:], bytes.Repeat([]byte{0xff}, size)); return file },
		"noise":    func(file []byte, at int) []byte { return noise(file, at, at+size) },
		"contents": func(file []byte, at int) []byte { return noise(file, at+16, at+size) },
		"tail":     func(file []byte, at int) []byte { return noise(file, at+150, at+size) },
		"shifted":  func(file []byte, at int) []byte { copy(file[at:at+size], whole[(at+size)%used:]); return file },
		"count":    func(file []byte, at int) []byte { file[at+10]++; return file },
		"overflow": func(file []byte, at int) []byte { file[at+12]++; return file },
		"length":   func(file []byte, at int) []byte { file[at+15]++; return file },
		"key":      func(file []byte, at int) []byte { file[at+35] ^= 0x40; return file },
		"one bit":  func(file []byte, at int) []byte { file[at+16] ^= 4; return file },
	} {
		for at := 0; at < used; at += size {
			t.Run(fmt.Sprint(name, " ", at/size), func(t *testing.T) { wantRefusedOrWhole(t, damage(slices.Clone(whole), at), want) })
		}
	}
}

func noise(file []byte, from, to int) []byte {
	_, _ = rand.NewChaCha8([32]byte{}).Read(file[from:to])
	return file
}

func wantRefusedOrWhole(t *testing.T, file []byte, want []string) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, fileName), file, 0o600))
	b, err := OpenBolt(dir)
	if err != nil {
		if !errors.Is(err, ErrDamaged) || !bytes.Equal(read(t, dir), file) {
			t.Fatalf("not refused as damaged, or not untouched: %v", err)
		}
		if !strings.HasSuffix(err.Error(), WayOut) {
			t.Errorf("no way out: %v", err)
		}
		return
	}
	if !slices.Equal(load(t, b), want) {
		t.Error("other records were loaded")
	}
	// Damage to the index or the list of free pages shows only after a write.
	check(t, errors.Join(b.Commit(t.Context(), numbered(7, "end")), b.Close()))
	b = open(t, dir)
	if got := load(t, b); len(got) != len(want) {
		t.Errorf("%d records after a commit, want %d", len(got), len(want))
	}
	check(t, b.Close())
}

func TestASoundFileIsNeverRefused(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	for round := range 40 {
		// Long keys make a deep index, and runs of deletions make its pages merge.
		var batch []Entry
		from, erasing := random.IntN(1500), round%3 == 2
		for i := from; i < from+1000; i += 1 + random.IntN(1+round%2) {
			e := Entry{Key: fmt.Sprintf("%0200d", i)}
			if !erasing {
				e.Value = make([]byte, 1<<random.IntN(14))
			}
			batch = append(batch, e)
		}
		b := open(t, dir)
		check(t, errors.Join(b.Commit(t.Context(), batch), b.Close()))
	}
	check(t, open(t, dir).Close())
}
