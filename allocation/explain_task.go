package allocation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

func (p *Planner) explainTask(record *store.Task) Explanation {
	t := p.waiting[record.Seq]
	switch {
	case t != nil:
		r, done := p.suppose()
		defer done()
		return explanation("The task waits because", r.whyWaiting(t)...)
	case record.HoldsResources():
		return Explanation{Summary: fmt.Sprintf("The task is not waiting: it is %s on the agent %q.", record.State, record.AgentID)}
	default:
		return Explanation{Summary: fmt.Sprintf("The task is not waiting: it has ended as %s.", record.State)}
	}
}

func (r *run) whyWaiting(t *task) []finding {
	u := t.unit
	switch {
	case !u.queue.member.record.Active:
		return []finding{inactiveFramework(t.Record.FrameworkID)}
	case r.agentCount == 0:
		return []finding{noAgents()}
	case u.claims:
		return []finding{r.describeClaim(t)}
	}
	findings := r.obstaclesTo(t)
	if t.Hold != nil {
		findings[0].Detail += fmt.Sprintf(" It holds the agent %q, which takes nothing else until it fits there.", t.Hold.Agent.ID)
	}
	if r.yielding > 0 && (findings[0].Code == string(codeClusterFull) || findings[0].Code == string(codeFragmented)) {
		findings[0].Detail += r.whyNoEviction(u)
	}
	if len(u.tasks) == 1 {
		return findings
	}
	// However much room there were, the gang as a whole would be over a limit.
	al := r.allowanceOf(u)
	if name, over := al.room.Exceeded(&u.ask); over && !t.demand.drawsOnReservations() && r.gangCouldFit(u) {
		return []finding{
			r.describeQuota(obstacle{codeQuotaLimit, name}, r.agentCount, u.queue.member, u.kind, u.ask.Get(name)),
			found(codeGang, 0, "", fmt.Sprintf("The %d tasks of its gang start together, and need %v in all.", len(u.tasks), u.ask)),
		}
	}
	gang := r.whyGangWaits(u)
	switch {
	case gang == nil:
		return findings
	case findings[0].Code == string(codeBehind), r.fitsSomeAgent(t.demand) && !r.gangCouldFit(u):
		return gang
	}
	return append(findings, gang[0])
}

func (r *run) whyNoEviction(u *unit) string {
	guaranteed, al := u.ask.Only(u.queue.member.role.guaranteed), r.allowanceOf(u)
	switch name := firstName(guaranteed.Minus(al.entitled)); {
	case u.kind == kindPreemptible || guaranteed.IsZero():
		return ""
	case name != "":
		return fmt.Sprintf(" It evicts nothing, since it needs %v %s and its role is owed only %v.", guaranteed.Get(name), name, al.entitled.Get(name))
	}
	return " Its role is owed that much, but no eviction of preemptible tasks has made room."
}

func (r *run) describeClaim(t *task) finding {
	a := t.held
	leaving, last := 0, time.Time{}
	for _, other := range a.Yielding {
		if other.Record.State == store.TaskKilling {
			if leaving++; other.Record.KillAt.After(last) {
				last = other.Record.KillAt
			}
		}
	}
	detail := fmt.Sprintf("Its role is owed this room, so the agent %q is held for it. It starts when the tasks that were evicted for it have ended", a.Record.ID)
	if leaving > 0 {
		detail += fmt.Sprintf(": %s there, by %s at the latest", count(leaving, "task"), last.Format(time.RFC3339))
	}
	return found(codeClusterFull, r.agentCount, "tasks that were evicted for it have not ended yet", detail+".").about(t.Record.Role, "")
}

// whyGangWaits places a gang on trial. If a task finds no room, it returns that, and then what is in that task's way.
func (r *run) whyGangWaits(u *unit) []finding {
	var ar arrangement
	for i, t := range u.tasks {
		a, grant := r.find(t)
		if a != nil {
			r.assign(t, a, grant, &ar)
			continue
		}
		advice := "It starts when there is room for all."
		if !r.gangCouldFit(u) {
			advice = "They would not all fit even if the agents were empty: make the gang smaller, or add agents."
		}
		others := r.obstaclesTo(t)
		for j := 0; i > 0 && j < len(others); j++ {
			others[j].Detail = fmt.Sprintf("Supposing the first %d were placed: %s", i, others[j].Detail)
		}
		return append([]finding{found(codeGang, 0, "there is no room for its whole gang", fmt.Sprintf(
			"The %d tasks of its gang start together. There is room for %d of them, and then none for %q. %s",
			len(u.tasks), i, t.Record.ID, advice))}, others...)
	}
	return nil
}

// obstaclesTo returns what is in the way of one task, the deciding reason first.
func (r *run) obstaclesTo(t *task) (findings []finding) {
	d, m, al := t.demand, t.unit.queue.member, r.allowanceOf(t.unit)
	v, order := r.judge(func(a *agent) obstacle { return r.verdictOn(t, a, &al) })
	// A limit decides even while the cluster is full, since room would not help.
	if name, over := al.room.Exceeded(d.plain()); over && order[0].code != codeQuotaLimit && !d.drawsOnReservations() && r.fitsSomeAgent(d) {
		findings = append(findings, r.describeQuota(obstacle{codeQuotaLimit, name}, r.agentCount, m, t.unit.kind, d.size.Get(name)))
	}
	for _, o := range order {
		agents := v[o]
		switch o.code {
		case codeBehind, caseOnOffer:
			findings = append(findings, r.describeTurn(t, agents, o.code == caseOnOffer))
		case codeQuotaLimit, codeHeadroom:
			// The numbers are those that the verdict was reached on.
			mark := len(r.journal)
			if !d.fits(&agents[0].Free) {
				r.releaseOffers(agents[0])
			}
			findings = append(findings, r.describeQuota(o, len(agents), m, t.unit.kind, d.size.Get(o.resource)))
			r.undo(mark)
		case codeClusterFull:
			findings = append(findings, r.describeFull(t, agents))
		case codeTooLarge:
			if len(order) == 1 {
				findings = append(findings, describeTooLarge(d, agents))
			}
		default:
			findings = append(findings, r.describe(o, agents, m, d.shape.Constraints))
		}
	}
	return findings
}

func (r *run) fitsSomeAgent(d *demand) bool {
	return slices.ContainsFunc(r.agents, func(a *agent) bool { return a.Record != nil && r.couldFit(d, a) })
}

// fitsUnreserved reports whether a task would fit a pool if nothing were reserved.
func (d *demand) fitsUnreserved(pool resources.Pool) bool {
	pool.Resources = resources.Resources{Unreserved: pool.Resources.Whole()}
	request := resources.Request{Resources: resources.Resources{Unreserved: d.shape.Request.Resources.Whole()}}
	_, ok := request.Take(&pool.Resources, "")
	return ok && fitsDevices(&pool, "", d.size.GPUs())
}

// verdictOn says what rules out one agent. It refines the run's own check, and never contradicts it.
func (r *run) verdictOn(t *task, a *agent, al *allowance) obstacle {
	d := t.demand
	_, why := r.checkTask(d, a, al)
	switch why.code {
	case "", codeQuotaLimit, codeHeadroom:
		if a.isHeld() && !a.heldOnlyBy(t.unit) && why.code != codeQuotaLimit {
			return obstacle{code: codeHeld}
		}
		return obstacle{cmp.Or(why.code, codeBehind), why.resource}
	}
	empty := resources.NewPool(a.Record.Resources)
	switch {
	case !d.fitsUnreserved(empty):
		return obstacle{code: codeTooLarge}
	case why.code != codeClusterFull:
		return why
	case !d.fits(&empty):
		return obstacle{code: caseAlwaysReserved}
	case d.fitsUnreserved(a.Free):
		return obstacle{code: codeReserved}
	}
	if len(a.Offers) == 0 || a.isHeld() {
		return why
	}
	defer r.undo(len(r.journal))
	r.releaseOffers(a)
	_, why = r.check(t, a)
	return obstacle{cmp.Or(why.code, caseOnOffer), why.resource}
}

func (r *run) releaseOffers(a *agent) {
	for _, o := range a.Offers {
		r.try(&holding{agent: a, member: &r.members[o.Member.Slot()], grant: &o.Grant}, give)
	}
}

func (r *run) describeTurn(t *task, agents []*agent, offered bool) finding {
	m := t.unit.queue.member
	share := DominantShare(&m.role.Held, &r.shareable, m.role.settings.EffectiveWeight())
	if offered {
		holder := agents[0].Offers[0].Member
		return found(codeBehind, len(agents), "the room that it needs is on offer to another framework", fmt.Sprintf(
			"It would fit on %s but for open offers, such as one to %q in the role %q. Its own role's share is %.3g. An offer is taken back for it when its holder has the higher share, declines, or does not answer for a second.",
			some(agents), holder.Framework.ID, holder.Role, share)).about(m.record.Role, "")
	}
	return found(codeBehind, 0, "its turn has not come yet", fmt.Sprintf(
		"It fits on %s. The next run places it, unless tasks that come before it take the room: its role's share is %.3g, and %s waiting in all.",
		some(agents), share, count(len(r.waiting), "task"))).about(m.record.Role, "")
}

// describeFull tells a cluster that lacks the room from one that has it in pieces.
func (r *run) describeFull(t *task, agents []*agent) finding {
	var sum, most resources.Scalars
	d := t.demand
	ask := d.shape.Request.Resources.Whole()
	taken := resources.Bundle{Items: ask.Items}
	for _, a := range r.agents {
		if a.Record != nil && r.admitsTask(d, a) == "" && (!a.isHeld() || a.heldOnlyBy(t.unit)) {
			usable := resources.Resources{Unreserved: a.Free.Resources.Unreserved, Reserved: a.Free.Resources.ReservedFor(d.reservedTo)}
			whole := usable.Whole()
			taken.Sub(&resources.Bundle{Items: whole.Items})
			free := whole.Counts()
			sum.Add(&free)
			free.SetGPUs(min(free.GPUs(), d.largestOnDevices(&a.Free)))
			most = most.Max(free)
		}
	}
	if len(taken.Items) > 0 {
		return found(codeClusterFull, len(agents), fmt.Sprintf("the %s that it names are taken", taken.Items[0].Name), fmt.Sprintf(
			"It needs %v, which no agent that it may use has free. It can start when the tasks that have that end, or ask for others.", taken)).about("", taken.Items[0].Name)
	}
	want := ask.Counts()
	if name := firstName(want.Minus(sum)); name != "" {
		where, remedy := "in the cluster", "agents are added"
		if len(d.shape.Constraints)+len(d.constraints) > 0 {
			where, remedy = "on the agents that meet its constraints", "more agents meet its constraints"
		}
		return found(codeClusterFull, len(agents), tooLittle(name)+" free "+where, fmt.Sprintf(
			"It needs %v %s, and the agents that it may use have %v free in all. It can start when tasks end or %s.",
			want.Get(name), name, sum.Get(name), remedy)).about("", name)
	}
	const brief, advice = "enough is free, but not in one place", "It can start when tasks end; a smaller task would fit sooner."
	name, place := firstName(want.Minus(most)), "agent"
	if name == "" {
		return found(codeFragmented, len(agents), brief, fmt.Sprintf("It needs %v. Enough of each is free in all, but part of it is missing on each of %s. %s", ask, some(agents), advice))
	}
	if name == resources.GPUs && want.GPUs() < resources.One {
		place = "GPU"
	}
	return found(codeFragmented, len(agents), brief, fmt.Sprintf("It needs %v %s on one %s. %v are free in all, but it could have at most %v on one. %s",
		want.Get(name), name, place, sum.Get(name), most.Get(name), advice)).about("", name)
}

func tooLittle(name string) string {
	if strings.HasSuffix(name, "s") {
		return "too few " + name + " are"
	}
	return "too little " + name + " is"
}

func describeTooLarge(d *demand, agents []*agent) finding {
	const brief, advice = "no agent is large enough for it", "Ask for less, or add a larger agent."
	var most resources.Scalars
	for _, a := range agents {
		most = most.Max(a.Record.Resources.Whole().Counts())
	}
	ask := d.shape.Request.Resources.Whole()
	if name := firstName(ask.Counts().Minus(most)); name != "" {
		if most.Get(name) == 0 {
			return found(codeTooLarge, len(agents), "no agent has any "+name, fmt.Sprintf(
				"It needs %v %s, and no agent has any; the most that agents have is %v. Check the spelling, or add such an agent.", ask.Counts().Get(name), name, most)).about("", name)
		}
		return found(codeTooLarge, len(agents), brief, fmt.Sprintf("It needs %v %s on one agent, and the most that any has is %v. %s",
			ask.Counts().Get(name), name, most.Get(name), advice)).about("", name)
	}
	return found(codeTooLarge, len(agents), brief, fmt.Sprintf("It needs %v, and no agent has all of that, even when empty. %s", ask, advice))
}

// firstName returns the name of a resource that s has, GPUs before all others, or "".
func firstName(s resources.Scalars) string {
	if s.GPUs() > 0 {
		return resources.GPUs
	}
	for name := range s.All() {
		return name
	}
	return ""
}
