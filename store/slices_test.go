package store

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allot/allot/internal/resources"
)

const crowd = 2*sliceSize + 100

func manySpecs(n int) []TaskSpec {
	specs := slices.Repeat([]TaskSpec{taskSpec("", "cpus:0.001")}, n)
	for i := range specs {
		specs[i].ID = fmt.Sprintf("t%05d", i)
	}
	return specs
}

// openCrowded has a gang that ends together on the agent "a", of the framework "f".
func openCrowded(t *testing.T) (*Store, *fakeDisk) {
	s, disk := openCluster(t)
	check(update(s, func(st *State) error {
		f := must(st.framework("f"))
		first := st.seq + 1
		for _, spec := range manySpecs(crowd) {
			spec.EndTogether = true
			record := st.newTask(f, spec, "eng")
			record.Gang, record.GangSize = first, crowd
			record.place(must(st.agent("a")).record, resources.Grant{Resources: spec.Shape.Request.Resources}, st.stamp())
			st.addTask(f, record)
		}
		return nil
	}))
	return s, disk
}

func liveTasks(s *Store) (n int) {
	s.Peek(func(st *State) { n = st.shapes.tasks })
	return n
}

func anyone(*State) error { return nil }

func TestRemovalsTakeSlicesAndOutlastACrash(t *testing.T) {
	for name, c := range map[string]struct {
		remove   func(*Store) error
		register func(*State) error
		ending   Ending
	}{
		"framework": {
			func(s *Store) error { return s.RemoveFramework(t.Context(), "f", anyone) },
			func(st *State) error { return addFramework(st, "f", ModeOffers, "eng") }, Ending{TaskKilled, ReasonFrameworkRemoved},
		},
		"agent": {
			func(s *Store) error { return s.RemoveAgent(t.Context(), "a", anyone) },
			func(st *State) error { return addAgent(st, "a", "cpus:8") }, Ending{TaskLost, ReasonAgentRemoved},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, disk := openCrowded(t)
				gate := make(chan struct{})
				disk.set(faults{gate: gate})
				removed := begin(func() error { return c.remove(s) })
				synctest.Wait()
				wantEqual(t, "tasks after one hold of the mutex", liveTasks(s), crowd-sliceSize)
				_, err := s.change(c.register)
				wantError(t, err, ErrConflict, "is being deleted")
				gate <- struct{}{}
				synctest.Wait()
				s.Peek(func(st *State) { check(st.Check()) })

				_, records, _ := disk.snapshot()
				restarted := must(Open(t.Context(), &fakeDisk{records: records}, testOptions, noObserver{}))
				close(gate)
				check(<-removed)
				wantEqual(t, "endings", s.state.counters.Endings[c.ending], crowd)
				for _, s := range []*Store{s, restarted} {
					wantEqual(t, "tasks in the end", liveTasks(s), 0)
					check(errors.Join(update(s, c.register), s.View(t.Context(), (*State).Check)))
				}
				check(restarted.Close())
			})
		})
	}
}

func TestTimersFireInSlices(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := openCluster(t)
		specs := manySpecs(crowd)
		for i := range specs {
			specs[i].Lease = time.Second
		}
		// announce follows each hold of the mutex, and empties fresh.
		most, stream := 0, topic{framework: "jobs", stream: true}
		check(update(s, func(st *State) error { return submit(st, "jobs", specs...) }))
		subscribe(t, s, "jobs")
		s.locked(func(st *State) {
			st.Listen(func(e Event) {
				s.watchers.tell(e)
				most = max(most, len(s.watchers.fresh[stream]))
			})
		})
		time.Sleep(time.Second)
		synctest.Wait()
		wantEqual(t, "tasks", liveTasks(s), 0)
		wantEqual(t, "the most that ended in one hold", most, sliceSize)
	})
}

func TestAScanInSlicesFindsWhatOneWholeDoes(t *testing.T) {
	s := NewState(testOptions, time.Unix(0, 0))
	specs := manySpecs(20)
	for i := range specs {
		specs[i].Labels = map[string]string{"k": fmt.Sprint(i % 7)}
	}
	for _, id := range []string{"f", "g", "h"} {
		check(errors.Join(addFramework(s, id, ModeTasks, "eng"), submit(s, id, specs...)))
	}
	for framework, wantSteps := range map[string]int{"": 21, "g": 11} {
		filter, page := TaskFilter{FrameworkID: framework, Labels: []Label{{"k", "6"}}}, Page{Limit: 4}
		var sc taskScan
		steps := 1
		for ; !must(s.scanTasks(&sc, &filter, page, 2)); steps++ {
			continue
		}
		want, next, err := s.Tasks(filter, page)
		check(err)
		wantEqual(t, "the same tasks", len(want) > 0 && slices.Equal(sc.statuses, want) && sc.next == next, true)
		wantEqual(t, "steps", steps, wantSteps)
	}
}

func TestReadsGoPastOneSlice(t *testing.T) {
	s, _ := openCrowded(t)
	check(update(s, func(st *State) error { return submit(st, "jobs", manySpecs(scanSlice)...) }))
	wantEqual(t, "placed tasks", len(must(s.LiveTasks(t.Context(), false))), crowd)
	wantEqual(t, "live tasks", len(must(s.LiveTasks(t.Context(), true))), crowd+scanSlice)
	tasks, next, err := s.Tasks(t.Context(), TaskFilter{States: []TaskState{TaskPending}}, Page{Limit: scanSlice - 1})
	check(err)
	wantEqual(t, "tasks of the page", len(tasks), scanSlice-1)
	wantEqual(t, "its cursor", next, fmt.Sprintf("t%05d/jobs", scanSlice-2))
	wantError(t, update(s, func(st *State) error {
		check(submit(st, "jobs", manySpecs(maxMovedTasks + 1)[scanSlice:]...))
		return setUser(st, "jobs", "ana")
	}), ErrConflict, "only with up to 10000")
}
