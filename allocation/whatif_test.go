package allocation

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/allot/allot/store"
)

// proposal returns a random change, of the kinds that a what-if takes, that can be made on any copy of the state.
func (w *world) proposal() func(*store.State, bool) error {
	var steps []func(*store.State) error
	maybe := func(step func(*store.State) error) {
		if w.oneIn(2) {
			steps = append(steps, step)
		}
	}
	agents, _ := w.state.Agents(everything)
	withOne(w, agents, func(a store.AgentStatus) {
		maybe(func(s *store.State) error { return s.RemoveAgent(a.ID) })
	})
	agent := store.AgentSpec{ID: "new", Resources: w.resources(pick(w.rt, someAgents))}
	maybe(func(s *store.State) error {
		_, _, err := s.AddAgents([]store.AgentSpec{agent})
		return err
	})
	quota := w.quota(pick(w.rt, someRoles), pick(w.rt, someGuarantees), pick(w.rt, someLimits))
	maybe(func(s *store.State) error {
		_, err := s.SetQuotas([]store.Quota{quota}, true)
		return err
	})
	weight := store.Weight{Role: pick(w.rt, someRoles), Weight: 4}
	maybe(func(s *store.State) error { return s.SetWeights([]store.Weight{weight}) })
	w.withFramework(func(f store.FrameworkStatus) {
		specs, gang := w.someTasks(f), w.oneIn(4)
		maybe(func(s *store.State) error {
			_, _, err := s.Submit(f.ID, specs, gang)
			return err
		})
	})
	return func(s *store.State, _ bool) error {
		for _, step := range steps {
			if err := step(s); err != nil {
				return err
			}
		}
		return nil
	}
}

func TestNextRunIsWhatReallyHappens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, false)
		for range 40 {
			w.change()
			if w.oneIn(2) {
				w.run()
			}
		}
		change := w.proposal()
		before := fmt.Sprint(standings(w.state, &w.planner.options))
		forecast, forecastErr := WhatIf(t.Context(), w.state.Snapshot(), w.planner.options, change)
		if after := fmt.Sprint(standings(w.state, &w.planner.options)); after != before {
			t.Fatalf("asking changed the cluster from %s to %s", before, after)
		}
		if err := change(w.state, false); fmt.Sprint(err) != fmt.Sprint(forecastErr) {
			t.Fatalf("the change gave %v, but the forecast %v", err, forecastErr)
		}
		evictedBefore := w.state.Census().Evictions
		w.run()
		actual := standings(w.state, &w.planner.options)
		for _, r := range forecast.Roles {
			if fmt.Sprint(r.NextRun) != fmt.Sprint(actual[r.Role]) {
				t.Fatalf("%s was to stand at %v, but stands at %v", r.Role, r.NextRun, actual[r.Role])
			}
		}
		if evicted := w.state.Census().Evictions - evictedBefore; forecastErr == nil && (evicted != len(forecast.Preempted) || len(forecast.Roles) < len(actual)) {
			t.Fatalf("%d tasks were evicted among %d roles, but the forecast was %+v", evicted, len(actual), forecast)
		}
	})
}

func TestWhatIfStopsWhenItsCallerLeaves(t *testing.T) {
	c := newHarness(t, defaultOptions())
	ctx, leave := context.WithCancel(t.Context())
	calls := 0
	_, err := WhatIf(ctx, c.state.Snapshot(), c.planner.options, func(*store.State, bool) error {
		calls++
		leave()
		return nil
	})
	if !errors.Is(err, context.Canceled) || calls != 1 {
		t.Errorf("got %v after %d changes, want it cancelled after the first", err, calls)
	}
}
