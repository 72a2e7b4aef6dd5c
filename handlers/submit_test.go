package handlers_test

import (
	"testing"
	"time"
)

func TestSubmitOneTask(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4;gpus:2;ports:[80-89]")
		s.submitter("f", "eng")
		const task = `{
			"id": "t", "resources": {"cpus": 1, "gpus": 2, "ports": 2}, "preemptible": true, "priority": -3,
			"labels": {"team": "vision"}, "constraints": [{"attribute": "id", "op": "in", "values": ["a"]}]}`
		s.post(tasks, task).created(`{"tasks": [` + task + `]}`).has(`{"tasks": [{
			"framework_id": "f", "role": "eng", "state": "TASK_PENDING", "agent_id": null, "submitted_at": "2000-01-01T00:00:00Z"}]}`)
		s.pass(time.Second)
		s.run().has(`{"offers": 0, "placed": 1}`)
		s.get(tasks + "/t").ok(`{
			"state": "TASK_STAGING", "agent_id": "a", "hostname": "a", "gpu_indices": [0, 1],
			"resources": {"cpus": 1, "gpus": 2, "ports": "[80-81]"}, "placed_at": "2000-01-01T00:00:01Z", "lease_expires_at": null}`)
	})
}

func TestSubmitCopiesAndLists(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "count": 3, "resources": "cpus:1"}`).is(201).lists("tasks", "t-0", "t-1", "t-2")
		s.post(tasks, `{"id": "u", "count": 1, "resources": "cpus:1"}`).is(201).lists("tasks", "u-0")
		s.post(tasks, `{"tasks": [{"id": "z", "resources": "cpus:1"}, {"id": "y", "resources": "cpus:1"}]}`).is(201).lists("tasks", "z", "y")
		s.post(tasks, `{"tasks": [{"resources": "cpus:1"}, {"resources": "cpus:1"}]}`).is(201)
		s.post(tasks, `{"count": 2, "resources": "cpus:1"}`).is(201)
		s.get("/v1/frameworks/f").ok(`{"pending": {"cpus": 10}, "pending_tasks": 10}`)
	})
}

func TestSubmitIsSafeToRetry(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "eng")
		const pair = `{"id": "t", "count": 2, "resources": "cpus:1"}`
		s.post(tasks, pair).is(201)
		s.delete(tasks + "/t-0").is(204)
		s.unchanged(func() {
			s.post(tasks, pair).ok(`{"tasks": [{"state": "TASK_KILLED"}, {"state": "TASK_PENDING"}]}`)
			s.post(tasks, `{"id": "t", "count": 3, "resources": "cpus:2"}`).fails(409, "conflict", `"t-0"`)
			s.post(tasks, `{"id": "t", "count": 2, "resources": "cpus:1", "gang": true}`).fails(409, "conflict", "grouped")
		})
	})
}

func TestSubmitNeedsTheTasksModeAndARole(t *testing.T) {
	session(t, "", func(s *server) {
		s.framework("f", "eng", "ops")
		s.post(tasks, `{"role": "eng", "resources": "cpus:1"}`).fails(409, "conflict", `{"mode": "tasks"}`)
		s.patch("/v1/frameworks/f", `{"mode": "tasks"}`).is(200)
		s.post(tasks, `{"resources": "cpus:1"}`).invalid("role", "several")
		s.post(tasks, `{"role": "eng", "resources": "cpus:1"}`).is(201)
		s.patch("/v1/frameworks/f", `{"mode": "offers"}`).fails(409, "conflict", "waiting")
	})
}

func TestGangIsPlacedWholeOrNotAtAll(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:2")
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "count": 3, "gang": true, "resources": "cpus:1"}`).is(201)
		s.run().has(`{"placed": 0}`)
		s.agent("b", "cpus:1")
		s.run().has(`{"placed": 3}`)
		s.get(tasks + "/t-2").ok(`{"gang": true, "state": "TASK_STAGING"}`)
	})
}

func TestHigherPriorityGoesFirst(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:1")
		s.submitter("f", "eng")
		s.post(tasks, `{"tasks": [{"id": "early", "resources": "cpus:1"}, {"id": "urgent", "resources": "cpus:1", "priority": 1}]}`).is(201)
		s.run()
		s.get(tasks+"?state=TASK_STAGING").lists("tasks", "urgent")
	})
}

func TestTaskDrawsOnReservations(t *testing.T) {
	for field, drawn := range map[string]string{
		"":                                `{"eng": {"cpus": 2}}`,
		`, "reserved": {}`:                `{}`,
		`, "reserved": {"eng": "cpus:1"}`: `{"eng": {"cpus": 1}}`,
	} {
		session(t, ticking, func(s *server) {
			s.agent("a", "cpus:4;cpus(eng):2")
			s.submitter("f", "eng")
			s.post(tasks+"?wait=1s", `{"resources": "cpus:3"`+field+`}`).created(`{"tasks": [{"state": "TASK_STAGING", "reserved": ` + drawn + `}]}`)
		})
	}
}

func TestSubmitWaitsUntilAllArePlaced(t *testing.T) {
	session(t, ticking, func(s *server) {
		s.agent("a", "cpus:1")
		s.submitter("f", "eng")
		const pair = `{"id": "t", "count": 2, "resources": "cpus:1", "lease_seconds": 2}`
		s.post(tasks+"?wait=5s", pair).took(5 * time.Second).created(`{"tasks": [{"state": "TASK_STAGING"}, {"state": "TASK_PENDING"}]}`)
		s.in(3*time.Second, func() { s.agent("b", "cpus:1") })
		s.post(tasks+"?wait=5s", pair).took(3 * time.Second).ok(`{"tasks": [{"agent_id": "a"}, {"agent_id": "b"}]}`)
	})
}

func TestPreemptedTaskHasItsGrace(t *testing.T) {
	session(t, ticking+" --preemption_grace=20s", func(s *server) {
		s.agent("a", "cpus:1")
		s.post("/v1/quotas", `{"role": "owner", "guarantees": "cpus:1"}`).is(200)
		s.submitter("f", "borrower")
		s.submitter("g", "owner")
		s.post(tasks+"?wait=1s", `{"id": "t", "resources": "cpus:1", "preemptible": true}`).created(`{"tasks": [{"state": "TASK_STAGING"}]}`)
		s.post("/v1/frameworks/g/tasks?wait=1s", `{"id": "u", "resources": "cpus:1"}`).created(`{"tasks": [{"state": "TASK_PENDING", "hold_agent_id": "a"}]}`)
		s.get(tasks + "/t").ok(`{"state": "TASK_KILLING", "reason": "preempted", "kill_at": "2000-01-01T00:00:20Z"}`)
		s.get("/v1/frameworks/g/tasks/u?wait=1m").ok(`{"placed_at": "2000-01-01T00:00:20Z"}`)
	})
}
