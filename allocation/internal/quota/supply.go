package quota

import "github.com/allot/allot/internal/resources"

// agentSums adds up, over the agents, what headroom needs beyond the mirror's totals.
type agentSums struct {
	agents    []agent // by slot
	wholeGPUs wholeGPUs
	// withheld is what is idle on held agents, and claimedGPUs what claims wait for. Neither is headroom.
	withheld    resources.Scalars
	claimedGPUs resources.Quantity
}

// agent is one agent's part of those sums. Most agents have none.
type agent struct {
	gpus     *agentGPUs
	withheld *resources.Scalars
}

// agentGPUs is an agent's devices and unreserved GPUs as they would be without its preemptible tasks.
type agentGPUs struct {
	devices    resources.Devices
	unreserved resources.Quantity
	whole      wholeGPUs
}

// wholeGPUs counts the unreserved devices that are free, and those that would be without preemptible tasks.
type wholeGPUs struct{ free, reclaimable resources.Quantity }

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
		if a.gpus == nil && len(books.Free.Devices) > 0 {
			a.gpus = &agentGPUs{}
		}
		if a.gpus == nil {
			continue
		}
		a.gpus.devices = books.Free.Devices
		a.gpus.unreserved = books.Free.Resources.Unreserved.Scalars.GPUs()
		for i := range books.Yielding {
			if t := books.Yielding[i].Record; t.Preemptible {
				a.gpus.book(&t.Grant, resources.Leave)
			}
		}
	}
}

// Book charges a grant on an agent to a role, or takes it off. The agent then needs [Ledger.AgentChanged].
func (l *Ledger) Book(agent int, r *Role, grant *resources.Grant, preemptible bool, sign resources.Sign) {
	if g := l.agents[agent].gpus; g != nil && !preemptible {
		g.book(grant, sign)
	}
	r.Charge(&grant.Resources.Unreserved.Scalars, preemptible, sign)
}

// ChargeClaim charges a role for tasks that wait for an eviction, so that nobody else spends that much meanwhile.
func (l *Ledger) ChargeClaim(r *Role, ask *resources.Scalars, sign resources.Sign) {
	r.Charge(ask, false, sign)
	l.claimedGPUs += resources.Quantity(sign) * ask.GPUs()
}

// AgentChanged follows a change in what is free on an agent. If a hold leaves only beside to others, the rest is no headroom.
func (l *Ledger) AgentChanged(slot int, beside *resources.Pool) {
	a, free := &l.agents[slot], &l.mirror.Agents[slot].Free
	unreserved := &free.Resources.Unreserved.Scalars
	if g := a.gpus; g != nil {
		now := wholeGPUs{min(unreserved.GPUs(), free.Devices.Whole()), min(g.unreserved, g.devices.Whole())}
		l.wholeGPUs.free += now.free - g.whole.free
		l.wholeGPUs.reclaimable += now.reclaimable - g.whole.reclaimable
		g.whole = now
	}
	if a.withheld != nil {
		l.withheld.Sub(a.withheld)
		a.withheld = nil
	}
	if beside != nil {
		left := &beside.Resources.Unreserved.Scalars
		a.withheld = new(unreserved.Minus(*left))
		if a.gpus != nil {
			a.withheld.SetGPUs(a.gpus.whole.free - min(left.GPUs(), beside.Devices.Whole()))
		}
		l.withheld.Add(a.withheld)
	}
}

// WithheldOn returns what a hold keeps idle on an agent, or nil.
func (l *Ledger) WithheldOn(agent int) *resources.Scalars { return l.agents[agent].withheld }

// Withheld returns what holds keep idle on all agents.
func (l *Ledger) Withheld() *resources.Scalars { return &l.withheld }

// supply is the unreserved scalars that are free, and those that would be without preemptible tasks.
type supply struct{ free, reclaimable resources.Scalars }

// supply leaves out what is withheld, except for own. It counts GPUs in two ways.
func (l *Ledger) supply(own *resources.Scalars) (inWholeGPUs, withFractions supply) {
	withheld := l.withheld
	if own != nil {
		withheld.Sub(own)
	}
	gone := l.root.Consumed.Plus(withheld)
	withFractions.free = l.mirror.Total.Minus(gone)
	withFractions.reclaimable = l.mirror.Total.Plus(l.root.Lent).Minus(gone)

	goneGPUs := withheld.GPUs() + l.claimedGPUs
	inWholeGPUs = withFractions
	inWholeGPUs.free.SetGPUs(max(l.wholeGPUs.free-goneGPUs, 0))
	inWholeGPUs.reclaimable.SetGPUs(max(l.wholeGPUs.reclaimable-goneGPUs, 0))
	return inWholeGPUs, withFractions
}

// Free returns what is free and not withheld, with GPUs counted in whole devices.
func (l *Ledger) Free() resources.Scalars {
	whole, _ := l.supply(nil)
	return whole.free
}

// ShortForOffers returns what frameworks that take offers are owed beyond what is [Ledger.Free].
func (l *Ledger) ShortForOffers() resources.Scalars { return l.root.childKept.Minus(l.Free()) }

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
