package store

import (
	"errors"
	"testing"
	"time"
)

func (s *site) wantClosed(id string, want Closure) {
	s.t.Helper()
	var got Closure
	s.Peek(func(st *State) { got = must(st.Agent(id)).Closed })
	wantEqual(s.t, "closure of "+id, got, want)
}

func (s *site) wantInverseOffers(count int) (open []*InverseOffer) {
	s.t.Helper()
	s.Peek(func(st *State) { open = must(st.InverseOffers("f")) })
	wantEqual(s.t, "inverse offers", len(open), count)
	return open
}

func (s *site) setWindow(window *Window) error {
	return update(s.Store, func(st *State) error { return failure(st.SetMaintenance("a", window)) })
}

func TestAWindowClosesAnAgentAndEndsNoTask(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.launch("ops", "t", "cpus:1")
		s.do(func(st *State) { offer(st, "ops", "cpus:1") })
		window := &Window{time.Now().Add(30 * time.Second), time.Hour}
		check(s.setWindow(window))
		wantEqual(t, "offers that do not show the window", s.census().OpenOffers, 0)
		asked := s.wantInverseOffers(1)[0]
		check(s.setWindow(new(*window)))
		wantEqual(t, "inverse offer after a retry", s.wantInverseOffers(1)[0], asked)

		s.do(func(st *State) {
			wantEqual(t, "window of a new offer", offer(st, "ops", "cpus:1").Agent.Maintenance, window)
		})
		pass(30*time.Second - 1)
		s.wantClosed("a", 0)
		pass(1)
		s.wantClosed("a", ClosedForMaintenance)
		wantEqual(t, "offers inside the window", s.census().OpenOffers, 0)

		s.restartAfter(time.Hour - 1)
		s.wantClosed("a", ClosedForMaintenance)
		s.wantInverseOffers(1)
		pass(1)
		s.wantClosed("a", 0)
		s.wantInverseOffers(0)
		s.wantState("t", TaskStaging)
	})
}

func TestAWindowWithNoLengthLastsUntilItIsDeleted(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		wantError(t, s.setWindow(nil), ErrNotFound, "maintenance window")
		wantError(t, s.setWindow(&Window{time.Now().Add(-time.Hour), time.Hour}), ErrInvalid, "over already")
		check(s.setWindow(&Window{Start: time.Now()}))
		s.wantInverseOffers(0)
		pass(30 * day)
		s.wantClosed("a", ClosedForMaintenance)
		check(s.setWindow(nil))
		s.wantClosed("a", 0)
	})
}

func TestAFrameworkIsAskedUntilItHasLeft(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		answer := func(id string, accept bool) error {
			return update(s.Store, func(st *State) error { return failure(st.AnswerInverseOffer("f", id, accept, time.Minute)) })
		}
		check(s.setWindow(&Window{Start: time.Now().Add(time.Hour)}))
		s.launch("ops", "t1", "cpus:1")
		s.launch("eng/ml", "t2", "cpus:1")
		first := s.wantInverseOffers(1)[0].ID
		check(answer(first, false))
		pass(time.Minute - 1)
		s.wantInverseOffers(0)
		pass(1)
		wantError(t, answer(first, true), ErrOfferGone, first)
		check(answer(s.wantInverseOffers(1)[0].ID, true))
		s.do(func(st *State) {
			wantEqual(t, "accepted", must(st.Agent("a")).Answers["f"], true)
			must(st.Revive("f", nil))
		})
		s.end("t1")
		s.wantInverseOffers(1)
		s.end("t2")
		s.wantInverseOffers(0)
		f := s.census().Frameworks[0]
		wantEqual(t, "asked, rescinded, accepted, declined",
			[...]int{f.Events[EventInverseOffer], f.Events[EventRescindInverseOffer], f.Calls[CallAcceptInverseOffers], f.Calls[CallDeclineInverseOffers]}, [...]int{3, 1, 1, 1})
	})
}

func TestTheWhitelistOutlastsAReload(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.do(func(st *State) { offer(st, "ops", "cpus:1") })
		s.SetWhitelist(Whitelist{"listed.example": true})
		wantEqual(t, "open offers", s.census().OpenOffers, 1)
		s.do(func(st *State) {
			_, _, err := st.AddAgents([]AgentSpec{{ID: "b", Hostname: "listed.example", Resources: amount("cpus:1")}, {ID: "c", Hostname: "c", Resources: amount("cpus:1")}})
			check(err)
		})
		wantListed := func() {
			s.wantClosed("a", ClosedByWhitelist)
			s.wantClosed("b", 0)
			s.wantClosed("c", ClosedByWhitelist)
		}
		wantListed()
		s.disk.set(faults{commit: errors.New("disk full")})
		wantError(t, register(s.Store, "d"), ErrUnavailable, "storage is failing")
		s.disk.set(faults{})
		pass(2 * retryEvery)
		check(s.Ready())
		wantListed()

		s.SetWhitelist(Whitelist{})
		s.wantClosed("b", ClosedByWhitelist)
		s.TakeWakeups()
		s.SetWhitelist(nil)
		s.wantClosed("a", 0)
		wantEqual(t, "a run is due", s.TakeWakeups().Urgent, true)
	})
}
