package allocation

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/allot/allot/allocation/internal/explain"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

func (d *diagnosis) task(record *store.Task) Explanation {
	if record.Blocked {
		return explanation("The task waits because", explain.Blocked(record))
	}
	t := d.c.waiting.Task(record.Seq)
	if t == nil {
		return Explanation{Summary: explain.NotWaiting(record)}
	}
	start := d.c.mark()
	findings := d.whyWaiting(t)
	d.c.undo(start)
	hint := ""
	if slices.ContainsFunc(findings, func(f explain.Finding) bool { return f.Code == verdict.Held || f.Code == verdict.Maintenance }) {
		hint = explain.ShorterLimit(d.limitToStart(t.Unit), len(t.Unit.Tasks) > 1)
	}
	findings[0].Detail += hint
	e := explanation("The task waits because", findings...)
	e.Summary += hint
	return e
}

// limitToStart returns the longest time limit, in whole seconds, with which a unit could start now, or zero.
func (d *diagnosis) limitToStart(u *queue.Unit) time.Duration {
	c := d.c
	var limits []time.Duration
	endBy := func(t time.Time) {
		if limit := t.Sub(c.mirror.Now.Add(c.mirror.Grace)).Truncate(time.Second); limit > 0 {
			limits = append(limits, limit)
		}
	}
	for _, h := range c.holds.All() {
		endBy(h.From())
	}
	for _, a := range c.index.Agents() {
		if a.Open && a.Record.Maintenance != nil {
			endBy(a.Record.Maintenance.Start)
		}
	}
	starts := func(limit time.Duration) bool {
		defer c.undo(c.mark())
		ar := c.newArrangement(u)
		ar.longest = limit
		return ar.put() > len(u.Tasks)
	}
	slices.Sort(limits)
	limits = slices.Compact(limits)
	tooLong := sort.Search(len(limits), func(i int) bool { return !starts(limits[i]) })
	if tooLong == 0 || starts(0) {
		return 0
	}
	return limits[tooLong-1]
}

func (d *diagnosis) whyWaiting(t *queue.Task) []explain.Finding {
	c, u := d.c, t.Unit
	switch {
	case !c.member(u.Member()).record.Active:
		return []explain.Finding{explain.InactiveFramework(t.Record.FrameworkID)}
	case c.index.Count() == 0:
		return []explain.Finding{explain.NoAgents()}
	case c.holds.HasClaim(u) && t.Hold != nil:
		return []explain.Finding{explain.Claim(c.holds.AgentOf(t).AgentBooks, t.Record.Role, c.options.PreemptFor != ForShares, c.index.Count())}
	}
	ar := new(c.newArrangement(u))
	findings := d.obstaclesTo(t, ar)
	deciding := &findings[0]
	if t.Hold != nil {
		deciding.Detail += explain.OwnHold(t.Hold)
	}
	lacksRoom := deciding.Code == verdict.ClusterFull || deciding.Code == verdict.Fragmented
	if lacksRoom && u.Kind != quota.Preemptible && c.anyYields() {
		deciding.Detail += d.whyNoEviction(u, ar)
	}
	if len(u.Tasks) > 1 || len(u.Same()) > 0 {
		return d.whyGangWaits(t, ar, findings)
	}
	return findings
}

func (d *diagnosis) whyNoEviction(u *queue.Unit, ar *arrangement) string {
	c, role := d.c, d.c.roleOf(u.Member())
	switch guaranteed := role.Guaranteed(&u.Ask); {
	case guaranteed.IsZero() && c.options.PreemptFor == ForShares:
		return explain.NoEvictionForShares
	case guaranteed.IsZero():
		return ""
	case !c.quota.InProportion(role, &u.Ask):
		return explain.OutOfProportion(guaranteed)
	default:
		return explain.NoEviction(guaranteed, c.allowance(&ar.Asker, c.holds.Reach.OnlyModel(u)).Entitled)
	}
}

// overLimit returns the finding of a limit that tasks of a unit are over, however much room there were, if there is one.
func (d *diagnosis) overLimit(ar *arrangement, size, unreserved resources.Scalars) []explain.Finding {
	c, model := d.c, d.c.holds.Reach.OnlyModel(ar.Unit)
	if ar.Unit.Tasks[0].Demand.DrawsOnReservations() {
		unreserved = resources.Scalars{}
	}
	over := new(c.allowance(&ar.Asker, model)).OverLimit(size, unreserved)
	if !over.Blocks() {
		return nil
	}
	return []explain.Finding{d.describeQuota(over, &ar.Asker, size, model, c.index.Count())}
}

// obstaclesTo returns what is in the way of one task, the deciding reason first.
func (d *diagnosis) obstaclesTo(t *queue.Task, ar *arrangement) (findings []explain.Finding) {
	ar.turnTo(t)
	c, demand := d.c, t.Demand
	rulings := d.judge(func(a *fit.Agent) judgement { return d.judgeForTask(a, t, ar) })
	// A limit decides even while the cluster is full, since room would not help.
	if !rulings[0].IsLimit() && c.index.CouldFit(demand) {
		findings = d.overLimit(ar, demand.Size, *demand.Unreserved())
	}
	for i := range rulings {
		// That some agents are too small goes without saying.
		if r := &rulings[i]; r.Code != verdict.TooLarge || len(rulings) == 1 {
			findings = append(findings, d.describeForTask(r, t, ar))
		}
	}
	return findings
}

// judgeForTask says what rules out one agent. It refines the run's own check, and never contradicts it.
func (d *diagnosis) judgeForTask(a *fit.Agent, t *queue.Task, ar *arrangement) judgement {
	demand := t.Demand
	switch {
	case !ar.Group.Has(a):
		return judgement{Obstacle: verdict.Obstacle{Code: caseOtherGroup}}
	case demand.Exceeds(a):
		return tooLarge
	}
	_, why := ar.check(t, a)
	if !why.Blocks() || why.IsQuota() || why.Code == verdict.Held {
		return judgement{Obstacle: cmp.Or(why, verdict.Obstacle{Code: verdict.Behind})}
	}
	if !demand.FitsUnreserved(resources.NewPool(a.Record.Resources)) {
		return tooLarge
	}
	if b := d.barriersToTask(demand, &ar.Asker, a); len(b) > 0 {
		return b.judgement(demand.Fits(&a.Free))
	}
	return judgement{Obstacle: d.whyNoRoom(a, t, ar, why)}
}

// whyNoRoom refines the obstacle on an agent that would take a task if it were empty.
func (d *diagnosis) whyNoRoom(a *fit.Agent, t *queue.Task, ar *arrangement, why verdict.Obstacle) verdict.Obstacle {
	c, demand := d.c, t.Demand
	switch {
	case why.Code != verdict.ClusterFull:
		return why
	case demand.Strands(&a.Free):
		return verdict.Obstacle{Code: verdict.KeptForGPUs}
	case demand.FitsUnreserved(a.Free):
		return verdict.Obstacle{Code: verdict.Reserved}
	case len(a.Offers) == 0:
		return why
	}
	defer c.undo(c.mark())
	d.giveBackOffers(a)
	_, why = ar.check(t, a)
	if why.Code == verdict.Held {
		return verdict.Obstacle{Code: verdict.ClusterFull}
	}
	return cmp.Or(why, verdict.Obstacle{Code: caseOnOffer})
}

func (d *diagnosis) giveBackOffers(a *fit.Agent) {
	for _, o := range a.Offers {
		d.c.try(offerBooking(a, o), give)
	}
}

func (d *diagnosis) describeForTask(r *ruling, t *queue.Task, ar *arrangement) explain.Finding {
	c, demand, member := d.c, t.Demand, t.Unit.Member()
	if r.IsQuota() {
		// The numbers are those that the verdict was reached on.
		defer c.undo(c.mark())
		if !demand.Fits(&r.first.Free) {
			d.giveBackOffers(r.first)
		}
		return d.describeQuota(r.Obstacle, &ar.Asker, demand.Size, r.first.Model, len(r.agents))
	}
	ask := demand.Shape.Request.Resources.Whole()
	switch r.Code {
	case verdict.Behind:
		return explain.TaskBehind(r.agents, t.Record.Role, d.shareOf(member), c.waiting.Len())
	case caseOnOffer:
		return explain.OnOffer(r.agents, t.Record.Role, d.shareOf(member))
	case verdict.ClusterFull:
		return explain.Full(r.agents, ask, d.freeFor(t, ar, ask)).WithDisabledGPUs(r.agents)
	case verdict.TooLarge:
		return explain.TooLarge(r.agents, ask)
	case verdict.NoRunner:
		return explain.NoRunner(r.agents, demand.Shape.Submitter)
	case verdict.KeptForGPUs:
		return explain.KeptForGPUs(r.agents, c.options.KeepPerFreeGPU.Only(demand.Size))
	}
	return d.describe(r, c.member(member), demand.Shape.Constraints)
}

// freeFor sums what is free on the agents that a task may use. Where it would fit, something else is in the way.
func (d *diagnosis) freeFor(t *queue.Task, ar *arrangement, ask resources.Bundle) *explain.Free {
	demand := t.Demand
	free := &explain.Free{
		Taken:       resources.Bundle{Items: ask.Items},
		Constrained: len(demand.Shape.Constraints)+len(demand.Terms.Constraints) > 0 || demand.Shape.Submitter != nil,
	}
	for _, a := range d.c.index.Agents() {
		if a.Record == nil || d.c.rulesOut(&ar.Asker, demand, a) != "" {
			continue
		}
		room := d.c.holds.Room(&ar.Asker, a, &a.Free)
		if demand.Fits(room) || demand.Strands(room) {
			continue
		}
		usable := demand.Terms.Usable(&room.Resources).Whole()
		free.Taken.Sub(&resources.Bundle{Items: usable.Items})
		counts := usable.Counts()
		free.InAll.Add(&counts)
		counts.SetGPUs(min(counts.GPUs(), demand.MostGPUs(room)))
		free.OnOne = free.OnOne.Max(counts)
	}
	return free
}
