package allocation

import (
	"math"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Planner plans runs. It keeps its view of the cluster between them and takes in
// only what has changed, but plans exactly as a new Planner would.
type Planner struct {
	options Options
	mirror  store.Mirror
	// abandoned, if set, says that nobody wants the plan any more.
	abandoned func() bool
	view
}

// view is what is derived from the mirror.
type view struct {
	tree
	backlog
	index     index
	directory directory
	agents    []*agent // by slot

	agentCount int
	yielding   int
	wholeGPUs  wholeGPUs
	// withheld is what is idle on held agents, and claimedGPUs what claims wait for. Neither is headroom.
	withheld    resources.Scalars
	claimedGPUs resources.Quantity
	reclaiming  bool

	// epoch rises when an agent that has not changed may have something to offer again.
	epoch              uint64
	loosened, released uint64
	runs               uint64

	// The lanes belong to a run, and are here only so that their memory is reused.
	offerLane, taskLane, offerHolders, borrowers lane
}

// NewPlanner returns a planner that has not seen a cluster yet.
func NewPlanner(options Options) *Planner { return &Planner{options: options} }

// Result is what a run did.
type Result struct {
	Offers, Placed int
	// Again is when time alone could change the next run, or the zero time.
	Again time.Time
}

// Run plans one run on a state that nothing else is using, and applies it.
func (p *Planner) Run(s *store.State) Result {
	s.TakeWakeups()
	s.Sync(&p.mirror)
	p.absorb()
	plan, again := p.plan()
	s.Apply(plan, math.MaxInt)
	return Result{plan.Offers, plan.Placed, again}
}

// absorb takes in what the last sync changed.
func (p *Planner) absorb() {
	m := &p.mirror
	if m.Reset {
		p.view = view{backlog: newBacklog(), index: newIndex(), directory: directory{}, epoch: 1}
	}
	rebuilt := p.outdated(m)
	if rebuilt {
		p.rebuild(m, &p.options)
	} else {
		for _, slot := range m.ChangedRoles {
			if r := &p.roles[slot]; r.underQuota {
				r.updateDebts()
			}
		}
	}
	p.shareable = p.options.Shareable(m.Total)
	p.syncAgents()
	p.syncTasks(rebuilt)
	p.holdsReviewed = p.holdsReviewed && m.Loosened == p.loosened
	if m.Loosened != p.loosened || p.hasQuota && m.Released != p.released {
		p.epoch++
	}
	p.loosened, p.released = m.Loosened, m.Released
}

// stage is which grants a pass over the agents and the waiting tasks makes.
type stage int

const (
	// stageGuarantees serves only roles that a grant brings closer to their guarantee.
	stageGuarantees stage = iota
	stageRest
	// stageReclaim finds room for entitled tasks by eviction. It grants nothing itself.
	stageReclaim
)

// run is the planning of one run.
type run struct {
	*Planner
	plan  *store.Plan
	now   time.Time
	again time.Time
	stage stage
	// pass numbers the turns through the waiting tasks. What is known not to fit is remembered for one.
	pass uint64

	firstAgent int
	journal    []entry
	// attempt is the latest try at placing a unit. Most fail, and should cost no memory.
	attempt arrangement
	takeback
	holdBook
}

func (p *Planner) newRun() *run {
	p.runs++
	return &run{Planner: p, plan: p.mirror.NewPlan(), now: p.mirror.Now, firstAgent: p.startOfRound()}
}

func (p *Planner) plan() (*store.Plan, time.Time) {
	r, epoch := p.newRun(), p.epoch
	// While tasks wait, frameworks that seem to want nothing come last.
	tasksWait := len(p.waiting) > 0
	first := func(m *member) bool { return !m.Idle || !tasksWait }

	r.reviewHolds()
	r.settleClaims()
	r.allocate(stageGuarantees, first)
	r.reclaim()
	r.allocate(stageRest, first)
	r.serveFreed()
	if tasksWait {
		idle := func(m *member) bool { return m.Idle }
		r.offerAgents(stageGuarantees, idle)
		r.offerAgents(stageRest, idle)
	}
	r.chargeClaims(give)
	r.markSettled(epoch)
	for _, l := range []*lane{&p.offerLane, &p.taskLane, &p.offerHolders, &p.borrowers} {
		l.clear()
	}
	return r.plan, r.again
}

// allocate is one stage: offers agent by agent, with waiting tasks placed as their turns come.
func (r *run) allocate(stage stage, takes func(*member) bool) {
	r.startPass(stage)
	r.offerAgents(stage, takes)
	r.serveBefore(nil)
}

// serveFreed makes further passes over the waiting tasks for as long as the last one freed something
// that they can use. These passes only place: holds that have come free are handed out by the next run.
func (r *run) serveFreed() {
	r.holdsDecided = true
	for r.thaw() && r.mayPlace() {
		r.startPass(stageRest)
		r.serveBefore(nil)
	}
}

// moved has every lane put a member in its new place.
func (r *run) moved(m *member) {
	r.offerLane.move(m)
	r.taskLane.move(m)
	r.offerHolders.move(m)
	r.borrowers.move(m)
}

// remindAt asks for a run at a later time.
func (r *run) remindAt(t time.Time) {
	if r.again.IsZero() || t.Before(r.again) {
		r.again = t
	}
}

// entry is one booking that may have to be undone.
type entry struct {
	holding *holding
	sign    sign
}

// try books a holding so that [run.undo] can take it back.
func (r *run) try(h *holding, sign sign) {
	r.book(h, sign)
	r.journal = append(r.journal, entry{h, sign})
}

// undo takes back the bookings since the journal had the given length.
func (r *run) undo(mark int) {
	for i := len(r.journal) - 1; i >= mark; i-- {
		r.book(r.journal[i].holding, -r.journal[i].sign)
	}
	r.journal = r.journal[:mark]
}
