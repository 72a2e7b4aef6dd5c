package handlers_test

import (
	"fmt"
	"testing"
	"time"
)

func TestAcceptLaunchesTasksAndDeclinesTheRest(t *testing.T) {
	session(t, "", func(s *server) {
		s.post("/v1/agents", `{"id": "a", "hostname": "h", "resources": "cpus:3;cpus(eng):1;ports:[80-89]", "attributes": {"rack": "r1"}}`).is(201)
		s.framework("f", "eng")
		s.run().has(`{"offers": 1, "placed": 0}`)
		s.offers("f").has(`{"offers": [{
			"role": "eng", "agent_id": "a", "hostname": "h", "attributes": {"rack": "r1"},
			"resources": {"cpus": 4, "ports": "[80-89]"}, "reserved": {"eng": {"cpus": 1}}, "expires_at": "2000-01-01T00:01:00Z"}]}`)
		s.post("/v1/frameworks/f/accept", `{"offer_ids": ["`+s.offer("f")+`"], "tasks": [{"id": "t", "resources": {"cpus": 2, "ports": 2}}]}`).
			ok(`{"tasks": [{
				"id": "t", "framework_id": "f", "role": "eng", "state": "TASK_STAGING", "agent_id": "a", "hostname": "h",
				"resources": {"cpus": 2, "ports": "[80-81]"}, "reserved": {"eng": {"cpus": 1}}}]}`)
		s.run().has(`{"offers": 0}`)
		s.pass(5 * time.Second)
		s.run()
		s.offers("f").has(`{"offers": [{"resources": {"cpus": 2, "ports": "[82-89]"}}]}`)
	})
}

func TestAcceptIsSafeToRetry(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.framework("f", "eng")
		s.run()
		offer := s.offer("f")
		s.post("/v1/frameworks/f/accept", accepting(offer, "t", "cpus:1")).is(200)
		s.patch("/v1/frameworks/f/tasks/t", `{"state": "TASK_FINISHED"}`).is(200)
		s.unchanged(func() {
			s.post("/v1/frameworks/f/accept", accepting(offer, "t", "cpus:1")).ok(`{"tasks": [{"id": "t", "state": "TASK_FINISHED"}]}`)
			s.post("/v1/frameworks/f/accept", accepting(offer, "t", "cpus:2")).fails(409, "conflict", `"t"`)
			s.post("/v1/frameworks/f/accept", accepting(offer, "u", "cpus:1")).fails(409, "offer_gone", offer)
		})
	})
}

func TestRefusedAcceptLeavesTheOffersOpen(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.agent("b", "cpus:4")
		s.framework("f", "eng")
		s.run()
		s.framework("other", "eng")
		ids := s.offers("f").ids("offers")
		s.unchanged(func() {
			s.post("/v1/frameworks/f/accept", fmt.Sprintf(`{"offer_ids": %s}`, array(ids))).invalid("offer_ids", "one agent")
			s.post("/v1/frameworks/f/accept", `{"offer_ids": ["`+ids[0]+`"], "tasks": [{"id": "t", "resources": "cpus:3"}, {"id": "u", "resources": "cpus:2"}]}`).
				invalid("tasks[1].resources", "short of cpus:1")
			s.post("/v1/frameworks/other/accept", accepting(ids[0], "t", "cpus:1")).fails(409, "offer_gone")
		})
	})
}

func TestAcceptPoolsOffersOfOneAgent(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.framework("f", "eng")
		s.launch("f", "t", "cpus:1")
		s.run()
		s.delete("/v1/frameworks/f/tasks/t").is(204)
		s.run()
		ids := s.offers("f").has(`{"offers": [{"resources": {"cpus": 3}}, {"resources": {"cpus": 1}}]}`).ids("offers")
		s.post("/v1/frameworks/f/accept", fmt.Sprintf(`{"offer_ids": %s, "tasks": [{"id": "u", "resources": "cpus:4"}]}`, array(ids))).
			ok(`{"tasks": [{"resources": {"cpus": 4}}]}`)
	})
}

func TestDeclineKeepsResourcesAway(t *testing.T) {
	for field, span := range map[string]time.Duration{
		"": 5 * time.Second, `, "refuse_seconds": 0.5`: time.Second / 2, `, "refuse_seconds": 1e300`: 365 * 24 * time.Hour,
	} {
		session(t, "", func(s *server) {
			s.agent("a", "cpus:4")
			s.framework("f", "eng")
			s.run()
			body := `{"offer_ids": ["` + s.offer("f") + `", "long-gone"]` + field + `}`
			s.post("/v1/frameworks/f/decline", body).ok(`{"declined": 1}`)
			s.post("/v1/frameworks/f/decline", body).ok(`{"declined": 0}`)
			s.pass(span - time.Millisecond)
			s.run().has(`{"offers": 0}`)
			s.pass(time.Millisecond)
			s.run().has(`{"offers": 1}`)
		})
	}
}

func TestExpiredOfferCountsAsDeclined(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.framework("f", "eng")
		s.run()
		s.pass(59 * time.Second)
		offer, events := s.offer("f"), s.events("f")
		events.next()
		s.pass(time.Second)
		events.next().has(`[{"rescind": {"offer_id": "` + offer + `"}}]`)
		s.post("/v1/frameworks/f/accept", accepting(offer, "t", "cpus:1")).fails(409, "offer_gone")
		s.pass(4 * time.Second)
		s.run().has(`{"offers": 0}`)
		s.pass(time.Second)
		s.run().has(`{"offers": 1}`)
	})
}

func TestWaitForOffers(t *testing.T) {
	session(t, ticking, func(s *server) {
		s.framework("f", "eng")
		s.get("/v1/frameworks/f/offers?wait=10s").took(10 * time.Second).ok(`{"offers": []}`)
		s.in(1500*time.Millisecond, func() { s.agent("a", "cpus:4") })
		s.get("/v1/frameworks/f/offers?wait=10s").took(1500 * time.Millisecond).ok(`{"offers": [{"agent_id": "a"}]}`)
		s.get("/v1/frameworks/f/offers?wait=10s").took(0).ok(`{"offers": [{"agent_id": "a"}]}`)

		s.in(3*time.Second, func() { s.agent("b", "cpus:4") })
		s.get("/v1/frameworks/f/offers?wait=10s&after=" + s.offer("f")).took(3 * time.Second).ok(`{"offers": [{"agent_id": "b"}]}`)
	})
}

func TestWaitForOffersEndsWithItsFramework(t *testing.T) {
	session(t, "", func(s *server) {
		s.framework("f", "eng")
		s.in(time.Second, func() { s.delete("/v1/frameworks/f").is(204) })
		s.get("/v1/frameworks/f/offers?wait=10s").took(time.Second).fails(404, "not_found")
	})
}

func TestWhatRescindsOffers(t *testing.T) {
	for _, c := range []struct {
		name, method, target, body string
		rescinds                   bool
	}{
		{"limit below the offer", "POST", "/v1/quotas", `{"role": "eng", "limits": "cpus:2"}`, true},
		{"limit above the offer", "POST", "/v1/quotas", `{"role": "eng", "limits": "cpus:4"}`, false},
		{"guarantee for another role", "POST", "/v1/quotas", `{"role": "ops", "guarantees": "cpus:1"}`, true},
		{"guarantee that the offer meets", "POST", "/v1/quotas", `{"role": "eng", "guarantees": "cpus:1"}`, false},
		{"quota deleted", "DELETE", "/v1/quotas/eng", "", false},
		{"weight of a role with a framework", "POST", "/v1/weights", `{"role": "idle", "weight": 1}`, true},
		{"weight of a role without", "POST", "/v1/weights", `{"role": "ops", "weight": 2}`, false},
		{"reserve", "POST", "/v1/agents/a/reserve", `{"role": "ops", "resources": "cpus:1"}`, true},
		{"unreserve", "POST", "/v1/agents/a/unreserve", `{"role": "eng", "resources": "cpus:1"}`, true},
		{"unreserve what is not on offer", "POST", "/v1/agents/a/unreserve", `{"role": "lab", "resources": "mem:64"}`, false},
		{"agent deactivated", "PATCH", "/v1/agents/a", `{"active": false}`, true},
		{"agent resized", "PATCH", "/v1/agents/a", `{"resources": "cpus:8;mem:64"}`, true},
		{"agent unchanged", "PATCH", "/v1/agents/a", `{"active": true}`, false},
		{"agent removed", "DELETE", "/v1/agents/a", "", true},
		{"framework deactivated", "PATCH", "/v1/frameworks/f", `{"active": false}`, true},
		{"its role dropped", "PATCH", "/v1/frameworks/f", `{"roles": ["idle"]}`, true},
		{"another role dropped", "PATCH", "/v1/frameworks/f", `{"roles": ["eng"]}`, false},
		{"mode changed", "PATCH", "/v1/frameworks/f", `{"mode": "tasks"}`, true},
		{"constraints changed", "PATCH", "/v1/frameworks/f", `{"constraints": [{"attribute": "id", "op": "exists"}]}`, true},
		{"capabilities changed", "PATCH", "/v1/frameworks/f", `{"capabilities": ["GPU_RESOURCES"]}`, true},
		{"suppress", "POST", "/v1/frameworks/f/suppress", "", false},
		{"revive", "POST", "/v1/frameworks/f/revive", "", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			session(t, "", func(s *server) {
				s.agent("a", "cpus:3;cpus(eng):1;mem(lab):64")
				s.post("/v1/quotas", `{"role": "eng", "limits": "cpus:9"}`).is(200)
				s.post("/v1/frameworks", `{"id": "f", "name": "f", "roles": ["eng", "idle"], "suppressed_roles": ["idle"]}`).is(201)
				s.run()
				offer, events := s.offer("f"), s.events("f")
				events.next()

				change := s.do(c.method, c.target, c.body)
				change.expect(change.status < 300, "want success")
				if c.rescinds {
					events.next().has(`[{"rescind": {"offer_id": "` + offer + `"}}]`)
					s.offers("f").lists("offers")
				} else {
					events.next().has(`[]`)
					s.offers("f").lists("offers", offer)
				}
			})
		})
	}
}
