package store

import (
	"errors"
	"fmt"
	"sync"
	"testing"
)

// The race detector does most of this test's checking.
func TestWritersReadersAndARunShareAStore(t *testing.T) {
	s, _ := openCluster(t)
	var mirror Mirror
	var group sync.WaitGroup
	for _, work := range []func(i int) error{
		func(i int) error { return register(s, fmt.Sprint(i)) },
		func(i int) error {
			return update(s, func(st *State) error { return submit(st, "jobs", taskSpec(fmt.Sprint(i), "cpus:1")) })
		},
		func(int) error { return s.Sync(&mirror) },
		func(int) error { return s.View(t.Context(), (*State).Check) },
		func(int) error {
			s.Peek(func(st *State) { st.fill(&Mirror{}, asking, true) })
			return nil
		},
	} {
		group.Go(func() {
			for i := range 200 {
				if err := work(i); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	check(errors.Join(s.Sync(&mirror), s.View(t.Context(), (*State).Check)))
	wantEqual(t, "the mirror's total", mirror.Total.String(), "cpus:1608")
}
