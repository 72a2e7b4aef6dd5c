package store

import (
	"testing"
	"time"
)

const (
	testGrace    = 30 * time.Second
	testHalfLife = time.Hour
)

// timed is a cluster with a grace and a half-life, whose clock a test moves and which it can restart.
// It has the agent "a", and the offer framework "f" in the roles "eng/ml" and "ops".
type timed struct {
	*State
	t      *testing.T
	stored map[string][]byte
}

func newTimed(t *testing.T) *timed {
	c := &timed{t: t, stored: map[string][]byte{}}
	c.State = must(restoreRecords(c.stored, timedOptions(testHalfLife), time.Unix(1e9, 0)))
	check(addAgent(c.State, "a", "cpus:8"))
	check(addFramework(c.State, "f", ModeOffers, "eng/ml", "ops"))
	return c
}

func timedOptions(halfLife time.Duration) Options {
	options := testOptions
	options.TimeLimitGrace, options.UsageHalfLife = testGrace, halfLife
	return options
}

// commit stores what has changed, as a store does after each call.
func (c *timed) commit() {
	c.t.Helper()
	wantEqual(c.t, "faults in the books", c.Check(), nil)
	c.saveSums()
	for _, entry := range must(encode(c.writes)) {
		c.stored[entry.Key] = entry.Value
		if entry.Value == nil {
			delete(c.stored, entry.Key)
		}
	}
	c.writes = nil
}

func (c *timed) pass(span time.Duration) {
	c.t.Helper()
	c.Advance(c.now.Add(span))
	c.commit()
}

// restart keeps nothing but the records, and loads them after a time.
func (c *timed) restart(down time.Duration) {
	c.t.Helper()
	c.commit()
	c.State = must(restoreRecords(c.stored, c.options, c.now.Add(down)))
	c.pass(0)
}

// start launches a task of the framework "f".
func (c *timed) start(role, id, text string, limit time.Duration) {
	spec := taskSpec(id, text)
	spec.TimeLimit = limit
	must(c.Accept("f", []string{offer(c.State, role, text).ID()}, []TaskSpec{spec}, 0))
}

func (c *timed) finish(id string) { must(c.UpdateTask("f", id, TaskFinished, "")) }
