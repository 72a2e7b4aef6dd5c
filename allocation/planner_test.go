package allocation

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/allot/allot/internal/storage"
	"github.com/allot/allot/store"
)

// oneAgent returns a cluster with an agent of two cpus, which its planner has seen.
func oneAgent(t *testing.T) *world {
	w := &world{harness: newHarness(t, defaultOptions())}
	_, _, err := w.state.AddAgents([]store.AgentSpec{{ID: "m", Resources: w.resources("cpus:2")}})
	w.must(err)
	w.run()
	return w
}

func TestASecondPlannerHidesNothingFromTheFirst(t *testing.T) {
	w := oneAgent(t)
	task := w.queue("a", "cpus:1", 1, false)[0]
	second := NewPlanner(w.planner.options)
	if e := second.Explain(w.state, task.Task); e.Reasons[0].Code != "behind_in_fair_order" {
		t.Errorf("the second planner says %+v", e)
	}
	if result := w.planner.Run(w.state); result.Placed != 1 {
		t.Errorf("the first planner placed %d tasks, want 1", result.Placed)
	}
	if e := second.Explain(w.state, task.Task); len(e.Reasons) != 0 {
		t.Errorf("the second planner still says %+v", e)
	}
}

func TestTheRunAfterAPanicStartsAfresh(t *testing.T) {
	w := oneAgent(t)
	w.queue("a", "cpus:1", 2, false)
	turns := 0
	w.planner.enough = func(int) bool {
		turns++
		if turns == 2 {
			panic("one task is booked in the mirror, and the plan is lost")
		}
		return false
	}
	func() {
		defer func() {
			if recover() == nil {
				t.Error("the run did not panic")
			}
		}()
		w.run()
	}()
	if result := w.planner.Run(w.state); result.Placed != 2 {
		t.Errorf("the next run placed %d tasks, want 2", result.Placed)
	}
}

func TestAQueueKeepsOneHoldWhenAPlanIsAppliedInPart(t *testing.T) {
	w := oneAgent(t)
	_, _, err := w.state.AddAgents([]store.AgentSpec{{ID: "n", Resources: w.resources("cpus:2")}})
	w.must(err)
	tasks := w.queue("a", "cpus:2", 4, false)
	w.wait(time.Minute)
	holders := func() (ids []string) {
		for _, task := range w.tasks(store.TaskFilter{Active: true}) {
			if task.HoldAgentID != "" {
				ids = append(ids, task.ID)
			}
		}
		return ids
	}

	// The step that would have placed the first holder is missing.
	plan, _ := planOn(w.planner, w.state)
	c := w.planner.cluster
	next := c.waiting.Task(tasks[3].Seq).TaskBooks
	other := slices.IndexFunc(c.index.Agents(), c.holds.Open)
	next.Hold = &store.Hold{Agent: c.index.Agents()[other].Record, Since: w.state.Now(), ProgressAt: w.state.Now()}
	plan.Steps = append(plan.Steps, &store.HoldChange{Tasks: []store.TaskBooks{next}})
	w.state.Apply(plan, math.MaxInt)
	if ids := holders(); len(ids) != 2 {
		t.Fatalf("%v hold, want two to begin with", ids)
	}
	w.run()
	if ids := holders(); !slices.Equal(ids, []string{tasks[2].ID}) {
		t.Errorf("%v hold, want only %s", ids, tasks[2].ID)
	}
}

type unobserved struct{}

func (unobserved) Ran(_, _ time.Duration)         {}
func (unobserved) Placed([]time.Duration)         {}
func (unobserved) Committed(time.Duration, error) {}

func TestAnExplanationDoesNotWaitForARun(t *testing.T) {
	file, err := storage.OpenBolt(t.TempDir())
	c := &harness{t: t}
	c.must(err)
	books, err := store.Open(t.Context(), file, store.Options{}, unobserved{})
	c.must(err)
	defer func() { c.must(books.Close()) }()
	c.must(books.Update(t.Context(), func(s *store.State) error {
		c.state = s
		(&world{harness: c}).queue("a", "cpus:1", 1, false)
		return nil
	}))
	ticker := NewTicker(books, defaultOptions(), unobserved{})
	var e Explanation
	_, err = ticker.run(func(int) bool {
		e, err = ticker.ExplainTask(t.Context(), "a", "t1")
		c.must(err)
		return false
	})
	c.must(err)
	if len(e.Reasons) != 1 || e.Reasons[0].Code != "no_agents" {
		t.Errorf("in the middle of a run, the explanation was %+v", e)
	}
}
