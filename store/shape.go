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
	// Submitter is set if the task has a command.
	Submitter *Submitter `json:"submitter,omitzero"`
}

func (sh *Shape) equal(o *Shape) bool {
	return sh == o || sh.Request.Equal(&o.Request) && sh.Constraints.equal(o.Constraints) && equalOrNil(sh.Submitter, o.Submitter)
}

func (sh *Shape) appendKey(key []byte) []byte {
	key = sh.Submitter.AppendKey(sh.Constraints.AppendKey(sh.Request.Resources.AppendKey(key)))
	if sh.Request.Exact {
		key = append(key, 1)
	}
	return key
}

// ShapeCount is how many tasks ask for the same scalars. It is for package allocation only.
type ShapeCount policy.ShapeCount

// Mix is the commonest sizes among the tasks that run or wait. It is for package allocation only.
type Mix []ShapeCount

// countedMix is the mix, and how many tasks have come or gone since it was counted.
type countedMix struct {
	// sizes is replaced and never changed, so its address tells whether it has.
	sizes   *Mix
	changes int
}

// shapes counts the shapes of the tasks that have not ended.
type shapes struct {
	byKey   map[string]*Shape
	entries map[*Shape]*shapeEntry
	// sizes counts the tasks by the key of their scalars, so that counting the mix has only to choose.
	sizes map[string]*policy.ShapeCount
	tasks int
	mix   countedMix
	key   []byte
}

type shapeEntry struct {
	tasks        int
	key, sizeKey string
	size         *policy.ShapeCount
}

func newShapes() shapes {
	return shapes{byKey: map[string]*Shape{}, entries: map[*Shape]*shapeEntry{}, sizes: map[string]*policy.ShapeCount{}, mix: countedMix{sizes: &Mix{}}}
}

// enter counts one more task of a shape, and returns the Shape that such tasks share.
func (c *shapes) enter(sh *Shape) *Shape {
	if c.entries[sh] == nil {
		c.key = sh.appendKey(c.key[:0])
		if shared, ok := c.byKey[string(c.key)]; ok {
			sh = shared
		} else {
			c.link(sh, string(c.key))
		}
	}
	c.count(sh, add)
	return sh
}

func (c *shapes) link(sh *Shape, key string) {
	scalars := sh.Request.Resources.Scalars()
	sizeKey := string(scalars.AppendKey(nil))
	if c.sizes[sizeKey] == nil {
		c.sizes[sizeKey] = &policy.ShapeCount{Scalars: scalars}
	}
	c.byKey[key], c.entries[sh] = sh, &shapeEntry{key: key, sizeKey: sizeKey, size: c.sizes[sizeKey]}
}

func (c *shapes) leave(sh *Shape) { c.count(sh, remove) }

// bytes returns a measure of the size of a shape that some task has.
func (c *shapes) bytes(sh *Shape) int { return len(c.entries[sh].key) }

func (c *shapes) count(sh *Shape, sign sign) {
	e := c.entries[sh]
	e.tasks += int(sign)
	e.size.Tasks += int(sign)
	if e.tasks == 0 {
		delete(c.byKey, e.key)
		delete(c.entries, sh)
	}
	if e.size.Tasks == 0 {
		delete(c.sizes, e.sizeKey)
	}
	c.tasks += int(sign)
	c.mix.changes++
	if policy.MixIsStale(c.mix.changes, c.tasks) {
		c.countMix()
	}
}

func (c *shapes) countMix() {
	var mix Mix
	for _, size := range policy.Mix(c.sizes) {
		mix = append(mix, ShapeCount(size))
	}
	c.mix = countedMix{sizes: &mix}
}
