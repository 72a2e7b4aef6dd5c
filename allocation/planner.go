package allocation

import (
	"math"
	"time"

	"github.com/allot/allot/store"
)

// Planner plans runs. It keeps its view of the cluster between them and takes in
// only what has changed, but plans exactly as a new Planner would.
type Planner struct {
	options Options
	mirror  store.Mirror
	cluster *cluster
	// busy is set while the view is in use. If it is still set at the next use, a panic has left the view half booked.
	busy bool
	// enough, if set, is asked before each turn whether to stop, with the grants and claims made since the run began or last stopped.
	enough func(decided int) bool
	// pause says that the last run was cut short in its evictions. The next leaves them out, so that new tasks get in sooner.
	pause bool
	// withoutOffers is for a future in which nobody would accept one.
	withoutOffers bool
	// exhaustive turns every shortcut off. Tests compare the plans that are made with and without.
	exhaustive bool
}

// NewPlanner returns a planner that has not seen a cluster yet.
func NewPlanner(options Options) *Planner { return &Planner{options: options} }

// newExplainer returns a planner that only explains. A state can follow it beside the one that runs.
func newExplainer(options Options) *Planner {
	return &Planner{options: options, mirror: store.Mirror{ReadOnly: true}}
}

// Result is what a run did.
type Result struct {
	Offers, Placed int
	// Again is when time alone could change the next run, or the zero time.
	Again time.Time
}

// Run plans one run on a state that nothing else is using, and applies it.
func (p *Planner) Run(s *store.State) Result {
	s.TakeWakeups()
	s.Sync(p.begin())
	plan, again := p.plan()
	s.Apply(plan, math.MaxInt)
	p.end()
	return Result{plan.Offers, plan.Placed, again}
}

// begin starts a use of the view, and returns the mirror for the caller to sync.
func (p *Planner) begin() *store.Mirror {
	if p.busy {
		p.mirror = store.Mirror{ReadOnly: p.mirror.ReadOnly}
	}
	p.busy = true
	return &p.mirror
}

// end says that the view is sound: all that was booked in the mirror is undone, or is known to the store.
func (p *Planner) end() { p.busy = false }

// view takes in what the last sync changed, and returns the cluster as it then stands.
func (p *Planner) view() *cluster {
	if p.mirror.Reset {
		p.cluster = newCluster(&p.mirror, &p.options, p.exhaustive)
	}
	p.cluster.sync()
	return p.cluster
}

// plan makes the plan of one run after a sync. It also returns [Result.Again].
func (p *Planner) plan() (*store.Plan, time.Time) {
	r := newRun(p.view(), p.enough)
	r.offers.off = p.withoutOffers
	r.claims.off = p.pause && p.enough != nil
	r.decide()
	p.pause = r.passes.stopped && !r.passes.over
	if r.passes.stopped || r.claims.off {
		return r.plan, p.mirror.Now
	}
	return r.plan, r.holds.Again
}
