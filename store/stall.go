package store

import "time"

// A server that is stopped, starved or waiting for its disk cannot hear its clients, so that time is not held against
// their leases and heartbeats. It is given back and no more: if each stall started them afresh, as a load does, a long
// lease on a troubled server would never run out.

const (
	// An alarm that is later than this shows a stall. It is also the least time between two looks for one.
	lateAlarm = 50 * time.Millisecond
	// looksPerSilence sets how often the store looks. The start of a stall goes unseen, for at most this part of the time that a client has left.
	looksPerSilence = 8
	// slowCommit is when a commit becomes a stall. Replies wait for it, and most clients renew only once they have the last reply.
	slowCommit = 250 * time.Millisecond
)

// catchUp brings the state's clock toward the present. If much is due, the alarm brings the next slice at once.
func (s *Store) catchUp() {
	now := time.Now()
	stalledFrom := now
	if !s.alarmAt.IsZero() && now.Sub(s.alarmAt) > lateAlarm {
		stalledFrom = s.alarmAt
	}
	if !s.commitDue.IsZero() && s.commitDue.Before(stalledFrom) {
		stalledFrom = s.commitDue
	}
	s.state.stalled += max(now.Sub(later(stalledFrom, s.state.present)), 0)
	s.state.advance(now, sliceSize)
}

// setAlarm has the store called for the next timer, and on the way to the next silence, so that it sees a stall.
func (s *Store) setAlarm() {
	c := &s.state.clock
	first, _ := c.timers.Min()
	at := c.due(first)
	if silence, ok := c.silences.Min(); ok {
		left := c.due(silence).Sub(c.present)
		pause := max(left/looksPerSilence, lateAlarm)
		// During a slow commit a silence comes no nearer, so to wait for just what is left of it could spin.
		if s.commitDue.IsZero() || c.present.Before(s.commitDue) {
			pause = min(pause, left)
		}
		if look := c.present.Add(pause); at.IsZero() || look.Before(at) {
			at = look
		}
	}
	switch pending := s.alarmAt.After(c.present); {
	case pending && (at.IsZero() || !at.Before(s.alarmAt)):
	case at.IsZero():
		s.alarmAt = at
	default:
		s.alarmAt = later(at, c.present)
		s.alarm.Reset(time.Until(at))
	}
}

// endCommit gives back the last part of a slow commit.
func (s *Store) endCommit() {
	// Only the caller's goroutine writes commitDue.
	if time.Now().After(s.commitDue) {
		s.Advance()
	}
	s.locked(func(*State) { s.commitDue = time.Time{} })
}
