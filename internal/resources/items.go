package resources

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxMemberBytes = 255

// Item is a resource made of distinct things: numbers in ranges, or names in a set.
type Item struct {
	Name   string
	ranges ranges
	set    []string
}

// Ranges returns the item's numbers. The caller must not change them.
func (it Item) Ranges() []Range { return it.ranges }

// RangesText returns the ranges as text, such as "[80-90]".
func (it Item) RangesText() string { return string(it.ranges.append(nil)) }

// Set returns the item's names, sorted. The caller must not change them.
func (it Item) Set() []string { return it.set }

// Size counts the item's numbers and names.
func (it Item) Size() uint64 { return it.ranges.size() + uint64(len(it.set)) }

func (it Item) isZero() bool { return len(it.ranges) == 0 && len(it.set) == 0 }

func (it Item) equal(o Item) bool {
	return it.Name == o.Name && slices.Equal(it.ranges, o.ranges) && slices.Equal(it.set, o.set)
}

func (it Item) union(o Item) Item {
	set := slices.Concat(it.set, o.set)
	slices.Sort(set)
	return Item{it.Name, it.ranges.union(o.ranges), slices.Compact(set)}
}

func (it Item) without(o Item) Item {
	set := slices.DeleteFunc(slices.Clone(it.set), func(member string) bool {
		_, found := slices.BinarySearch(o.set, member)
		return found
	})
	return Item{it.Name, it.ranges.without(o.ranges), set}
}

// first returns the n lowest members, or all if there are fewer.
func (it Item) first(n uint64) Item {
	numbers := it.ranges.first(n)
	return Item{it.Name, numbers, it.set[:min(n-numbers.size(), uint64(len(it.set)))]}
}

func newSet(members []string) ([]string, error) {
	set := slices.Sorted(slices.Values(members))
	for i, member := range set {
		if member == "" || len(member) > maxMemberBytes || !utf8.ValidString(member) {
			return nil, fmt.Errorf("a set member has 1 to %d bytes of UTF-8", maxMemberBytes)
		}
		if i > 0 && member == set[i-1] {
			return nil, fmt.Errorf("the set lists %q twice", member)
		}
	}
	return set, nil
}

// Items holds the resources that are not scalars, sorted by name. None is empty.
type Items []Item

func (items Items) find(name string) (int, bool) {
	return slices.BinarySearchFunc(items, name, func(it Item, name string) int { return strings.Compare(it.Name, name) })
}

// Get returns the named item, which is empty if there is none.
func (items Items) Get(name string) Item {
	if i, ok := items.find(name); ok {
		return items[i]
	}
	return Item{Name: name}
}

// equal is quick for a slice that is shared, as it is between an agent and an offer of all of it.
func (items Items) equal(o Items) bool {
	return len(items) == len(o) && (len(o) == 0 || &items[0] == &o[0] || slices.EqualFunc(items, o, Item.equal))
}

func (items Items) union(o Items) Items {
	if len(items) == 0 {
		return o
	}
	if len(o) == 0 {
		return items
	}
	out := slices.Clone(items)
	for _, it := range o {
		if i, ok := out.find(it.Name); ok {
			out[i] = out[i].union(it)
		} else {
			out = slices.Insert(out, i, it)
		}
	}
	return out
}

func (items Items) without(o Items) Items {
	if len(o) == 0 {
		return items
	}
	if items.equal(o) {
		return nil
	}
	var out Items
	for _, it := range items {
		if rest := it.without(o.Get(it.Name)); !rest.isZero() {
			out = append(out, rest)
		}
	}
	return out
}

func (items Items) contains(o Items) bool { return len(o) == 0 || len(o.without(items)) == 0 }

func (items Items) intersect(o Items) Items { return items.without(items.without(o)) }
