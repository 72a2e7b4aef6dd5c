package handlers_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"
)

// Each test here is a kind of fault that users of other schedulers have reported.

func TestIdleFrameworksDoNotStarveABusyOne(t *testing.T) {
	session(t, ticking, func(s *server) {
		s.agent("a", "cpus:10")
		s.framework("busy", "*")
		first := s.get("/v1/frameworks/busy/offers?wait=1s").ids("offers")[0]
		var idle sync.WaitGroup
		defer idle.Wait()
		defer s.drain()
		for i := range 10 {
			id := fmt.Sprint("idle-", i)
			s.framework(id, "*")
			idle.Go(func() {
				for len(s.get("/v1/frameworks/"+id+"/offers?wait=1m").ids("offers")) > 0 {
					s.decline(id)
				}
			})
		}
		s.post("/v1/frameworks/busy/accept", accepting(first, "t", "cpus:4")).is(200)
		s.get("/v1/frameworks/busy/offers?wait=2s").ok(`{"offers": [{"resources": {"cpus": 6}}]}`)
		s.get(snapshot).ok(`{"allocator/mesos/offer_filters/roles/*/active": 10}`)
	})
}

func TestFractionsAddUpExactly(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4.1")
		s.framework("f", "eng")
		s.launch("f", "t", "cpus:1.1")
		s.launch("f", "u", "cpus:3")
		s.get("/v1/agents/a").ok(`{"allocated": {"cpus": 4.1}, "available": {}}`)
		s.delete(tasks + "/t").is(204)
		s.delete(tasks + "/u").is(204)

		for i := 0; i < 10_000 && !s.Failed(); i++ {
			task := fmt.Sprint("t", i)
			s.unchecked(s.request(http.MethodPost, "/v1/allocator/run", "")).is(200)
			offer := s.unchecked(s.request(http.MethodGet, "/v1/frameworks/f/offers", "")).ids("offers")[0]
			s.unchecked(s.request(http.MethodPost, "/v1/frameworks/f/accept", accepting(offer, task, "cpus:0.1"))).is(200)
			s.unchecked(s.request(http.MethodDelete, tasks+"/"+task, "")).is(204)
		}
		s.get("/v1/agents/a").ok(`{"allocated": {}, "offered": {}, "available": {"cpus": 4.1}}`)
		s.get(snapshot).ok(`{
			"allocator/mesos/resources/cpus/total": 4.1,
			"allocator/mesos/resources/cpus/offered_or_allocated": 0,
			"allocator/mesos/roles/eng/shares/dominant": 0}`)
	})
}

func TestAbsurdValuesAreRefused(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.submitter("f", "eng")
		s.unchanged(func() {
			for _, amount := range []string{`-1`, `1e300`, `"NaN"`, `4611686018427387904`} {
				cpus := `{"cpus": ` + amount + `}`
				s.post("/v1/agents", `{"resources": `+cpus+`}`).invalid("resources.cpus")
				s.patch("/v1/agents/a", `{"resources": `+cpus+`}`).invalid("resources.cpus")
				s.post("/v1/agents/a/reserve", `{"role": "eng", "resources": `+cpus+`}`).invalid("resources.cpus")
				s.post("/v1/quotas?force=true", `{"role": "eng", "guarantees": `+cpus+`}`).invalid("guarantees.cpus")
				s.post("/v1/quotas", `{"role": "eng", "limits": `+cpus+`}`).invalid("limits.cpus")
				s.post(tasks, `{"resources": `+cpus+`}`).invalid("resources.cpus")
				s.post("/v1/weights", `{"role": "eng", "weight": `+amount+`}`).invalid("weight")
			}
			s.post("/v1/weights", `{"role": "eng", "weight": 0}`).invalid("weight")
			for _, role := range []string{"a//b", "..", "a b"} {
				s.post("/v1/weights", `{"role": "`+role+`", "weight": 1}`).invalid("role", role)
				s.post("/v1/quotas", `{"role": "`+role+`", "limits": "cpus:1"}`).invalid("role", role)
				s.post("/v1/frameworks", `{"name": "g", "roles": ["`+role+`"]}`).invalid("roles[0]", role)
				s.post("/v1/agents/a/reserve", `{"role": "`+role+`", "resources": "cpus:1"}`).invalid("role", role)
				s.post("/v1/agents", `{"resources": "cpus:1", "reserved": {"`+role+`": "cpus:1"}}`).invalid("reserved", role)
				s.post(tasks, `{"role": "`+role+`", "resources": "cpus:1"}`).invalid("role", role)
			}
			s.post("/v1/agents", `{"resources": {"ports": "[9-1]"}}`).invalid("resources.ports", "9-1")
		})
	})
}

func TestEmptyClusterHasWholeMetrics(t *testing.T) {
	const always = `{
		"allocator/event_queue_dispatches": %[1]d, "allocator/mesos/event_queue_dispatches": %[1]d, "allocator/mesos/allocation_runs": %[2]d,
		"allocator/mesos/resources/cpus/total": 0, "allocator/mesos/resources/cpus/offered_or_allocated": 0,
		"allocator/mesos/resources/mem/total": 0, "allocator/mesos/resources/mem/offered_or_allocated": 0,
		"allocator/mesos/resources/disk/total": 0, "allocator/mesos/resources/disk/offered_or_allocated": 0}`
	session(t, "", func(s *server) {
		s.get(snapshot).ok(fmt.Sprintf(always, 1, 0))
		s.agent("a", "cpus:4;mem:64;disk:64")
		s.framework("f", "eng")
		s.launch("f", "t", "cpus:1")
		s.delete("/v1/agents/a").is(204)
		s.run()
		s.get(snapshot).ok(fmt.Sprintf(always, 0, 2)).has(`{"allocator/mesos/roles/eng/shares/dominant": 0}`)
		s.get("/v1/roles/eng").ok(`{"dominant_share": 0}`)
	})
}

func TestMetricsFallWithoutARun(t *testing.T) {
	const use = `{"allocator/mesos/allocation_runs": 1, "allocator/mesos/roles/eng/shares/dominant": %v, "allocator/mesos/resources/cpus/offered_or_allocated": %v}`
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.framework("f", "eng")
		s.launch("f", "t", "cpus:1")
		s.get(snapshot).ok(fmt.Sprintf(use, 0.25, 1))
		s.patch(tasks+"/t", `{"state": "TASK_FINISHED"}`).is(200)
		s.get(snapshot).ok(fmt.Sprintf(use, 0, 0))
	})
}

// takeAll has each framework launch a task on all of every offer, until no more come.
func (s *server) takeAll(frameworks ...string) {
	s.Helper()
	for s.run().text("offers") != "0" && !s.Failed() {
		for _, id := range frameworks {
			for _, offer := range read[map[string][]object](s.offers(id))["offers"] {
				s.post("/v1/frameworks/"+id+"/accept", fmt.Sprintf(`{"offer_ids": [%s], "tasks": [{"id": %[1]s, "resources": %s}]}`, offer["id"], offer["resources"])).is(200)
			}
		}
	}
}

func (s *server) allocatedCPUs(role string) float64 {
	s.Helper()
	return read[struct {
		Allocated map[string]float64 `json:"allocated"`
	}](s.get("/v1/roles/" + role)).Allocated["cpus"]
}

func TestNestedQuotasHold(t *testing.T) {
	for _, agents := range []int{1, 10} {
		session(t, "", func(s *server) {
			for i := range agents {
				s.agent(fmt.Sprint("a", i), fmt.Sprint("cpus:", 100/agents))
			}
			s.post("/v1/quotas", `[{"role": "eng", "guarantees": "cpus:40", "limits": "cpus:50"}, {"role": "eng/a", "guarantees": "cpus:30"}]`).is(200)
			s.framework("a", "eng/a")
			s.framework("b", "eng/b")
			s.framework("ops", "ops")
			s.takeAll("a", "b", "ops")
			if a, eng, ops := s.allocatedCPUs("eng/a"), s.allocatedCPUs("eng"), s.allocatedCPUs("ops"); a < 30 || eng < 40 || eng > 50 || ops != 100-eng {
				s.Errorf("on %d agents eng/a has %v, eng %v and ops %v; want at least 30, 40 to 50, and the rest", agents, a, eng, ops)
			}
			s.post("/v1/quotas", `{"role": "eng/b", "guarantees": "cpus:20"}`).fails(409, "conflict", `"eng"`, "50 cpus", "40")
		})
	}
}

func TestGuaranteeOfOneResourceLeavesAnothersHeadroom(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("m", "cpus:10;mem:10240")
		s.post("/v1/quotas", `[{"role": "a", "guarantees": "cpus:5"}, {"role": "b", "guarantees": "mem:8192"}]`).is(200)
		s.framework("a", "a")
		s.takeAll("a")
		s.framework("b", "b")
		s.takeAll("a", "b")
		s.get("/v1/roles/b").ok(`{"allocated": {"mem": 8192}}`)
	})
}

func TestRevivingOneRoleKeepsTheOthersFilters(t *testing.T) {
	const filters = `{"allocator/mesos/offer_filters/roles/eng/active": %d, "allocator/mesos/offer_filters/roles/ops/active": %d}`
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.framework("f", "eng", "ops")
		for range 2 {
			s.run()
			s.decline("f")
		}
		s.get(snapshot).ok(fmt.Sprintf(filters, 1, 1))
		s.post("/v1/frameworks/f/revive", `{"roles": ["ops"]}`).is(200)
		s.get(snapshot).ok(fmt.Sprintf(filters, 1, 0))
		s.run()
		s.offers("f").has(`{"offers": [{"role": "ops"}]}`)
		s.decline("f")
		s.pass(4 * time.Second)
		s.run().has(`{"offers": 0}`)
	})
}

func TestOneOfTwoAcceptsWins(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:100")
		s.framework("f", "eng")
		for round := range 20 {
			s.run()
			offer := s.offer("f")
			var replies [2]*reply
			var clients sync.WaitGroup
			for i := range replies {
				clients.Go(func() {
					replies[i] = s.post("/v1/frameworks/f/accept", accepting(offer, fmt.Sprint(round, "-", i), "cpus:1"))
				})
			}
			clients.Wait()
			winner, loser := replies[0], replies[1]
			if winner.status != http.StatusOK {
				winner, loser = loser, winner
			}
			winner.is(200)
			loser.fails(409, "offer_gone")
		}
		s.get("/v1/agents/a").ok(`{"allocated": {"cpus": 20}}`)
	})
}
