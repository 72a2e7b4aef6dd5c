package allocation

import (
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// agent is one slot of the mirror's agents, with what is derived from it.
type agent struct {
	*store.AgentBooks
	// settled is the planner's epoch if the agent has been through a run since changedIn, the last to change it.
	settled, changedIn uint64
	changes            uint64
	// offeredIn is the last run that made offers of the agent, and firstNew where those start in Offers.
	offeredIn uint64
	firstNew  int

	// holders has the unit of each task that holds the agent.
	holders []*unit
	// cooling keeps an agent whose hold has ended out of the rest of a pass, so
	// that what is left of it goes by the fair order and not to whoever is next.
	cooling bool
	// claimable keeps a held agent in the index while claims are worked out.
	claimable bool
	// loans is its preemptible tasks meanwhile, the first to go last.
	loans []*holding
	// trial is what would be free, as of a search for room.
	trial *trial
	// stoodIn is the last pass in which its hold withstood a challenger.
	stoodIn uint64

	// class is nil unless the agent is in the index. version rises each time it is indexed.
	class   *class
	version uint64
	stale   bool
	// indexedAs is its id in its class, which outlasts the record when the agent is removed.
	indexedAs string

	// The agent's parts of the planner's sums.
	counted  *store.Agent
	yielding int
	gpus     *agentGPUs
	withheld *resources.Scalars
}

// agentGPUs is an agent's devices and unreserved GPUs as they would be without its preemptible tasks.
type agentGPUs struct {
	devices resources.Devices
	plain   resources.Quantity
	whole   wholeGPUs
}

// wholeGPUs counts the unreserved devices that are free, and those that would be without preemptible tasks.
type wholeGPUs struct{ free, reclaimable resources.Quantity }

func (a *agent) isHeld() bool { return len(a.holders) > 0 }

func (a *agent) isClaimed() bool { return a.isHeld() && a.holders[0].claims }

func (a *agent) heldOnlyBy(u *unit) bool {
	return a.isHeld() && !slices.ContainsFunc(a.holders, func(other *unit) bool { return other != u })
}

// syncAgents takes in the agents that the last sync copied.
func (p *Planner) syncAgents() {
	m := &p.mirror
	if known := len(p.agents); known < len(m.Agents) {
		added := make([]agent, len(m.Agents)-known)
		p.agents = slices.Grow(p.agents, len(added))
		for i := range added {
			p.agents = append(p.agents, &added[i])
		}
		// The mirror's slice may have moved as it grew.
		if p.agents[0].AgentBooks != &m.Agents[0] {
			known = 0
		}
		for slot := known; slot < len(p.agents); slot++ {
			p.agents[slot].AgentBooks = &m.Agents[slot]
		}
	}
	for _, slot := range m.ChangedAgents {
		p.recountAgent(p.agents[slot])
	}
}

func (p *Planner) recountAgent(a *agent) {
	if a.Record != a.counted {
		p.agentCount += truth(a.Record != nil) - truth(a.counted != nil)
		clear(p.directory)
	}
	p.yielding += len(a.Yielding) - a.yielding
	a.counted, a.yielding = a.Record, len(a.Yielding)
	if a.gpus == nil && len(a.Free.Devices) > 0 {
		a.gpus = &agentGPUs{}
	}
	if a.gpus != nil {
		a.gpus.devices, a.gpus.plain = a.Free.Devices, a.Free.Resources.Unreserved.Scalars.GPUs()
		for i := range a.Yielding {
			if t := a.Yielding[i].Record; t.Preemptible {
				a.gpus.book(&t.Grant, give)
			}
		}
	}
	p.changed(a)
}

func (g *agentGPUs) book(grant *resources.Grant, sign sign) {
	g.plain -= resources.Quantity(sign) * grant.Resources.Unreserved.Scalars.GPUs()
	if sign == take {
		g.devices = g.devices.Take(grant.GPUIndices, grant.Resources.GPUs())
	} else {
		g.devices = g.devices.Return(grant.GPUIndices, grant.Resources.GPUs())
	}
}

// changed follows any change to an agent's free resources or holds.
func (p *Planner) changed(a *agent) {
	a.settled, a.changedIn = 0, p.runs
	a.changes++
	p.index.markStale(a)
	plain := &a.Free.Resources.Unreserved.Scalars
	if g := a.gpus; g != nil {
		now := wholeGPUs{min(plain.GPUs(), a.Free.Devices.Whole()), min(g.plain, g.devices.Whole())}
		p.wholeGPUs.free += now.free - g.whole.free
		p.wholeGPUs.reclaimable += now.reclaimable - g.whole.reclaimable
		g.whole = now
	}
	if a.withheld != nil {
		p.withheld.Sub(a.withheld)
		a.withheld = nil
	}
	if a.isHeld() && !a.isClaimed() {
		if a.withheld = new(*plain); a.gpus != nil {
			a.withheld.SetGPUs(a.gpus.whole.free)
		}
		p.withheld.Add(a.withheld)
	}
}

// holding is a grant that a run makes, or thinks of taking back.
type holding struct {
	agent       *agent
	member      *member
	grant       *resources.Grant
	preemptible bool

	// One of these two is set on a holding that can be taken back.
	offer *store.Offer
	task  *store.TaskBooks
	// gang lists the holdings that go together with this one, itself included.
	gang     []*holding
	released bool
}

// book enters a holding in the mirror, or takes it out.
func (p *Planner) book(h *holding, sign sign) {
	a := h.agent
	if h.released = sign == give; h.released {
		a.Free.Return(h.grant)
	} else {
		a.Free.Take(h.grant)
	}
	if a.gpus != nil && !h.preemptible {
		a.gpus.book(h.grant, sign)
	}
	p.changed(a)
	p.charge(h.member, &h.grant.Resources, h.preemptible, sign)
}
