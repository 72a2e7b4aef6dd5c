package quota

import (
	"cmp"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// supply is the unreserved scalars that are free, and those that would be without preemptible tasks.
type supply struct{ free, reclaimable resources.Scalars }

func (s *supply) apply(part *supply, sign resources.Sign) {
	sign.Apply(&s.free, &part.free)
	sign.Apply(&s.reclaimable, &part.reclaimable)
}

// agentSums adds up, over the agents, what headroom needs beyond the mirror's totals.
type agentSums struct {
	agents []agent // by slot
	// wholeGPUs counts the devices of all agents, and closedGPUs those of agents that take no grants. closed is all that those have.
	wholeGPUs, closedGPUs, closed supply
	// withheld is what is idle on held agents, and claimed what claims wait for. Neither is headroom.
	withheld, claimed resources.Scalars
	// evicted is what tasks have that are being evicted. Claims take that before anything that is free.
	evicted resources.Scalars
	// largest is the answer of [Ledger.largestAgent], or nil.
	largest *resources.Scalars
}

// agent is one agent's part of those sums. Most agents have none.
type agent struct {
	// record is as of the last sync.
	record            *store.Agent
	gpus              *agentGPUs
	closed            *closedAgent
	withheld, evicted *resources.Scalars
}

// agentGPUs is an agent's devices and unreserved GPUs as they would be without its preemptible tasks.
type agentGPUs struct {
	devices    resources.Devices
	unreserved resources.Quantity
	whole      supply
}

// closedAgent is what preemptible tasks have of an agent that takes no grants, and its parts of the two sums.
type closedAgent struct {
	lent       resources.Scalars
	all, whole supply
}

func (g *agentGPUs) book(grant *resources.Grant, sign resources.Sign) {
	g.unreserved -= resources.Quantity(sign) * grant.Resources.Unreserved.Scalars.GPUs()
	if sign == resources.Enter {
		g.devices = g.devices.Take(grant.GPUIndices, grant.Resources.GPUs())
	} else {
		g.devices = g.devices.Return(grant.GPUIndices, grant.Resources.GPUs())
	}
}

// SyncAgents takes in the agents that the last sync copied. Each then needs [Ledger.AgentChanged].
func (l *Ledger) SyncAgents() {
	l.agents = append(l.agents, make([]agent, len(l.mirror.Agents)-len(l.agents))...)
	for _, slot := range l.mirror.ChangedAgents {
		a, books := &l.agents[slot], &l.mirror.Agents[slot]
		if a.record != books.Record {
			a.record, l.largest = books.Record, nil
		}
		l.countClosed(a.closed, resources.Leave)
		a.closed = nil
		// An unreachable agent is in no total to begin with.
		if books.Record != nil && !books.Open && !books.Record.Unreachable {
			a.closed = &closedAgent{}
		}
		if a.gpus == nil && len(books.Free.Devices) > 0 {
			a.gpus = &agentGPUs{}
		}
		if a.gpus != nil {
			a.gpus.devices, a.gpus.unreserved = books.Free.Devices, books.Free.Resources.Unreserved.Scalars.GPUs()
		}
		for i := range books.Yielding {
			if t := books.Yielding[i].Record; t.Preemptible {
				a.countLent(&t.Grant)
			}
		}
		l.countEvicted(slot)
	}
}

func (l *Ledger) countEvicted(slot int) {
	a, books := &l.agents[slot], &l.mirror.Agents[slot]
	if a.evicted != nil {
		l.evicted.Sub(a.evicted)
		a.evicted = nil
	}
	for i := range books.Yielding {
		if t := books.Yielding[i].Record; t.Reason == store.ReasonPreempted {
			l.Evicted(slot, &t.Grant)
		}
	}
}

// Evicted notes that a grant on an agent is being taken back for a claim.
func (l *Ledger) Evicted(agent int, grant *resources.Grant) {
	a, amount := &l.agents[agent], grant.Resources.Unreserved.Scalars.OnModel(l.mirror.Agents[agent].Model)
	a.evicted = cmp.Or(a.evicted, &resources.Scalars{})
	a.evicted.Add(&amount)
	l.evicted.Add(&amount)
}

func (a *agent) countLent(grant *resources.Grant) {
	if a.gpus != nil {
		a.gpus.book(grant, resources.Leave)
	}
	if a.closed != nil {
		a.closed.lent.Add(&grant.Resources.Unreserved.Scalars)
	}
}

func (l *Ledger) countClosed(a *closedAgent, sign resources.Sign) {
	if a != nil {
		l.closed.apply(&a.all, sign)
		l.closedGPUs.apply(&a.whole, sign)
	}
}

// Book charges a grant on an agent to a member, or takes it off. The agent then needs [Ledger.AgentChanged].
func (l *Ledger) Book(agent, member int, grant *resources.Grant, preemptible bool, sign resources.Sign) {
	switch a := &l.agents[agent]; {
	case a.gpus != nil && !preemptible:
		a.gpus.book(grant, sign)
	case a.closed != nil && preemptible:
		sign.Apply(&a.closed.lent, &grant.Resources.Unreserved.Scalars)
	}
	l.Charge(member, &grant.Resources, l.mirror.Agents[agent].Model, preemptible, sign)
}

// ChargeClaim charges a member for a task that waits for an eviction, so that nobody else spends that much meanwhile.
func (l *Ledger) ChargeClaim(member int, ask *resources.Resources, model string, sign resources.Sign) {
	l.Charge(member, ask, model, false, sign)
	sign.Apply(&l.claimed, new(ask.Unreserved.Scalars.OnModel(model)))
}

// Claimed returns what is charged for claims.
func (l *Ledger) Claimed() resources.Scalars { return l.claimed }

// AgentChanged follows a change in what is free on an agent. If a hold leaves only beside to others, the rest is no headroom.
func (l *Ledger) AgentChanged(slot int, beside *resources.Pool) {
	a, books := &l.agents[slot], &l.mirror.Agents[slot]
	unreserved := &books.Free.Resources.Unreserved.Scalars
	if g := a.gpus; g != nil {
		l.wholeGPUs.apply(&g.whole, resources.Leave)
		g.whole = supply{
			free:        onlyGPUs(min(unreserved.GPUs(), books.Free.Devices.Whole()), books.Model),
			reclaimable: onlyGPUs(min(g.unreserved, g.devices.Whole()), books.Model),
		}
		l.wholeGPUs.apply(&g.whole, resources.Enter)
	}
	if c := a.closed; c != nil {
		l.countClosed(c, resources.Leave)
		c.all = supply{unreserved.OnModel(books.Model), unreserved.Plus(c.lent).OnModel(books.Model)}
		if a.gpus != nil {
			c.whole = a.gpus.whole
		}
		l.countClosed(c, resources.Enter)
	}
	if a.withheld != nil {
		l.withheld.Sub(a.withheld)
		a.withheld = nil
	}
	if beside != nil {
		left := &beside.Resources.Unreserved.Scalars
		withheld := unreserved.Minus(*left)
		if a.gpus != nil {
			withheld.SetGPUs(a.gpus.whole.free.GPUs() - min(left.GPUs(), beside.Devices.Whole()))
		}
		a.withheld = new(withheld.OnModel(books.Model))
		l.withheld.Add(a.withheld)
	}
}

func onlyGPUs(gpus resources.Quantity, model string) (s resources.Scalars) {
	s.SetGPUs(gpus)
	return s.OnModel(model)
}

// WithheldOn returns what a hold keeps idle on an agent, or nil.
func (l *Ledger) WithheldOn(agent int) *resources.Scalars { return l.agents[agent].withheld }

// Withheld returns what holds keep idle on all agents.
func (l *Ledger) Withheld() *resources.Scalars { return &l.withheld }

// total returns what quotas can be met from.
func (l *Ledger) total() resources.Scalars { return l.mirror.Total.Plus(l.mirror.ModelTotal) }

// supply leaves out what is withheld, except for own. It counts GPUs in two ways.
func (l *Ledger) supply(kind Kind, own *resources.Scalars) (inWholeGPUs, withFractions supply) {
	withheld := l.withheld
	if own != nil {
		withheld.Sub(own)
	}
	total, gone := l.total(), l.root.Consumed.Plus(withheld)
	coming := l.claimed.Min(l.evicted)
	withFractions = supply{total.Plus(coming).Minus(gone), total.Plus(l.root.Lent).Minus(gone)}
	whole, goneWhole := l.wholeGPUs, withheld.Plus(l.claimed)
	whole.apply(&supply{goneWhole.Minus(coming), goneWhole}, resources.Leave)
	// Mesos counts closed agents, and offers follow it.
	if kind != Offer {
		withFractions.apply(&l.closed, resources.Leave)
		whole.apply(&l.closedGPUs, resources.Leave)
	}

	inWholeGPUs = withFractions
	inWholeGPUs.free.SetGPUs(whole.free.GPUs())
	inWholeGPUs.reclaimable.SetGPUs(whole.reclaimable.GPUs())
	for _, model := range l.mirror.Models {
		inWholeGPUs.free = inWholeGPUs.free.With(model, whole.free.Get(model))
		inWholeGPUs.reclaimable = inWholeGPUs.reclaimable.With(model, whole.reclaimable.Get(model))
	}
	return inWholeGPUs, withFractions
}

// Free returns what is headroom for a kind of grant, with GPUs counted in whole devices.
func (l *Ledger) Free(kind Kind) resources.Scalars {
	whole, _ := l.supply(kind, nil)
	return whole.free
}

// Closed returns what is idle on agents that take no grants.
func (l *Ledger) Closed() resources.Scalars { return l.closed.free }

// ShortForOffers returns what frameworks that take offers are owed beyond what is [Ledger.Free].
func (l *Ledger) ShortForOffers() resources.Scalars { return l.root.childKept.Minus(l.Free(Offer)) }

// DeviceUse is what a grant does to the devices that its GPUs are on.
type DeviceUse int

const (
	// OpensDevices takes wholly free devices, or starts to share one.
	OpensDevices DeviceUse = iota
	// PinsDevice joins one that only preemptible tasks use, which can then no longer be taken back whole.
	PinsDevice
	// SharesDevice joins any other that is in use.
	SharesDevice
)

// UseOf returns what a grant on the given devices of an agent would do to them.
func (l *Ledger) UseOf(agent int, indices []int) DeviceUse {
	switch {
	case len(indices) == 0 || l.mirror.Agents[agent].Free.Devices[indices[0]] == resources.One:
		return OpensDevices
	case l.agents[agent].gpus.devices[indices[0]] == resources.One:
		return PinsDevice
	}
	return SharesDevice
}
