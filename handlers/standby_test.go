package handlers_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/allot/allot/handlers"
	"github.com/allot/allot/internal/access"
	"github.com/allot/allot/metricsx"
)

// standby follows the leader at url until changed ends.
func (s *server) standby(changed context.Context, url string, guard *access.Guard) *socket {
	exporter := metricsx.NewExporter(nil, s.parts.Ticker.Options(), metricsx.NewRecorder())
	transport := &http.Transport{}
	s.Cleanup(transport.CloseIdleConnections)
	return listen(s.T, handlers.Standby(s.Context(), exporter, guard, zerolog.Nop(), func() (string, context.Context) { return url, changed }, transport))
}

func TestStandbyAnswersForItselfAndForwardsTheRest(t *testing.T) {
	s, leader := listening(t, handlers.Lowered{})
	standby := s.standby(t.Context(), leader.URL, nil)
	standby.do("GET", "/health", "").is(200)
	standby.do("GET", "/version", "").is(200)
	standby.do("GET", "/ready", "").fails(503, "unavailable", "standby")
	standby.do("GET", "/master/health", "").is(200)
	standby.do("GET", "/leaderhealth", "").is(503)
	standby.do("GET", snapshot, "").ok(`{"master/elected": 0}`)
	s.logged().has(`[{"path": "/v1/frameworks"}]`)

	r := standby.do("POST", "/v1/weights", `{"role": "eng/ml", "weight": 2}`).is(200)
	r.expect(len(r.header.Values("X-Content-Type-Options")) == 1 && len(r.header.Values("Vary")) == 1, "a header is doubled")
	standby.do("GET", "/v1/weights/eng%2Fml", "").ok(`{"weight": 2}`)
	standby.do("HEAD", "/v1/agents", "").is(200)
	standby.do("GET", "/v1/agents/a%2Freserve", "").is(404)
	standby.do("GET", "/v1/tasks?role=%zz", "").invalid("query")
	standby.do("PUT", "/health", "").is(405).withHeader("Allow", "GET, HEAD")
}

func TestStandbyWithoutALeaderIsUnavailable(t *testing.T) {
	s, leader := listening(t, handlers.Lowered{})
	s.standby(t.Context(), "", nil).do("GET", "/v1/agents", "").fails(503, "unavailable", "no server leads").withHeader("Retry-After", "1")
	s.standby(t.Context(), "", nil).do("GET", "/ready", "").fails(503, "unavailable", "etcd")
	first := s.standby(t.Context(), leader.URL, nil)
	s.standby(t.Context(), first.URL, nil).do("GET", "/v1/agents", "").fails(503, "unavailable", "forwarded")
	leader.Close()
	r := first.do("GET", "/v1/agents", "").fails(503, "unavailable", "unknown")
	r.expect(!strings.Contains(string(r.body), "127.0.0.1"), "it names a peer")
}

func TestAccessHoldsAcrossTheHop(t *testing.T) {
	s, leader := listening(t, handlers.Lowered{})
	const weight = `{"role": "a", "weight": 2}`
	s.guard.Loopback = true
	open, guarded := s.standby(t.Context(), leader.URL, nil), s.standby(t.Context(), leader.URL, &s.guard)
	for _, standby := range []*socket{open, guarded} {
		standby.do("POST", "/v1/weights", weight, "Origin: "+standby.URL).is(200)
		standby.do("POST", "/v1/weights", weight, "Origin: "+leader.URL).is(403)
		standby.do("POST", "/v1/weights", weight, "Host: allot.example", "Origin: http://allot.example").fails(403, "forbidden", "Host")
		standby.do("GET", "/v1/frameworks/f/events", "", "Sec-Fetch-Site: cross-site").is(403)
	}

	s.setCredentials(credentials)
	s.setRateLimits(`{"limits": [{"principal": "ops", "qps": 0.001}]}`)
	open.do("POST", "/v1/weights", weight).is(401)
	guarded.do("GET", "/health", "").is(200)
	guarded.do("GET", "/ready", "").is(503)
	for _, path := range []string{"/metrics", "/version", "/v1/agents"} {
		guarded.do("GET", path, "").is(401)
		guarded.do("GET", path, "", by("viewer")).is(200)
	}
	guarded.do("POST", "/v1/weights", weight, by("viewer")).is(403)
	// The two share a bucket of one call here, so this shows that a forwarded call counts once.
	guarded.do("POST", "/v1/weights", weight, by("ops")).is(200)
	guarded.do("POST", "/v1/weights", weight, by("ops")).is(429)
}

func TestChangeOfLeaderEndsForwardedWaitsAndStreams(t *testing.T) {
	s, leader := listening(t, handlers.Lowered{})
	changed, change := context.WithCancel(t.Context())
	standby := s.standby(changed, leader.URL, nil)
	events := standby.begin("GET", "/v1/frameworks/f/events", "")
	defer func() { _ = events.Body.Close() }()
	lines := bufio.NewScanner(events.Body)
	awaitLine(t, lines, "subscribed")

	waited := make(chan *reply)
	go func() { waited <- standby.do("POST", tasks+"?wait=5m", `{"resources": "cpus:1"}`) }()
	awaitLine(t, lines, "TASK_PENDING")
	change()
	(<-waited).fails(503, "unavailable", "unknown")
	if _, err := io.Copy(io.Discard, events.Body); err != nil {
		t.Errorf("the stream ended with %v", err)
	}
}

func TestReplyThatIsCutShortStaysSoAcrossTheHop(t *testing.T) {
	s, _ := listening(t, handlers.Lowered{})
	dying := listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "half")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}))
	response := s.standby(t.Context(), dying.URL, nil).begin("GET", "/v1/backup", "")
	defer func() { _ = response.Body.Close() }()
	if text, err := io.ReadAll(response.Body); err == nil || string(text) != "half" {
		t.Errorf("got %q and %v, want half and an error", text, err)
	}
}
