package client

import (
	"context"
	"slices"
	"time"

	"github.com/allot/allot/api"
)

// renewAtOnce keeps a heartbeat within the server's limits on a body.
const renewAtOnce = 50_000

// renew keeps the session's leases. It renews at a third of the shortest, so that one heartbeat can be lost.
func (s *Session) renew() {
	var due time.Time
	for {
		var alarm <-chan time.Time
		if ids, lease := s.tasks.leases(); len(ids) == 0 {
			due = time.Time{}
		} else {
			if next := time.Now().Add(lease / 3); due.IsZero() || next.Before(due) {
				due = next
			}
			alarm = time.After(time.Until(due))
		}
		select {
		case <-s.life.Done():
			return
		case <-s.leased:
		case <-alarm:
			due = s.heartbeat()
		}
	}
}

// heartbeat renews the leases, and returns when that is next due.
func (s *Session) heartbeat() time.Time {
	ids, lease := s.tasks.leases()
	next := time.Now().Add(lease / 3)
	// A call that hangs must not use up the time of the next.
	ctx, cancel := context.WithTimeout(s.life, max(lease/3, time.Second))
	defer cancel()
	for some := range slices.Chunk(ids, renewAtOnce) {
		switch err := s.client.Heartbeat(ctx, s.framework, some...); {
		case err == nil:
		case Code(err) == api.CodeNotFound:
			// The framework is gone, and the stream tells what became of its tasks.
		case isRefusal(err):
			s.end(err)
		}
	}
	return next
}
