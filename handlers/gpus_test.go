package handlers_test

import (
	"strings"
	"testing"
)

func TestDisabledGPUs(t *testing.T) {
	session(t, "", func(s *server) {
		const agent, registration = "/v1/agents/a", `{"id": "a", "resources": "gpus:4"}`
		s.post("/v1/agents", registration).created(`{"disabled_gpus": [], "disabled": null, "reason": null}`)
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "resources": "gpus:0.5"}`).is(201)
		s.run()
		s.unchanged(func() {
			s.patch(agent, `{"disabled_gpus": [4], "active": false}`).invalid("disabled_gpus", "no GPU 4")
			s.patch(agent, `{"disabled_gpus": [1, null]}`).invalid("disabled_gpus[1]")
			s.patch(agent, `{"disabled_gpus": [1], "reason": "`+strings.Repeat("x", 4097)+`"}`).invalid("reason", "4096")
		})
		s.patch(agent, `{"disabled_gpus": [3, 0], "reason": "ECC"}`).ok(`{"disabled_gpus": [0, 3], "reason": "ECC", "resources": {"gpus": 4},
			"allocated": {"gpus": 0.5}, "offered": {}, "gpus_available": [0, 1, 1, 0]}`)
		s.get(snapshot).ok(`{"allot/gpus/disabled": 2, "master/gpus_total": 3}`)

		s.delete(tasks + "/t").is(204)
		s.restart()
		s.post("/v1/agents", registration).ok(`{"disabled_gpus": [0, 3], "reason": "ECC", "available": {"gpus": 2}, "disabled": {"gpus": 2}, "offered": {}}`)
		s.get("/state").ok(`{"slaves": [{"resources": {"cpus": 0, "mem": 0, "disk": 0, "gpus": 2}, "unreserved_resources": {"gpus": 2}, "offered_resources": {"gpus": 0}}]}`)
		s.patch(agent, `{"disabled_gpus": []}`).ok(`{"reason": null, "disabled": null, "gpus_available": [1, 1, 1, 1]}`)
		s.get(snapshot).ok(`{"allot/gpus/disabled": 0, "master/gpus_total": 4}`)
	})
}

func TestAWindowTakesAReason(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:1")
		s.do("PUT", "/v1/agents/a/maintenance", `{"start": "2000-01-02T00:00:00Z", "reason": "new fans"}`).ok(`{"reason": "new fans"}`)
		s.delete("/v1/agents/a/maintenance").is(204)
		s.get("/v1/agents/a").ok(`{"reason": null}`)
	})
}

func TestModelsPassThroughEveryForm(t *testing.T) {
	session(t, "", func(s *server) {
		s.post("/v1/agents", `{"resources": "gpus:8", "attributes": {"gpu_model": "Tesla T4"}}`).is(201)
		const array = `[{"name": "gpus@Tesla T4", "type": "SCALAR", "scalar": {"value": 1}}]`
		s.post("/v1/quotas", `[{"role": "a", "guarantees": {"gpus@Tesla T4": 1}}, {"role": "b", "guarantees": "gpus@Tesla T4:1"}, {"role": "c", "guarantees": `+array+`}]`).is(200)
		s.post("/quota", `{"role": "d", "guarantee": `+array+`}`).is(200)
		s.post("/api/v1", `{"type": "UPDATE_QUOTA", "update_quota": {"quota_configs": [{"role": "e", "guarantees": {"gpus@Tesla T4": {"value": 1}}}]}}`).is(200)
		s.post("/v1/quotas", `{"role": "odd", "limits": {"gpus@A100 (\"40;GB\")": 1}}`).is(200)
		s.post("/v1/frameworks", `{"name": "g", "min_allocatable_resources": {"gpus@a:b": 1}}`).fails(400, "invalid", "cannot contain")
		s.submitter("f", "a")
		s.post(tasks, `{"resources": "gpus:1"}`).is(201)
		s.run()
		s.restart()
		for _, role := range []string{"a", "b", "c", "d", "e"} {
			s.get("/v1/quotas/" + role).ok(`{"guarantees": {"gpus@Tesla T4": 1}}`)
		}
		s.get("/v1/roles/a").ok(`{"allocated": {"gpus": 1}, "consumed": {"gpus": 1, "gpus@Tesla T4": 1}}`)
		const quota = "allocator/mesos/quota/roles/a/resources/gpus@Tesla T4/"
		s.get(snapshot).ok(`{"` + quota + `guarantee": 1, "` + quota + `consumed": 1, "` + quota + `offered_or_allocated": null}`)
		scrape := s.get("/metrics")
		for line, present := range map[string]bool{
			`allot_role_consumed{role="a",resource="gpus@Tesla T4",unit="unit"} 1`:        true,
			`allot_cluster_guaranteed{resource="gpus@Tesla T4",unit="unit"} 5`:            true,
			`allot_role_limit{role="odd",resource="gpus@A100 (\"40;GB\")",unit="unit"} 1`: true,
			`allot_role_allocated{role="a",resource="gpus@`:                               false,
		} {
			scrape.expect(strings.Contains(string(scrape.body), line) == present, "wrong about "+line)
		}
	})
}
