package fit

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/allot/allot/internal/resources"
)

// Entry is an agent in a [Sorted], with what is free there. Entries go by Level, then Tie, then ID.
type Entry struct {
	Level float64
	Tie   uint32
	// ID is the agent's. It outlasts the record when the agent is removed.
	ID    string
	Free  resources.Vector
	Agent *Agent
}

func (a *Entry) isLike(b *Entry) bool { return a.Tie == b.Tie && a.Level == b.Level }

// Compare gives the order of entries.
func (a *Entry) Compare(b *Entry) int {
	switch {
	case a.Level != b.Level:
		return cmp.Compare(a.Level, b.Level)
	case a.Tie != b.Tie:
		return cmp.Compare(a.Tie, b.Tie)
	}
	return cmp.Compare(a.ID, b.ID)
}

// blockSize is the most entries in one block.
const blockSize = 64

// Sorted is entries in order. They are cut into blocks, so that a change
// moves few, and a search passes over a block that has too little. The zero value is empty.
type Sorted struct{ blocks []block }

type block struct {
	// most is the most of each resource that any entry has free.
	most    resources.Vector
	entries []Entry
}

func (b *block) last() *Entry { return &b.entries[len(b.entries)-1] }

func (b *block) measure() {
	b.most = resources.Vector{}
	for i := range b.entries {
		b.most.Raise(&b.entries[i].Free)
	}
}

// find returns the block where an entry belongs, and its position there.
func (s *Sorted) find(e *Entry) (i, j int) {
	i = sort.Search(len(s.blocks)-1, func(i int) bool { return s.blocks[i].last().Compare(e) >= 0 })
	entries := s.blocks[i].entries
	return i, sort.Search(len(entries), func(j int) bool { return entries[j].Compare(e) >= 0 })
}

// Insert adds a copy of an entry.
func (s *Sorted) Insert(e *Entry) {
	if len(s.blocks) == 0 {
		s.blocks = append(s.blocks, block{})
	}
	i, j := s.find(e)
	b := &s.blocks[i]
	b.entries = slices.Insert(b.entries, j, *e)
	b.most.Raise(&e.Free)
	if len(b.entries) < blockSize {
		return
	}
	upper := block{entries: append(make([]Entry, 0, blockSize), b.entries[blockSize/2:]...)}
	b.entries = b.entries[:blockSize/2]
	b.measure()
	upper.measure()
	s.blocks = slices.Insert(s.blocks, i+1, upper)
}

// Remove takes out an entry that is there.
func (s *Sorted) Remove(e *Entry) {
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

// Having yields, in order, the entries that have so much free, as far as a level that the caller may lower meanwhile.
func (s *Sorted) Having(need *resources.Vector, upTo *float64) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for i := 0; i < len(s.blocks) && s.blocks[i].entries[0].Level <= *upTo; i++ {
			b := &s.blocks[i]
			for j := 0; j < len(b.entries) && b.most.Contains(need); j++ {
				if e := &b.entries[j]; e.Level <= *upTo && e.Free.Contains(need) && !yield(e) {
					return
				}
			}
		}
	}
}
