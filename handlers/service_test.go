package handlers_test

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/allot/allot"
	"github.com/allot/allot/internal/version"
)

func TestServiceRoutes(t *testing.T) {
	session(t, "", func(s *server) {
		s.get("/health").ok(`{"status": "ok"}`).withHeader("X-Content-Type-Options", "nosniff")
		s.do("HEAD", "/health", "").is(200)
		s.get("/ready").ok(`{"status": "ready"}`)
		s.get("/version").ok(`{"version": "` + version.Number + `"}`)
		served := s.get("/openapi.yaml").is(200)
		served.expect(string(served.body) == allot.OpenAPI, "want openapi.yaml")
	})
}

func TestFailingStorageRefusesWritesUntilItRecovers(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:1")
		s.disk.failing.Store(true)
		refused := s.post("/v1/agents", `{"id": "b", "resources": "cpus:1"}`).fails(503, "unavailable", "retry").withHeader("Retry-After", "1")
		refused.expect(!strings.Contains(refused.text("detail"), "/var/lib"), "the detail names a file")
		s.get("/ready").fails(503, "unavailable")
		s.post("/v1/allocator/run", "").fails(503, "unavailable")
		s.get("/health").is(200)
		s.get("/v1/agents").is(200).lists("agents", "a")

		s.disk.failing.Store(false)
		s.pass(time.Second)
		s.get("/ready").is(200)
		s.agent("b", "cpus:1")
	})
}

// logged returns the log's lines since it was last called, as an array.
func (s *server) logged() *reply {
	return &reply{t: s.T, call: "the log", body: []byte("[" + strings.Join(s.log.take("\n"), ",") + "]")}
}

func TestEachRequestLogsOneLine(t *testing.T) {
	session(t, "", func(s *server) {
		s.framework("f", "eng")
		s.get("/v1/frameworks/f/offers?wait=2s")
		s.get("/v1/agents/a%0Ab")
		s.do("GET", "/health", "", "Origin: https://elsewhere.example")
		s.get(snapshot + "?timeout=soon")
		s.disk.failing.Store(true)
		s.delete("/v1/frameworks/f")
		s.logged().has(`[
			{"level": "info", "method": "POST", "path": "/v1/frameworks", "status": 201, "error": null},
			{"level": "info", "method": "GET", "status": 200, "duration_ms": 2000, "bytes": 14},
			{"level": "info", "path": "/v1/agents/a%0Ab", "status": 404, "error": "there is no agent \"a\\nb\""},
			{"level": "info", "status": 403},
			{"level": "info", "status": 400},
			{"level": "error", "method": "DELETE", "status": 503}]`)
	})
}

func TestClientThatLeavesIsNotAnErrorInTheLog(t *testing.T) {
	session(t, "", func(s *server) {
		s.framework("f", "eng")
		s.logged()
		// Whether the handler notices the client's absence is a matter of chance, so this is tried often.
		for range 30 {
			ctx, leave := context.WithCancel(s.Context())
			s.in(time.Second, leave)
			s.unchecked(s.request("GET", "/v1/frameworks/f/offers?wait=1m", "").WithContext(ctx)).took(time.Second)
			s.logged().has(`[{"level": "info"}]`)
		}
	})
}

func TestOtherOriginsAreRefused(t *testing.T) {
	session(t, "", func(s *server) {
		const agent = `{"resources": "cpus:1"}`
		s.unchanged(func() {
			s.do("POST", "/v1/agents", agent, "Origin: https://elsewhere.example").fails(403, "forbidden")
			s.do("POST", "/v1/agents", agent, "Origin: null").fails(403, "forbidden")
			s.do("POST", "/v1/agents", agent, "Sec-Fetch-Site: cross-site").fails(403, "forbidden")
			s.do("GET", "/v1/agents", "", "Origin: https://elsewhere.example").fails(403, "forbidden")
		})
		s.do("POST", "/v1/agents", agent, "Origin: http://example.com").is(201)
		s.do("GET", "/v1/agents", "", "Sec-Fetch-Site: cross-site").is(200)
	})
}

func TestDashboardIsServedWithItsFiles(t *testing.T) {
	session(t, "", func(s *server) {
		index := s.get("/").is(200).withHeader("Content-Type", "text/html; charset=utf-8")
		files := regexp.MustCompile(`assets/[\w.-]+`).FindAllString(string(index.body), -1)
		index.expect(len(files) > 0, "want it to name its files")
		for _, file := range files {
			s.get("/" + file).is(200)
		}
		s.get("/assets/absent.js").is(404)
	})
}
