package allocation

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/allot/allot/store"
)

func played(t *testing.T, lines ...string) *scenario {
	s := &scenario{harness: newHarness(t, defaultOptions())}
	s.doAll(lines...)
	return s
}

func (s *scenario) doAll(lines ...string) {
	for _, line := range lines {
		s.do(strings.Fields(line))
	}
}

func TestARunThatHandsOverLetsNewTasksIn(t *testing.T) {
	s := played(t, "agent m cpus:100", "framework many", "framework one", "submit many t cpus:1 n=90")
	s.planner.enough = func(decided int) bool { return decided == 10 }
	if first := s.planner.Run(s.state); first.Placed != 10 || first.Again.After(s.state.Now()) || first.Again.IsZero() {
		t.Fatalf("the first run gave %+v", first)
	}
	s.doAll("submit one small cpus:1")
	s.run()
	if small, _ := s.state.Task("one", "small"); small.State != store.TaskStaging {
		t.Errorf("after the next run the new task is %s", small.State)
	}
	for range 9 {
		s.run()
	}
	if left := s.tasks(store.TaskFilter{States: []store.TaskState{store.TaskPending}}); len(left) > 0 {
		t.Errorf("%d tasks are left", len(left))
	}
}

func TestEvictionsThatHandOverKeepNobodyWaiting(t *testing.T) {
	s := played(t, "agent m cpus:8 n=20", "framework borrower", "submit borrower b cpus:8 n=20 preemptible", "run",
		"agent small cpus:1", "quota owner guarantee=cpus:160", "framework owner", "framework one", "submit owner o cpus:8 n=20", "submit one small cpus:1")
	s.planner.enough = func(decided int) bool { return decided == 5 }
	s.run()
	small, _ := s.state.Task("one", "small")
	if evicted := s.state.Census().Evictions; evicted != 5 || small.State != store.TaskStaging {
		t.Errorf("%d tasks were evicted, and the small one is %s", evicted, small.State)
	}
	s.wait(time.Second)
	if evicted := s.state.Census().Evictions; evicted != 20 {
		t.Errorf("in the end %d tasks were evicted", evicted)
	}
}

func TestARefusedQuotaVoidsNothingLater(t *testing.T) {
	s := played(t, "agent m cpus:10;gpus:1 model=H", "framework a", "submit a a cpus:1 n=10")
	if _, err := s.state.SetQuotas([]store.Quota{s.quota("z", "gpus@H:50", "")}, false); err == nil {
		t.Fatal("the quota was taken")
	}
	plan, _ := planOn(s.planner, s.state)
	s.doAll("quota idle limit=cpus:1")
	s.state.Apply(plan, math.MaxInt)
	if plan.Placed != 10 {
		t.Errorf("%d tasks were placed", plan.Placed)
	}
}

func TestARunIsNotCutForAFewDecisions(t *testing.T) {
	slice := timeSlice{started: midday, deadline: midday.AddDate(-100, 0, 0)}
	if slice.enough(leastDecided-1) || !slice.enough(leastDecided) {
		t.Error("past its deadline, a run must stop once it has decided enough, and not before")
	}
}

func TestAChangeVoidsOnlyTheStepsThatItBearsOn(t *testing.T) {
	fallSilent := func(s *scenario) { s.state.Advance(s.state.Now().Add(2 * time.Second)) }
	do := func(line string) func(*scenario) { return func(s *scenario) { s.doAll(line) } }
	for name, c := range map[string]struct {
		setup  string
		change func(*scenario)
		placed int
	}{
		"an unrelated agent falls silent": {"weight a to=1", fallSilent, 8},
		"it does so beside a guarantee":   {"quota idle guarantee=cpus:5", fallSilent, 8},
		"another role gets a limit":       {"weight a to=1", do("quota idle limit=cpus:1"), 8},
		"one of the roles gets a limit":   {"weight a to=1", do("quota a limit=cpus:1"), 4},
		"another resource is guaranteed":  {"weight a to=1", do("quota idle guarantee=mem:1"), 8},
		"a guarantee needs the room":      {"weight a to=1", do("quota idle guarantee=cpus:13"), 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := played(t, "agent m cpus:10", "agent other cpus:4 timeout=1s", "framework a", "framework b", c.setup,
				"submit a a cpus:1 n=4 on=id:m", "submit b b cpus:1 n=4 on=id:m")
			plan, _ := planOn(s.planner, s.state)
			c.change(s)
			s.state.Apply(plan, math.MaxInt)
			if plan.Placed != c.placed {
				t.Errorf("%d tasks were placed, want %d", plan.Placed, c.placed)
			}
			s.must(s.state.Check())
		})
	}
}
