package allocation

import (
	"cmp"
	"slices"

	"github.com/allot/allot/allocation/internal/ends"
	"github.com/allot/allot/allocation/internal/explain"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/holds"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// diagnosis finds out what is in the way of a task or an offer, by a run's own checks.
// It may book grants on trial. Package explain has the words.
type diagnosis struct{ c *cluster }

// Some cases rank apart from the code that they are reported under.
const (
	caseOnOffer        verdict.Code = "behind_in_fair_order, for open offers"
	caseBeforeWindow   verdict.Code = "maintenance, where there is room until then"
	caseAlwaysReserved verdict.Code = "reserved_for_other_role, even when empty"
	caseUnreachable    verdict.Code = "inactive, for missed heartbeats"
	caseDisabled       verdict.Code = "inactive, for disabled GPUs"
	caseClearing       verdict.Code = "inactive, while it stops commands"
	// caseOtherGroup is not reported.
	caseOtherGroup verdict.Code = "outside the gang's group"
)

// nearestFirst is the codes by how near an agent has come to a grant when they rule it out.
var nearestFirst = []verdict.Code{
	verdict.Behind, verdict.Declined, verdict.QuotaLimit, verdict.UserLimit, verdict.Headroom, caseOnOffer, verdict.Held, caseBeforeWindow,
	verdict.KeptForGPUs, verdict.BelowMinimum, verdict.Reserved, verdict.Fragmented, verdict.ClusterFull, verdict.Maintenance, verdict.Whitelist,
	caseClearing, verdict.Inactive, caseUnreachable, caseDisabled, caseAlwaysReserved, verdict.GPUFilter, verdict.Region, verdict.NoRunner,
	verdict.Constraint, verdict.TooLarge, verdict.Suppressed,
}

func compareCodes(a, b verdict.Code) int {
	return slices.Index(nearestFirst, a) - slices.Index(nearestFirst, b)
}

// compare puts first the judgement that is nearer to a grant.
func (j judgement) compare(other judgement) int {
	return cmp.Or(j.distance-other.distance, compareCodes(j.Code, other.Code))
}

// ruling is the agents that one obstacle rules out.
type ruling struct {
	// Its distance is the least of any of them.
	judgement
	agents explain.Agents
	first  *fit.Agent
}

// judge sorts the agents by what rules them out, those nearest to a grant first.
func (d *diagnosis) judge(judgeOne func(*fit.Agent) judgement) (rulings []ruling) {
	for _, a := range d.c.index.Agents() {
		if a.Record == nil {
			continue
		}
		// There are few obstacles, so a search is quicker than a map.
		j := judgeOne(a)
		if j.Code == caseOtherGroup {
			continue
		}
		i := slices.IndexFunc(rulings, func(r ruling) bool { return r.Obstacle == j.Obstacle })
		if i < 0 {
			i = len(rulings)
			rulings = append(rulings, ruling{judgement: j, first: a})
		}
		r := &rulings[i]
		r.agents = append(r.agents, a.AgentBooks)
		// The words are about the first agent, so that must be one where they would help most.
		if last := len(r.agents) - 1; j.distance < r.distance {
			r.judgement, r.first, r.agents[0], r.agents[last] = j, a, r.agents[last], r.agents[0]
		}
	}
	slices.SortStableFunc(rulings, func(a, b ruling) int { return a.compare(b.judgement) })
	return rulings
}

// describe words the rulings that are the same for tasks and for offers. A task adds its own constraints.
func (d *diagnosis) describe(r *ruling, m *member, constraints store.Constraints) explain.Finding {
	switch r.Code {
	case verdict.Constraint:
		return explain.Constraint(r.agents, slices.Concat(constraints, m.terms.Constraints))
	case verdict.Region:
		return explain.Region(r.agents, d.c.options.Region)
	case verdict.Maintenance, caseBeforeWindow:
		return explain.Maintenance(r.agents)
	case verdict.Whitelist:
		return explain.Whitelist(r.agents)
	case verdict.Reserved, caseAlwaysReserved:
		return explain.Reserved(r.agents, m.record.Role)
	case verdict.Held:
		return explain.Held(r.agents, holderOf(d.c.holds.On(r.first)))
	case caseDisabled:
		return explain.Disabled(r.agents)
	case caseClearing:
		return explain.Clearing(r.agents)
	case caseUnreachable:
		return explain.Unreachable(r.agents)
	}
	return explain.Drained(r.agents)
}

func holderOf(h *holds.Hold) explain.Holder {
	holder := explain.Holder{Task: h.Unit.Tasks[0].Record}
	if ends.Known(h.At()) {
		holder.At = h.At()
	}
	return holder
}

// describeQuota words a limit, headroom or hold on those that keeps an asker from what it wants, on so many agents of a model.
func (d *diagnosis) describeQuota(o verdict.Obstacle, who *holds.Asker, wanted resources.Scalars, model string, agents int) explain.Finding {
	ledger, m, kind, name := &d.c.quota, d.c.quota.Member(who.Member), who.Kind(), o.Resource
	short := explain.Shortfall{Resource: name, Wanted: wanted.OnModel(model).Get(name), Agents: agents, OfModel: name == model}
	if o.Code == verdict.Held {
		al := d.c.allowance(who, model)
		short.Allowed, _ = al.Held.Get(name)
		return explain.QuotaHeld(short, holderOf(d.c.holds.Gatekeeper(who, &al, name)))
	}
	if o.IsLimit() {
		var limiter quota.Bound
		limiter, short.Allowed = m.Tightest(kind, o)
		limits, used := limiter.Limits()
		limit, _ := limits.Get(name)
		if o.Code == verdict.UserLimit {
			return explain.UserLimit(short, limiter.Record.Role, d.c.member(who.Member).record.Framework.Who(), limit, used.Get(name))
		}
		return explain.Limit(short, limiter.Record.Role, limit, used.Get(name))
	}
	short.Allowed, _ = ledger.Allowance(m, kind, model, nil).Headroom.Get(name)
	creditor := ledger.Creditor(name, m.Role, kind)
	guarantees := explain.Guarantees{
		Role: creditor.Role, Owed: creditor.Owed, OwedInAll: creditor.OwedInAll, Free: ledger.Free(kind).Get(name),
		Borrowing: kind == quota.Preemptible, CouldBorrow: kind == quota.Task && creditor.Lendable,
	}
	if kind != quota.Offer {
		guarantees.Closed = ledger.Closed().Get(name)
	}
	return explain.Headroom(short, guarantees)
}

// shareOf returns the dominant share of a member's role.
func (d *diagnosis) shareOf(member int) float64 {
	return d.c.shares.RoleShare(d.c.mirror.Members[member].Role)
}
