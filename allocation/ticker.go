package allocation

import (
	"context"
	"sync"
	"time"

	"github.com/allot/allot/store"
)

// declinePace is the least time between runs that only declines ask for.
const declinePace = time.Second / 20

// Observer is told of each run.
type Observer interface {
	// Ran reports how long a run was waited for before it began, and how long it took.
	Ran(latency, took time.Duration)
	// Placed reports how long each task that a run placed had waited.
	Placed(waits []time.Duration)
}

// Ticker runs the allocator against a store: when something changes, and at intervals.
type Ticker struct {
	store    *store.Store
	observer Observer

	// mu lets one run at a time use the planner.
	mu      sync.Mutex
	planner *Planner
	// Explanations have a view of their own, so that they and runs never wait for each other. explaining is full while it is in use.
	explaining chan struct{}
	explainer  *Planner

	queue  shared[Queue]
	shares shared[Shares]
}

// NewTicker returns a ticker that does nothing until it is told to.
func NewTicker(s *store.Store, options Options, observer Observer) *Ticker {
	return &Ticker{
		store: s, observer: observer, planner: NewPlanner(options), queue: newShared[Queue](), shares: newShared[Shares](),
		explaining: make(chan struct{}, 1), explainer: newExplainer(options),
	}
}

// Options returns the settings of the policy.
func (t *Ticker) Options() *Options { return &t.planner.options }

// Run makes one run, and returns when its result is applied. It does not wait for the commit.
func (t *Ticker) Run() (Result, error) { return t.run(nil) }

func (t *Ticker) run(enough func(decided int) bool) (Result, error) {
	asked := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.planner.enough = enough
	started := time.Now()
	// With no ticking, changes ask for no run, so nothing has been waiting for this one.
	if wakeups := t.store.TakeWakeups(); wakeups.Count > 0 && wakeups.Since.Before(asked) && t.Options().Interval > 0 {
		asked = wakeups.Since
	}
	if err := t.store.Sync(t.planner.begin()); err != nil {
		return Result{}, err
	}
	plan, again := t.planner.plan()
	if err := t.store.Apply(plan); err != nil {
		return Result{}, err
	}
	t.planner.end()
	t.observer.Ran(started.Sub(asked), time.Since(started))
	t.observer.Placed(plan.Waits)
	return Result{plan.Offers, plan.Placed, again}, nil
}

// Loop makes runs until ctx ends. Wake-ups that arrive during a run share the next.
func (t *Ticker) Loop(ctx context.Context) {
	interval := t.Options().Interval
	if interval == 0 {
		t.follow(ctx)
		return
	}
	last := time.Now()
	due := last.Add(interval)
	timer := time.NewTimer(interval)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		case <-t.store.Wakes():
			var wakeups store.Wakeups
			t.store.Peek(func(s *store.State) { wakeups = s.Wakeups() })
			if wakeups.Count == 0 {
				continue
			}
			if paced := last.Add(declinePace); !wakeups.Urgent && time.Now().Before(paced) {
				due = earliest(due, paced)
				timer.Reset(time.Until(due))
				continue
			}
		}
		last = time.Now()
		// A run fails only while storage does, which the store reports. Its recovery wakes the ticker.
		result, _ := t.run(new(timeSlice).enough)
		due = earliest(time.Now().Add(interval), result.Again)
		timer.Reset(time.Until(due))
	}
}

// followPace lets a burst of changes share one catching up.
const followPace = 5 * time.Millisecond

// follow makes no runs, but keeps the planner's view up to date, so that one which is asked for has little to take in.
func (t *Ticker) follow(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.store.Wakes():
		}
		select {
		case <-ctx.Done():
		case <-time.After(followPace):
			t.catchUp()
		}
	}
}

func (t *Ticker) catchUp() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.store.Sync(t.planner.begin()) == nil {
		t.planner.view()
		t.planner.end()
	}
}

// earliest returns the earlier of two times, of which the second may be unset.
func earliest(a, b time.Time) time.Time {
	if !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
