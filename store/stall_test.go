package store

import (
	"testing"
	"testing/synctest"
	"time"
)

// openWatched has an agent, a framework and a task that must each call within two seconds. call does so for all three.
func openWatched(t *testing.T) (s *Store, disk *fakeDisk, call func() error, silent func() [3]bool) {
	s, disk = openStore(t)
	check(update(s, func(st *State) error {
		_, _, err := st.AddAgents([]AgentSpec{{ID: "a", Resources: amount("cpus:1"), HeartbeatTimeout: 2 * time.Second}})
		check(err)
		_, _, err = st.AddFramework(FrameworkSpec{ID: "f", Mode: ModeTasks, HeartbeatTimeout: 2 * time.Second})
		check(err)
		spec := taskSpec("t", "cpus:1")
		spec.Lease = 2 * time.Second
		return submit(st, "f", spec)
	}))
	call = func() error {
		return update(s, func(st *State) error {
			must(st.AgentHeartbeat("a"))
			return failure(st.PatchTask("f", "t", TaskPatch{}))
		})
	}
	silent = func() (is [3]bool) {
		synctest.Wait()
		s.Peek(func(st *State) {
			is = [3]bool{must(st.Agent("a")).Unreachable, must(st.Framework("f")).Silent, must(st.Task("f", "t")).State.Ended()}
		})
		return is
	}
	return s, disk, call, silent
}

func TestAStallIsGivenBackAndNoMore(t *testing.T) {
	for name, stall := range map[string]func(*Store, *fakeDisk){
		// Both show as a clock that has moved on without the alarm.
		"a stopped process, or a step of the clock": func(s *Store, _ *fakeDisk) {
			s.alarm.Stop()
			time.Sleep(time.Hour)
			s.Advance()
		},
		"a slow commit": func(s *Store, disk *fakeDisk) {
			gate := make(chan struct{})
			disk.set(faults{gate: gate})
			time.AfterFunc(time.Minute, func() { close(gate) })
			check(register(s, "b"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, disk, call, silent := openWatched(t)
				time.Sleep(time.Second)
				check(call())
				time.Sleep(400 * time.Millisecond)
				stall(s, disk)
				time.Sleep(1300 * time.Millisecond)
				wantEqual(t, "silent with time left", silent(), [3]bool{})
				time.Sleep(300 * time.Millisecond)
				wantEqual(t, "silent after two seconds without a stall", silent(), [3]bool{true, true, true})
			})
		})
	}
}

func TestIncidentsAreBoundedByKind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _, _, _ := openWatched(t)
		spec := taskSpec("many", "cpus:1")
		spec.Lease = time.Second
		check(update(s, func(st *State) error { return submitGang(st, "f", spec, 25) }))
		time.Sleep(time.Minute)
		check(update(s, func(st *State) error { return failure(st.AgentHeartbeat("a")) }))
		taken := s.TakeIncidents()
		wantEqual(t, "incidents", len(taken), maxIncidents+2)
		wantEqual(t, "leases that were only counted", taken[maxIncidents-1].More, 26-maxIncidents)
		wantEqual(t, "the agent's two", [2]bool{taken[maxIncidents].Agent.Unreachable, taken[maxIncidents+1].Agent.Unreachable}, [2]bool{true, false})
		wantEqual(t, "incidents that are left", len(s.TakeIncidents()), 0)
	})
}
