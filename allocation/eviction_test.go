package allocation

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Whatever borrowers run, wait for or hold, an owner's task evicts a set that makes it fit and has nothing to spare.
func TestAnEvictionIsEnoughAndNoMore(t *testing.T) {
	evictions := 0
	rapid.Check(t, func(t *rapid.T) {
		w := &world{harness: newHarness(t, defaultOptions()), rt: t}
		for range pick(t, []int{1, 2, 5}) {
			_, _, err := w.state.AddAgents([]store.AgentSpec{{ID: w.id("m"), Resources: w.resources("cpus:8;mem:8192;gpus:4")}})
			w.must(err)
		}
		ask := pick(t, []string{"cpus:1", "cpus:5;mem:4096", "gpus:1", "cpus:2;gpus:3", "gpus:0.5"})
		_, err := w.state.SetQuotas([]store.Quota{w.quota("owner", ask, "")}, false)
		w.must(err)
		for _, role := range []string{"b", "c", "b/d"} {
			for range 3 {
				w.queue(role, pick(t, someShapes[:9]), pick(t, []int{1, 4, 20}), true)
			}
		}
		w.wait(pick(t, []time.Duration{time.Second, time.Minute}))
		task := w.queue("owner", ask, 1, false)[0]
		plan, _ := planOn(w.planner, w.state)
		for _, step := range plan.Steps {
			if change, ok := step.(*store.HoldChange); ok && len(change.Evict) > 0 {
				evictions++
				w.checkVictims(task.Task, change)
			}
		}
		w.state.Apply(plan, math.MaxInt)
		w.wait(w.planner.options.PreemptionGrace)
		if now, _ := w.state.Task("owner", task.ID); now.State != store.TaskStaging {
			t.Fatalf("after the grace period the owner's task is %s: %+v", now.State, w.explain(now.Task))
		}
	})
	if evictions == 0 {
		t.Error("no case needed an eviction")
	}
}

func (w *world) queue(role, shape string, count int, preemptible bool) []store.TaskStatus {
	id := strings.ReplaceAll(role, "/", "-")
	_, _, err := w.state.AddFramework(store.FrameworkSpec{ID: id, Roles: []string{role}, Mode: store.ModeTasks})
	w.must(err)
	specs := make([]store.TaskSpec, count)
	for i := range specs {
		specs[i] = store.TaskSpec{ID: w.id("t"), Shape: w.shape(shape), Preemptible: preemptible}
	}
	tasks, _, err := w.state.Submit(id, specs, false)
	w.must(err)
	return tasks
}

func (w *world) checkVictims(task *store.Task, change *store.HoldChange) {
	a, err := w.state.Agent(change.Tasks[0].Hold.Agent.ID)
	w.must(err)
	without := func(victims []*store.TaskBooks) resources.Pool {
		pool := a.Free
		for _, victim := range victims {
			if victim.Record.AgentID != a.ID {
				w.rt.Fatalf("%s was evicted from %s, but the task goes to %s", victim.Record.ID, victim.Record.AgentID, a.ID)
			}
			pool.Return(&victim.Record.Grant)
		}
		return pool
	}
	if !fitsPool(task, without(change.Evict)) {
		w.rt.Fatalf("%q does not make the task fit", describeHolds(change))
	}
	for i, victim := range change.Evict {
		if fitsPool(task, without(slices.Delete(slices.Clone(change.Evict), i, i+1))) {
			w.rt.Fatalf("%s need not have gone: %q", victim.Record.ID, describeHolds(change))
		}
	}
}
