package queue

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/store"
)

// A pass that skips every unit must come by the oldest of each kind, by priority and then by age.
func TestAPassSeesTheFirstOfEachGroupInTurn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	shapes := []*store.Shape{{}, {}, {}}
	b := NewBacklog(func(int) *fit.Terms { return &fit.Terms{} })
	waiting := map[uint64]*store.Task{}
	for seq := uint64(1); seq < 500; seq++ {
		spec := store.TaskSpec{Shape: shapes[random.IntN(len(shapes))], Priority: random.IntN(3)}
		waiting[seq] = &store.Task{Seq: seq, TaskSpec: spec}
		b.Add([]store.TaskBooks{{Record: waiting[seq]}})
		if gone := b.Task(random.Uint64N(seq)); gone != nil {
			delete(waiting, gone.Record.Seq)
			b.Remove(gone)
		}
		var got []uint64
		q := b.Of(0)
		q.Rewind()
		for u := q.Next(); u != nil; u = q.Next() {
			got = append(got, u.Seq())
			q.Skip(u)
		}
		if want := firstOfEachKind(waiting); !slices.Equal(got, want) {
			t.Fatalf("after task %d the pass saw %v, want %v", seq, got, want)
		}
	}
}

func firstOfEachKind(waiting map[uint64]*store.Task) (seqs []uint64) {
	inTurn := slices.SortedFunc(maps.Values(waiting), func(a, b *store.Task) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Seq, b.Seq))
	})
	for i, t := range inTurn {
		if !slices.ContainsFunc(inTurn[:i], func(older *store.Task) bool { return older.Shape == t.Shape && older.Priority == t.Priority }) {
			seqs = append(seqs, t.Seq)
		}
	}
	return seqs
}
