package store

import (
	"cmp"
	"maps"
	"slices"

	"github.com/allot/allot/internal/resources"
)

// Shape is the part of a task that decides where it fits. Tasks that have not
// ended share one Shape if theirs are equal, so that they can be tried as a group.
type Shape struct {
	Request     resources.Request `json:"request"`
	Constraints Constraints       `json:"constraints,omitempty"`
}

func (sh *Shape) equal(o *Shape) bool {
	return sh == o || sh.Request.Equal(&o.Request) && sh.Constraints.equal(o.Constraints)
}

func (sh *Shape) appendKey(key []byte) []byte {
	if key = sh.Constraints.AppendKey(sh.Request.Resources.AppendKey(key)); sh.Request.Exact {
		key = append(key, 1)
	}
	return key
}

// ShapeCount is how many tasks ask for the same scalars.
type ShapeCount struct {
	Scalars resources.Scalars
	Tasks   int
}

// Mix is the commonest sizes among the tasks that run or wait, commonest first.
type Mix []ShapeCount

const (
	mixSize = 48
	// The mix is counted again when one task in mixDrift has come or gone. Placement
	// remembers its scores for as long as the mix stands, so it should not follow each task.
	mixDrift = 8
)

// shapes counts the shapes of the tasks that have not ended.
type shapes struct {
	byKey  map[string]*Shape
	counts map[*Shape]int
	tasks  int
	drift  int
	mix    *Mix
	key    []byte
}

func newShapes() shapes {
	return shapes{byKey: map[string]*Shape{}, counts: map[*Shape]int{}, mix: &Mix{}}
}

// enter counts one more task of a shape, and returns the Shape that such tasks share.
func (c *shapes) enter(sh *Shape) *Shape {
	if c.counts[sh] == 0 {
		c.key = sh.appendKey(c.key[:0])
		if shared, ok := c.byKey[string(c.key)]; ok {
			sh = shared
		} else {
			c.byKey[string(c.key)] = sh
		}
	}
	c.count(sh, add)
	return sh
}

func (c *shapes) leave(sh *Shape) { c.count(sh, remove) }

func (c *shapes) count(sh *Shape, sign sign) {
	if c.counts[sh] += int(sign); c.counts[sh] == 0 {
		c.key = sh.appendKey(c.key[:0])
		delete(c.byKey, string(c.key))
		delete(c.counts, sh)
	}
	c.tasks += int(sign)
	if c.drift++; c.drift*mixDrift > c.tasks {
		c.drift, c.mix = 0, c.commonest()
	}
}

func (c *shapes) commonest() *Mix {
	sizes := make(map[string]ShapeCount, len(c.counts))
	for sh, tasks := range c.counts {
		scalars := sh.Request.Resources.Scalars()
		c.key = scalars.AppendKey(c.key[:0])
		sizes[string(c.key)] = ShapeCount{scalars, sizes[string(c.key)].Tasks + tasks}
	}
	keys := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int {
		return cmp.Or(cmp.Compare(sizes[b].Tasks, sizes[a].Tasks), cmp.Compare(a, b))
	})
	mix := make(Mix, min(len(keys), mixSize))
	for i := range mix {
		mix[i] = sizes[keys[i]]
	}
	return &mix
}
