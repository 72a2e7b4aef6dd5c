package allocation

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// newTimedWorld has frameworks in tasks mode alone, and a full cluster of tasks that all have limits.
func newTimedWorld(t *rapid.T) *world {
	w := newEmptyWorld(t, false)
	for range pick(t, []int{1, 3, 8, 45}) {
		_, _, err := w.state.AddAgents([]store.AgentSpec{{ID: w.id("m"), Resources: w.resources(pick(t, someAgents)), Attributes: w.someAttributes()}})
		w.must(err)
	}
	for _, role := range someRoles {
		_, _, err := w.state.AddFramework(store.FrameworkSpec{ID: w.id("f"), Roles: []string{role}, Mode: store.ModeTasks})
		w.must(err)
	}
	for range 15 {
		w.withFramework(w.submitTimed)
	}
	w.wait(11 * time.Second)
	return w
}

func (w *world) submitTimed(f store.FrameworkStatus) {
	specs := w.someTasks(f)
	for i := range specs {
		specs[i].TimeLimit = time.Duration(rapid.IntRange(1, 600).Draw(w.rt, "")) * time.Second
	}
	w.submitSome(f, specs)
}

func TestEstimatesAreExactWhereTasksRunToTheirLimits(t *testing.T) {
	compared := 0
	rapid.Check(t, func(t *rapid.T) {
		w := newTimedWorld(t)
		for range pick(t, []int{0, 2}) {
			w.setQuota()
		}
		w.wait(time.Minute)
		estimated := w.estimates().Tasks
		w.wait(day)
		var last time.Time
		for _, want := range estimated {
			got, err := w.state.Task(want.Task.FrameworkID, want.Task.ID)
			w.must(err)
			if !got.PlacedAt.Equal(want.StartAt) || (want.Basis == BasisLimits) == want.StartAt.IsZero() {
				t.Fatalf("%s started at %v, and its estimate was %+v", got.ID, got.PlacedAt, want.Estimate)
			}
			if want.Basis != "" && want.StartAt.Before(last) {
				t.Fatalf("%s is out of order", got.ID)
			}
			if want.Basis != "" {
				last = want.StartAt
				compared++
			}
		}
	})
	if compared < 100 {
		t.Errorf("only %d tasks had estimates", compared)
	}
}

// A hold keeps its turn here because it is overdue, and whatever arrives later is not.
func TestTasksWithLimitsNeverDelayAHold(t *testing.T) {
	passed := 0
	rapid.Check(t, func(t *rapid.T) {
		w := newEmptyWorld(t, false)
		options := &w.planner.options
		options.OverdueAfter, options.KeepPerFreeGPU, options.PreemptFor = 5*time.Second, resources.Scalars{}, ForGuarantees
		passed += w.checkHoldIsOnTime()
	})
	if passed < 20 {
		t.Errorf("only %d tasks were placed on held agents", passed)
	}
}

// checkHoldIsOnTime has a large unit hold on a busy cluster, and returns how many tasks then start on its agents before it.
func (w *world) checkHoldIsOnTime() (passed int) {
	for range pick(w.rt, []int{1, 3, 8}) {
		_, _, err := w.state.AddAgents([]store.AgentSpec{{ID: w.id("m"), Resources: w.resources("cpus:8;mem:8192;gpus:4")}})
		w.must(err)
	}
	for _, role := range []string{"large", "a", "b"} {
		_, _, err := w.state.AddFramework(store.FrameworkSpec{ID: role, Roles: []string{role}, Mode: store.ModeTasks})
		w.must(err)
	}
	submitSmall := func() {
		f, _ := w.state.Framework(pick(w.rt, []string{"a", "b"}))
		w.submitTimed(f)
	}
	for range 10 {
		submitSmall()
	}
	w.run()
	for _, t := range w.tasks(store.TaskFilter{States: []store.TaskState{store.TaskPending}}) {
		w.must(w.state.KillTask(t.FrameworkID, t.ID, 0))
	}
	shape := w.shape(pick(w.rt, []string{"cpus:8", "cpus:1;gpus:4", "cpus:6;mem:6000;gpus:3"}))
	specs := []store.TaskSpec{{ID: "large0", Shape: shape}, {ID: "large1", Shape: shape}}[:pick(w.rt, []int{1, 2})]
	large, _, err := w.state.Submit("large", specs, len(specs) > 1)
	w.must(err)
	w.wait(11 * time.Second)
	waiting := w.planner.cluster.waiting.Task(large[0].Seq)
	if waiting == nil || waiting.Hold == nil {
		return 0
	}
	promised := w.planner.cluster.holds.Of(waiting.Unit).At()
	w.state.Listen(func(e store.Event) {
		if t, _ := w.state.Task("large", "large0"); e.Task.State == store.TaskStaging && e.Task.AgentID == t.HoldAgentID {
			passed++
		}
	})
	for w.state.Now().Before(promised) {
		submitSmall()
		w.wait(min(pick(w.rt, []time.Duration{time.Second, 20 * time.Second, time.Minute}), promised.Sub(w.state.Now())))
	}
	if t, _ := w.state.Task("large", "large0"); t.State == store.TaskPending {
		w.rt.Fatalf("it was to start by %v: %+v", promised, w.explain(t.Task))
	}
	return passed
}

func TestAPlayThatIsCutShortSaysHowFarItGot(t *testing.T) {
	c := newHarness(t, defaultOptions())
	_, _, err := c.state.AddAgents([]store.AgentSpec{{ID: "m", Resources: c.resources("cpus:1")}})
	c.must(err)
	_, _, err = c.state.AddFramework(store.FrameworkSpec{ID: "f", Roles: []string{"r"}, Mode: store.ModeTasks})
	c.must(err)
	for _, id := range []string{"a", "b", "c", "d", "e"} {
		_, _, err = c.state.Submit("f", []store.TaskSpec{{ID: id, Shape: c.shape("cpus:1"), TimeLimit: time.Hour}}, false)
		c.must(err)
	}
	c.run()
	if until := c.estimates().KnownUntil; !until.IsZero() {
		t.Errorf("a whole play is known only until %v", until)
	}
	s := c.state.Snapshot().State()
	queue := playForward(s, c.planner.options, func() bool { return s.Now().Sub(midday) > 2*time.Hour })
	if got := queue.KnownUntil.Sub(midday); got <= 2*time.Hour || got > 3*time.Hour {
		t.Errorf("a play that is stopped in its third hour is known for %v", got)
	}
}
