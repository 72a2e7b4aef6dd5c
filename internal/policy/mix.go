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

// Mix is the commonest sizes among the tasks that run or wait, commonest first. Placement takes them as typical.
type Mix []ShapeCount

const (
	mixSize = 48
	// The mix is counted again when one task in mixDrift has come or gone. Placement
	// remembers its scores for as long as the mix stands, so it should not follow each task.
	mixDrift = 8
)

// MixTracker keeps a [Mix] roughly up to date. A copy goes on as the original would.
type MixTracker struct {
	mix *Mix
	// changes counts the tasks that have come or gone since the mix was counted.
	changes int
}

// NewMixTracker returns a tracker for no tasks.
func NewMixTracker() MixTracker { return MixTracker{mix: &Mix{}} }

// Mix returns the mix. It is replaced and never changed, so its address tells whether it has.
func (t *MixTracker) Mix() *Mix { return t.mix }

// Due notes that a task has come or gone, and is told how many there are now.
// It reports whether enough has changed to call [MixTracker.Count].
func (t *MixTracker) Due(tasks int) bool {
	t.changes++
	return t.changes*mixDrift > tasks
}

// Count makes the mix anew from all tasks. A size may come more than once.
func (t *MixTracker) Count(all iter.Seq[ShapeCount]) {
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
	mix := make(Mix, min(len(keys), mixSize))
	for i := range mix {
		mix[i] = sizes[keys[i]]
	}
	t.mix, t.changes = &mix, 0
}
