package fit

import (
	"math"
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Agent is one slot of the mirror's agents. Its Record is nil while the slot is empty.
// The other parts of the planner point to it, and keep their own data by its Slot.
type Agent struct {
	*store.AgentBooks
	Slot int

	// synced is the record as of the last sync.
	synced *store.Agent
	stale  bool
	// listing is nil until a task is first searched for, which a cluster of offer frameworks never does.
	*listing
}

// listing is an agent as it was when it was last sorted in.
type listing struct {
	// listed is nil unless the agent is in the index.
	listed *list
	kind   kind
	entry  Entry
	total  resources.Scalars
	// resourceCount counts the resources in total, and is at least 1.
	resourceCount float64
	// waste is what [typical.waste] gave for it when the mix of tasks was wasteMix.
	waste    float64
	wasteMix *store.Mix
}

// Empty returns what would be free on the agent with nothing granted there.
func (a *Agent) Empty() resources.Pool { return a.Record.Pool() }

// closes returns the start of the agent's maintenance window in microseconds, or a number above all those.
func (a *Agent) closes() int64 {
	if w := a.Record.Maintenance; w != nil {
		return w.Start.UnixMicro()
	}
	return math.MaxInt64
}

// Agents returns the agents by slot, empty slots included.
func (ix *Index) Agents() []*Agent { return ix.agents }

// Count returns how many agents are registered.
func (ix *Index) Count() int { return ix.count }

// Sync takes in the agents that the last sync copied. Each then needs [Index.Changed].
func (ix *Index) Sync() {
	m := ix.mirror
	if known := len(ix.agents); known < len(m.Agents) {
		added := make([]Agent, len(m.Agents)-known)
		ix.agents = slices.Grow(ix.agents, len(added))
		for i := range added {
			added[i].Slot = known + i
			ix.agents = append(ix.agents, &added[i])
		}
		// The mirror's slice may have moved as it grew.
		if ix.agents[0].AgentBooks != &m.Agents[0] {
			known = 0
		}
		for _, a := range ix.agents[known:] {
			a.AgentBooks = &m.Agents[a.Slot]
		}
	}
	for _, slot := range m.ChangedAgents {
		a := ix.agents[slot]
		if a.Record == a.synced {
			continue
		}
		if a.synced == nil {
			ix.count++
		} else if a.Record == nil {
			ix.count--
		}
		a.synced = a.Record
		clear(ix.directory)
		clear(ix.groups)
		ix.era++
	}
}

// CouldFit reports whether a task of the demand could run on some agent with nothing else there.
func (ix *Index) CouldFit(d *Demand) bool {
	fits := func(a *Agent) bool { return a != nil && a.Record != nil && d.CouldFit(a) }
	if fits(d.couldFit) {
		return true
	}
	agents := ix.within(d.Scope)
	i := slices.IndexFunc(agents, fits)
	if i >= 0 {
		d.couldFit = agents[i]
	}
	return i >= 0
}

// ModelsFor returns the models of the agents on which a task of the demand could run, with nothing else there.
func (ix *Index) ModelsFor(d *Demand) (models []string) {
	for _, a := range ix.within(d.Scope) {
		if a.Record != nil && !slices.Contains(models, a.Model) && d.CouldFit(a) {
			models = append(models, a.Model)
		}
	}
	return models
}
