package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/allot/allot/store"
)

func flat(i int) string { return fmt.Sprint("role-", i) }
func leaf(i int) string { return fmt.Sprintf("a%d/b%d/c%d", i/100, i/10%10, i%10) }
func shared(int) string { return "role" }

// offerWorkload is one of the workloads that the Mesos allocator was measured on, in the same phases.
type offerWorkload struct {
	agents, frameworks int
	role               func(int) string
	quotas             bool
}

var (
	w2 = offerWorkload{agents: 10_000, frameworks: 1000, role: flat}
	w3 = offerWorkload{agents: 10_000, frameworks: 1000, role: leaf}
	w5 = offerWorkload{agents: 10_000, frameworks: 1000, role: shared}
	w6 = offerWorkload{agents: 50_000, frameworks: 5000, role: flat}
)

func (w offerWorkload) setUp(tb testing.TB, shrink int) (s *server, offers int) {
	w.agents, w.frameworks = w.agents/shrink, max(w.frameworks/shrink, 6)
	s, offers = newServer(tb, "--offer_timeout=1h"), w.agents
	if w.quotas {
		guarantees, err := s.input("cpus:80;mem:327680").Scalars()
		s.must(err)
		limits, err := s.input("cpus:240;mem:983040").Limits()
		s.must(err)
		quotas := make([]store.Quota, w.frameworks)
		for i := range quotas {
			quotas[i] = store.Quota{Role: w.role(i), Guarantees: &guarantees, Limits: &limits}
		}
		s.update(func(state *store.State) error {
			_, err := state.SetQuotas(quotas, true)
			return err
		})
		// A limit of seven and a half agents takes eight offers.
		offers = 8 * w.frameworks
	}
	s.addFrameworks(w.frameworks, store.ModeOffers, w.role)
	s.addAgents(w.agents)
	return s, offers
}

func (w offerWorkload) run(tb testing.TB, shrink int) figures {
	s, offers := w.setUp(tb, shrink)
	defer s.close()
	f := figures{}
	f["full-ms"] = timedAlone(func() { s.want("offers", s.run().Offers, offers) })
	f["idle-ms"] = timedAlone(func() { s.want("offers", s.run().Offers, 0) })
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	f["heap-B/agent"] = float64(memory.HeapAlloc) / float64(w.agents/shrink)

	snapshot := s.exporter.Snapshot("")
	took := median(5, s.scrape)
	f["keys"] = float64(bytes.Count(snapshot, []byte(`":`)))
	f["snapshot-ms"], f["us/key"] = took, 1000*took/f["keys"]

	for range 5 {
		s.update(declineAll)
		f["round5-ms"] = timedAlone(func() {
			got := s.run().Offers
			// Filters and limits can leave a few agents with no taker.
			if got < offers/2 {
				tb.Fatalf("%d offers in a round, want about %d", got, offers)
			}
			f["round5-offers"] = float64(got)
		})
	}
	f["peak-MiB"] = peakMebibytes()
	return f
}

// asClient times the first run of a fresh server over HTTP, after its agents have come that way, one call each.
func (w offerWorkload) asClient(tb testing.TB, shrink int) figures {
	s, agents := newServer(tb, "--offer_timeout=1h", "--allocation_interval=0"), w.agents/shrink
	s.addFrameworks(max(w.frameworks/shrink, 6), store.ModeOffers, w.role)
	address, stop := s.serve()
	defer stop()
	const connections = 50
	var clients sync.WaitGroup
	for first := range connections {
		c := s.connect(address)
		clients.Go(func() {
			for i := first; i < agents; i += connections {
				if err := c.post("/v1/agents", fmt.Sprintf(`{"id": "agent-%d", "resources": %q}`, i, tidyAgent), http.StatusCreated, ""); err != nil {
					tb.Error(err)
				}
			}
		})
	}
	clients.Wait()
	c := s.connect(address)
	return figures{"full-ms": ms(timed(func() { s.must(c.post("/v1/allocator/run", "", http.StatusOK, fmt.Sprintf(`"offers":%d`, agents))) }))}
}

// scrape renders a snapshot as the server does for a client that reads at once.
func (s *server) scrape() time.Duration {
	return timed(func() { s.must(s.exporter.WriteSnapshot(io.Discard, "")) })
}

func declineAll(state *store.State) error {
	frameworks, _ := state.Frameworks(false, everything)
	for _, f := range frameworks {
		offers, err := state.Offers(f.ID, "")
		ids := make([]string, len(offers))
		for i, o := range offers {
			ids[i] = o.ID()
		}
		if err == nil {
			_, err = state.Decline(f.ID, ids, time.Hour)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// scrapeDuringRun asks for a snapshot 10 ms after a full run of W6 has begun. The run
// takes the write lock only later, so the longest wait for the read lock is measured too.
func scrapeDuringRun(tb testing.TB, shrink int) figures {
	s, offers := w6.setUp(tb, shrink)
	defer s.close()
	alone := median(5, func() time.Duration {
		runtime.GC()
		return s.scrape()
	})
	runtime.GC()
	during := make(chan time.Duration)
	time.AfterFunc(10*time.Millisecond, func() { during <- s.scrape() })
	lockWait := s.longestLockWait(func() { s.want("offers", s.run().Offers, offers) })
	return figures{"alone-ms": alone, "extra-ms": ms(<-during) - alone, "lock-wait-ms": ms(lockWait)}
}

// longestLockWait asks for the store's read lock every millisecond while work goes on.
func (s *server) longestLockWait(work func()) time.Duration {
	done, result := make(chan struct{}), make(chan time.Duration, 1)
	go func() {
		var longest time.Duration
		for ticks := time.Tick(time.Millisecond); ; {
			select {
			case <-done:
				result <- longest
				return
			case <-ticks:
				longest = max(longest, timed(func() { s.store.Peek(func(*store.State) {}) }))
			}
		}
	}()
	work()
	close(done)
	return <-result
}
