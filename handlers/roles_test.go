package handlers_test

import (
	"fmt"
	"testing"
	"time"
)

func TestQuotaMapsAreReplacedOrKept(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:100;mem:4096")
		s.post("/v1/quotas", `{"role": "eng", "guarantees": {"cpus": 40}, "limits": {"cpus": 50, "gpus": 0}}`).
			ok(`{"role": "eng", "guarantees": {"cpus": 40}, "limits": {"cpus": 50, "gpus": 0}}`)
		s.post("/v1/quotas", `{"role": "eng", "guarantees": {"mem": "1GB"}}`).ok(`{"guarantees": {"mem": 1024}, "limits": {"cpus": 50, "gpus": 0}}`)
		s.post("/v1/quotas", `{"role": "eng", "limits": {}}`).ok(`{"guarantees": {"mem": 1024}, "limits": {}}`)
		s.get("/v1/quotas").ok(`{"quotas": [{"role": "eng", "guarantees": {"mem": 1024}, "limits": {}}]}`)
		s.delete("/v1/quotas/eng").is(204)
		s.get("/v1/quotas/eng").fails(404, "not_found")
		s.delete("/v1/quotas/eng").fails(404, "not_found")
	})
}

func TestQuotasAreSetAllOrNone(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:10")
		s.unchanged(func() {
			s.post("/v1/quotas", `[{"role": "a", "guarantees": "cpus:6"}, {"role": "b", "guarantees": "cpus:6"}]`).
				fails(409, "over_capacity", "12", "10", "force=true")
		})
		s.post("/v1/quotas", `[{"role": "a", "guarantees": "cpus:6"}, {"role": "b", "guarantees": "cpus:4"}]`).is(200).lists("quotas", "a", "b")
	})
}

func TestForceSkipsCapacityAndUse(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:10")
		s.framework("f", "eng")
		s.launch("f", "t", "cpus:4")
		s.post("/v1/quotas", `{"role": "eng", "limits": "cpus:2"}`).fails(409, "conflict", "4", "2", "force=true")
		s.post("/v1/quotas?force=true", `{"role": "eng", "limits": "cpus:2"}`).ok(`{"limits": {"cpus": 2}}`)
		s.get("/v1/frameworks/f/tasks/t").ok(`{"state": "TASK_STAGING"}`)
		s.post("/v1/quotas?force=false", `{"role": "ops", "guarantees": "cpus:20"}`).fails(409, "over_capacity")
		s.post("/v1/quotas?force=true", `{"role": "ops", "guarantees": "cpus:20"}`).ok(`{"guarantees": {"cpus": 20}}`)
	})
}

func TestWeights(t *testing.T) {
	session(t, "", func(s *server) {
		s.post("/v1/weights", `{"role": "ops", "weight": 2.5}`).ok(`{"role": "ops", "weight": 2.5}`)
		s.post("/v1/weights", `[{"role": "eng", "weight": 3}]`).ok(`{"weights": [{"role": "eng", "weight": 3}]}`)
		s.get("/v1/weights").ok(`{"weights": [{"role": "eng", "weight": 3}, {"role": "ops", "weight": 2.5}]}`)
		s.framework("f", "ops")
		s.get("/v1/weights/ops").ok(`{"role": "ops"}`)
		s.delete("/v1/weights/ops").is(204)
		s.get("/v1/weights/ops").fails(404, "not_found", "ops")
		s.get("/v1/roles/ops").ok(`{"weight": 1}`)
		s.delete("/v1/weights/ops").fails(404, "not_found")
	})
}

func TestRoleSumsItsSubtree(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:8;cpus(eng/ml):2")
		s.post("/v1/weights", `{"role": "eng", "weight": 2}`).is(200)
		s.post("/v1/quotas", `{"role": "eng", "guarantees": "cpus:3", "limits": "cpus:7"}`).is(200)
		s.framework("web", "eng/web")
		s.launch("web", "t", "cpus:4")
		s.run()
		s.submitter("ml", "eng/ml")
		s.post("/v1/frameworks/ml/tasks", `{"resources": "cpus:20"}`).is(201)
		s.get("/v1/roles/eng").ok(`{
			"role": "eng", "weight": 2, "guarantees": {"cpus": 3}, "limits": {"cpus": 7}, "dominant_share": 0.25,
			"allocated": {"cpus": 4}, "offered": {"cpus": 1}, "reserved": {"cpus": 2}, "pending": {"cpus": 20}, "pending_tasks": 1}`)
		s.get("/v1/roles/eng/web").ok(`{"dominant_share": 0.5, "frameworks": ["web"]}`)
		s.get("/v1/roles").lists("roles", "eng", "eng/ml", "eng/web")
		s.get("/v1/roles/ops").fails(404, "not_found")
	})
}

func TestRoleInAPathIsDecodedOnce(t *testing.T) {
	session(t, "", func(s *server) {
		for path, role := range map[string]string{"eng/ml": "eng/ml", "eng%2Fml": "eng/ml", "eng%252Fml": "eng%2Fml", "*": "*", "%C3%A9t%C3%A9": "été"} {
			s.post("/v1/quotas", `{"role": "`+role+`", "limits": "cpus:1"}`).is(200)
			s.post("/v1/weights", `{"role": "`+role+`", "weight": 2}`).is(200)
			s.get("/v1/quotas/" + path).ok(`{"role": "` + role + `"}`)
			s.get("/v1/roles/" + path).ok(`{"role": "` + role + `"}`)
			s.delete("/v1/quotas/" + path).is(204)
			s.delete("/v1/weights/" + path).is(204)
			s.get("/v1/roles").ok(`{"roles": []}`)
		}
	})
}

func TestPastShareFadesAndLeavesOtherSharesAlone(t *testing.T) {
	for flags, past := range map[string][2]float64{"--usage_half_life=1h": {0.25, 0.125}, "": {0, 0}} {
		session(t, flags, func(s *server) {
			shares := func(dominant, past float64) {
				s.Helper()
				s.get(snapshot).ok(fmt.Sprintf(`{"allot/roles/eng/shares/past": %v, "allocator/mesos/roles/eng/ml/shares/dominant": %v,
					"allot/roles/eng/ml/shares/past": %v}`, past/2, dominant, past))
				s.get("/v1/roles").ok(fmt.Sprintf(`{"roles": [{"role": "eng", "past_share": %v}, {"dominant_share": %v, "past_share": %v}]}`, past/2, dominant, past))
			}
			s.agent("a", "cpus:8;mem:1000")
			s.post("/v1/weights", `{"role": "eng", "weight": 2}`).is(200)
			s.submitter("f", "eng/ml")
			s.post(tasks, `{"id": "t", "resources": "cpus:4;mem:100"}`).is(201)
			s.run()
			shares(0.5, 0)
			// Nothing happens meanwhile, so reading has to bring the average up to date.
			s.pass(time.Hour)
			shares(0.5, past[0])
			s.delete(tasks + "/t").is(204)
			s.restart()
			s.pass(time.Hour)
			shares(0, past[1])
		})
	}
}
