package allocation

import (
	"fmt"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// A planner that follows changes and takes every shortcut must plan as one that sees the cluster
// for the first time and takes none, even when its plans go stale and explanations come in between.
func TestShortcutsChangeNoPlan(t *testing.T) {
	t.Run("small", func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) { newWorld(t, false).compareWithExhaustive(&coverage{}) })
	})
	t.Run("crowded", func(t *testing.T) {
		var seen coverage
		rapid.Check(t, func(t *rapid.T) { newCrowdedWorld(t).compareWithExhaustive(&seen) })
		if seen.gangs == 0 || seen.gangHolds == 0 || seen.evictions == 0 || seen.mostHolds < 3 {
			t.Errorf("the clusters were too tame to prove much: %+v", seen)
		}
	})
}

// coverage counts what the plans of a property have had.
type coverage struct{ gangs, gangHolds, evictions, mostHolds, commands int }

func (seen *coverage) add(plan *store.Plan, holds int) {
	seen.mostHolds = max(seen.mostHolds, holds)
	for _, step := range plan.Steps {
		switch step := step.(type) {
		case *store.Placement:
			seen.gangs += min(len(step.Tasks)-1, 1)
			if step.Tasks[0].Task.Record.Command != nil {
				seen.commands++
			}
		case *store.HoldChange:
			seen.gangHolds += min(len(step.Tasks)-1, 1)
			seen.evictions += len(step.Evict)
		}
	}
}

func (w *world) compareWithExhaustive(seen *coverage) {
	explainer := newExplainer(w.planner.options)
	w.rt.Repeat(map[string]func(*rapid.T){"": func(*rapid.T) { w.must(w.state.Check()) }, "step": func(t *rapid.T) {
		w.change()
		if w.oneIn(3) {
			return
		}
		if w.oneIn(4) {
			withOne(w, w.tasks(store.TaskFilter{Active: true}), func(task store.TaskStatus) {
				if got, want := explainer.Explain(w.state, task.Task), w.explain(task.Task); !cmp.Equal(got, want) {
					t.Fatalf("a view of its own explains otherwise:\n%s", cmp.Diff(want, got))
				}
			})
		}
		exhaustive := NewPlanner(w.planner.options)
		exhaustive.exhaustive = true
		want, wantAgain := planOn(exhaustive, w.state.Snapshot().State())
		got, gotAgain := planOn(w.planner, w.state)
		if diff := cmp.Diff(describePlan(want), describePlan(got)); diff != "" || !gotAgain.Equal(wantAgain) {
			t.Fatalf("plans differ (-exhaustive +usual), and ask for runs at %v and %v:\n%s", wantAgain, gotAgain, diff)
		}
		seen.add(got, len(w.planner.cluster.holds.All()))
		stale := w.oneIn(4)
		if stale {
			w.state.Apply(got, 1)
			w.change()
		}
		w.state.Apply(got, math.MaxInt)
		if offers, placed := countGrants(got); !stale && (offers != got.Offers || placed != got.Placed) {
			t.Fatalf("the store refused part of a fresh plan: %q", describePlan(got))
		}
	}})
}

func countGrants(plan *store.Plan) (offers, placed int) {
	for _, step := range plan.Steps {
		switch step := step.(type) {
		case *store.Offer:
			offers++
		case *store.Placement:
			placed += len(step.Tasks)
		}
	}
	return offers, placed
}

// describePlan returns a plan as text that does not depend on which planner made it.
func describePlan(plan *store.Plan) (lines []string) {
	for _, step := range plan.Steps {
		switch step := step.(type) {
		case *store.Offer:
			lines = append(lines, describeGrant("offer to "+step.Member.Framework.ID+" in "+step.Member.Role, step.Agent, step.Grant))
		case *store.Placement:
			for _, o := range step.Rescind {
				lines = append(lines, "rescind "+o.ID())
			}
			for _, as := range step.Tasks {
				lines = append(lines, describeGrant(as.Task.Record.ID, as.Agent, as.Grant))
			}
		case *store.HoldChange:
			lines = append(lines, describeHolds(step)...)
		case *store.FirstChange:
			lines = append(lines, fmt.Sprint("the first of ", step.Member.Framework.ID, " is ", step.First))
		}
	}
	return lines
}

func describeGrant(to string, a *store.Agent, g resources.Grant) string {
	return fmt.Sprint(to, " on ", a.ID, ": ", g.Resources, g.GPUIndices)
}

func describeHolds(step *store.HoldChange) (lines []string) {
	for _, t := range step.Tasks {
		line := fmt.Sprint(t.Record.ID, " holds nothing until ", t.NoHoldUntil)
		if h := t.Hold; h != nil {
			line = fmt.Sprint(t.Record.ID, " holds ", h.Claim, h.Quota, h.Scope, h.Missing, h.ProgressAt, h.Since, h.Barred)
		}
		if t.Hold != nil && t.Hold.Agent != nil {
			line += " on " + t.Hold.Agent.ID
		}
		lines = append(lines, line)
	}
	for _, t := range step.Late {
		lines = append(lines, fmt.Sprint(t.Record.ID, " is not counted on until ", t.NoHoldUntil))
	}
	for _, victim := range step.Evict {
		lines = append(lines, "evict "+victim.Record.ID)
	}
	return lines
}
