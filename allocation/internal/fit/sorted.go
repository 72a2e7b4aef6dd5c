package fit

import (
	"slices"
	"sort"

	"github.com/allot/allot/internal/resources"
)

// blockSize is the most entries in one block.
const blockSize = 64

// sorted is the agents of one kind, in order. They are cut into blocks, so that
// a change moves few, and a search passes over a block that has too little.
type sorted struct {
	kind   kind
	blocks []block
}

type block struct {
	// most is the most of each resource that any entry has free.
	most    resources.Vector
	entries []entry
}

func (b *block) last() *entry { return &b.entries[len(b.entries)-1] }

func (b *block) measure() {
	b.most = resources.Vector{}
	for i := range b.entries {
		b.most.Raise(&b.entries[i].free)
	}
}

// find returns the block where an entry belongs, and its position there.
func (s *sorted) find(e *entry) (i, j int) {
	i = sort.Search(len(s.blocks)-1, func(i int) bool { return s.blocks[i].last().compare(e) >= 0 })
	entries := s.blocks[i].entries
	return i, sort.Search(len(entries), func(j int) bool { return entries[j].compare(e) >= 0 })
}

func (s *sorted) insert(e *entry) {
	if len(s.blocks) == 0 {
		s.blocks = append(s.blocks, block{})
	}
	i, j := s.find(e)
	b := &s.blocks[i]
	b.entries = slices.Insert(b.entries, j, *e)
	b.most.Raise(&e.free)
	if len(b.entries) < blockSize {
		return
	}
	upper := block{entries: append(make([]entry, 0, blockSize), b.entries[blockSize/2:]...)}
	b.entries = b.entries[:blockSize/2]
	b.measure()
	upper.measure()
	s.blocks = slices.Insert(s.blocks, i+1, upper)
}

func (s *sorted) remove(e *entry) {
	i, j := s.find(e)
	b := &s.blocks[i]
	b.entries = slices.Delete(b.entries, j, j+1)
	if next := i + 1; next < len(s.blocks) && len(b.entries)+len(s.blocks[next].entries) <= blockSize/2 {
		b.entries = append(b.entries, s.blocks[next].entries...)
		s.blocks = slices.Delete(s.blocks, next, next+1)
	}
	b.measure()
	if len(b.entries) == 0 {
		s.blocks = slices.Delete(s.blocks, i, i+1)
	}
}
