package allocation

import (
	"cmp"

	"github.com/allot/allot/allocation/internal/explain"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

func (d *diagnosis) task(record *store.Task) Explanation {
	t := d.c.waiting.Task(record.Seq)
	if t == nil {
		return Explanation{Summary: explain.NotWaiting(record)}
	}
	return explanation("The task waits because", d.whyWaiting(t)...)
}

func (d *diagnosis) whyWaiting(t *queue.Task) []explain.Finding {
	c, u := d.c, t.Unit
	switch {
	case !c.member(u.Member()).record.Active:
		return []explain.Finding{explain.InactiveFramework(t.Record.FrameworkID)}
	case c.index.Count() == 0:
		return []explain.Finding{explain.NoAgents()}
	case c.holds.HasClaim(u) && t.Hold != nil:
		return []explain.Finding{explain.Claim(c.holds.AgentOf(t).AgentBooks, t.Record.Role, c.index.Count())}
	}
	ar := &arrangement{c: c, unit: u}
	findings := d.obstaclesTo(t, ar)
	deciding := &findings[0]
	if t.Hold != nil {
		deciding.Detail += explain.OwnHold(t.Hold)
	}
	guaranteed := c.roleOf(u.Member()).Guaranteed(&u.Ask)
	lacksRoom := deciding.Code == verdict.ClusterFull || deciding.Code == verdict.Fragmented
	if lacksRoom && u.Kind != quota.Preemptible && !guaranteed.IsZero() && c.anyYields() {
		deciding.Detail += explain.NoEviction(guaranteed, ar.allowance().Entitled)
	}
	if len(u.Tasks) > 1 {
		return d.whyGangWaits(t, ar, findings)
	}
	return findings
}

// whyGangWaits adds to what is in the way of one task of a gang, or replaces it, with what is in the way of all.
func (d *diagnosis) whyGangWaits(t *queue.Task, ar *arrangement, own []explain.Finding) []explain.Finding {
	c, u := d.c, t.Unit
	couldFit, al := c.holds.GangCouldFit(u), ar.allowance()
	// However much room there were, the gang as a whole would be over a limit.
	if name, over := al.Limit.Exceeded(&u.Ask); over && couldFit && !t.Demand.DrawsOnReservations() {
		limit := verdict.Obstacle{Code: verdict.QuotaLimit, Resource: name}
		return []explain.Finding{
			d.describeQuota(limit, u.Member(), u.Kind, u.Ask.Get(name), c.index.Count()),
			explain.GangNeeds(len(u.Tasks), u.Ask),
		}
	}
	placed := fit.PlaceGang(len(u.Tasks), ar)
	if placed == len(u.Tasks) {
		return own
	}
	next := u.Tasks[placed]
	gang := explain.Gang(len(u.Tasks), placed, next.Record.ID, couldFit, d.obstaclesTo(next, ar))
	if own[0].Code == verdict.Behind || !couldFit && c.index.CouldFit(t.Demand) {
		return gang
	}
	return append(own, gang[0])
}

// obstaclesTo returns what is in the way of one task, the deciding reason first.
func (d *diagnosis) obstaclesTo(t *queue.Task, ar *arrangement) (findings []explain.Finding) {
	c, demand, al := d.c, t.Demand, ar.allowance()
	rulings := d.judge(func(a *fit.Agent) verdict.Obstacle { return d.obstacleOn(a, t, ar, &al) })
	// A limit decides even while the cluster is full, since room would not help.
	name, over := al.Limit.Exceeded(demand.Unreserved())
	if over && rulings[0].Code != verdict.QuotaLimit && !demand.DrawsOnReservations() && c.index.CouldFit(demand) {
		limit := verdict.Obstacle{Code: verdict.QuotaLimit, Resource: name}
		findings = append(findings, d.describeQuota(limit, t.Unit.Member(), t.Unit.Kind, demand.Size.Get(name), c.index.Count()))
	}
	for i := range rulings {
		// That some agents are too small goes without saying.
		if r := &rulings[i]; r.Code != verdict.TooLarge || len(rulings) == 1 {
			findings = append(findings, d.describeForTask(r, t))
		}
	}
	return findings
}

// obstacleOn says what rules out one agent. It refines the run's own check, and never contradicts it.
func (d *diagnosis) obstacleOn(a *fit.Agent, t *queue.Task, ar *arrangement, al *quota.Allowance) verdict.Obstacle {
	c, demand := d.c, t.Demand
	_, why := c.checkTask(demand, a, al)
	switch why.Code {
	case verdict.QuotaLimit:
		return why
	case "", verdict.Headroom:
		if !c.holds.OpenTo(t.Unit, a) {
			return verdict.Obstacle{Code: verdict.Held}
		}
		return cmp.Or(why, verdict.Obstacle{Code: verdict.Behind})
	}
	switch empty := a.Empty(); {
	case !demand.FitsUnreserved(empty):
		return verdict.Obstacle{Code: verdict.TooLarge}
	case why.Code != verdict.ClusterFull:
		return why
	case !demand.Fits(&empty):
		return verdict.Obstacle{Code: caseAlwaysReserved}
	case demand.FitsUnreserved(a.Free):
		return verdict.Obstacle{Code: verdict.Reserved}
	case len(a.Offers) == 0 || c.holds.On(a) != nil:
		return why
	}
	defer c.undo(c.mark())
	d.giveBackOffers(a)
	_, why = ar.check(t, a)
	return cmp.Or(why, verdict.Obstacle{Code: caseOnOffer})
}

func (d *diagnosis) giveBackOffers(a *fit.Agent) {
	for _, o := range a.Offers {
		d.c.try(offerBooking(a, o), give)
	}
}

func (d *diagnosis) describeForTask(r *ruling, t *queue.Task) explain.Finding {
	c, demand, member := d.c, t.Demand, t.Unit.Member()
	ask := demand.Shape.Request.Resources.Whole()
	switch r.Code {
	case verdict.Behind:
		return explain.TaskBehind(r.agents, t.Record.Role, d.shareOf(member), c.waiting.Len())
	case caseOnOffer:
		return explain.OnOffer(r.agents, t.Record.Role, d.shareOf(member))
	case verdict.QuotaLimit, verdict.Headroom:
		// The numbers are those that the verdict was reached on.
		defer c.undo(c.mark())
		if !demand.Fits(&r.first.Free) {
			d.giveBackOffers(r.first)
		}
		return d.describeQuota(r.Obstacle, member, t.Unit.Kind, demand.Size.Get(r.Resource), len(r.agents))
	case verdict.ClusterFull:
		return explain.Full(r.agents, ask, d.freeFor(t, ask))
	case verdict.TooLarge:
		return explain.TooLarge(r.agents, ask)
	}
	return d.describe(r, c.member(member), demand.Shape.Constraints)
}

// freeFor sums what is free on the agents that a task may use.
func (d *diagnosis) freeFor(t *queue.Task, ask resources.Bundle) *explain.Free {
	demand := t.Demand
	free := &explain.Free{
		Taken:       resources.Bundle{Items: ask.Items},
		Constrained: len(demand.Shape.Constraints)+len(demand.Terms.Constraints) > 0,
	}
	for _, a := range d.c.index.Agents() {
		if a.Record == nil || !demand.Admits(a) || !d.c.holds.OpenTo(t.Unit, a) {
			continue
		}
		usable := demand.Terms.Usable(&a.Free.Resources).Whole()
		free.Taken.Sub(&resources.Bundle{Items: usable.Items})
		counts := usable.Counts()
		free.InAll.Add(&counts)
		counts.SetGPUs(min(counts.GPUs(), demand.MostGPUs(&a.Free)))
		free.OnOne = free.OnOne.Max(counts)
	}
	return free
}
