package store

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// site is a store that can be restarted, with the agent "a" and the offer framework "f".
// It lives in a synctest bubble, whose clock starts at midnight on 2000-01-01.
type site struct {
	*Store
	t    *testing.T
	disk *fakeDisk
}

func atSite(t *testing.T, test func(*testing.T, *site)) {
	synctest.Test(t, func(t *testing.T) {
		s := &site{t: t, disk: newDisk()}
		s.Store = must(Open(t.Context(), s.disk, testOptions, noObserver{}))
		defer func() { check(s.Close()) }()
		s.do(func(st *State) {
			check(addAgent(st, "a", "cpus:8;gpus:8;fpga:2;cpus(ops):2"))
			check(addFramework(st, "f", ModeOffers, "eng/ml", "ops"))
		})
		test(t, s)
	})
}

func (s *site) do(change func(*State)) {
	check(update(s.Store, func(st *State) error {
		change(st)
		return st.Check()
	}))
}

func (s *site) launch(role, id, text string) { s.do(func(st *State) { launch(st, role, id, text) }) }

func (s *site) end(id string) { s.do(func(st *State) { check(st.KillTask("f", id, 0)) }) }

func (s *site) restartAfter(downtime time.Duration) {
	check(s.Close())
	time.Sleep(downtime)
	s.Store = must(Open(s.t.Context(), s.disk, testOptions, noObserver{}))
}

func pass(span time.Duration) {
	time.Sleep(span)
	synctest.Wait()
}

// wantUse compares the history from one day of January to another.
func (s *site) wantUse(from, to int, want ...string) {
	s.t.Helper()
	var got []string
	january := func(n int) time.Time { return time.Date(2000, 1, n, 0, 0, 0, 0, time.UTC) }
	check(s.UsageHistory(s.t.Context(), january(from), january(to), func(d *DailyUsage) {
		for _, use := range d.Uses {
			got = append(got, fmt.Sprintf("%d %s %s %s %v", d.Day.Day(), use.Framework, use.Role, use.Type, use.Seconds.Rounded()))
		}
	}))
	wantEqual(s.t, "history", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func (s *site) stored(kind string) (count int) {
	_, records, _ := s.disk.snapshot()
	for key := range records {
		if strings.HasPrefix(key, kind+"/") {
			count++
		}
	}
	return count
}

func TestUseSurvivesARestartHalfway(t *testing.T) {
	atSite(t, func(_ *testing.T, s *site) {
		s.launch("eng/ml", "t1", "cpus:1;gpus:8;fpga:2")
		s.launch("ops", "t2", "cpus:1")
		pass(45 * time.Second)
		s.restartAfter(10 * time.Second)
		pass(45 * time.Second)
		s.wantUse(1, 1, "1 f eng/ml quota map[cpus:100 fpga:200 gpus:800]", "1 f ops quota map[cpus:100]")
	})
}

func TestUseIsSplitAtMidnight(t *testing.T) {
	atSite(t, func(_ *testing.T, s *site) {
		pass(day - 30*time.Second)
		s.launch("ops", "t", "cpus:2")
		pass(100 * time.Second)
		s.end("t")
		pass(time.Hour)
		first, second := "1 f ops quota map[cpus:60]", "2 f ops quota map[cpus:140]"
		for range 2 {
			s.wantUse(1, 31, first, second)
			s.wantUse(1, 1, first)
			s.wantUse(2, 2, second)
			s.wantUse(3, 31)
			s.restartAfter(day)
		}
	})
}

func TestUseGoesOnThroughDaysOfDowntime(t *testing.T) {
	atSite(t, func(_ *testing.T, s *site) {
		pass(23 * time.Hour)
		s.launch("ops", "long", "cpus:1")
		s.launch("eng/ml", "short", "gpus:0.5")
		pass(time.Minute)
		s.end("short")
		s.restartAfter(2*day + time.Hour)
		for range 2 {
			s.wantUse(1, 31, "1 f eng/ml quota map[gpus:30]", "1 f ops quota map[cpus:3600]",
				"2 f ops quota map[cpus:86400]", "3 f ops quota map[cpus:86400]", "4 f ops quota map[cpus:60]")
			s.restartAfter(0)
		}
	})
}

func TestUseIsSummedByType(t *testing.T) {
	atSite(t, func(_ *testing.T, s *site) {
		s.do(func(st *State) {
			for id, text := range map[string]string{"reserved": "cpus(ops):2", "lent": "cpus:3"} {
				spec := taskSpec(id, text)
				spec.Preemptible = true
				must(st.Accept("f", []string{offer(st, "ops", text).ID()}, []TaskSpec{spec}, 0))
			}
			launch(st, "ops", "plain", "cpus:4")
			offer(st, "ops", "cpus:1")
		})
		pass(10 * time.Second)
		s.wantUse(1, 1, "1 f ops dedicated map[cpus:20]", "1 f ops free_pool map[cpus:30]", "1 f ops quota map[cpus:40]")
	})
}

func TestUseOutlivesTasksAndFrameworks(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		for i := range 10 {
			s.launch("ops", fmt.Sprint(i), "cpus:1")
			pass(time.Second)
			s.end(fmt.Sprint(i))
		}
		s.launch("ops", "last", "cpus:1")
		pass(5 * time.Second)
		s.do(func(st *State) {
			check(st.RemoveFramework("f"))
			for _, id := range []string{"g", "h"} {
				check(addFramework(st, id, ModeTasks, "x"))
				check(st.RemoveFramework(id))
			}
		})
		wantEqual(t, "stored tasks", s.stored(taskKind), 0)
		s.restartAfter(time.Hour)
		s.wantUse(1, 31, "1 f ops quota map[cpus:15]")
		pass(day)
		s.wantUse(1, 31, "1 f ops quota map[cpus:15]")
	})
}

func TestMemoryHoldsOnlyTodayAndDiskOnlyWhatIsRetained(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		for i := range 10 {
			role := fmt.Sprint("team", i+1)
			s.do(func(st *State) { must(st.UpdateFramework("f", FrameworkPatch{Roles: &[]string{role}})) })
			s.launch(role, role, "cpus:1")
			pass(time.Second)
			s.end(role)
			s.Peek(func(st *State) { wantEqual(t, "meters", len(st.meters.byAccount), 1) })
			pass(day)
		}
		wantEqual(t, "stored readings", s.stored(meterKind), 0)
		wantEqual(t, "stored days", s.stored(usageKind), testOptions.UsageRetentionDays)
		s.wantUse(1, 7, "6 f team6 quota map[cpus:1]", "7 f team7 quota map[cpus:1]")
		s.restartAfter(4 * day)
		wantEqual(t, "stored days after the downtime", s.stored(usageKind), 1)
		s.wantUse(1, 31, "10 f team10 quota map[cpus:1]")
	})
}

func TestAClockThatIsSetBackReopensNoDay(t *testing.T) {
	midnight := time.Date(2000, 1, 2, 0, 0, 0, 0, time.UTC)
	for name, stored := range map[string]*records{
		"with a task running": {readings: []*reading{{Use{Account: Account{Role: "eng/ml", Framework: "f", Type: "quota"}}, midnight}}},
		"with none":           {pastDays: []time.Time{midnight.Add(-day)}},
	} {
		s := must(stored.restore(testOptions, midnight.Add(-time.Minute)))
		check(addAgent(s, "a", "cpus:1"))
		check(addFramework(s, "f", ModeOffers, "ops"))
		launch(s, "ops", "t", "cpus:1")
		wantEqual(t, "time of the new reading "+name, s.meters.byAccount[Account{Role: "ops", Framework: "f", Type: "quota"}].AsOf, midnight)
	}
}
