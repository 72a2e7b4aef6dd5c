package handlers_test

import (
	"runtime"
	"testing"
	"time"
)

func TestEventsFollowAFramework(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.framework("f", "eng")
		s.run()
		offer, events := s.offer("f"), s.events("f")
		events.next().has(`[{"subscribed": {"framework_id": "f", "offers": [{"id": "` + offer + `"}]}}]`)

		s.post("/v1/frameworks/f/accept", accepting(offer, "t", "cpus:1")).is(200)
		s.patch("/v1/frameworks/f/tasks/t", `{"state": "TASK_RUNNING"}`).is(200)
		events.next().has(`[{"update": {"id": "t", "state": "TASK_STAGING"}}, {"update": {"id": "t", "state": "TASK_RUNNING"}}]`)

		s.agent("b", "cpus:3")
		s.run()
		events.next().has(`[{"offers": {"offers": [{"resources": {"cpus": 3}}, {"resources": {"cpus": 3}}]}}]`)

		// Its offers go without a rescind.
		s.delete("/v1/frameworks/f").is(204)
		events.next().has(`[{"update": {"id": "t", "state": "TASK_KILLED"}}]`)
		events.hasEnded()
	})
}

func TestEventsAreNotReplayedOrShared(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "eng")
		s.submitter("g", "eng")
		s.post("/v1/frameworks/f/tasks", `{"id": "early", "resources": "cpus:1"}`).is(201)
		first, second, other := s.events("f"), s.events("f"), s.events("g")
		s.post("/v1/frameworks/f/tasks", `{"id": "late", "resources": "cpus:1", "labels": {"note": "\n\nevent: rescind"}}`).is(201)
		const want = `[{"subscribed": {"offers": []}}, {"update": {"id": "late", "labels": {"note": "\n\nevent: rescind"}}}]`
		first.next().has(want)
		second.next().has(want)
		other.next().has(`[{"subscribed": {"framework_id": "g"}}]`)
	})
}

func TestSilentStreamSendsHeartbeats(t *testing.T) {
	session(t, "", func(s *server) {
		s.framework("f", "eng")
		events := s.events("f")
		s.pass(30 * time.Second)
		events.next().has(`[{"subscribed": {"heartbeat_interval_seconds": 15}}, {"heartbeat": {}}, {"heartbeat": {}}]`)
	})
}

func TestShutdownEndsWaitsAndStreams(t *testing.T) {
	session(t, "", func(s *server) {
		s.framework("f", "eng")
		events := s.events("f")
		s.in(time.Second, s.drain)
		s.get("/v1/frameworks/f/offers?wait=5m").took(time.Second).ok(`{"offers": []}`)
		events.hasEnded()
	})
}

func TestStreamsOfOneFrameworkShareTheirEncoding(t *testing.T) {
	allocations := func(streams int) (count uint64) {
		session(t, "", func(s *server) {
			s.submitter("f", "eng")
			for range streams {
				s.events("f")
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			s.unchecked(s.request("POST", tasks, `{"id": "t", "count": 1000, "resources": "cpus:1"}`)).is(201)
			s.pass(0)
			runtime.ReadMemStats(&after)
			count = after.Mallocs - before.Mallocs
		})
		return count
	}
	// With one thread, no two streams work on the same update at once.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if one, many := allocations(1), allocations(30); many > 2*one {
		t.Errorf("a submission takes %d allocations with one stream, and %d with 30", one, many)
	}
}
