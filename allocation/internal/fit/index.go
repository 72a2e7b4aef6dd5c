package fit

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Index has the agents that tasks may be placed on, sorted by kind and by how full they are.
// It is brought up to date only when a task needs it, so a cluster of offer frameworks never pays for it.
type Index struct {
	Options
	mirror *store.Mirror
	agents []*Agent // by slot
	count  int
	// directory and groups follow the agents' records, and era counts the changes in those.
	directory directory
	groups    map[string][]*Group
	era       int

	// lists is sorted by kind.
	lists []*list
	stale []*Agent
	mix   typical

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
	// Exhaustive has each search sort every agent afresh, for tests.
	Exhaustive bool
}

// NewIndex returns an index that has not seen the mirror's agents yet.
func NewIndex(m *store.Mirror, options Options) *Index {
	return &Index{Options: options, mirror: m, directory: directory{}, groups: map[string][]*Group{}, era: 1}
}

// kind is what the agents have in common of which a search rates only the first few.
type kind struct {
	closes int64
	// wholeGPUs is what is free of those, or -1 on an agent without GPUs.
	wholeGPUs resources.Quantity
	// sharedTenths is the most that is free on a GPU which is in use, in whole tenths.
	sharedTenths resources.Quantity
	model        string
	reserves     bool
}

func (a *kind) compare(b *kind) int {
	if *a == *b {
		return 0
	}
	order := cmp.Or(
		cmp.Compare(b.closes, a.closes), cmp.Compare(a.wholeGPUs, b.wholeGPUs), cmp.Compare(a.sharedTenths, b.sharedTenths), cmp.Compare(a.model, b.model),
	)
	if a.reserves {
		return cmp.Or(order, -1)
	}
	return cmp.Or(order, 1)
}

// list is the agents of one kind. The level of an entry is how empty its agent is, or for Spread how full.
// Its tie is a digest, equal for agents that have the same in all and free, and so score alike.
type list struct {
	kind kind
	Sorted
}

// FreeVector returns the most of each standard resource that one task could have of a pool.
func FreeVector(pool *resources.Pool) resources.Vector {
	free := pool.Resources.Scalars()
	free.SetGPUs(min(free.GPUs(), max(pool.Devices.Whole(), pool.Devices.Remainder())))
	return free.Vector()
}

// describe works out what an agent is sorted and scored by.
func (ix *Index) describe(a *Agent) {
	free := &a.Free.Resources
	a.total, a.wasteMix = a.Record.Resources.Scalars(), nil
	a.resourceCount = max(a.total.Fraction(&a.total), 1)
	a.kind = kind{closes: a.closes(), wholeGPUs: -1, model: a.Model, reserves: len(free.Reserved) > 0}
	if len(a.Free.Devices) > 0 {
		a.kind.wholeGPUs, a.kind.sharedTenths = a.Free.Devices.Whole(), 10*a.Free.Devices.Remainder()/resources.One
	}

	ix.devices = append(ix.devices[:0], a.Free.Devices...)
	slices.Sort(ix.devices)
	ix.key = free.Unreserved.Scalars.AppendKey(a.total.AppendKey(ix.key[:0]))
	for _, left := range ix.devices {
		ix.key = binary.AppendVarint(ix.key, int64(left))
	}
	for i := range free.Reserved {
		ix.key = free.Reserved[i].Bundle.Scalars.AppendKey(resources.AppendText(ix.key, free.Reserved[i].Role))
	}

	// Of agents that are equally full, the smallest is the tightest.
	const sizeWeight = 1e-12
	all := free.Scalars()
	level := all.Fraction(&a.total)/a.resourceCount + sizeWeight*math.Log1p(float64(all.CPUs())*float64(all.Mem()+1))
	if ix.Spread {
		level = -level
	}
	a.entry = Entry{Level: level, Tie: crc32.Checksum(ix.key, castagnoli), ID: a.Record.ID, Free: FreeVector(&a.Free), Agent: a}
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Changed notes that what is free on an agent has changed, or whether it is to be searched.
func (ix *Index) Changed(a *Agent) {
	if !a.stale {
		a.stale = true
		ix.stale = append(ix.stale, a)
	}
}

// update sorts in the agents that have changed.
func (ix *Index) update() {
	for _, a := range ix.stale {
		a.stale = false
		if a.listing == nil {
			a.listing = &listing{}
		}
		if a.listed != nil {
			ix.unlist(a)
		}
	}
	// All have gone before any comes, since an id may have moved to another slot.
	for _, a := range ix.stale {
		if a.Open && ix.Among(a) {
			ix.describe(a)
			a.listed = ix.listOf(&a.kind)
			a.listed.Insert(&a.entry)
		}
	}
	ix.stale = ix.stale[:0]
}

func (ix *Index) position(k *kind) (int, bool) {
	return slices.BinarySearchFunc(ix.lists, k, func(s *list, k *kind) int { return s.kind.compare(k) })
}

func (ix *Index) listOf(k *kind) *list {
	i, found := ix.position(k)
	if !found {
		ix.lists = slices.Insert(ix.lists, i, &list{kind: *k})
	}
	return ix.lists[i]
}

func (ix *Index) unlist(a *Agent) {
	a.listed.Remove(&a.entry)
	if len(a.listed.blocks) == 0 {
		i, _ := ix.position(&a.kind)
		ix.lists = slices.Delete(ix.lists, i, i+1)
	}
	a.listed = nil
}
