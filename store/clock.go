package store

import (
	"time"

	"github.com/tidwall/btree"
)

// clock is the state's idea of the time, with the things that are due later.
type clock struct {
	now    time.Time
	origin time.Time
	timers *btree.BTreeG[*timer]
	armed  uint64
}

// timer is one thing that is due later. Its zero value is not armed.
type timer struct {
	at time.Duration // since the clock's origin
	// order breaks ties, so that equal histories fire alike. It is zero when the timer is not armed.
	order uint64
	fire  func()
}

func newClock(now time.Time) clock {
	earlier := func(a, b *timer) bool { return a.at < b.at || a.at == b.at && a.order < b.order }
	return clock{now: now, origin: now, timers: btree.NewBTreeGOptions(earlier, btree.Options{NoLocks: true})}
}

func (t *timer) isArmed() bool { return t.order != 0 }

// arm sets t to call fire at the given time, in place of whatever it was set to.
func (c *clock) arm(t *timer, at time.Time, fire func()) {
	c.disarm(t)
	c.armed++
	*t = timer{at.Sub(c.origin), c.armed, fire}
	c.timers.Set(t)
}

func (c *clock) disarm(t *timer) {
	if t.isArmed() {
		c.timers.Delete(t)
		*t = timer{}
	}
}

// due returns when t fires, or the zero time.
func (c *clock) due(t *timer) time.Time {
	if !t.isArmed() {
		return time.Time{}
	}
	return c.now.Add(t.at - c.now.Sub(c.origin))
}

// Now returns the time that the state was last advanced to.
func (s *State) Now() time.Time { return s.now }

// NextDue returns when the next offer, filter, lease or the like runs out, or the zero time.
func (s *State) NextDue() time.Time {
	if t, ok := s.timers.Min(); ok {
		return s.due(t)
	}
	return time.Time{}
}

// Advance moves the clock forward, and ends whatever runs out on the way, each at its own time.
func (s *State) Advance(now time.Time) {
	for t, ok := s.timers.Min(); ok && t.at <= now.Sub(s.origin); t, ok = s.timers.Min() {
		s.moveTo(s.due(t))
		fire := t.fire
		s.disarm(t)
		fire()
	}
	s.moveTo(now)
}

func (c *clock) moveTo(now time.Time) {
	if now.After(c.now) {
		c.now = now
	}
}

// stamp returns the time as records carry it.
func (c *clock) stamp() time.Time { return c.now.UTC() }

// fromStamp undoes stamp. Timers run on the monotonic reading, which a record's time has lost.
func (c *clock) fromStamp(t time.Time) time.Time { return c.now.Add(t.Sub(c.stamp())) }
