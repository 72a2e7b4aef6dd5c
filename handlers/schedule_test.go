package handlers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestTheScheduleHasWhoRunsWhoHoldsAndWhoIsExpected(t *testing.T) {
	session(t, "", func(s *server) {
		began := time.Now()
		at := func(span time.Duration) string { return began.Add(span).UTC().Format(time.RFC3339) }
		s.agent("m", "gpus:2")
		s.submitter("f", "eng")
		// The grace is 30 s.
		s.post(tasks, `{"id": "runs", "resources": "gpus:1", "time_limit_seconds": 3570}`).is(201)
		s.run()
		s.get("/v1/schedule?agent=m&agent=gone").ok(fmt.Sprintf(`{"agents": [{"id": "m", "total": 1, "tasks": [
			{"id": "runs", "gpu_indices": [0], "start_at": %q, "start_basis": null, "end_at": %q, "end_basis": "limits"}]}, {"id": "gone", "tasks": []}]}`, at(0), at(time.Hour)))

		s.post(tasks, `{"tasks": [{"id": "big", "resources": "gpus:2", "time_limit_seconds": 1770}, {"id": "open", "resources": "gpus:2"}, {"id": "last", "resources": "gpus:2"}]}`).is(201)
		s.pass(5 * time.Minute)
		s.run()
		s.get("/v1/schedule?agent=m").ok(fmt.Sprintf(`{"agents": [{"total": 4, "tasks": [{"id": "runs"},
			{"id": "big", "state": "TASK_PENDING", "held": true, "gpu_indices": [0, 1], "start_at": %q, "start_basis": "limits", "end_at": %q},
			{"id": "open", "held": null, "start_at": %[2]q, "end_basis": "guesses"}, {"id": "last", "start_basis": "guesses"}]}]}`, at(time.Hour), at(90*time.Minute)))
		s.get("/v1/agents/m").ok(`{"held_for": [{"framework_id": "f", "id": "big"}], "free_gpus": 0}`)

		s.get("/v1/schedule").invalid("agent", "from 1 to 200")
		s.get("/v1/schedule?"+strings.Repeat("agent=m&", 201)).invalid("agent", "from 1 to 200")
	})
}

func TestTheScheduleHasNoEndsForTasksOfWhichNothingIsKnown(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("m", "gpus:4")
		s.submitter("f", "eng")
		s.post(tasks, `{"tasks": [{"resources": "gpus:1"}, {"resources": "gpus:1"}, {"resources": "gpus:1"}]}`).is(201)
		s.run()
		s.post(tasks, `{"tasks": [{"id": "two", "resources": "gpus:2"}, {"id": "four", "resources": "gpus:4"}]}`).is(201)
		s.run()
		s.get("/v1/schedule?agent=m").ok(`{"agents": [{"tasks": [{"end_at": null}, {"end_at": null}, {"end_at": null},
			{"id": "two", "start_at": null, "end_at": null}, {"id": "four", "start_at": null, "end_at": null}]}]}`)
	})
}

func TestTheScheduleEndsAStayAtItsEviction(t *testing.T) {
	for _, grace := range []time.Duration{0, time.Minute} {
		for _, requeue := range []int{0, 1} {
			session(t, fmt.Sprint("--preemption_grace=", grace), func(s *server) {
				began := time.Now()
				s.agent("m", "gpus:2")
				s.submitter("f", "eng")
				s.submitter("g", "prod")
				s.post(tasks, fmt.Sprintf(`{"id": "lent", "resources": "gpus:2", "preemptible": true, "time_limit_seconds": 3600, "requeue": %d}`, requeue)).is(201)
				s.run()
				s.post("/v1/quotas", `{"role": "prod", "guarantees": "gpus:2"}`).is(200)
				s.post("/v1/frameworks/g/tasks", `{"id": "owed", "resources": "gpus:2"}`).is(201)
				s.get("/v1/schedule?agent=m").ok(fmt.Sprintf(`{"agents": [{"tasks": [
					{"id": "lent", "evicted": true, "end_at": %q}, {"id": "owed", "evicted": null, "start_at": %[1]q}]}]}`, began.Add(grace).UTC().Format(time.RFC3339)))
			})
		}
	}
}

func TestFreeGPUsAreThoseThatWouldTakeATask(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("m", "cpus:4;gpus:4;gpus(ops):1")
		s.submitter("f", "eng")
		s.post(tasks, `{"resources": "gpus:0.5"}`).is(201)
		s.run()
		s.patch("/v1/agents/m", `{"disabled_gpus": [4]}`).ok(`{"free_gpus": 2, "closed": null, "gpus_offered": null}`)
		s.post("/v1/frameworks", `{"id": "g", "name": "g", "roles": ["web"], "capabilities": ["GPU_RESOURCES"]}`).is(201)
		s.run()
		s.get("/v1/agents/m").ok(`{"free_gpus": 2, "gpus_offered": [0, 1, 1, 0, 0]}`)
		s.agent("small", "cpus:5;gpus:2")
		s.post(tasks, `{"resources": "cpus:5"}`).is(201)
		s.delete("/v1/frameworks/g").is(204)
		s.run()
		s.get("/v1/agents/small").ok(`{"free_gpus": 0, "available": {"gpus": 2}}`)
		s.do("PUT", "/v1/agents/m/maintenance", `{"start": "2000-01-01T00:00:00Z"}`).is(200)
		s.get("/v1/agents/m").ok(`{"free_gpus": 0, "closed": "maintenance"}`)
		s.patch("/v1/agents/m", `{"active": false}`).ok(`{"free_gpus": 0, "closed": "inactive"}`)
	})
}
