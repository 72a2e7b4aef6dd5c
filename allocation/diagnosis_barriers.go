package allocation

import (
	"math"
	"slices"
	"time"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/holds"
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/store"
)

// barriers is all that would rule out an agent even if its tasks had ended.
// A run stops at the first. An explanation needs all, since lifting one of several would not help.
type barriers []verdict.Code

func (b barriers) with(code verdict.Code, applies bool) barriers {
	if applies {
		return append(b, code)
	}
	return b
}

// judgement is what rules out one agent, and how much else does.
type judgement struct {
	verdict.Obstacle
	// distance is 0 if only the obstacle is in the way, and 2 more for each further barrier. It is 1 more where
	// tasks would have to end too, or where the agent is not meant for the asker.
	distance int
}

// tooLarge is the judgement on an agent that nothing would make fit.
var tooLarge = judgement{verdict.Obstacle{Code: verdict.TooLarge}, math.MaxInt32}

// judgement blames the barrier that is furthest from a grant.
func (b barriers) judgement(hasRoom bool) judgement {
	j := judgement{verdict.Obstacle{Code: slices.MaxFunc(b, compareCodes)}, 2 * (len(b) - 1)}
	if !hasRoom || compareCodes(j.Code, caseDisabled) > 0 {
		j.distance++
	}
	return j
}

// barriersUnder returns those that tasks and offers have in common.
func barriersUnder(terms *fit.Terms, a *fit.Agent) (b barriers) {
	b = b.with(verdict.Constraint, terms.Constraints.Unmet(a.Record) != nil).with(verdict.Region, terms.IsElsewhere(a))
	b = b.with(caseUnreachable, a.Record.Unreachable).with(verdict.Whitelist, a.Unlisted).with(verdict.Maintenance, a.InWindow)
	drained := !a.Record.TakesGrants() || a.Record.Removing
	return b.with(verdict.Inactive, drained).with(caseClearing, a.Record.Clearing && !drained && a.Closed != store.ClosedUnreachable)
}

func (d *diagnosis) barriersToTask(demand *fit.Demand, who *holds.Asker, a *fit.Agent) barriers {
	b := barriersUnder(&demand.Terms, a).with(verdict.NoRunner, !a.Record.Runs(demand.Shape.Submitter))
	b = b.with(verdict.Constraint, !slices.Contains(b, verdict.Constraint) && (demand.Shape.Constraints.Unmet(a.Record) != nil || !who.Has(a)))
	if !a.InWindow && d.c.holds.Closes(a, time.Time{}, who.Limit) {
		room := demand.Fits(&a.Free)
		b = b.with(caseBeforeWindow, room).with(verdict.Maintenance, !room)
	}
	empty := a.Empty()
	if !demand.FitsUnreserved(empty) {
		return append(b, caseDisabled)
	}
	return b.with(caseAlwaysReserved, !demand.Fits(&empty) && !demand.Strands(&empty))
}

func barriersToOffers(m *member, a *fit.Agent) barriers {
	return barriersUnder(&m.terms, a).with(verdict.GPUFilter, !m.takesGPUs && a.Record.Resources.GPUs() > 0)
}
