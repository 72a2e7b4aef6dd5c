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

// cluster is a state and a planner on a clock that stands still until it is moved.
type cluster struct {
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
		HoldAfter: 10 * time.Second, HoldTimeout: 30 * time.Minute, PreemptionGrace: 30 * time.Second,
	}
}

func newCluster(t failer, options Options) *cluster {
	state := store.NewState(store.Options{OfferTimeout: time.Minute, MaxCompletedFrameworks: 5, MaxCompletedTasksPerFramework: 1000}, midday)
	return &cluster{t: t, state: state, planner: NewPlanner(options)}
}

func (c *cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cluster) input(text string) resources.Input {
	in, err := resources.ParseText(text)
	c.must(err)
	return in
}

func (c *cluster) resources(text string) resources.Resources {
	r, err := c.input(text).Resources()
	c.must(err)
	return r
}

func (c *cluster) shape(text string) *store.Shape {
	r := c.resources(text)
	return &store.Shape{Request: resources.Request{Resources: r, Exact: len(r.Reserved) > 0}}
}

func (c *cluster) quota(role, guarantees, limits string) store.Quota {
	g, err := c.input(guarantees).Scalars()
	c.must(err)
	l, err := c.input(limits).Limits()
	c.must(err)
	return store.Quota{Role: role, Guarantees: &g, Limits: &l}
}

func (c *cluster) constraint(attribute, value string) store.Constraints {
	constraint, err := store.NewConstraint(attribute, "in", []string{value})
	c.must(err)
	return store.Constraints{constraint}
}

func (c *cluster) run() { c.again = c.planner.Run(c.state).Again }

// settle runs for as long as something asks for a run.
func (c *cluster) settle() {
	const most = 50
	for range most {
		if c.run(); c.state.Wakeups().Count == 0 {
			return
		}
	}
	c.state.Sync(&c.planner.mirror)
	c.planner.absorb()
	plan, _ := c.planner.plan()
	c.t.Fatal("runs keep asking for more runs, such as ", describePlan(plan))
}

// wait lets time pass, with runs whenever the ticker would be woken.
func (c *cluster) wait(span time.Duration) {
	c.settle()
	for end := c.state.Now().Add(span); c.state.Now().Before(end); {
		c.state.Advance(earliest(earliest(end, c.again), c.state.NextDue()))
		c.settle()
	}
}

func (c *cluster) tasks(filter store.TaskFilter) []store.TaskStatus {
	tasks, _, err := c.state.Tasks(filter, everything)
	c.must(err)
	return tasks
}

func (c *cluster) offers(framework string) []*store.Offer {
	offers, err := c.state.Offers(framework, "")
	c.must(err)
	return offers
}

func (c *cluster) explain(t *store.Task) Explanation { return c.planner.Explain(c.state, t) }
