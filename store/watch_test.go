package store

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// openCluster returns a store with the agent "a", the offer framework "f" and the task framework "jobs".
func openCluster(t *testing.T) (*Store, *fakeDisk) {
	s, disk := openStore(t)
	check(register(s, "a"))
	check(update(s, func(st *State) error {
		check(addFramework(st, "f", ModeOffers, "eng"))
		return addFramework(st, "jobs", ModeTasks, "eng")
	}))
	return s, disk
}

func offerCPU(s *Store) (o *Offer) {
	check(update(s, func(st *State) error {
		o = offer(st, "eng", "cpus:1")
		return nil
	}))
	return o
}

func subscribe(t *testing.T, s *Store, frameworkID string) *Stream {
	stream, _, err := s.Subscribe(t.Context(), frameworkID)
	check(err)
	t.Cleanup(stream.Close)
	return stream
}

func jobOf(s *Store, id string) (status TaskStatus) {
	s.Peek(func(st *State) { status = must(st.Task("jobs", id)) })
	return status
}

func TestAwaitOffersWaitsForANewerOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := openCluster(t)
		first := offerCPU(s)
		wantError(t, s.AwaitOffers(t.Context(), "f", ""), nil, "")
		result := begin(func() error { return s.AwaitOffers(t.Context(), "f", first.ID()) })
		time.Sleep(2 * testOptions.OfferTimeout)
		wantEqual(t, "replies after a rescind", len(result), 0)
		offerCPU(s)
		wantError(t, <-result, nil, "")
		wantEqual(t, "watchers left", len(s.watchers.byTopic), 0)
	})
}

func TestAnOfferExpiresWithNoCallToPromptIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := openCluster(t)
		o, started := offerCPU(s), time.Now()
		stream, open, err := s.Subscribe(t.Context(), "f")
		check(err)
		defer stream.Close()
		wantEqual(t, "open offers", len(open), 1)
		events := must(stream.Next(t.Context(), time.Hour))
		wantEqual(t, "event", events[0], Event{Kind: EventRescind, frameworkID: "f", Offer: o})
		wantEqual(t, "time", time.Since(started), testOptions.OfferTimeout)
	})
}

func TestEventsWaitForTheDisk(t *testing.T) {
	for name, c := range map[string]struct{ commit, want error }{"commit": {}, "failure": {errDisk, ErrUnavailable}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, disk := openCluster(t)
				stream, gate := subscribe(t, s, "jobs"), make(chan struct{})
				disk.set(faults{gate: gate, commit: c.commit})
				begin(func() error {
					return update(s, func(st *State) error { return submit(st, "jobs", taskSpec("t", "cpus:1")) })
				})
				var events []Event
				result := begin(func() (err error) {
					events, err = stream.Next(t.Context(), time.Hour)
					return err
				})
				synctest.Wait()
				early := len(result)
				close(gate)
				wantEqual(t, "replies before the commit", early, 0)
				wantError(t, <-result, c.want, "")
				wantEqual(t, "an event came", len(events) == 1, c.commit == nil)
			})
		})
	}
}

func TestASlowReaderIsCutOffAlone(t *testing.T) {
	s, _ := openCluster(t)
	const count = maxQueuedEvents/2 + 1
	slow, quick := subscribe(t, s, "f"), subscribe(t, s, "f")
	for range 2 {
		check(update(s, func(st *State) error {
			for range count {
				st.listener(Event{Kind: EventOffer, frameworkID: "f"})
			}
			return nil
		}))
		for read := 0; read < count; {
			events := must(quick.Next(t.Context(), time.Hour))
			wantEqual(t, "events", len(events), min(count-read, eventsAtOnce))
			read += len(events)
		}
	}
	_, err := slow.Next(t.Context(), time.Hour)
	wantError(t, err, ErrUnavailable, "too far behind")
}

func TestAFailedCommitEndsWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, disk := openCluster(t)
		result := begin(func() error { return s.AwaitOffers(t.Context(), "f", "") })
		synctest.Wait()
		disk.set(faults{commit: errDisk})
		wantError(t, register(s, "b"), ErrUnavailable, "")
		wantError(t, <-result, ErrUnavailable, "retry")
	})
}

func TestAWaitKeepsALeaseAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, disk := openCluster(t)
		watched, alone := taskSpec("watched", "cpus:1"), taskSpec("alone", "cpus:1")
		watched.Lease, alone.Lease = 7*time.Second, 7*time.Second
		check(update(s, func(st *State) error { return submit(st, "jobs", watched, alone) }))
		patience, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		check(s.AwaitTasks(patience, "jobs", []string{"watched"}, TaskPending))
		wantEqual(t, "the other task", jobOf(s, "alone").Reason, ReasonLeaseExpired)

		_, _, before := disk.snapshot()
		time.Sleep(watched.Lease - time.Nanosecond)
		wantEqual(t, "just within the lease", jobOf(s, "watched").State, TaskPending)
		time.Sleep(time.Nanosecond)
		synctest.Wait()
		wantEqual(t, "at its end", jobOf(s, "watched").State, TaskLost)
		_, _, after := disk.snapshot()
		wantEqual(t, "commits", after-before, 1)
	})
}

func TestAwaitTasksWaitsForEveryOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := openCluster(t)
		check(update(s, func(st *State) error {
			return submit(st, "jobs", taskSpec("x", "cpus:1"), taskSpec("y", "cpus:1"), taskSpec("z", "cpus:1"))
		}))
		result := begin(func() error { return s.AwaitTasks(t.Context(), "jobs", []string{"x", "y", "z"}, TaskPending) })
		for _, id := range []string{"y", "x", "z"} {
			synctest.Wait()
			wantEqual(t, "replies before "+id, len(result), 0)
			check(update(s, func(st *State) error { return st.KillTask("jobs", id, 0) }))
		}
		wantError(t, <-result, nil, "")
	})
}

func TestAWaitThatStartsAfterCloseEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := must(Open(t.Context(), newDisk(), testOptions, noObserver{}))
		check(update(s, func(st *State) error { return addFramework(st, "f", ModeOffers, "eng") }))
		check(s.Close())
		wantError(t, s.AwaitOffers(t.Context(), "f", ""), ErrUnavailable, "shutting down")
	})
}

func TestALeaseThatAWaitKeepsCostsNoWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := openCluster(t)
		spec := taskSpec("t", "cpus:1")
		spec.Lease = time.Millisecond
		check(update(s, func(st *State) error { return submit(st, "jobs", spec) }))
		patience, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		check(s.AwaitTasks(patience, "jobs", []string{"t"}, TaskPending))
		s.Peek(func(st *State) {
			wantEqual(t, "timers set: for midnight, at submission, and at each end of the wait", st.armed, 4)
		})
	})
}
