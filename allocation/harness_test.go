package allocation

import (
	"math"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// failer is a test, a benchmark or a property.
type failer interface {
	Helper()
	Fatal(...any)
}

// harness is a state and a planner on a clock that stands still until it is moved.
type harness struct {
	t       failer
	state   *store.State
	planner *Planner
	// again is when the last run asked to be run again.
	again time.Time
}

var (
	everything = store.Page{Limit: math.MaxInt}
	midday     = time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)
)

func defaultOptions() Options {
	return Options{
		FilterGPUs: true, Region: "home", Placement: Pack,
		Minimum:   resources.Minimum{resources.Scalars{}.With(resources.CPUs, 10), resources.Scalars{}.With(resources.Mem, 32*resources.One)},
		HoldAfter: 10 * time.Second, HoldTimeout: 30 * time.Minute, OverdueAfter: 12 * time.Hour, PreemptionGrace: 30 * time.Second,
	}
}

func newHarness(t failer, options Options) *harness { return newHarnessWith(t, options, 0) }

func newHarnessWith(t failer, options Options, halfLife time.Duration) *harness {
	state := store.NewState(store.Options{
		OfferTimeout: time.Minute, MaxCompletedFrameworks: 5, MaxCompletedTasksPerFramework: 1000,
		TimeLimitGrace: options.PreemptionGrace, UsageHalfLife: halfLife,
	}, midday)
	return &harness{t: t, state: state, planner: NewPlanner(options)}
}

func (c *harness) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *harness) input(text string) resources.Input {
	in, err := resources.ParseText(text)
	c.must(err)
	return in
}

func (c *harness) resources(text string) resources.Resources {
	r, err := c.input(text).Resources()
	c.must(err)
	return r
}

func (c *harness) shape(text string) *store.Shape {
	r := c.resources(text)
	return &store.Shape{Request: resources.Request{Resources: r, Exact: len(r.Reserved) > 0}}
}

func (c *harness) quota(role, guarantees, limits string) store.Quota {
	g, err := c.input(guarantees).Scalars()
	c.must(err)
	l, err := c.input(limits).Limits()
	c.must(err)
	return store.Quota{Role: role, Guarantees: &g, Limits: &l}
}

func (c *harness) constraint(attribute, value string) store.Constraints {
	constraint, err := store.NewConstraint(attribute, "in", []string{value})
	c.must(err)
	return store.Constraints{constraint}
}

func (c *harness) run() { c.again = c.planner.Run(c.state).Again }

// runUntilQuiet runs for as long as something asks for a run.
func (c *harness) runUntilQuiet() {
	const most = 50
	for range most {
		c.run()
		if c.state.Wakeups().Count == 0 {
			return
		}
	}
	plan, _ := planOn(c.planner, c.state)
	c.t.Fatal("runs keep asking for more runs, such as ", describePlan(plan))
}

// planOn makes a plan, and leaves it to the caller to apply.
func planOn(p *Planner, s *store.State) (plan *store.Plan, again time.Time) {
	s.Sync(p.begin())
	defer p.end()
	return p.plan()
}

// wait lets time pass, with runs whenever the ticker would be woken.
func (c *harness) wait(span time.Duration) {
	c.runUntilQuiet()
	for end := c.state.Now().Add(span); c.state.Now().Before(end); {
		c.state.Advance(earliest(earliest(end, c.again), c.state.NextDue()))
		c.runUntilQuiet()
	}
}

func (c *harness) tasks(filter store.TaskFilter) []store.TaskStatus {
	tasks, _, err := c.state.Tasks(filter, everything)
	c.must(err)
	return tasks
}

func (c *harness) offers(framework string) []*store.Offer {
	offers, err := c.state.Offers(framework, "")
	c.must(err)
	return offers
}

func (c *harness) explain(t *store.Task) Explanation { return c.planner.Explain(c.state, t) }

func (c *harness) estimates() *Queue {
	return playForward(c.state.Snapshot().State(), c.planner.options, func() bool { return false })
}
