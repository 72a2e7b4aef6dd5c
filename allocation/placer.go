package allocation

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/holds"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// placer finds room for units, and writes their placements into the plan.
type placer struct {
	c        *cluster
	plan     *store.Plan
	holds    *holds.Keeper
	takeback *takeback
	ceilings ceilings

	// attempt is the latest try at placing a unit. Most fail, and should cost no memory.
	attempt arrangement
	// tooMany has, for this pass, a number of equal tasks that do not fit together.
	tooMany map[gangKind]int
	// stage is that of the pass.
	stage stage
	// freed counts the grants that may have freed something for others: an offer, or what was kept for a free GPU.
	freed int
}

// gangKind is what decides where a gang of equal tasks may go. Its queue bears only on passing holds.
type gangKind struct {
	demand *fit.Demand
	limit  time.Duration
	queue  *queue.Queue
	same   string
}

func newPlacer(c *cluster, plan *store.Plan, keeper *holds.Keeper) *placer {
	p := &placer{c: c, plan: plan, holds: keeper, takeback: &takeback{c: c}, tooMany: map[gangKind]int{}}
	p.ceilings = ceilings{c: c, takeback: p.takeback, byScope: map[*fit.Scope]*ceiling{}}
	return p
}

// forget drops what is known not to fit.
func (p *placer) forget() {
	clear(p.tooMany)
	clear(p.ceilings.byScope)
}

// arrange books all the tasks of a unit on trial, or none and returns nil. The result is good until the next call.
func (p *placer) arrange(u *queue.Unit) *arrangement {
	c := p.c
	p.attempt = c.newArrangement(u)
	p.attempt.takeback, p.attempt.Claiming = p.takeback, p.takeback.evicting || c.holds.HasClaim(u)
	p.attempt.turnTo(u.Tasks[0])
	p.attempt.Models = p.modelsFor(u)
	if !c.holds.HasClaim(u) && !p.mayFit(u) {
		return nil
	}
	// Where only room counts, most gangs that cannot be placed are known without a trial.
	onlyRoom := len(u.Tasks) > 1 && u.Alike && !c.exhaustive && !c.quota.InUse() && c.mirror.OpenOffers == 0 && !p.attempt.Claiming
	// Without a hold of its own, a gang fails wherever a smaller one of its kind has.
	ofAKind := onlyRoom && c.holds.Of(u) == nil
	if onlyRoom && !p.attempt.leavesRoom() || ofAKind && len(u.Tasks) >= cmp.Or(p.tooMany[p.kindOf(u)], math.MaxInt) {
		return nil
	}
	failsAt := p.attempt.put()
	if failsAt > len(u.Tasks) {
		return &p.attempt
	}
	if ofAKind {
		p.tooMany[p.kindOf(u)] = failsAt
	}
	p.ceilings.missed(u.Tasks[0].Demand)
	return nil
}

// mayFit reports whether a unit is worth a search.
func (p *placer) mayFit(u *queue.Unit) bool {
	return p.ceilings.admit(u.Tasks[0].Demand) && (len(u.Tasks) == 1 || !u.Alike || p.c.holds.Reach.CouldFit(u))
}

// modelsFor returns the models that a unit may use in this pass, or nil for any. Nothing may
// be evicted for a model whose quota would still be in the way, nor on a guarantee of another.
func (p *placer) modelsFor(u *queue.Unit) []string {
	c := p.c
	if len(c.mirror.Models) == 0 || u.Ask.GPUs() == 0 || p.stage == stageRest || c.holds.HasClaim(u) {
		return nil
	}
	m := c.quota.Member(u.Member())
	return c.modelsWhere(func(model string) bool {
		return c.quota.LeavesModel(m, u.Kind, model, u.Tasks[0].Demand.Unreserved().GPUs(), true) &&
			(p.stage != stageGuarantees || c.quota.EntitledOn(model, m.Role, &u.Ask))
	})
}

func (p *placer) kindOf(u *queue.Unit) gangKind {
	kind := gangKind{demand: u.Tasks[0].Demand, limit: u.Tasks[0].Record.TimeLimit, same: strings.Join(u.Same(), "\x00")}
	if len(p.c.holds.All()) > 0 {
		kind.queue = u.Queue
	}
	return kind
}

// place places a unit if it fits now, or would without some offers. Otherwise it says what quota was in the way, if any.
func (p *placer) place(u *queue.Unit) (placed bool, why verdict.Obstacle) {
	start := p.c.mark()
	ar := p.arrange(u)
	if ar != nil {
		p.commit(ar, start)
	}
	return ar != nil, p.attempt.why
}

// commit keeps an arrangement, which was booked since start, and adds it to the plan.
func (p *placer) commit(ar *arrangement, start mark) {
	c, u := p.c, ar.Unit
	c.keep(start)
	step := &store.Placement{Member: c.member(u.Member()).record, Tasks: ar.tasks}
	for _, b := range ar.takenBack {
		step.Rescind = append(step.Rescind, b.offer)
		p.takeback.rescinded(b)
	}
	if len(ar.takenBack) > 0 {
		p.freed++
	}
	p.tookGPUs(ar.Booked.GPUs())
	p.plan.Steps = append(p.plan.Steps, step)
	for i := range ar.tasks {
		c.ends.Placed(&ar.tasks[i])
	}
	if c.holds.Of(u) != nil {
		// The hold may have kept more than the unit has taken.
		p.forget()
	}
	p.holds.Placed(u)
	for len(u.Tasks) > 0 {
		c.removeTask(u.Tasks[len(u.Tasks)-1])
		c.shares.CountGrant(u.Member())
	}
}

// tookGPUs follows a grant of some. What was kept beside them is now free for others.
func (p *placer) tookGPUs(gpus resources.Quantity) {
	if gpus > 0 && !p.c.options.KeepPerFreeGPU.IsZero() {
		p.freed++
		clear(p.tooMany)
	}
}
