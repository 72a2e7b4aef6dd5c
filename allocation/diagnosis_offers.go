package allocation

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/allot/allot/allocation/internal/explain"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/holds"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

func (d *diagnosis) framework(f store.FrameworkStatus) Explanation {
	lead := "The framework gets no offers because"
	if !f.Offered.IsZero() {
		lead = fmt.Sprintf("The framework has open offers of %s, and gets no more because", resources.InWords(resources.Bundle{Scalars: f.Offered}))
	}
	switch {
	case !f.Active:
		return explanation(lead, explain.InactiveFramework(f.ID))
	case f.Mode == store.ModeTasks:
		return d.oldestTask(f.ID)
	case d.c.index.Count() == 0:
		return explanation(lead, explain.NoAgents())
	}
	var roles []obstacles
	for slot, books := range d.c.mirror.Members {
		if m := books.Record; m != nil && m.Framework.ID == f.ID && m.Subscribed {
			roles = append(roles, d.obstaclesToOffers(slot))
		}
	}
	// The role that is nearest to an offer decides.
	slices.SortStableFunc(roles, func(a, b obstacles) int { return a.nearest.compare(b.nearest) })
	var findings []explain.Finding
	for _, role := range roles {
		findings = append(findings, explain.Unsaid(role.findings, findings)...)
	}
	return explanation(lead, findings...)
}

// obstacles is what keeps offers from one role of a framework.
type obstacles struct {
	nearest  judgement
	findings []explain.Finding
}

// oldestTask explains a framework that submits tasks by its oldest waiting one.
func (d *diagnosis) oldestTask(frameworkID string) Explanation {
	var oldest *queue.Task
	for t := range d.c.waiting.Tasks() {
		if t.Record.FrameworkID == frameworkID && (oldest == nil || t.Record.Seq < oldest.Record.Seq) {
			oldest = t
		}
	}
	const lead = "The framework submits tasks, so it gets no offers"
	if oldest == nil {
		return Explanation{Summary: lead + ", and none of its tasks is waiting."}
	}
	return explanation(fmt.Sprintf("%s; its oldest waiting task, %q, waits because", lead, oldest.Record.ID), d.whyWaiting(oldest)...)
}

func (d *diagnosis) obstaclesToOffers(slot int) obstacles {
	c, m := d.c, d.c.member(slot)
	if m.record.Suppressed {
		return obstacles{
			judgement{verdict.Obstacle{Code: verdict.Suppressed}, math.MaxInt32},
			[]explain.Finding{explain.Suppressed(m.record.Role, c.index.Count())},
		}
	}
	rulings := d.judge(func(a *fit.Agent) judgement { return d.judgeForOffers(m, a) })
	var findings []explain.Finding
	for _, r := range rulings {
		f := d.describeForOffers(&r, m)
		f.Role = cmp.Or(f.Role, m.record.Role)
		findings = append(findings, f)
	}
	return obstacles{rulings[0].judgement, findings}
}

// judgeForOffers says what rules out one agent. It refines the run's own check, and never contradicts it.
func (d *diagnosis) judgeForOffers(m *member, a *fit.Agent) judgement {
	b := barriersToOffers(m, a)
	if len(b) == 0 {
		return judgement{Obstacle: d.obstacleToOffer(m, a)}
	}
	j := b.judgement(m.minimum.MetBy(new(m.terms.Usable(&a.Free.Resources))))
	if !m.minimum.MetBy(new(m.terms.Usable(&a.Record.Resources))) {
		j.distance += 2
	}
	return j
}

func (d *diagnosis) obstacleToOffer(m *member, a *fit.Agent) verdict.Obstacle {
	c, slot := d.c, m.record.Slot()
	var offer resources.Grant
	room, al := c.openTo(slot, stageGuarantees, a)
	if c.checkOffer(m, a, room, al, &offer) == "" && offer.Resources.Unreserved.Scalars.Overlaps(&al.Entitled) {
		return verdict.Obstacle{Code: verdict.Behind}
	}
	room, al = c.openTo(slot, stageRest, a)
	switch why := c.checkOffer(m, a, room, al, &offer); {
	case why == "":
		return verdict.Obstacle{Code: verdict.Behind}
	case why != verdict.BelowMinimum:
		return verdict.Obstacle{Code: why}
	case c.checkOffer(m, a, &a.Free, al, &offer) != verdict.BelowMinimum:
		return verdict.Obstacle{Code: verdict.Held}
	}
	return m.whyBelowMinimum(a, al)
}

// whyBelowMinimum blames whatever first cuts what is free on an agent to below m's minimum.
func (m *member) whyBelowMinimum(a *fit.Agent, al *quota.Allowance) verdict.Obstacle {
	free := &a.Free.Resources
	usable := m.terms.Usable(free)
	switch {
	case !m.minimum.MetBy(free) && (free.IsZero() || len(a.Offers) > 0 || m.hasUsedUp(a)):
		// A limit decides even while the agent is full, since room would not help.
		if whole := m.terms.Usable(&a.Record.Resources); m.minimum.MetBy(&whole) {
			if why := m.cutBelowMinimum(a, whole, al); why.IsLimit() {
				return why
			}
		}
		return verdict.Obstacle{Code: verdict.ClusterFull}
	case !m.minimum.MetBy(free):
		return verdict.Obstacle{Code: verdict.BelowMinimum}
	case !m.minimum.MetBy(&usable):
		return verdict.Obstacle{Code: verdict.Reserved}
	}
	return m.cutBelowMinimum(a, usable, al)
}

// cutBelowMinimum blames the first bound of an allowance that cuts what m could use of an agent to below its minimum.
func (m *member) cutBelowMinimum(a *fit.Agent, usable resources.Resources, al *quota.Allowance) verdict.Obstacle {
	for _, cut := range []struct {
		code verdict.Code
		by   *resources.Limits
	}{{verdict.QuotaLimit, &al.Limit}, {verdict.UserLimit, &al.User}, {verdict.Headroom, &al.Headroom}, {verdict.Held, &al.Held}} {
		before := usable.Unreserved.Scalars
		al.Cut(&usable.Unreserved.Scalars, cut.by)
		if m.minimum.MetBy(&usable) {
			continue
		}
		name := explain.FirstName(askedFor(before.Minus(usable.Unreserved.Scalars), m.minimum))
		if most, _ := cut.by.Get(name); name == resources.GPUs && most > usable.Unreserved.Scalars.GPUs() {
			name = a.Model
		}
		return verdict.Obstacle{Code: cut.code, Resource: name}
	}
	return verdict.Obstacle{Code: verdict.BelowMinimum}
}

// hasUsedUp reports whether tasks have left nothing of any resource that m's minimum names.
func (m *member) hasUsedUp(a *fit.Agent) bool {
	free := a.Free.Resources.Scalars()
	someLeft := slices.ContainsFunc(m.minimum, func(least resources.Scalars) bool { return free.Overlaps(&least) })
	return m.minimum.MetBy(&a.Record.Resources) && !someLeft
}

// askedFor returns the part of an amount that a minimum names, or all of it if that is none.
func askedFor(amount resources.Scalars, minimum resources.Minimum) resources.Scalars {
	for _, least := range minimum {
		if amount.Overlaps(&least) {
			return amount.Only(least)
		}
	}
	return amount
}

func (d *diagnosis) describeForOffers(r *ruling, m *member) explain.Finding {
	slot := m.record.Slot()
	if r.IsQuota() {
		least := resources.Scalars{}.With(r.Resource, 1)
		for _, alternative := range m.minimum {
			least = least.Max(alternative)
		}
		return d.describeQuota(r.Obstacle, &holds.Asker{Member: slot}, least, r.first.Model, len(r.agents))
	}
	switch r.Code {
	case verdict.Behind:
		return explain.OfferBehind(r.agents, d.shareOf(slot))
	case verdict.Declined:
		var offer resources.Grant
		room, al := d.c.openTo(slot, stageRest, r.first)
		d.c.checkOffer(m, r.first, room, al, &offer)
		return explain.Declined(r.agents, r.first.Filters.Hiding(slot, &offer.Resources).Until)
	case verdict.BelowMinimum:
		return explain.BelowMinimum(r.agents, m.minimum)
	case verdict.ClusterFull:
		return explain.AllTaken(r.agents)
	case verdict.GPUFilter:
		return explain.GPUFilter(r.agents)
	}
	return d.describe(r, m, nil)
}
