// Package policy has the rules that the store must apply between runs, because they
// follow single calls. They are plain functions and values: the store supplies the
// facts, keeps the result and arms the timers. All other policy is in package allocation.
package policy

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/allot/allot/internal/resources"
)

// ShapeCount is how many tasks ask for the same scalars.
type ShapeCount struct {
	Scalars resources.Scalars
	Tasks   int
}

const (
	mixSize = 48
	// The mix is counted again when one task in mixDrift has come or gone. Placement
	// remembers its scores for as long as the mix stands, so it should not follow each task.
	mixDrift = 8
)

// MixIsStale reports whether to call [Mix] again, after so many tasks have come or gone and left so many.
func MixIsStale(changes, tasks int) bool { return changes*mixDrift > tasks }

// Mix returns the commonest sizes, commonest first. Placement takes them as typical. In all, a size may come more than once.
func Mix(all iter.Seq[ShapeCount]) []ShapeCount {
	sizes := map[string]ShapeCount{}
	var key []byte
	for some := range all {
		key = some.Scalars.AppendKey(key[:0])
		some.Tasks += sizes[string(key)].Tasks
		sizes[string(key)] = some
	}
	keys := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int {
		return cmp.Or(cmp.Compare(sizes[b].Tasks, sizes[a].Tasks), cmp.Compare(a, b))
	})
	mix := make([]ShapeCount, min(len(keys), mixSize))
	for i := range mix {
		mix[i] = sizes[keys[i]]
	}
	return mix
}
