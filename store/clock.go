package store

import (
	"math"
	"time"

	"github.com/tidwall/btree"
)

// clock is the state's idea of the time, with the things that are due later.
type clock struct {
	// present is the latest time that the state has been given. now lags it while timers are left to fire.
	now, present time.Time
	origin       time.Time
	// silences has the leases and heartbeats. They run only while clients can be heard, so they
	// are all later by stalled. Keeping them apart makes that one addition, however many there are.
	timers, silences *btree.BTreeG[*timer]
	stalled          time.Duration
	armed            uint64
}

// timer is one thing that is due later. Its zero value is not armed.
type timer struct {
	at time.Duration // since the clock's origin, and for a silence less the time stalled
	// order breaks ties, so that equal histories fire alike. It is zero when the timer is not armed.
	order   uint64
	fire    func()
	silence bool
}

func newClock(now time.Time) clock {
	earlier := func(a, b *timer) bool { return a.at < b.at || a.at == b.at && a.order < b.order }
	queue := func() *btree.BTreeG[*timer] { return btree.NewBTreeGOptions(earlier, btree.Options{NoLocks: true}) }
	return clock{now: now, present: now, origin: now, timers: queue(), silences: queue()}
}

func (t *timer) isArmed() bool { return t.order != 0 }

// arm sets t to call fire at the given time, in place of whatever it was set to.
func (c *clock) arm(t *timer, at time.Time, fire func()) {
	c.set(t, timer{at: at.Sub(c.origin), fire: fire})
}

// armSilence is arm for the time that a client has to call again.
func (c *clock) armSilence(t *timer, span time.Duration, fire func()) {
	c.set(t, timer{at: c.present.Add(span).Sub(c.origin) - c.stalled, fire: fire, silence: true})
}

func (c *clock) set(t *timer, to timer) {
	c.disarm(t)
	c.armed++
	*t = to
	t.order = c.armed
	c.queueOf(t).Set(t)
}

func (c *clock) disarm(t *timer) {
	if t.isArmed() {
		c.queueOf(t).Delete(t)
		*t = timer{}
	}
}

func (c *clock) queueOf(t *timer) *btree.BTreeG[*timer] {
	if t.silence {
		return c.silences
	}
	return c.timers
}

// offset returns when t fires, since the clock's origin.
func (c *clock) offset(t *timer) time.Duration {
	if t.silence {
		return t.at + c.stalled
	}
	return t.at
}

// due returns when t fires, or the zero time. t may be nil.
func (c *clock) due(t *timer) time.Time {
	if t == nil || !t.isArmed() {
		return time.Time{}
	}
	return c.now.Add(c.offset(t) - c.now.Sub(c.origin))
}

// next returns the timer that fires first, or nil.
func (c *clock) next() *timer {
	t, _ := c.timers.Min()
	if other, ok := c.silences.Min(); ok && (t == nil || c.offset(other) < t.at || c.offset(other) == t.at && other.order < t.order) {
		return other
	}
	return t
}

// Now returns the time that the state was last advanced to.
func (s *State) Now() time.Time { return s.now }

// NextDue returns when the next offer, filter, lease or the like runs out, or the zero time.
func (s *State) NextDue() time.Time { return s.due(s.next()) }

// Advance moves the clock forward, and ends whatever runs out on the way, each at its own time.
func (s *State) Advance(now time.Time) { s.advance(now, math.MaxInt) }

// advance is Advance that stops short when it has fired so many timers.
func (c *clock) advance(now time.Time, budget int) {
	c.present = later(c.present, now)
	for t := c.next(); t != nil && c.offset(t) <= now.Sub(c.origin); t = c.next() {
		if budget == 0 {
			return
		}
		budget--
		c.now = later(c.now, c.due(t))
		fire := t.fire
		c.disarm(t)
		fire()
	}
	c.now = later(c.now, now)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// stamp returns the time as records carry it.
func (c *clock) stamp() time.Time { return c.now.UTC() }

// fromStamp undoes stamp. Timers run on the monotonic reading, which a record's time has lost.
func (c *clock) fromStamp(t time.Time) time.Time { return c.now.Add(t.Sub(c.stamp())) }
