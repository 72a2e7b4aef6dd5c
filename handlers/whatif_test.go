package handlers_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
)

const whatIf = "/v1/what-if"

func TestWhatIfAWeightDoubled(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("n", "cpus:12")
		for _, role := range []string{"a", "b"} {
			s.submitter(role, role)
			s.post("/v1/frameworks/"+role+"/tasks", `{"resources": "cpus:1", "count": 20}`).is(201)
		}
		s.run()
		metrics := func() (all string) {
			for _, prefix := range []string{"allocator/", "master/", "allot/"} {
				all += string(s.get(snapshot + "?prefix=" + prefix).body)
			}
			return all
		}
		before := metrics()
		s.unchanged(func() {
			s.post(whatIf, `{"weights": [{"role": "a", "weight": 2}]}`).ok(`{"preempted": [], "roles": [
				{"role": "a", "current": {"allocated": {"cpus": 6}, "dominant_share": 0.5, "pending_tasks": 14},
					"next_run": {"allocated": {"cpus": 6}, "dominant_share": 0.25}, "settled": {"allocated": {"cpus": 8}, "pending_tasks": 12}},
				{"role": "b", "current": {"allocated": {"cpus": 6}}, "settled": {"allocated": {"cpus": 4}}}]}`)
		})
		if after := metrics(); after != before {
			s.Errorf("the metrics have changed from\n%s\nto\n%s", before, after)
		}
	})
}

func TestWhatIfOfEveryKindOfChange(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("n", "cpus:4")
		s.submitter("f", "a")
		s.submitter("g", "b")
		s.post(tasks, `{"id": "t", "resources": "cpus:4", "preemptible": true}`).is(201)
		s.run()
		s.unchanged(func() {
			const quota, work = `"quotas": [{"role": "b", "guarantees": "cpus:6"}]`, `"tasks": [{"framework_id": "g", "resources": "cpus:2", "count": 3}]`
			s.post(whatIf, `{`+quota+`}`).fails(409, "over_capacity")
			s.post(whatIf+"?force=true", `{`+quota+`,`+work+`}`).ok(`{"preempted": [{"id": "t", "framework_id": "f"}],
				"roles": [{"settled": {"allocated": {}}}, {"settled": {"allocated": {"cpus": 4}, "pending_tasks": 1}}]}`)
			s.post(whatIf, `{`+quota+`,`+work+`, "add_agents": [{"resources": "cpus:6"}]}`).
				ok(`{"preempted": [], "roles": [{"next_run": {"allocated": {"cpus": 4}}}, {"next_run": {"allocated": {"cpus": 6}}}]}`)
			s.post(whatIf, `{"remove_agents": ["n"]}`).ok(`{"roles": [{"next_run": {"allocated": {}}, "settled": {"pending_tasks": 1}}, {}]}`)
			s.post(whatIf, `{"remove_agents": ["m"]}`).fails(404, "not_found", `"m"`)
			s.post(whatIf, `{"tasks": [{"framework_id": "h", "resources": "cpus:1"}]}`).fails(404, "not_found", `"h"`)
		})
		s.delete(tasks + "/t").is(204)
		s.post(whatIf, `{"tasks": [{"framework_id": "f", "id": "t", "resources": "cpus:4", "preemptible": true}]}`).
			ok(`{"roles": [{"settled": {"allocated": {}}}, {}]}`)
	})
}

func TestBadWhatIfs(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "a")
		const task = `{"framework_id": "f", "resources": "cpus:1", "count": 60000}`
		for body, field := range map[string]string{
			`{"weights": [{"role": "a"}]}`:                                           "weights[0].weight",
			`{"weights": [{"role": "a", "weight": 0}]}`:                              "weights[0].weight",
			`{"quotas": [{"role": "a//b"}]}`:                                         "quotas[0].role",
			`{"add_agents": [{}]}`:                                                   "add_agents[0].resources",
			`{"add_agents": [{"id": "a b", "resources": "cpus:1"}]}`:                 "add_agents[0].id",
			`{"tasks": [{"resources": "cpus:1"}]}`:                                   "tasks[0].framework_id",
			`{"tasks": [{"framework_id": "f"}]}`:                                     "tasks[0].resources",
			`{"tasks": [{"framework_id": "f", "resources": "cpus:1", "role": "b"}]}`: "tasks[0].role",
			`{"tasks": [` + task + `,` + task + `]}`:                                 "tasks",
		} {
			s.post(whatIf, body).invalid(field)
		}
	})
}

func TestWhatIfsQueueAndStopWhenTheirCallersLeave(t *testing.T) {
	session(t, "", func(s *server) {
		// A forecast waits for what it has seen to be durable, so a stalled commit keeps it running.
		resume := s.disk.stall()
		go s.unchecked(s.request("POST", "/v1/weights", `{"role": "a", "weight": 2}`))
		synctest.Wait()
		const admitted = 8
		statuses := make(chan int, admitted)
		ask := func(ctx context.Context) {
			for range admitted {
				go func() { statuses <- s.unchecked(s.request("POST", whatIf, "").WithContext(ctx)).status }()
			}
			synctest.Wait()
			s.post(whatIf, "").fails(429, "rate_limited", "2 what-if calls are running").withHeader("Retry-After", "1")
		}
		allGet := func(want int) {
			for range admitted {
				if status := <-statuses; status != want {
					s.Errorf("got %d, want %d", status, want)
				}
			}
		}
		ctx, leave := context.WithCancel(s.Context())
		ask(ctx)
		leave()
		allGet(503)
		ask(s.Context())
		resume()
		allGet(200)
	})
}

func TestWhatIfTellsAChangesOwnEffectFromWhatWouldHappenAnyway(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "gpus:24")
		for role, held := range map[string]int{"prod": 6, "research": 6, "students": 12} {
			s.submitter(role, role)
			s.post("/v1/frameworks/"+role+"/tasks", fmt.Sprintf(`{"count": %d, "resources": "gpus:1"}`, held)).is(201)
		}
		s.run()
		for _, role := range []string{"prod", "research", "students"} {
			s.post("/v1/frameworks/"+role+"/tasks", `{"count": 24, "resources": "gpus:1"}`).is(201)
		}
		s.post("/v1/quotas", `[{"role": "prod", "guarantees": "gpus:6"}, {"role": "students", "limits": "gpus:12"}]`).is(200)
		s.post("/v1/weights", `{"role": "research", "weight": 2}`).is(200)
		moves := func(from, to int) string {
			return fmt.Sprintf(`{"settled_without": {"allocated": {"gpus": %d}}, "settled": {"allocated": {"gpus": %d}}}`, from, to)
		}
		s.post("/v1/what-if", `{"weights": [{"role": "students", "weight": 2}], "quotas": [{"role": "students", "guarantees": "gpus:8"}]}`).
			ok(`{"roles": [` + moves(6, 6) + "," + moves(12, 9) + "," + moves(6, 9) + `]}`)
		s.post("/v1/what-if", `{}`).ok(`{"roles": [` + moves(6, 6) + "," + moves(12, 12) + "," + moves(6, 6) + `]}`)
	})
}
