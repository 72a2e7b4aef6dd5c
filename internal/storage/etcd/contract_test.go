package etcd

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/allot/allot/internal/storage"
	"github.com/allot/allot/internal/testrig/etcdtest"
)

// opener opens the same data each time.
type opener func() storage.Storage

var kinds = map[string]func(*testing.T) opener{
	"bbolt": func(t *testing.T) opener {
		dir := t.TempDir()
		return func() storage.Storage {
			b, err := storage.OpenBolt(dir)
			check(t, err)
			t.Cleanup(func() { check(t, b.Close()) })
			return b
		}
	},
	"etcd": func(t *testing.T) opener {
		c := dial(t, etcdtest.New(t), Config{})
		return func() storage.Storage { return lead(t, c) }
	},
}

func TestContract(t *testing.T) {
	for kind, create := range kinds {
		for name, test := range map[string]func(*testing.T, opener){
			"random batches": testRandomBatches, "huge batches": testHugeBatches, "readers": testReadersSeeWholeBatches,
		} {
			t.Run(kind+"/"+name, func(t *testing.T) { test(t, create(t)) })
		}
	}
}

func testRandomBatches(t *testing.T, open opener) {
	s, want, random := open(), model{}, rand.New(rand.NewPCG(1, 1))
	keys := []string{"\x00", "a", "a\x00", "a/b", "b", "end", "leader", "log/0", "é", "\xff\xff"}
	for round := range 120 {
		var batch []storage.Entry
		for _, key := range keys {
			if values := [][]byte{nil, {}, fmt.Append(nil, round), bytes.Repeat([]byte{byte(round)}, 200_000)}; random.IntN(3) == 0 {
				batch = append(batch, storage.Entry{Key: key, Value: values[random.IntN(len(values))]})
			}
		}
		want = want.commit(t, s, batch)
		for _, e := range batch {
			clear(e.Value) // The batch is the caller's again.
		}
		if round%10 == 9 {
			check(t, s.Close())
			s = open()
		}
		want.want(t, s)
		testRange(t, s, want, keys[random.IntN(len(keys))], keys[random.IntN(len(keys))])
	}
}

func testRange(t *testing.T, s storage.Storage, all model, first, end string) {
	want := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(key string) bool { return key < first || key >= end })
	var got []string
	check(t, s.Range(t.Context(), first, end, func(key string, _ []byte) error {
		got = append(got, key)
		return nil
	}))
	if !slices.Equal(got, want) {
		t.Fatalf("from %q to %q: got %q, want %q", first, end, got, want)
	}
	visits := 0
	err := s.Range(t.Context(), first, end, func(string, []byte) error {
		visits++
		return errCut
	})
	if len(want) > 0 && (visits != 1 || !errors.Is(err, errCut)) {
		t.Fatalf("an error was followed by %d visits and %v", visits-1, err)
	}
}

func testHugeBatches(t *testing.T, open opener) {
	s := open()
	want := model{}.commit(t, s, noise(1, 100_000, 600)).commit(t, s, noise(2, 1, 5<<20))
	check(t, s.Close())
	want.want(t, open())
}

func testReadersSeeWholeBatches(t *testing.T, open opener) {
	const records, rounds = 12, 8
	s := open()
	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() {
		for round := range byte(rounds) {
			batch := noise(0, records, 100_000)
			for _, e := range batch {
				e.Value[0] = round + 1
			}
			if err := s.Commit(t.Context(), batch); err != nil {
				t.Error(err)
			}
		}
	})
	for seen := map[byte]int{}; seen[rounds] == 0 && !t.Failed(); {
		clear(seen)
		check(t, s.Range(t.Context(), "a", "z", func(_ string, value []byte) error {
			seen[value[0]]++
			return nil
		}))
		if counts := slices.Collect(maps.Values(seen)); len(seen) > 0 && !slices.Equal(counts, []int{records}) {
			t.Fatalf("records by round: %v", seen)
		}
	}
}

func backup(t *testing.T, s storage.Storage) []byte {
	t.Helper()
	file, err := storage.Backup(t.Context(), s)
	check(t, err)
	content, err := io.ReadAll(file)
	check(t, errors.Join(err, file.Close()))
	return content
}

func TestABackupMovesBetweenKinds(t *testing.T) {
	c, first, last := dial(t, etcdtest.New(t), Config{}), kinds["bbolt"](t)(), kinds["bbolt"](t)()
	want := model{}.commit(t, first, noise(1, 3000, 600)).commit(t, first, []storage.Entry{{Key: "empty", Value: []byte{}}})
	whole := backup(t, first)

	wantError(t, c.Restore(t.Context(), bytes.NewReader(whole[:len(whole)-1])), storage.ErrDamaged)
	wire := tap(c)
	wire.cutAfter(5)
	wantError(t, c.Restore(t.Context(), bytes.NewReader(whole)), errCut)
	wire.mend()
	if stored(t, c, logFolder) == 0 {
		t.Fatal("the restore was cut before it wrote anything")
	}
	check(t, c.Restore(t.Context(), bytes.NewReader(whole)))
	term := lead(t, c)
	want.want(t, term)
	wantError(t, c.Restore(t.Context(), bytes.NewReader(whole)), storage.ErrNotEmpty)

	check(t, storage.Restore(t.Context(), last, bytes.NewReader(backup(t, term))))
	want.want(t, last)
	wantError(t, storage.Restore(t.Context(), last, bytes.NewReader(whole)), storage.ErrNotEmpty)
}
