package allocation

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Standing is where a role stands at one moment. Amounts cover its subtree.
type Standing struct {
	Allocated resources.Scalars `json:"allocated"`
	// DominantShare counts open offers too.
	DominantShare float64 `json:"dominant_share"`
	PendingTasks  int     `json:"pending_tasks"`
}

// RoleForecast is what a change would do to one role.
type RoleForecast struct {
	Role    string   `json:"role"`
	Current Standing `json:"current"`
	NextRun Standing `json:"next_run"`
	// Settled is where today's running and waiting tasks would stand if placed afresh under the change.
	Settled Standing `json:"settled"`
	// SettledWithout is the same without the change, so the difference of the two is the change's own effect.
	SettledWithout Standing `json:"settled_without"`
}

// Forecast is what a change would do.
type Forecast struct {
	Roles []RoleForecast
	// Preempted is the tasks that the next run would evict.
	Preempted []store.TaskStatus
}

// WhatIf works out what a change would do to a snapshot of the cluster, with the
// policy itself. It calls change twice: on the cluster as it is, and with afresh
// set on one whose tasks all wait. An error from change is returned as it is.
func WhatIf(ctx context.Context, snapshot *store.Snapshot, options Options, change func(s *store.State, afresh bool) error) (Forecast, error) {
	var forecast Forecast
	state := snapshot.State()
	current := standings(state, &options)
	if err := change(state, false); err != nil {
		return forecast, err
	}
	state.Listen(func(e store.Event) {
		if e.Kind == store.EventUpdate && e.Task.Reason == store.ReasonPreempted {
			forecast.Preempted = append(forecast.Preempted, e.Task)
		}
	})
	next, err := standingsAfterRun(ctx, state, options)
	if err != nil {
		return forecast, err
	}

	state = snapshot.Afresh()
	if err := change(state, true); err != nil {
		return forecast, err
	}
	settled, err := settledStandings(ctx, state, options)
	if err != nil {
		return forecast, err
	}

	without, err := settledStandings(ctx, snapshot.Afresh(), options)
	if err != nil {
		return forecast, err
	}

	roles := slices.Concat(slices.Collect(maps.Keys(current)), slices.Collect(maps.Keys(next)))
	slices.Sort(roles)
	for _, role := range slices.Compact(roles) {
		forecast.Roles = append(forecast.Roles, RoleForecast{role, current[role], next[role], settled[role], without[role]})
	}
	return forecast, nil
}

// settledStandings places the tasks of a state in which all of them wait.
func settledStandings(ctx context.Context, afresh *store.State, options Options) (map[string]Standing, error) {
	// A hold is a step on the way, and this is about where things end. All tasks are new, so none earns one.
	options.HoldAfter = time.Hour
	return standingsAfterRun(ctx, afresh, options)
}

func standingsAfterRun(ctx context.Context, s *store.State, options Options) (map[string]Standing, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p := NewPlanner(options)
	p.enough = func(int) bool { return ctx.Err() != nil }
	p.Run(s)
	return standings(s, &options), ctx.Err()
}

func standings(s *store.State, options *Options) map[string]Standing {
	census := s.Census()
	shareable, byRole := options.Shareable(census.Total), make(map[string]Standing, len(census.Roles))
	for i := range census.Roles {
		r := &census.Roles[i]
		byRole[r.Role] = Standing{r.Allocated, DominantShare(new(r.Held()), &shareable, r.EffectiveWeight()), r.PendingTasks}
	}
	return byRole
}
