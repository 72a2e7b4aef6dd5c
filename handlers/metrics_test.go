package handlers_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

const snapshot = "/metrics/snapshot"

func TestSnapshotOfRolesAndQuotas(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:8;mem:1024;disk:100")
		s.post("/v1/weights", `{"role": "eng/ml", "weight": 2}`).is(200)
		s.post("/v1/quotas", `{"role": "eng/ml", "guarantees": "cpus:2", "limits": "cpus:4;mem:0;disk:0"}`).is(200)
		s.framework("f", "eng/ml")
		s.launch("f", "t", "cpus:1")
		s.run()
		s.get(snapshot).ok(`{
			"allocator/mesos/resources/cpus/total": 8,
			"allocator/mesos/resources/mem/total": 1024,
			"allocator/mesos/resources/disk/total": 100,
			"allocator/mesos/resources/cpus/offered_or_allocated": 4,
			"allocator/mesos/roles/eng/ml/shares/dominant": 0.25,
			"allocator/mesos/roles/eng/shares/dominant": null,
			"allocator/mesos/offer_filters/roles/eng/active": 0,
			"allocator/mesos/quota/roles/eng/ml/resources/cpus/guarantee": 2,
			"allocator/mesos/quota/roles/eng/ml/resources/cpus/limit": 4,
			"allocator/mesos/quota/roles/eng/ml/resources/mem/limit": 0,
			"allocator/mesos/quota/roles/eng/ml/resources/mem/guarantee": null,
			"allocator/mesos/quota/roles/eng/ml/resources/cpus/offered_or_allocated": 4,
			"allocator/mesos/quota/roles/eng/ml/resources/cpus/consumed": 1,
			"allocator/mesos/quota/roles/eng/resources/cpus/consumed": 1}`)

		s.delete("/v1/frameworks/f").is(204)
		s.delete("/v1/quotas/eng/ml").is(204)
		for _, prefix := range []string{"allocator/mesos/roles/", "allocator/mesos/quota/"} {
			left := s.get(snapshot + "?prefix=" + prefix).is(200)
			left.expect(len(read[object](left)) == 0, "want no keys")
		}
	})
}

func TestSnapshotOfRuns(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:1")
		s.framework("f", "eng")
		// The start asks for a run too.
		s.get(snapshot).ok(`{
			"allocator/event_queue_dispatches": 3, "allocator/mesos/event_queue_dispatches": 3,
			"allocator/mesos/allocation_run_ms": null, "allocator/mesos/allocation_run_latency_ms": null}`)
		s.run()
		s.get(snapshot).ok(`{
			"allocator/mesos/event_queue_dispatches": 0, "allocator/mesos/allocation_runs": 1,
			"allocator/mesos/allocation_run_ms": 0, "allocator/mesos/allocation_run_ms/count": null}`)
		s.run()
		for _, timer := range []string{"allocator/mesos/allocation_run_ms", "allocator/mesos/allocation_run_latency_ms"} {
			statistics := s.get(snapshot + "?prefix=" + timer).ok(`{"` + timer + `/count": 2}`)
			for _, name := range []string{"min", "max", "p50", "p90", "p95", "p99", "p999", "p9999"} {
				statistics.has(`{"` + timer + "/" + name + `": 0}`)
			}
		}
	})
}

func TestSnapshotOfSuppressedRoles(t *testing.T) {
	for flags, want := range map[string]struct{ eng, ops string }{"": {"0", "1"}, "--no-publish_per_framework_metrics": {"null", "null"}} {
		session(t, flags, func(s *server) {
			s.post("/v1/frameworks", `{"id": "f", "name": "my \"app\"", "roles": ["eng", "ops"], "suppressed_roles": ["ops"]}`).is(201)
			s.get(snapshot).ok(`{
				"master/frameworks/my%20%22app%22/f/roles/eng/suppressed": ` + want.eng + `,
				"master/frameworks/my%20%22app%22/f/roles/ops/suppressed": ` + want.ops + `}`)
		})
	}
}

func TestSnapshotIsSortedFilteredAndCompressed(t *testing.T) {
	session(t, "", func(s *server) {
		s.framework("f", "z", "a", "a/b", "a-b")
		plain := s.get(snapshot + "?timeout=5secs").is(200)
		keys := regexp.MustCompile(`"[^"]+"`).FindAllString(string(plain.body), -1)
		plain.expect(len(keys) > 1 && slices.IsSorted(keys), "want sorted keys")
		s.get(snapshot + "?prefix=allocator/mesos/roles/z").
			ok(`{"allocator/mesos/roles/z/shares/dominant": 0, "allocator/mesos/roles/a/shares/dominant": null, "allocator/mesos/allocation_runs": null}`)
		// The keys under system/ move from one call to the next.
		const steady = snapshot + "?prefix=master/"
		s.do("GET", steady, "", "Accept-Encoding: gzip").withHeader("Content-Encoding", "gzip").withHeader("Content-Length", "").ok(string(s.get(steady).body))
	})
}

// shows checks that the body has each piece of text.
func (r *reply) shows(pieces ...string) *reply {
	r.t.Helper()
	for _, piece := range pieces {
		r.expect(strings.Contains(string(r.body), piece), "want "+piece)
	}
	return r
}

func (r *reply) omits(piece string) *reply {
	r.t.Helper()
	return r.expect(!strings.Contains(string(r.body), piece), "want no "+piece)
}

func TestEachOutputIsServedAndCompressed(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:8")
		s.framework("f", "eng")
		s.launch("f", "t", "cpus:3")
		for target, piece := range map[string]string{"/metrics": `role="eng"`, "/metrics/yarn": `"variable.queue.eng.`, "/vars": "_eng_", "/vars.json": "_eng_"} {
			s.get(target).is(200).shows(piece)
			s.do("GET", target, "", "Accept-Encoding: gzip").withHeader("Content-Encoding", "gzip").shows(piece)
		}
		s.get("/v1/frameworks/f/metrics").ok(`{"calls/accept": 1, "offers/sent": 1}`)
		s.get("/v1/frameworks/g/metrics").fails(404, "not_found")
	})
}

func TestRequestsAreTimedUnderFixedLabels(t *testing.T) {
	session(t, "", func(s *server) {
		s.get("/v1/agents/stray")
		s.get("/v1/roles/stray")
		s.get("/stray")
		s.do("stray", "/health", "")
		s.get("/metrics").shows(`route="/v1/agents/{id}"`, `route="other"`, `method="other"`).omits("stray")
	})
}
