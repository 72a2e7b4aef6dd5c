package fit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Group is the agents that agree in some attributes, for a gang that must stay together. The nil group is all agents.
type Group struct {
	// Name is the attributes and their values, in words.
	Name   string
	agents []*Agent // in order of slot
}

// Has reports whether an agent is in the group.
func (g *Group) Has(a *Agent) bool {
	if g == nil {
		return true
	}
	_, found := slices.BinarySearchFunc(g.agents, a.Slot, func(a *Agent, slot int) int { return cmp.Compare(a.Slot, slot) })
	return found
}

// In returns the agents of a group. Those of the nil group include empty slots.
func (ix *Index) In(g *Group) []*Agent {
	if g == nil {
		return ix.agents
	}
	return g.agents
}

var wholeCluster = []*Group{nil}

// Groups sorts the agents that have all of some attributes by their values. Without attributes, it returns the nil group.
func (ix *Index) Groups(same []string) []*Group {
	if len(same) == 0 {
		return wholeCluster
	}
	key := fmt.Sprintf("%q", same)
	if groups, known := ix.groups[key]; known && !ix.Exhaustive {
		return groups
	}
	byName := map[string]*Group{}
	for _, a := range ix.agents {
		name := groupName(a, same)
		if name == "" {
			continue
		}
		if byName[name] == nil {
			byName[name] = &Group{Name: name}
		}
		byName[name].agents = append(byName[name].agents, a)
	}
	if len(ix.groups) == maxAttributes {
		clear(ix.groups)
	}
	ix.groups[key] = slices.SortedFunc(maps.Values(byName), func(a, b *Group) int { return cmp.Compare(a.Name, b.Name) })
	return ix.groups[key]
}

// groupName returns the name of an agent's group, or "" if it is in none.
func groupName(a *Agent, same []string) string {
	if a.Record == nil {
		return ""
	}
	values := make([]string, len(same))
	for i, attribute := range same {
		value, exists := a.Record.Attribute(attribute)
		if !exists {
			return ""
		}
		values[i] = fmt.Sprintf("%s %q", attribute, value)
	}
	return strings.Join(values, " and ")
}

// Tightest sorts the groups for a gang with so many tasks of a demand. Those that may have room come
// first, the one with least to spare in front. The others follow, the one that lacks least in front.
func (ix *Index) Tightest(same []string, d *Demand, tasks int) (roomy, others []*Group) {
	spare := map[*Group]int64{}
	for _, g := range ix.Groups(same) {
		copies := int64(-tasks)
		for _, a := range g.agents {
			if a.Open && d.Fits(&a.Free) && d.Admits(a) {
				copies += min(d.Copies(&a.Free), maxCopies)
			}
		}
		spare[g] = copies
		if copies >= 0 {
			roomy = append(roomy, g)
		} else {
			others = append(others, g)
		}
	}
	slices.SortStableFunc(roomy, func(a, b *Group) int { return cmp.Compare(spare[a], spare[b]) })
	slices.SortStableFunc(others, func(a, b *Group) int { return cmp.Compare(spare[b], spare[a]) })
	return roomy, others
}

// maxCopies keeps sums of copies in range. Any number fit of a task that asks for no standard resource.
const maxCopies = 1 << 20

// CouldFitGang reports whether tasks with the given demands would all fit a group with nothing else there.
func (ix *Index) CouldFitGang(demands []*Demand, g *Group) bool {
	agents := ix.In(g)
	if g == nil && !slices.ContainsFunc(demands, func(d *Demand) bool { return d.Scope != demands[0].Scope }) {
		agents = ix.within(demands[0].Scope)
	}
	var options []Option
	for _, a := range agents {
		if a.Open {
			options = append(options, Option{Agent: a, Free: new(a.Empty())})
		}
	}
	return PlaceGang(len(demands), NewPools(demands, options)) == len(demands)
}
