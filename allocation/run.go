package allocation

import (
	"slices"
	"time"

	"github.com/allot/allot/allocation/internal/holds"
	"github.com/allot/allot/store"
)

// stage is one part of a run. It says which offers and placements may be made.
type stage int

const (
	// stageGuarantees serves only roles that a grant brings closer to their guarantee.
	stageGuarantees stage = iota
	stageRest
	// stageShares only evicts, for those that the rest has left waiting.
	stageShares
)

// run is the planning of one run. Each of its parts has one job, and lasts no longer than the run.
type run struct {
	cluster *cluster
	plan    *store.Plan

	holds  *holds.Keeper
	placer *placer
	passes *passes
	claims *claims
	offers *offerer
}

func newRun(c *cluster, enough func(decided int) bool) *run {
	r := &run{cluster: c, plan: c.mirror.NewPlan()}
	r.holds = &holds.Keeper{Table: c.holds, Plan: r.plan, After: c.options.HoldAfter, Timeout: c.options.HoldTimeout}
	r.placer = newPlacer(c, r.plan, r.holds)
	r.passes = &passes{c: c, placer: r.placer, holds: r.holds, enough: enough}
	r.claims = &claims{c: c, placer: r.placer, passes: r.passes, holds: r.holds}
	r.offers = newOfferer(c, r.plan, r.passes)
	return r
}

// decide goes through the phases of a run. docs/planner.md describes them.
func (r *run) decide() {
	c := r.cluster
	tasksWait := c.waiting.Len() > 0
	idle := func(member int) bool { return c.comesLast(member, tasksWait) }
	busy := func(member int) bool { return !idle(member) }

	c.offered.startRun()
	r.passes.review()
	r.claims.placeReady()
	r.allocate(stageGuarantees, busy)
	r.claims.evictForGuarantees()
	r.allocate(stageRest, busy)
	r.claims.evictForShares()
	r.passes.settle()
	if slices.ContainsFunc(c.members.takers, idle) {
		r.offers.offerAgents(stageGuarantees, idle)
		r.offers.offerAgents(stageRest, idle)
	}
	if r.placer.freed > 0 {
		r.passes.settle()
	}
	r.claims.uncharge()
	r.offers.endRun()
	r.placer.takeback.dropLists()
	c.submitters.Clear()
}

// allocate is one stage: offers agent by agent, with waiting tasks placed as their turns come.
func (r *run) allocate(stage stage, offerTo func(member int) bool) {
	r.passes.start(stage)
	r.offers.offerAgents(stage, offerTo)
	r.passes.serveAll()
}

// longIdle is how long a framework declines before others are offered ahead of it. Until then the order is
// Mesos's, in which a few frameworks that want nothing can pass an agent among themselves for ever.
const longIdle = 2 * time.Second

// comesLast reports whether a member seems to want nothing, and so is offered only what all others leave.
func (c *cluster) comesLast(member int, tasksWait bool) bool {
	books := &c.mirror.Members[member]
	return books.Idle && (tasksWait || c.mirror.Now.Sub(books.IdleSince) >= longIdle)
}
