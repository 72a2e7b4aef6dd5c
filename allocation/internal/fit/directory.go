package fit

import (
	"cmp"
	"slices"

	"github.com/allot/allot/store"
)

const (
	// maxNamed is the most agents that are quicker to search one by one than through the index.
	maxNamed = 64
	// maxAttributes bounds the memory of a directory, since clients choose the attributes.
	maxAttributes = 8
)

// directory finds agents by an attribute and its value. With it, a task for each
// of many hosts does not cost a search of all of them. It is filled as it is used.
type directory map[string]map[string][]*Agent

// namedBy returns the only agents that could meet some constraints, if those name a few.
func (ix *Index) namedBy(constraints store.Constraints) (named []*Agent, ok bool) {
	for i := range constraints {
		attribute, values := constraints[i].OneOf()
		if len(values) == 0 || len(values) > maxNamed {
			continue
		}
		byValue := ix.agentsBy(attribute)
		named = named[:0]
		for _, value := range values {
			named = append(named, byValue[value][:min(len(byValue[value]), maxNamed+1)]...)
		}
		if len(named) <= maxNamed {
			slices.SortFunc(named, func(a, b *Agent) int { return cmp.Compare(a.Slot, b.Slot) })
			return named, true
		}
	}
	return nil, false
}

// agentsBy returns the agents by their value of an attribute.
func (ix *Index) agentsBy(attribute string) map[string][]*Agent {
	if byValue, known := ix.directory[attribute]; known {
		return byValue
	}
	if len(ix.directory) == maxAttributes {
		clear(ix.directory)
	}
	byValue := map[string][]*Agent{}
	for _, a := range ix.agents {
		if a.Record == nil {
			continue
		}
		if value, exists := a.Record.Attribute(attribute); exists {
			byValue[value] = append(byValue[value], a)
		}
	}
	ix.directory[attribute] = byValue
	return byValue
}
