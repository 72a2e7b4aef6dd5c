package allocation

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// index sorts the agents that tasks may be placed on into classes, and logs
// each arrival in one. It is brought up to date only when a task needs it, so a
// cluster of offer frameworks never pays for it.
type index struct {
	byKey   map[string]*class
	classes []*class
	// free has all that is free in each class, side by side, so that a search need not fetch those that are too full.
	free  []resources.Vector
	stale []*agent
	// log has the latest arrivals, and logStart counts those before it.
	log      []arrival
	logStart int

	key     []byte
	devices resources.Devices
}

// class is the agents with the same scalars in all and free, which therefore score alike.
type class struct {
	key      string
	position int
	// free is that of any of the agents, but with its devices sorted. Its ranges and sets say nothing.
	free  resources.Pool
	total resources.Scalars
	// kinds counts the resources in total, and is at least 1.
	kinds float64
	// agents is sorted by falling id, because the lowest comes and goes most.
	agents []*agent
	ids    []string

	// waste is the unusable GPUs of one of the agents, if it is measured against mix.
	waste float64
	mix   *store.Mix
}

type arrival struct {
	agent   *agent
	version uint64
}

func (e arrival) current() bool { return e.agent.version == e.version }

func newIndex() index { return index{byKey: map[string]*class{}} }

func (ix *index) markStale(a *agent) {
	if !a.stale {
		a.stale = true
		ix.stale = append(ix.stale, a)
	}
}

// update moves the agents that have changed to their classes.
func (ix *index) update() {
	if len(ix.stale) == 0 {
		return
	}
	if len(ix.log) > 4096+4*len(ix.classes) {
		ix.logStart, ix.log = ix.logStart+len(ix.log), ix.log[:0]
	}
	arrived := ix.stale[:0]
	for _, a := range ix.stale {
		a.stale = false
		a.version++
		if a.class != nil {
			ix.leave(a)
		}
		if a.Open && !a.cooling && (!a.isHeld() || a.claimable) {
			arrived = append(arrived, a)
		}
	}
	// In this order, filling a new class only ever appends to it.
	slices.SortFunc(arrived, func(a, b *agent) int { return cmp.Compare(b.Record.ID, a.Record.ID) })
	for _, a := range arrived {
		ix.enter(a)
	}
	ix.stale = ix.stale[:0]
}

func (c *class) search(id string) int {
	if last := len(c.ids) - 1; last < 0 || c.ids[last] > id {
		return last + 1
	}
	i, _ := slices.BinarySearchFunc(c.ids, id, func(other, id string) int { return cmp.Compare(id, other) })
	return i
}

func (ix *index) leave(a *agent) {
	c := a.class
	i := c.search(a.indexedAs)
	c.agents, c.ids, a.class = slices.Delete(c.agents, i, i+1), slices.Delete(c.ids, i, i+1), nil
	if len(c.agents) == 0 {
		last := len(ix.classes) - 1
		ix.classes[c.position], ix.free[c.position] = ix.classes[last], ix.free[last]
		ix.classes[c.position].position = c.position
		ix.classes[last], ix.classes, ix.free = nil, ix.classes[:last], ix.free[:last]
		delete(ix.byKey, c.key)
	}
}

func (ix *index) enter(a *agent) {
	c := ix.classOf(a)
	a.class, a.indexedAs = c, a.Record.ID
	i := c.search(a.indexedAs)
	c.agents, c.ids = slices.Insert(c.agents, i, a), slices.Insert(c.ids, i, a.indexedAs)
	ix.log = append(ix.log, arrival{a, a.version})
}

func (ix *index) classOf(a *agent) *class {
	free, total := &a.Free.Resources, a.Record.Resources.Scalars()
	ix.devices = append(ix.devices[:0], a.Free.Devices...)
	slices.Sort(ix.devices)
	key := free.Unreserved.Scalars.AppendKey(total.AppendKey(ix.key[:0]))
	for _, left := range ix.devices {
		key = binary.AppendUvarint(key, uint64(left))
	}
	for i := range free.Reserved {
		key = free.Reserved[i].Bundle.Scalars.AppendKey(resources.AppendText(key, free.Reserved[i].Role))
	}
	ix.key = key
	c := ix.byKey[string(key)]
	if c == nil {
		c = &class{key: string(key), position: len(ix.classes), total: total, kinds: max(total.Fraction(&total), 1)}
		c.free = resources.Pool{Resources: *free, Devices: slices.Clone(ix.devices)}
		ix.byKey[c.key], ix.classes, ix.free = c, append(ix.classes, c), append(ix.free, new(free.Scalars()).Vector())
	}
	return c
}
