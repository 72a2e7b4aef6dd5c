package store

import (
	"github.com/allot/allot/internal/policy"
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
	key = sh.Constraints.AppendKey(sh.Request.Resources.AppendKey(key))
	if sh.Request.Exact {
		key = append(key, 1)
	}
	return key
}

// ShapeCount is how many tasks ask for the same scalars. It is for package allocation only.
type ShapeCount = policy.ShapeCount

// Mix is the commonest sizes among the tasks that run or wait. It is for package allocation only.
type Mix = policy.Mix

// shapes counts the shapes of the tasks that have not ended.
type shapes struct {
	byKey  map[string]*Shape
	counts map[*Shape]int
	tasks  int
	mix    policy.MixTracker
	key    []byte
}

func newShapes() shapes {
	return shapes{byKey: map[string]*Shape{}, counts: map[*Shape]int{}, mix: policy.NewMixTracker()}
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
	c.counts[sh] += int(sign)
	if c.counts[sh] == 0 {
		c.key = sh.appendKey(c.key[:0])
		delete(c.byKey, string(c.key))
		delete(c.counts, sh)
	}
	c.tasks += int(sign)
	if c.mix.Due(c.tasks) {
		c.mix.Count(c.all)
	}
}

func (c *shapes) all(yield func(ShapeCount) bool) {
	for sh, tasks := range c.counts {
		if !yield(ShapeCount{Scalars: sh.Request.Resources.Scalars(), Tasks: tasks}) {
			return
		}
	}
}
