package allocation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Explanation says why a task waits, or why a framework gets no offers.
type Explanation struct {
	Summary string `json:"summary"`
	// Reasons has the deciding one first. It is empty if nothing is in the way.
	Reasons []Reason `json:"reasons"`
}

// Reason is one thing that is in the way.
type Reason struct {
	Code     string `json:"code"`
	Detail   string `json:"detail"`
	Role     string `json:"role,omitempty"`
	Resource string `json:"resource,omitempty"`
	// Agents counts the agents that it rules out.
	Agents int `json:"agents"`
}

// ExplainTask says why a task waits.
func (t *Ticker) ExplainTask(ctx context.Context, frameworkID, id string) (Explanation, error) {
	var task store.TaskStatus
	return t.explain(ctx, func(s *store.State) (err error) {
		task, err = s.Task(frameworkID, id)
		return err
	}, func() Explanation { return t.planner.explainTask(task.Task) })
}

// ExplainFramework says why a framework gets no offers.
func (t *Ticker) ExplainFramework(ctx context.Context, id string) (Explanation, error) {
	var f store.FrameworkStatus
	return t.explain(ctx, func(s *store.State) (err error) {
		f, err = s.Framework(id)
		return err
	}, func() Explanation { return t.planner.explainFramework(f) })
}

// explain looks something up in the very state that the planner's view is then of.
func (t *Ticker) explain(ctx context.Context, find func(*store.State) error, explain func() Explanation) (Explanation, error) {
	var err error
	var result Explanation
	func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.store.Peek(func(s *store.State) {
			s.Sync(&t.planner.mirror)
			err = find(s)
		})
		if t.planner.absorb(); err == nil {
			result = explain()
		}
	}()
	return result, t.store.View(ctx, func(*store.State) error { return err })
}

// Explain says why a task waits, in a state that nothing else is using.
func (p *Planner) Explain(s *store.State, task *store.Task) Explanation {
	s.Sync(&p.mirror)
	p.absorb()
	return p.explainTask(task)
}

// suppose returns a run that only looks, with claims charged as in a real one, and a function that ends it.
func (p *Planner) suppose() (r *run, done func()) {
	r = p.newRun()
	r.noteClaims()
	return r, func() {
		r.undo(0)
		r.chargeClaims(give)
	}
}

// finding is a reason, with what the summary says if it decides.
type finding struct {
	Reason
	brief string
}

func found(c code, agents int, brief, detail string) finding {
	return finding{Reason{Code: string(c), Detail: detail, Agents: agents}, brief}
}

func (f finding) about(role, resource string) finding {
	f.Role, f.Resource = role, resource
	return f
}

func explanation(lead string, findings ...finding) Explanation {
	e := Explanation{Summary: lead + " " + findings[0].brief + "."}
	for _, f := range findings {
		e.Reasons = append(e.Reasons, f.Reason)
	}
	return e
}

// verdicts is the agents by what rules them out.
type verdicts map[obstacle][]*agent

// Two cases rank apart from the code that they are reported under.
const (
	caseOnOffer        code = "behind_in_fair_order, for open offers"
	caseAlwaysReserved code = "reserved_for_other_role, even when empty"
)

// nearestFirst is the codes by how near an agent has come to a grant when they rule it out.
var nearestFirst = []code{
	codeBehind, codeDeclined, codeQuotaLimit, codeHeadroom, caseOnOffer, codeHeld, codeBelowMinimum, codeReserved, codeFragmented,
	codeClusterFull, codeMaintenance, codeWhitelist, codeInactive, caseAlwaysReserved, codeGPUFilter, codeRegion, codeConstraint, codeTooLarge,
}

func (p *Planner) judge(verdict func(*agent) obstacle) (verdicts, []obstacle) {
	// There are few obstacles, so a search is quicker than a map.
	var order []obstacle
	var ruledOut [][]*agent
	for _, a := range p.agents {
		if a.Record == nil {
			continue
		}
		o := verdict(a)
		i := slices.Index(order, o)
		if i < 0 {
			i, order, ruledOut = len(order), append(order, o), append(ruledOut, nil)
		}
		ruledOut[i] = append(ruledOut[i], a)
	}
	v := verdicts{}
	for i, o := range order {
		v[o] = ruledOut[i]
	}
	slices.SortStableFunc(order, func(a, b obstacle) int {
		return slices.Index(nearestFirst, a.code) - slices.Index(nearestFirst, b.code)
	})
	return v, order
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// some counts agents, and names the first few.
func some(agents []*agent) string {
	const named = 3
	var ids []string
	for _, a := range agents[:min(len(agents), named)] {
		ids = append(ids, a.Record.ID)
	}
	if len(agents) > named {
		ids = append(ids, "...")
	}
	return fmt.Sprintf("%s (%s)", count(len(agents), "agent"), strings.Join(ids, ", "))
}

func noAgents() finding {
	return found(codeNoAgents, 0, "the cluster has no agents", "No agent is registered. Add one with POST /v1/agents.")
}

func inactiveFramework(id string) finding {
	return found(codeInactive, 0, "the framework is inactive",
		fmt.Sprintf(`The framework %q is inactive, so it is granted nothing. PATCH it with {"active": true}, or if it has missed its heartbeats, send one.`, id))
}

// describe words the reasons that are the same for tasks and for offers.
func (p *Planner) describe(o obstacle, agents []*agent, m *member, constraints store.Constraints) finding {
	n, first := len(agents), agents[0]
	switch o.code {
	case codeConstraint:
		return found(o.code, n, "the agents that could serve it do not meet its constraints", fmt.Sprintf(
			"Constraints rule out %s; %q fails \"%v\". Change the constraints, or the agents' attributes.",
			some(agents), first.Record.ID, slices.Concat(constraints, m.constraints).Unmet(first.Record)))
	case codeRegion:
		return found(o.code, n, "the agents that could serve it are in another region", fmt.Sprintf(
			"The server's region is %q, which rules out %s. Give the framework the capability %s to use them.", p.options.Region, some(agents), store.CapabilityRegions))
	case codeMaintenance:
		return found(o.code, n, "the agents that could serve it are under maintenance", fmt.Sprintf(
			"Maintenance windows close %s. They take grants again when the window ends or is deleted.", some(agents)))
	case codeWhitelist:
		return found(o.code, n, "the agents that could serve it are not on the whitelist", fmt.Sprintf(
			"The whitelist leaves out %s. Add their hostnames to its file.", some(agents)))
	case codeReserved, caseAlwaysReserved:
		return describeReserved(agents, m)
	case codeHeld:
		holder := first.holders[0].tasks[0].Record
		return found(o.code, n, "the room that it needs is held for another task", fmt.Sprintf(
			"There is room on %s, but it is held for tasks that have waited long or are owed it: %q for the task %q of %q. That ends when they start.",
			some(agents), first.Record.ID, holder.ID, holder.FrameworkID)).about(holder.Role, "")
	default:
		return found(codeInactive, n, "the agents that could serve it are inactive or unreachable", fmt.Sprintf(
			`No grants are made on %s, being inactive or unreachable. PATCH them with {"active": true}, or restore their heartbeats.`, some(agents)))
	}
}

func describeReserved(agents []*agent, m *member) finding {
	a := agents[0].Record
	f := found(codeReserved, len(agents), "the resources that it needs are reserved to another role", "")
	for _, part := range a.Resources.Reserved {
		if !part.Serves(m.record.Role) {
			f.Role, f.Detail = part.Role, fmt.Sprintf("Reservations rule out %s: %q has %v reserved to %q, which %q cannot use. Unreserve it, or use that role.",
				some(agents), a.ID, part.Bundle, part.Role, m.record.Role)
			return f
		}
	}
	f.Detail = fmt.Sprintf(`The task's "reserved" does not match how %s are reserved: %q has %v. Leave "reserved" out to draw on whatever the role may use.`,
		some(agents), a.ID, a.Resources)
	return f
}

// describeQuota words a limit or headroom that keeps m from want of a resource.
func (p *Planner) describeQuota(o obstacle, agents int, m *member, kind grantKind, want resources.Quantity) finding {
	name := o.resource
	if o.code == codeQuotaLimit {
		r, room := m.role.tightest(kind, name)
		limit, _ := r.settings.Limits.Get(name)
		used, kept := r.Consumed.Get(name)+r.Stranded.Get(name), ""
		if left := limit - used; left > room {
			kept = fmt.Sprintf(", and %v is kept for the guarantees of roles under it", left-room)
		}
		remedy := "wait for its tasks to end"
		if want > limit {
			remedy = "ask for less"
		}
		return found(o.code, agents, fmt.Sprintf("the limit of the role %q, %v %s, leaves too little", r.settings.Role, limit, name), fmt.Sprintf(
			"The role %q is limited to %v %s. It has %v in tasks, offers and reservations%s. That leaves %v, and it takes %v. Raise the limit, or %s.",
			r.settings.Role, limit, name, used, kept, room, want, remedy)).about(r.settings.Role, name)
	}
	return p.describeHeadroom(name, agents, m, kind, want)
}

func (p *Planner) describeHeadroom(name string, agents int, m *member, kind grantKind, want resources.Quantity) finding {
	spare, _ := p.spare(nil)
	free := spare.free
	al, owner := p.allowance(m.role, kind, nil), p.mostOwed(name, m.role, kind)
	allowed, _ := al.headroom.Get(name)
	if name == resources.GPUs && want < resources.One && allowed >= want {
		want = resources.One
	}
	which, advice := "", "Lower that guarantee, add agents, or give this role a guarantee"
	if kind == kindPreemptible {
		which, advice = " that cannot be lent", "A guarantee is not lent while a framework under it takes offers. Suppress that framework, lower the guarantee, or add agents"
	} else if kind == kindTask && p.root.childKept.Get(name) < p.root.childOwed.Get(name) {
		advice += "; a preemptible task may borrow them"
	}
	_, inAll := p.root.binding(kind)
	owed, _ := owner.binding(kind)
	return found(codeHeadroom, agents, fmt.Sprintf("the guarantee of %q keeps the free %s", owner.settings.Role, name), fmt.Sprintf(
		"The cluster has %v %s free, but unmet guarantees%s add up to %v, with %v owed to %q. That leaves this role %v, and it takes %v%s. %s.",
		free.Get(name), name, which, inAll.Get(name), owed.Get(name), owner.settings.Role, allowed, want, inDevices(name), advice)).about(owner.settings.Role, name)
}

func inDevices(name string) string {
	if name == resources.GPUs {
		return ", counted in whole devices"
	}
	return ""
}

// mostOwed returns the role that is itself owed the most of a resource, if possible one that asker is not under.
func (p *Planner) mostOwed(name string, asker *role, kind grantKind) *role {
	best, most := asker, resources.Quantity(0)
	for i := range p.roles {
		r := &p.roles[i]
		all, children := r.binding(kind)
		if owed := all.Get(name) - children.Get(name); owed > most && !resources.InSubtree(asker.settings.Role, r.settings.Role) {
			best, most = r, owed
		}
	}
	return best
}
