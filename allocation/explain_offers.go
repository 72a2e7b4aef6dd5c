package allocation

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

func (p *Planner) explainFramework(f store.FrameworkStatus) Explanation {
	var members []*member
	for i := range p.members {
		if m := &p.members[i]; m.record != nil && m.record.Framework.ID == f.ID && m.record.Subscribed {
			members = append(members, m)
		}
	}
	r, done := p.suppose()
	defer done()
	lead := "The framework gets no offers because"
	if !f.Offered.IsZero() {
		lead = fmt.Sprintf("The framework has open offers of %v, and gets no more because", f.Offered)
	}
	switch {
	case !members[0].record.Active:
		return explanation(lead, inactiveFramework(f.ID))
	case f.Mode == store.ModeTasks:
		return r.explainQueues(members)
	case r.agentCount == 0:
		return explanation(lead, noAgents())
	}
	var perRole [][]finding
	for _, m := range members {
		perRole = append(perRole, r.obstaclesToOffers(m))
	}
	// The role that is nearest to an offer decides, and a suppressed one is furthest.
	distance := func(findings []finding) uint { return uint(slices.Index(nearestFirst, code(findings[0].Code))) }
	slices.SortStableFunc(perRole, func(a, b []finding) int { return cmp.Compare(distance(a), distance(b)) })
	return explanation(lead, slices.Concat(perRole...)...)
}

// explainQueues explains a framework that submits tasks by its oldest waiting one.
func (r *run) explainQueues(members []*member) Explanation {
	var oldest *task
	for _, t := range r.waiting {
		if (oldest == nil || t.Record.Seq < oldest.Record.Seq) && t.Record.FrameworkID == members[0].record.Framework.ID {
			oldest = t
		}
	}
	const lead = "The framework submits tasks, so it gets no offers"
	if oldest == nil {
		return Explanation{Summary: lead + ", and none of its tasks is waiting."}
	}
	return explanation(fmt.Sprintf("%s; its oldest waiting task, %q, waits because", lead, oldest.Record.ID), r.whyWaiting(oldest)...)
}

func (r *run) obstaclesToOffers(m *member) (findings []finding) {
	role := m.record.Role
	if m.record.Suppressed {
		return []finding{found(codeSuppressed, r.agentCount, "it has suppressed them",
			fmt.Sprintf("The framework has suppressed offers in the role %q. Revive it to get them again.", role)).about(role, "")}
	}
	al := r.allowance(m.role, kindOffer, nil)
	v, order := r.judge(func(a *agent) obstacle { return r.offerVerdict(m, a, &al) })
	for _, o := range order {
		f := r.describeNoOffer(o, v[o], m, &al)
		f.Role = cmp.Or(f.Role, role)
		findings = append(findings, f)
	}
	return findings
}

// offerVerdict says what rules out one agent. It refines the run's own check, and never contradicts it.
func (r *run) offerVerdict(m *member, a *agent, al *allowance) obstacle {
	var offer resources.Grant
	why := r.checkOffer(m, a, al, &offer)
	switch {
	case why == "" && !r.openToOffers(stageRest, a) && (!r.openToOffers(stageGuarantees, a) || !offer.Resources.Unreserved.Scalars.Overlaps(&al.entitled)):
		return obstacle{code: codeHeld}
	case why != codeBelowMinimum:
		return obstacle{code: cmp.Or(why, codeBehind)}
	}
	// Whatever first cuts what is free to below the minimum is to blame.
	free := &a.Free.Resources
	usable := resources.Resources{Unreserved: free.Unreserved, Reserved: free.ReservedFor(m.reservedTo)}
	switch {
	case !m.minimum.MetBy(free) && (free.IsZero() || len(a.Offers) > 0 || m.hasUsedUp(a)):
		return obstacle{code: codeClusterFull}
	case !m.minimum.MetBy(free):
		return obstacle{code: codeBelowMinimum}
	case !m.minimum.MetBy(&usable):
		return obstacle{code: codeReserved}
	}
	for _, cut := range []struct {
		code code
		by   *resources.Limits
	}{{codeQuotaLimit, &al.room}, {codeHeadroom, &al.headroom}} {
		before := usable.Unreserved.Scalars
		if cut.by.Cut(&usable.Unreserved.Scalars); !m.minimum.MetBy(&usable) {
			return obstacle{cut.code, firstName(blamed(before.Minus(usable.Unreserved.Scalars), m.minimum))}
		}
	}
	return obstacle{code: codeBelowMinimum}
}

// hasUsedUp reports whether tasks have left nothing of any resource that m's minimum names.
func (m *member) hasUsedUp(a *agent) bool {
	free, total := a.Free.Resources.Scalars(), a.Record.Resources
	return m.minimum.MetBy(&total) && !slices.ContainsFunc(m.minimum, func(least resources.Scalars) bool { return free.Overlaps(&least) })
}

// blamed returns the part of what was cut that a minimum asks for.
func blamed(cut resources.Scalars, minimum resources.Minimum) resources.Scalars {
	for _, least := range minimum {
		if cut.Overlaps(&least) {
			return cut.Only(least)
		}
	}
	return cut
}

func (r *run) describeNoOffer(o obstacle, agents []*agent, m *member, al *allowance) finding {
	n, first := len(agents), agents[0]
	switch o.code {
	case codeBehind:
		return found(o.code, 0, "its turn has not come yet", fmt.Sprintf(
			"It could be offered some of %s. The next run does so, unless frameworks with a lower share take them first: its role's share is %.3g.",
			some(agents), DominantShare(&m.role.Held, &r.shareable, m.role.settings.EffectiveWeight())))
	case codeDeclined:
		var offer resources.Grant
		r.checkOffer(m, first, al, &offer)
		until := first.Filters.Hiding(m.record.Slot(), &offer.Resources).Until
		return found(o.code, n, "it has declined what is free", fmt.Sprintf(
			"It has declined, or left unanswered, offers of what is free on %s. The filter on %q lasts until %s. Revive it to clear its filters.", some(agents), first.Record.ID, until.UTC().Format(time.RFC3339)))
	case codeQuotaLimit, codeHeadroom:
		least := resources.Quantity(1)
		for _, alternative := range m.minimum {
			least = max(least, alternative.Get(o.resource))
		}
		return r.describeQuota(o, n, m, kindOffer, least)
	case codeBelowMinimum:
		return found(o.code, n, "what is free is below the minimum for an offer", fmt.Sprintf(
			"What is free on %s is below the minimum of %v: %q has %v. Lower min_allocatable_resources, or wait for tasks to end.",
			some(agents), m.minimum, first.Record.ID, first.Free.Resources))
	case codeClusterFull:
		return found(o.code, n, "everything is in use or on offer", fmt.Sprintf(
			"Tasks and open offers have taken %s. More is offered when tasks end, offers are declined or expire, or agents are added.", some(agents)))
	case codeGPUFilter:
		return found(o.code, n, "agents with GPUs are kept for frameworks that use them", fmt.Sprintf(
			"The GPU filter rules out %s. Give the framework the capability %s, or start the server with --no-filter_gpu_resources.",
			some(agents), store.CapabilityGPUs)).about("", resources.GPUs)
	default:
		return r.describe(o, agents, m, nil)
	}
}
