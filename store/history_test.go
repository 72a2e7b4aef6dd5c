package store

import (
	"fmt"
	"maps"
	"slices"
	"testing"
)

func TestHistoryKeepsWhatEndedLast(t *testing.T) {
	s, disk := openStore(t)
	check(update(s, func(st *State) error {
		for _, id := range []string{"w", "x", "y", "z"} {
			check(addFramework(st, id, ModeTasks))
			for i := range 5 {
				check(submit(st, id, taskSpec(fmt.Sprint(i), "cpus:1")))
			}
		}
		for _, id := range []string{"4", "0", "3", "1"} {
			check(st.KillTask("w", id, 0))
		}
		for _, id := range []string{"y", "z", "x"} {
			check(st.RemoveFramework(id))
		}
		return nil
	}))
	kept := func(s *Store) (ids []string) {
		s.Peek(func(st *State) {
			check(st.Check())
			for _, f := range st.frameworks.Values() {
				ids = append(ids, fmt.Sprint(f.record.ID, f.tasks.Keys()))
			}
		})
		return ids
	}
	wantEqual(t, "kept", fmt.Sprint(kept(s)), "[w[0 1 2 3] x[2 3 4] z[2 3 4]]")

	_, records, _ := disk.snapshot()
	wantEqual(t, "records", len(records), 1+3+10)
	smaller := must(Open(t.Context(), &fakeDisk{records: records}, Options{MaxCompletedFrameworks: 1, MaxCompletedTasksPerFramework: 1}, noObserver{}))
	check(smaller.Close())
	wantEqual(t, "kept under lower bounds", fmt.Sprint(kept(smaller)), "[w[1 2] x[4]]")
	wantEqual(t, fmt.Sprint("the records ", slices.Sorted(maps.Keys(records))), len(records), 1+2+3)
}

func TestUseReturnsToExactlyZero(t *testing.T) {
	s := newCluster(t, "cpus:4.1")
	for i := range 10_000 {
		launch(s, "ops", fmt.Sprint(i), "cpus:0.1")
		check(s.KillTask("f", fmt.Sprint(i), 0))
	}
	wantEqual(t, "in use", s.Census().Cluster.Allocated.String(), "nothing")
	launch(s, "ops", "x", "cpus:1.1")
	launch(s, "ops", "y", "cpus:3")
	wantEqual(t, "free", must(s.Agent("a")).Free.Resources.String(), "nothing")
}
