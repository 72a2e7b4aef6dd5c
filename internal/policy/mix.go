// Package policy has the rules that the store must apply between runs, because they
// follow single calls. They are plain functions and values: the store supplies the
// facts, keeps the result and arms the timers. All other policy is in package allocation.
package policy

import (
	"cmp"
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

// Mix returns the commonest sizes, commonest first, and then by key. Placement takes them as typical.
// It runs under the store's mutex, so it chooses in one pass and sorts nothing else.
func Mix(sizes map[string]*ShapeCount) []ShapeCount {
	type ranked struct {
		key   string
		tasks int
	}
	order := func(a, b ranked) int { return cmp.Or(cmp.Compare(b.tasks, a.tasks), cmp.Compare(a.key, b.key)) }
	var best []ranked
	for key, size := range sizes {
		if next := (ranked{key, size.Tasks}); len(best) < mixSize || order(next, best[mixSize-1]) < 0 {
			i, _ := slices.BinarySearchFunc(best, next, order)
			best = slices.Insert(best[:min(len(best), mixSize-1)], i, next)
		}
	}
	mix := make([]ShapeCount, len(best))
	for i := range mix {
		mix[i] = *sizes[best[i].key]
	}
	return mix
}
