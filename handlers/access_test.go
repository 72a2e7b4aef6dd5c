package handlers_test

import (
	"encoding/base64"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/allot/allot/internal/access"
)

const credentials = `{"credentials": [
	{"principal": "ops", "secret": "hush-ops", "access": "admin"},
	{"principal": "viewer", "secret": "hush-viewer"},
	{"principal": "etl", "secret": "hush-etl", "access": "framework", "roles": ["eng"]},
	{"principal": "web", "secret": "hush-web", "access": "framework", "roles": ["eng", "*"]},
	{"principal": "rack1", "secret": "hush-rack1", "access": "agent"},
	{"principal": "rack2", "secret": "hush-rack2", "access": "agent"},
	{"principal": "lead", "secret": "hush-lead", "manages": ["eng"]}]}`

var principals = []string{"ops", "viewer", "etl", "web", "rack1", "rack2", "lead"}

func by(principal string) string { return "Authorization: Bearer hush-" + principal }

func (s *server) setCredentials(text string) {
	parsed, err := access.ParseCredentials([]byte(text))
	must(s.T, err)
	s.guard.SetCredentials(parsed)
}

func (s *server) setRateLimits(text string) {
	parsed, err := access.ParseRateLimits([]byte(text))
	must(s.T, err)
	s.guard.SetRateLimits(parsed)
}

// secured plays a test in which rack1 owns the agent a, and etl the framework f with its task t.
func secured(t *testing.T, play func(s *server)) {
	t.Helper()
	session(t, "", func(s *server) {
		s.setCredentials(credentials)
		s.do("POST", "/v1/agents", `{"id": "a", "resources": "cpus:4"}`, by("rack1")).created(`{"principal": "rack1"}`)
		s.do("POST", "/v1/frameworks", frameworkF, by("etl")).created(`{"principal": "etl"}`)
		s.do("POST", tasks, `{"id": "t", "resources": "cpus:1"}`, by("etl")).is(201)
		s.as = "ops"
		play(s)
	})
}

const frameworkF = `{"id": "f", "name": "f", "roles": ["eng"], "mode": "tasks"}`

// admitted says who may call each route, under /master too.
var admitted = map[string]string{
	"anyone": "GET /health, GET /ready, GET /leaderhealth",
	"ops viewer etl web rack1 rack2 lead": `GET /v1/rules, GET /v1/rules/eng, GET /v1/shares, GET /v1/whoami, GET /v1/tasks/search, GET /v1/queue/rows, GET /v1/schedule,
		GET /v1/agents, GET /v1/agents/a, GET /v1/quotas, GET /v1/quotas/eng, GET /v1/weights, GET /v1/weights/eng,
		GET /v1/roles, GET /v1/roles/eng, GET /v1/frameworks, GET /v1/frameworks/f, GET /v1/frameworks/f/offers, GET /v1/frameworks/f/inverse-offers,
		GET /v1/frameworks/f/events, GET /v1/frameworks/f/metrics, GET /v1/frameworks/f/explain, GET /v1/tasks, GET /v1/frameworks/f/tasks,
		GET /v1/frameworks/f/tasks/t, GET /v1/frameworks/f/tasks/t/explain, GET /v1/frameworks/f/tasks/t/outcome,
		GET /v1/frameworks/f/tasks/t/log, GET /v1/queue, GET /v1/usage, GET /v1/usage/history, POST /v1/what-if, GET /v1/config,
		GET /metrics, GET /metrics/snapshot, GET /metrics/yarn, GET /vars, GET /vars.json, GET /version, GET /openapi.yaml, GET /, GET /assets/eng,
		GET /quota, GET /weights, GET /roles, GET /state, GET /state-summary, GET /slaves, GET /frameworks, GET /tasks, GET /flags, POST /api/v1`,
	"ops rack1 rack2": "POST /v1/agents",
	"ops rack1": `PATCH /v1/agents/a, DELETE /v1/agents/a, POST /v1/agents/a/reserve, POST /v1/agents/a/unreserve, POST /v1/agents/a/heartbeat,
		PUT /v1/agents/a/maintenance, DELETE /v1/agents/a/maintenance`,
	// Not even an admin is the machine itself.
	"":            "POST /v1/agents/a/work, POST /v1/agents/a/log-reads/r",
	"ops etl web": "POST /v1/frameworks",
	"ops etl": `PATCH /v1/frameworks/f, DELETE /v1/frameworks/f, POST /v1/frameworks/f/suppress, POST /v1/frameworks/f/revive,
		POST /v1/frameworks/f/accept, POST /v1/frameworks/f/decline, POST /v1/frameworks/f/inverse-offers/o, POST /v1/frameworks/f/heartbeat,
		POST /v1/frameworks/f/tasks, PATCH /v1/frameworks/f/tasks/t`,
	"ops etl lead":     "DELETE /v1/frameworks/f/tasks/t",
	"ops etl web lead": "DELETE /v1/tasks",
	"ops lead":         "POST /v1/quotas, POST /v1/weights, POST /v1/rules",
	"ops": `DELETE /v1/quotas/eng, DELETE /v1/rules/eng, DELETE /v1/weights/eng, PATCH /v1/roles/eng, POST /v1/allocator/run, PATCH /v1/config,
		POST /v1/config/reload, GET /v1/backup, POST /quota, DELETE /quota/eng, PUT /weights`,
}

func admittedTo(method, path string) []string {
	for who, calls := range admitted {
		for call := range strings.SplitSeq(calls, ",") {
			if strings.TrimSpace(call) == method+" "+strings.TrimPrefix(path, "/master") {
				return append([]string{}, strings.Fields(who)...)
			}
		}
	}
	return nil
}

func TestEveryRouteAtEveryLevel(t *testing.T) {
	var routes chi.Routes
	session(t, "", func(s *server) { routes = s.handler.(chi.Routes) })
	fill := strings.NewReplacer("{read}", "r", "agents/{id}", "agents/a", "frameworks/{id}", "frameworks/f", "{task}", "t", "{offer}", "o", "*", "eng")
	must(t, chi.Walk(routes, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		path := fill.Replace(pattern)
		who := admittedTo(method, path)
		if who == nil {
			t.Errorf("%s %s has no entry in this test's table", method, pattern)
			return nil
		}
		secured(t, func(s *server) { tryEveryLevel(s, method, path, who) })
		return nil
	}))
}

// tryEveryLevel tries those who are refused first, since the others may delete what the path names.
func tryEveryLevel(s *server, method, path string, who []string) {
	// An event stream then ends after its first event.
	s.drain()
	try := func(header string) *reply {
		r := s.unchecked(s.request(method, path, "", header))
		r.call += " with " + header
		return r
	}
	if slices.Contains(who, "anyone") {
		try("Authorization: ").is(200)
		try(by("stranger")).is(200)
		return
	}
	s.unchanged(func() {
		for _, header := range []string{"Authorization: ", by("stranger")} {
			try(header).fails(401, "unauthenticated").withHeader("WWW-Authenticate", `Basic realm="allot", charset="UTF-8"`)
		}
		for _, principal := range principals {
			if !slices.Contains(who, principal) {
				try(by(principal)).fails(403, "forbidden", `"`+principal+`"`)
			}
		}
	})
	for _, principal := range slices.Backward(who) {
		r := try(by(principal))
		r.expect(r.status != 401 && r.status != 403 && r.status != 500, "want it admitted")
	}
}

func TestABrowserThatIsNotSignedInGetsAPage(t *testing.T) {
	secured(t, func(s *server) {
		s.do("GET", "/", "", by("stranger"), "Accept: text/html").is(401).
			withHeader("Content-Type", "text/html; charset=utf-8").withHeader("WWW-Authenticate", `Basic realm="allot", charset="UTF-8"`)
	})
}

func TestUnknownRoutesNeedCredentialsToo(t *testing.T) {
	secured(t, func(s *server) {
		s.do("GET", "/v2", "", by("stranger")).is(401)
		s.do("POST", "/health", "", by("stranger")).is(401)
		s.do("HEAD", "/v1/agents", "", by("stranger")).is(401)
		s.do("GET", "/v2", "", by("viewer")).is(404)
	})
}

func TestMesosUpdatesNeedAnAdmin(t *testing.T) {
	secured(t, func(s *server) {
		for _, body := range []string{
			`{"type": "UPDATE_WEIGHTS", "update_weights": {"weight_infos": [{"role": "eng", "weight": 2}]}}`,
			`{"type": "UPDATE_QUOTA", "update_quota": {"quota_configs": [{"role": "eng", "limits": {"cpus": {"value": 2}}}]}}`,
		} {
			s.unchanged(func() {
				for _, principal := range principals[1:] {
					s.do("POST", "/api/v1", body, by(principal)).is(403)
				}
			})
			s.do("POST", "/api/v1", body, by("ops")).is(200)
		}
		s.do("POST", "/api/v1", `{"type": "GET_QUOTA"}`, by("viewer")).is(200)
	})
}

func TestOnlyTheOwnerRegistersAgain(t *testing.T) {
	secured(t, func(s *server) {
		const pair = `[{"id": "b", "resources": "cpus:4"}, {"id": "a", "resources": "cpus:4"}]`
		s.unchanged(func() {
			s.do("POST", "/v1/agents", pair, by("rack2")).fails(403, "forbidden", `agent "a"`)
			s.do("POST", "/v1/frameworks", frameworkF, by("web")).fails(403, "forbidden", `framework "f"`)
			s.do("POST", "/v1/frameworks", frameworkF, by("etl")).is(200)
		})
		s.post("/v1/agents", pair).created(`{"agents": [{"principal": "ops"}, {"principal": "rack1"}]}`)

		s.restart()
		s.do("DELETE", "/v1/agents/a", "", by("rack2")).is(403)
		s.do("DELETE", "/v1/frameworks/f", "", by("etl")).is(204)
		s.do("POST", "/v1/frameworks", frameworkF, by("web")).is(403)
		s.do("PATCH", tasks+"/t", `{"state": "TASK_KILLED"}`, by("web")).is(403)
		s.do("POST", "/v1/frameworks", frameworkF, by("etl")).is(201)
	})
}

func TestWhatWasRegisteredOpenlyIsLeftToAdmins(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:1")
		s.setCredentials(credentials)
		s.do("DELETE", "/v1/agents/a", "", by("rack1")).is(403)
		s.do("DELETE", "/v1/agents/a", "", by("ops")).is(204)
	})
}

func TestOwnershipIsCheckedWhenTheChangeIsMade(t *testing.T) {
	secured(t, func(s *server) {
		body, sender := io.Pipe()
		slow := s.request("PATCH", "/v1/agents/a", "", by("rack1"))
		slow.Body, slow.ContentLength = body, -1
		s.in(time.Second, func() {
			s.delete("/v1/agents/a").is(204)
			s.do("POST", "/v1/agents", `{"id": "a", "resources": "cpus:4"}`, by("rack2")).is(201)
			_, _ = io.WriteString(sender, `{"active": false}`)
			_ = sender.Close()
		})
		s.unchecked(slow).took(time.Second).is(403)
		s.get("/v1/agents/a").ok(`{"active": true}`)
	})
}

func TestFrameworksStayWithinTheirSubtrees(t *testing.T) {
	secured(t, func(s *server) {
		s.unchanged(func() {
			s.do("POST", "/v1/frameworks", `{"name": "g"}`, by("etl")).fails(403, "forbidden", `"*"`, `["eng"]`)
			s.do("POST", "/v1/frameworks", `{"name": "g", "roles": ["eng", "engine"]}`, by("etl")).fails(403, "forbidden", `"engine"`)
			s.do("POST", "/v1/frameworks", `{"name": "g", "roles": ["eng/../ops"]}`, by("etl")).is(400)
			s.do("PATCH", "/v1/frameworks/f", `{"roles": ["eng", "ops"]}`, by("etl")).fails(403, "forbidden", `"ops"`)
			s.do("POST", tasks, `{"role": "ops", "resources": "cpus:1"}`, by("etl")).is(400)
		})
		s.do("PATCH", "/v1/frameworks/f", `{"roles": ["eng", "eng/ml"]}`, by("etl")).is(200)
		s.do("POST", "/v1/frameworks", `{"name": "g"}`, by("web")).created(`{"roles": ["*"]}`)
	})
}

func TestCallsAreCountedByPrincipal(t *testing.T) {
	secured(t, func(s *server) {
		s.get(snapshot).ok(`{"frameworks/etl/messages_received": 2, "frameworks/etl/messages_processed": 2}`)
		s.do("POST", "/v1/frameworks", `{"id": "g", "name": "g", "roles": ["eng"]}`, by("etl")).is(201)
		s.do("POST", "/v1/frameworks/g/revive", "", by("etl")).is(200)
		s.do("POST", "/v1/frameworks", `{"name": "h"}`, by("web")).is(201)
		s.get(snapshot).ok(`{"frameworks/etl/messages_received": 4, "frameworks/web/messages_received": 1}`)
	})
}

func TestReadersKeepNothingAlive(t *testing.T) {
	secured(t, func(s *server) {
		s.do("POST", "/v1/frameworks", `{"id": "g", "name": "g", "roles": ["eng"], "heartbeat_timeout_seconds": 10}`, by("etl")).is(201)
		s.do("POST", tasks, `{"id": "leased", "resources": "cpus:1", "lease_seconds": 10}`, by("etl")).is(201)
		s.in(0, func() { s.do("GET", "/v1/frameworks/g/offers?wait=1m", "", by("etl")).is(200) })
		s.do("GET", tasks+"/leased?wait=1m", "", by("etl")).ok(`{"state": "TASK_PENDING"}`)
		s.get("/v1/frameworks/g").ok(`{"active": true}`)

		s.pass(9 * time.Second)
		s.as = "viewer"
		for _, principal := range []string{"viewer", "web", "rack1"} {
			s.in(0, func() { s.do("GET", "/v1/frameworks/g/offers?wait=2s", "", by(principal)).is(200) })
			s.in(0, func() { s.do("GET", tasks+"/leased?wait=2s", "", by(principal)).ok(`{"state": "TASK_LOST"}`) })
		}
		s.events("g").next().has(`[{"subscribed": {}}]`)
		s.do("GET", tasks+"/t?wait=2s", "", by("viewer")).took(2 * time.Second).is(200)
		s.get("/v1/frameworks/g").ok(`{"active": false}`)
		s.get(tasks + "/leased").ok(`{"state": "TASK_LOST"}`)
	})
}

func TestStreamEndsWithItsCredentials(t *testing.T) {
	secured(t, func(s *server) {
		s.as = "etl"
		events := s.events("f")
		events.next().has(`[{"subscribed": {}}]`)
		s.setCredentials(strings.Replace(credentials, "hush-etl", "rotated", 1))
		s.do("DELETE", tasks+"/t", "", by("ops")).is(204)
		events.next().has(`[]`)
		events.hasEnded()
	})
}

func TestLogNamesPrincipalsAndNoSecret(t *testing.T) {
	secured(t, func(s *server) {
		basic := func(pair string) string {
			return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(pair))
		}
		s.logged()
		replies := []*reply{
			s.do("POST", "/v1/weights", `{"role": "eng", "weight": 2}`, basic("ops:hush-ops")).is(200),
			s.do("DELETE", "/v1/weights/eng", "", by("viewer")).is(403),
			s.do("DELETE", "/v1/weights/eng", "", basic("hush-ops:ops")).is(401),
			s.get("/v1/config").is(200),
		}
		log := s.logged().has(`[{"principal": "ops", "method": "POST"}, {"principal": "viewer"}, {"principal": null}, {"principal": "ops"}]`)
		for _, r := range append(replies, log) {
			r.expect(!strings.Contains(string(r.body), "hush"), "it has a secret")
		}
	})
}

func TestRateLimitsAnswer429(t *testing.T) {
	secured(t, func(s *server) {
		s.setRateLimits(`{"limits": [{"principal": "etl", "qps": 0.4, "capacity": 2}, {"principal": "ops"}], "aggregate_default_qps": 1}`)
		s.do("GET", tasks, "", by("etl")).is(200)
		s.do("GET", tasks, "", by("etl")).is(200)
		s.unchanged(func() {
			s.do("DELETE", tasks+"/t", "", by("etl")).fails(429, "rate_limited", "rate of 0.4 a second").withHeader("Retry-After", "3")
		})
		s.do("GET", tasks, "", by("stranger")).is(401)
		s.do("GET", tasks, "", by("viewer")).is(200)
		s.do("GET", "/roles", "", by("web")).fails(429, "rate_limited", "not listed").withHeader("Retry-After", "1")
		for _, path := range []string{"/health", "/ready", "/leaderhealth", "/master/health", "/", "/assets/main.js"} {
			s.do("GET", path, "", by("web")).is(200)
		}
		s.pass(3 * time.Second)
		s.do("DELETE", tasks+"/t", "", by("etl")).is(204)
	})
}

func TestForeignHostsAreRefusedOnOpenLoopback(t *testing.T) {
	session(t, "", func(s *server) {
		post := func(host string, headers ...string) *reply {
			headers = append(headers, "Origin: http://"+host, "Sec-Fetch-Site: same-origin")
			return s.do("POST", "http://"+host+"/v1/weights", `{"role": "a", "weight": 2}`, headers...)
		}
		post("allot.example").is(200)
		s.guard.Loopback = true
		for _, host := range []string{"localhost", "LOCALHOST.:5050", "allot.localhost:80", "127.0.0.1:5050", "[::1]:5050", "[::1]"} {
			post(host).is(200)
		}
		for _, host := range []string{"allot.example:5050", "localhost.example", "127.0.0.1.example", "notlocalhost"} {
			post(host).fails(403, "forbidden", host)
		}
		s.get("http://allot.example/v1/agents").is(403)
		s.get("http://allot.example/health").is(200)
		s.setCredentials(credentials)
		post("allot.example", by("ops")).is(200)
	})
}

func TestAllowedHostsHoldBeyondLoopbackAndWithCredentials(t *testing.T) {
	session(t, "", func(s *server) {
		s.guard.SetAllowedHosts([]string{"allot.example"})
		for _, s.as = range []string{"", "ops"} {
			for host, status := range map[string]int{
				"allot.example": 200, "Allot.Example.:5050": 200, "localhost": 200, "[::1]:80": 200, "other.example": 403, "x.allot.example": 403,
			} {
				s.do("POST", "http://"+host+"/v1/weights", `{"role": "a", "weight": 2}`, "Origin: http://"+host).is(status)
			}
			s.setCredentials(credentials)
		}
	})
}

func TestAnotherOriginCannotWaitOrStream(t *testing.T) {
	session(t, "", func(s *server) {
		s.framework("f", "eng")
		// An image's request has no Origin.
		s.do("GET", "/v1/frameworks/f/offers?wait=1s", "", "Sec-Fetch-Site: cross-site").is(403)
		s.do("GET", "/v1/frameworks/f/events", "", "Sec-Fetch-Site: same-site").is(403)
		s.do("GET", "/v1/frameworks/f/offers?wait=1s", "", "Sec-Fetch-Site: none").is(200)
	})
}
