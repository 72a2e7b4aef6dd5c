package fit

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Index searches the agents that tasks may be placed on. It sorts them into classes,
// and logs each arrival in one. It is brought up to date only when a task needs
// it, so a cluster of offer frameworks never pays for it.
type Index struct {
	Options
	mirror    *store.Mirror
	agents    []*Agent // by slot
	count     int
	directory directory
	// groups has the answers of [Index.Groups].
	groups map[string][]*Group

	byKey   map[string]*class
	classes []*class
	// free has all that is free in each class, side by side, so that a search need not fetch those that are too full.
	free  []resources.Vector
	stale []*Agent
	// log has the latest arrivals, and logStart counts those before it.
	log      []arrival
	logStart int

	// key and devices are scratch space.
	key     []byte
	devices resources.Devices
}

// Options say which agents an [Index] searches, and how.
type Options struct {
	// Among picks the open agents to search. When its answer for one changes, call [Index.Changed].
	Among func(*Agent) bool
	// Spread prefers the emptiest agent to the one that is left with the least.
	Spread bool
	// Exhaustive has each search rate every agent afresh, for tests.
	Exhaustive bool
}

// NewIndex returns an index that has not seen the mirror's agents yet.
func NewIndex(m *store.Mirror, options Options) *Index {
	return &Index{Options: options, mirror: m, directory: directory{}, groups: map[string][]*Group{}, byKey: map[string]*class{}}
}

// class is the agents with the same scalars in all and free, and the same window, which therefore score alike.
type class struct {
	key      string
	position int
	// free is that of any of the agents, but with its devices sorted. Its ranges and sets say nothing.
	free  resources.Pool
	total resources.Scalars
	// kinds counts the resources in total, and is at least 1.
	kinds  float64
	closes int64
	// agents is sorted by falling id, because the lowest comes and goes most.
	agents []*Agent
	ids    []string

	// waste is what [waste] gave for one of the agents when the mix of tasks was mix.
	waste float64
	mix   *store.Mix
}

func newClass(a *Agent) *class {
	c := &class{free: a.Free, total: a.Record.Resources.Scalars(), closes: a.closes()}
	c.free.Devices = slices.Clone(a.Free.Devices)
	slices.Sort(c.free.Devices)
	c.kinds = max(c.total.Fraction(&c.total), 1)
	return c
}

// arrival is an agent as it was when it entered a class.
type arrival struct {
	agent   *Agent
	version uint64
}

// current reports whether the agent has not changed since.
func (e arrival) current() bool { return e.agent.version == e.version }

// Changed notes that what is free on an agent has changed, or whether it is to be searched.
func (ix *Index) Changed(a *Agent) {
	if !a.stale {
		a.stale = true
		ix.stale = append(ix.stale, a)
	}
}

// update moves the agents that have changed to their classes.
func (ix *Index) update() {
	if len(ix.stale) == 0 {
		return
	}
	if len(ix.log) > 4096+4*len(ix.classes) {
		ix.logStart += len(ix.log)
		ix.log = ix.log[:0]
	}
	arrived := ix.stale[:0]
	for _, a := range ix.stale {
		a.stale = false
		a.version++
		if a.class != nil {
			ix.leave(a)
		}
		if a.Open && ix.Among(a) {
			arrived = append(arrived, a)
		}
	}
	// In this order, filling a new class only ever appends to it.
	slices.SortFunc(arrived, func(a, b *Agent) int { return cmp.Compare(b.Record.ID, a.Record.ID) })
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

func (ix *Index) leave(a *Agent) {
	c := a.class
	a.class = nil
	i := c.search(a.indexedAs)
	c.agents = slices.Delete(c.agents, i, i+1)
	c.ids = slices.Delete(c.ids, i, i+1)
	if len(c.agents) > 0 {
		return
	}
	last := len(ix.classes) - 1
	ix.classes[c.position], ix.free[c.position] = ix.classes[last], ix.free[last]
	ix.classes[c.position].position = c.position
	ix.classes[last] = nil
	ix.classes, ix.free = ix.classes[:last], ix.free[:last]
	delete(ix.byKey, c.key)
}

func (ix *Index) enter(a *Agent) {
	c := ix.classOf(a)
	a.class, a.indexedAs = c, a.Record.ID
	i := c.search(a.indexedAs)
	c.agents = slices.Insert(c.agents, i, a)
	c.ids = slices.Insert(c.ids, i, a.indexedAs)
	ix.log = append(ix.log, arrival{a, a.version})
}

func (ix *Index) classOf(a *Agent) *class {
	free, total := &a.Free.Resources, a.Record.Resources.Scalars()
	ix.devices = append(ix.devices[:0], a.Free.Devices...)
	slices.Sort(ix.devices)
	key := free.Unreserved.Scalars.AppendKey(total.AppendKey(ix.key[:0]))
	key = binary.AppendVarint(key, a.closes())
	for _, left := range ix.devices {
		key = binary.AppendUvarint(key, uint64(left))
	}
	for i := range free.Reserved {
		key = free.Reserved[i].Bundle.Scalars.AppendKey(resources.AppendText(key, free.Reserved[i].Role))
	}
	ix.key = key
	c := ix.byKey[string(key)]
	if c == nil {
		c = newClass(a)
		c.key, c.position = string(key), len(ix.classes)
		ix.byKey[c.key] = c
		ix.classes = append(ix.classes, c)
		ix.free = append(ix.free, new(free.Scalars()).Vector())
	}
	return c
}
