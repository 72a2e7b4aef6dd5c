package holds

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot/allot/allocation/internal/ends"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/internal/resources"
)

// aside is what a hold has set aside of one agent.
type aside struct {
	hold *Hold
	// kept is what its tasks need there, less what time limits will free by then.
	kept resources.Pool
	// beside is what is free beyond that, and withheld the rest of what is free.
	beside   resources.Pool
	withheld resources.Scalars
}

// keepRoom sets aside what a hold's forecast asks for.
func (tb *Table) keepRoom(h *Hold) {
	at, from := h.At(), h.From()
	for a, tasks := range stakes(h.Unit, tb.agentsOf(h)) {
		kept := keptFor(tasks, tb.Ends.Line(a.Slot), at, from)
		if old := tb.agents[a.Slot].aside; old == nil || old.hold != h || !old.kept.Equal(&kept) {
			tb.setAside(a, &aside{hold: h, kept: kept})
		}
	}
}

// keptFor returns what must stay free on a line for some tasks to start at a time. It counts only on limits that end by from.
func keptFor(tasks []*queue.Task, line *ends.Line, at, from time.Time) (kept resources.Pool) {
	then, now := *line.At(at), line.Now()
	// The tasks take the busiest devices, which leaves the free ones to others.
	devices := make([]int, len(then.Devices))
	for i := range devices {
		devices[i] = i
	}
	slices.SortStableFunc(devices, func(a, b int) int { return cmp.Compare(now.Devices[a], now.Devices[b]) })
	sorted := make(resources.Devices, len(devices))
	for i, device := range devices {
		sorted[i] = then.Devices[device]
	}
	then.Devices, kept.Devices = sorted, make(resources.Devices, len(devices))
	for _, t := range tasks {
		grant, _ := t.Demand.Grant(&then)
		then.Take(&grant)
		for i, position := range grant.GPUIndices {
			grant.GPUIndices[i] = devices[position]
		}
		kept.Return(&grant)
	}
	for i := range line.Releases {
		if r := &line.Releases[i]; r.Basis == ends.Limit && !r.At.After(from) {
			kept.Take(r.Grant)
		}
	}
	return kept
}

// without returns what a pool has beyond what is kept.
func without(pool resources.Pool, kept *resources.Pool) resources.Pool {
	pool.Resources.Sub(&kept.Resources)
	pool.Devices = slices.Clone(pool.Devices)
	for i := range min(len(pool.Devices), len(kept.Devices)) {
		pool.Devices[i] = max(pool.Devices[i]-max(kept.Devices[i], 0), 0)
	}
	return pool
}

func (tb *Table) setAside(a *fit.Agent, next *aside) {
	state := &tb.agents[a.Slot]
	if state.aside != nil {
		tb.withhold(state.aside, resources.Scalars{})
	}
	state.aside = next
	tb.Changed(a)
}

func (tb *Table) withhold(s *aside, amount resources.Scalars) {
	for _, sum := range []*resources.Scalars{&tb.withheld, &s.hold.withheld} {
		sum.Sub(&s.withheld)
		sum.Add(&amount)
	}
	s.withheld = amount
}

// AgentChanged follows a change in what is free on an agent. It returns what a hold leaves of that to all others, or nil.
func (tb *Table) AgentChanged(a *fit.Agent) (beside *resources.Pool) {
	s, i := tb.agents[a.Slot].aside, tb.agents[a.Slot].position
	if c := tb.census; c != nil && i < len(c.agents) && c.agents[i] == a {
		c.free[i] = fit.FreeVector(&a.Free)
	}
	if s == nil {
		return nil
	}
	s.beside = without(a.Free, &s.kept)
	tb.withhold(s, a.Free.Resources.Scalars().Minus(s.beside.Resources.Scalars()))
	return &s.beside
}

// Room returns what holds leave an asker of a pool that is free on an agent, or is supposed to be. That may be the pool itself.
func (tb *Table) Room(who *Asker, a *fit.Agent, pool *resources.Pool) *resources.Pool {
	if who.Claiming || tb.Open(a) {
		return pool
	}
	switch h, s := tb.On(a), tb.agents[a.Slot].aside; {
	case h.Unit == who.Unit || !h.Claim && tb.passes(who, h, &h.room):
		return pool
	case s == nil:
		return &resources.Pool{}
	case pool == &a.Free:
		return &s.beside
	default:
		return new(without(*pool, &s.kept))
	}
}

// Beside returns what the hold on one of [Table.Agents] leaves to all, and how long a task may be expected to run that has the rest.
func (tb *Table) Beside(a *fit.Agent) (*resources.Pool, time.Duration) {
	beside := &resources.Pool{}
	if s := tb.agents[a.Slot].aside; s != nil {
		beside = &s.beside
	}
	return beside, ends.Later(tb.On(a).From(), tb.Mirror.Now).Sub(tb.Mirror.Now)
}

// WithheldFor returns what an asker may count as headroom of all that is withheld, whichever agent it goes to.
func (tb *Table) WithheldFor(who *Asker) (own resources.Scalars) {
	if who.Claiming {
		return *tb.Quota.Withheld()
	}
	if h := tb.byUnit[who.Unit]; h != nil {
		for a := range stakes(h.Unit, tb.agentsOf(h)) {
			if amount := tb.Quota.WithheldOn(a.Slot); amount != nil {
				own.Add(amount)
			}
		}
	}
	return own
}

// LeavesRoom reports whether holds leave an asker so much of what is free in the whole cluster.
func (tb *Table) LeavesRoom(who *Asker, amount *resources.Scalars, free resources.Scalars) bool {
	if !free.Contains(amount) {
		return false
	}
	free.Sub(&tb.withheld)
	for _, h := range tb.all {
		if free.Contains(amount) {
			break
		}
		if !h.withheld.IsZero() && tb.passes(who, h, &h.room) {
			free.Add(&h.withheld)
		}
	}
	return free.Contains(amount)
}
