package handlers_test

import (
	"bytes"
	"fmt"
	"testing"
)

// watched plays a test against a small cluster that is in use.
func watched(t *testing.T, play func(s *server)) {
	session(t, "", func(s *server) {
		s.post("/v1/agents", `[{"id": "a", "hostname": "h", "resources": "cpus:6;cpus(ops):2;mem:64;ports:[80-80,90-99]", "attributes": {"rack": "r1"}},
			{"id": "b", "hostname": "h", "resources": "disk:1"}]`).is(201)
		s.post("/v1/quotas", `{"role": "eng", "guarantees": "cpus:1"}`).is(200)
		s.submitter("f", "eng")
		s.post(tasks, `{"tasks": [{"id": "t", "resources": "cpus:2;ports:1", "labels": {"k": "v"}},
			{"id": "u", "resources": "ports:500"}, {"id": "w", "resources": "cpus:100"}]}`).is(201)
		s.run()
		s.run()
		s.delete(tasks + "/u").is(204)
		play(s)
	})
}

func TestRequestsOfMesosExporter(t *testing.T) {
	watched(t, func(s *server) {
		metrics := s.get(snapshot).ok(`{
			"master/cpus_total": 8, "master/cpus_used": 2, "master/cpus_percent": 0.25, "master/mem_total": 64, "master/disk_total": 1,
			"master/elected": 1, "master/slaves_active": 2, "master/frameworks_active": 1, "master/outstanding_offers": 0,
			"master/tasks_staging": 1, "master/tasks_killed": 1, "allocator/mesos/allocation_runs": 2,
			"allocator/mesos/allocation_run_ms/count": 2, "allocator/mesos/allocation_run_latency_ms/p99": 0,
			"allocator/mesos/resources/cpus/offered_or_allocated": 2, "allocator/mesos/roles/eng/shares/dominant": 0.25,
			"allocator/mesos/offer_filters/roles/eng/active": 0, "allocator/mesos/quota/roles/eng/resources/cpus/guarantee": 1}`)
		read[map[string]float64](metrics)
		s.do("GET", "/state", "", "Accept-Encoding: gzip").withHeader("Content-Encoding", "gzip").ok(`{
			"slaves": [{"pid": "slave(1)@a", "attributes": {"rack": "r1"},
				"resources": {"cpus": 8, "mem": 64, "disk": 0, "gpus": 0, "ports": "[80-80, 90-99]"},
				"used_resources": {"cpus": 2, "mem": 0, "disk": 0, "ports": "[80-80]"},
				"unreserved_resources": {"cpus": 6, "mem": 64, "disk": 0, "ports": "[80-80, 90-99]"}}, {"pid": "slave(1)@b", "attributes": {}}],
			"frameworks": [{"active": true,
				"tasks": [{"id": "t", "slave_id": "a", "state": "TASK_STAGING", "labels": [{"key": "k", "value": "v"}]}],
				"completed_tasks": [{"id": "u", "state": "TASK_KILLED", "resources": {"cpus": 0, "mem": 0, "disk": 0, "gpus": 0}}]}]}`)
	})
}

func TestRequestOfTelegraf(t *testing.T) {
	watched(t, func(s *server) {
		read[map[string]float64](s.get(snapshot + "?timeout=100ms").ok(`{"master/elected": 1}`))
	})
}

func TestRequestsOfTelegrafForAurora(t *testing.T) {
	watched(t, func(s *server) {
		s.get("/leaderhealth").is(200)
		s.post(tasks, `{"resources": "mem:0.5"}`).is(201)
		s.run()
		vars := s.get("/vars.json").shows(`"resources_total_consumed_cpu_cores":2.0,`, `"resources_total_consumed_ram_mb":0.5`)
		for name, value := range read[object](vars) {
			vars.expect(bytes.Contains(value, []byte(".")), name+" would be read as an integer")
		}
	})
}

func TestRequestsOfMesosTools(t *testing.T) {
	watched(t, func(s *server) {
		s.get("/master/health").is(200)
		for _, prefix := range []string{"", "/master"} {
			s.get(prefix + "/slaves").ok(`{"slaves": [{"id": "a", "used_resources": {"cpus": 2}}, {"id": "b"}], "recovered_slaves": []}`)
			s.get(prefix+"/slaves?slave_id=b").lists("slaves", "b")
			s.get(prefix + "/frameworks").ok(`{"frameworks": [{"id": "f", "tasks": [{"id": "t"}]}], "completed_frameworks": [], "unregistered_frameworks": []}`)
			s.get(prefix + "/frameworks?framework_id=g").lists("frameworks")
			s.get(prefix + "/state-summary").ok(`{"hostname": "example.com",
				"slaves": [{"id": "a", "TASK_STAGING": 1, "TASK_KILLED": 0, "framework_ids": ["f"]}, {"id": "b", "TASK_STAGING": 0, "framework_ids": []}],
				"frameworks": [{"id": "f", "TASK_STAGING": 1, "TASK_KILLED": 1, "TASK_ERROR": 0, "TASK_PENDING": null, "slave_ids": ["a"], "tasks": null}]}`)
			for query, want := range map[string][]string{
				"": {"t", "u"}, "?order=asc": {"u", "t"}, "?limit=1": {"t"}, "?offset=1&limit=-1": {"u"}, "?offset=9": nil, "?task_id=u": {"u"}, "?framework_id=g": nil,
			} {
				s.get(prefix+"/tasks"+query).lists("tasks", want...)
			}
		}
	})
}

func TestRequestsOfDatadog(t *testing.T) {
	watched(t, func(s *server) {
		s.get("/state").ok(`{"version": "1.11.0", "pid": "master@example.com", "leader": "master@example.com",
			"frameworks": [{"name": "f", "tasks": [{}], "used_resources": {"cpus": 2, "mem": 0, "disk": 0}}]}`)
		s.get("/roles").ok(`{"roles": [
			{"name": "eng", "weight": 1, "frameworks": ["f"], "resources": {"cpus": 2, "mem": 0, "disk": 0, "gpus": 0},
				"quota": {"role": "eng", "guarantee": {"cpus": 1}, "consumed": {"cpus": 2}}},
			{"name": "ops", "weight": 1, "frameworks": [], "resources": {"cpus": 0, "mem": 0, "disk": 0, "gpus": 0}, "reserved": {"cpus": 2}}]}`)
		s.get(snapshot).ok(`{"master/cpus_total": 8}`).shows(`"system/cpus_total"`, `"master/uptime_secs"`)
	})
}

func TestMesosQuotasWeightsAndFlags(t *testing.T) {
	quota := func(cpus int, force bool) string {
		return fmt.Sprintf(`{"role": "eng/ml", "force": %v, "more": 1, "guarantee": [{"name": "cpus", "type": "SCALAR", "scalar": {"value": %d}}]}`, force, cpus)
	}
	for _, root := range []string{"", "/master"} {
		session(t, "", func(s *server) {
			s.agent("a", "cpus:4")
			s.get(root + "/quota").reads("{}\n")
			s.post(root+"/quota", quota(5, false)).is(409).withHeader("Content-Type", "text/plain; charset=utf-8").shows(`"force": true`)
			s.post(root+"/quota", `{"role": "eng"}`).is(400).shows("guarantee")
			s.post(root+"/quota", quota(5, true)).reads("")
			s.post(root+"/quota", quota(1, false)).is(400).shows("already")
			s.get(root + "/quota").ok(`{"infos": [{"role": "eng/ml", "guarantee": [{"name": "cpus", "type": "SCALAR", "scalar": {"value": 5}}]}],
				"configs": [{"role": "eng/ml", "guarantees": {"cpus": {"value": 5}}, "limits": {"cpus": {"value": 5}}}]}`)
			s.delete(root + "/quota/eng/ml").reads("")
			s.delete(root + "/quota/eng/ml").is(400)

			s.do("PUT", root+"/weights", `[{"role": " a ", "weight": "2.5"}]`).reads("")
			s.do("PUT", root+"/weights", `[{"role": "b", "weight": 3}, {"role": "c", "weight": 0}]`).is(400).shows("[1].weight")
			s.post(root+"/weights", `[]`).is(405)
			s.get(root + "/weights").ok(`[{"role": "a", "weight": 2.5}]`)
			s.get(root + "/flags").ok(`{"flags": {"allocation_interval": "0ns", "hold_after": "10secs", "hold_timeout": "30mins",
				"filter_gpu_resources": "true", "whitelist": null}}`)
		})
	}
}

func TestMesosCalls(t *testing.T) {
	watched(t, func(s *server) {
		call := func(body string) *reply { return s.do("POST", "/api/v1", body, "Content-Type: application/json") }
		update := func(configs string) *reply {
			return call(`{"type": "UPDATE_QUOTA", "update_quota": {"quota_configs": [` + configs + `]}}`)
		}
		call(`{"type": "GET_HEALTH"}`).ok(`{"type": "GET_HEALTH", "get_health": {"healthy": true}}`)
		call(`{"type": "GET_METRICS", "get_metrics": {"timeout": {"nanoseconds": 1}}}`).is(200).shows(`{"name":"master/elected","value":1}`)
		update(`{"role": "eng"}, {"role": "x", "guarantees": {"cpus": {"value": "1"}}, "limits": {"gpus": {"value": 0}}}`).reads("")
		s.unchanged(func() {
			update(`{"role": "x"}, {"role": "y", "guarantees": {"cpus": {"value": 100}}}`).is(400).shows("force")
			update(`{"role": "y", "limits": {"cpus": {"value": -1}}}`).is(400).shows("quota_configs[0].limits.cpus")
		})
		call(`{"type": "GET_QUOTA"}`).ok(`{"get_quota": {"status": {"configs": [{"role": "x", "guarantees": {"cpus": {"value": 1}}, "limits": {"gpus": {"value": 0}}}]}}}`)
		call(`{"type": "UPDATE_WEIGHTS", "update_weights": {"weight_infos": [{"role": "eng", "weight": 2}]}}`).reads("")
		call(`{"type": "GET_WEIGHTS"}`).ok(`{"get_weights": {"weight_infos": [{"role": "eng", "weight": 2}]}}`)
		call(`{"type": "GET_ROLES"}`).ok(`{"get_roles": {"roles": [{"name": "eng", "weight": 2, "frameworks": [{"value": "f"}],
			"resources": [{"name": "cpus", "type": "SCALAR", "scalar": {"value": 2}}]}, {"name": "ops", "resources": null}, {"name": "x"}]}}`)
		for _, bad := range []string{`{`, `{}`, `{"type": "GET_METRICS"}`, `{"type": "UPDATE_QUOTA"}`, `{"type": "UPDATE_WEIGHTS"}`, `{"type": "DANCE"}`} {
			call(bad).is(400)
		}
		call(`{"type": "UNKNOWN"}`).is(501)
		s.do("POST", "/api/v1", `{"type": "GET_HEALTH"}`, "Content-Type: application/x-protobuf").is(415)
		s.do("POST", "/api/v1", `{"type": "GET_HEALTH"}`, "Accept: text/html").is(406)
	})
}
