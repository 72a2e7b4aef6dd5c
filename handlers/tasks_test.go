package handlers_test

import (
	"testing"
	"time"
)

// tasks is where the framework f keeps its tasks.
const tasks = "/v1/frameworks/f/tasks"

func TestTaskLifecycle(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "resources": "cpus:4"}`).is(201)
		s.patch(tasks+"/t", `{"state": "TASK_RUNNING"}`).fails(409, "conflict", "waiting")
		s.run()
		s.patch(tasks+"/t", `{"state": "TASK_RUNNING", "if_state": "TASK_STARTING"}`).fails(409, "conflict", "TASK_STAGING")
		s.patch(tasks+"/t", `{"state": "TASK_RUNNING", "if_state": "TASK_STAGING"}`).ok(`{"state": "TASK_RUNNING"}`)
		s.patch(tasks+"/t", `{"state": "TASK_STARTING"}`).fails(409, "conflict", "go back")
		s.pass(time.Minute)
		s.patch(tasks+"/t", `{"state": "TASK_FINISHED"}`).ok(`{"state": "TASK_FINISHED", "reason": null, "ended_at": "2000-01-01T00:01:00Z"}`)
		s.get("/v1/agents/a").ok(`{"available": {"cpus": 4}}`)
		s.unchanged(func() {
			s.patch(tasks+"/t", `{"state": "TASK_FINISHED"}`).is(200)
			s.patch(tasks+"/t", `{"state": "TASK_FAILED"}`).fails(409, "conflict", "final")
			s.patch(tasks+"/t", `{}`).fails(409, "conflict", "final")
			s.delete(tasks + "/t").is(204)
		})
	})
}

func TestDeleteTask(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:3")
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "count": 4, "resources": "cpus:1"}`).is(201)
		s.run()
		s.delete(tasks + "/t-0").is(204)
		for _, id := range []string{"t-1", "t-2", "t-3"} {
			s.delete(tasks + "/" + id + "?grace_seconds=10").is(204)
		}
		s.get(tasks).ok(`{"tasks": [
			{"state": "TASK_KILLED", "reason": "deleted"},
			{"state": "TASK_KILLING", "kill_at": "2000-01-01T00:00:10Z"},
			{"state": "TASK_KILLING"},
			{"state": "TASK_KILLED", "placed_at": null}]}`)
		s.get("/v1/agents/a").ok(`{"allocated": {"cpus": 2}}`)

		s.patch(tasks+"/t-1", `{"state": "TASK_RUNNING"}`).fails(409, "conflict")
		s.patch(tasks+"/t-1", `{"state": "TASK_FINISHED"}`).ok(`{"state": "TASK_FINISHED"}`)
		s.get(tasks + "/t-2?wait=1m&state=TASK_KILLING").took(10 * time.Second).ok(`{"state": "TASK_KILLED", "reason": "deleted"}`)
		s.get("/v1/agents/a").ok(`{"allocated": {}}`)
	})
}

func TestWaitOnATask(t *testing.T) {
	session(t, ticking, func(s *server) {
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "resources": "cpus:1"}`).is(201)
		for span, want := range map[string]time.Duration{"500ms": time.Second / 2, "2secs": 2 * time.Second, "1.5": 1500 * time.Millisecond, "1e1": 10 * time.Second} {
			s.get(tasks + "/t?wait=" + span).took(want).ok(`{"state": "TASK_PENDING"}`)
		}
		s.in(time.Second, func() { s.agent("a", "cpus:1") })
		s.get(tasks + "/t?wait=30s").took(time.Second).ok(`{"state": "TASK_STAGING"}`)
		s.get(tasks + "/t?wait=30s").took(0).ok(`{"state": "TASK_STAGING"}`)
		s.in(time.Second, func() { s.patch(tasks+"/t", `{"state": "TASK_RUNNING"}`).is(200) })
		s.get(tasks + "/t?wait=30s&state=staging").took(time.Second).ok(`{"state": "TASK_RUNNING"}`)
		s.get(tasks+"/none?wait=30s").took(0).fails(404, "not_found")
	})
}

func TestLease(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "resources": "cpus:1", "lease_seconds": 10}`).
			created(`{"tasks": [{"lease_seconds": 10, "lease_expires_at": "2000-01-01T00:00:10Z"}]}`)
		s.pass(9 * time.Second)
		s.patch(tasks+"/t", `{}`).ok(`{"lease_expires_at": "2000-01-01T00:00:19Z"}`)
		s.get(tasks + "/t?wait=31s").ok(`{"state": "TASK_PENDING", "lease_expires_at": "2000-01-01T00:00:50Z"}`)
		s.pass(9 * time.Second)
		s.get(tasks + "/t").ok(`{"state": "TASK_PENDING"}`)
		s.pass(time.Second)
		s.get(tasks + "/t").ok(`{"state": "TASK_LOST", "reason": "lease_expired", "ended_at": "2000-01-01T00:00:50Z", "lease_expires_at": null}`)
	})
}

func TestTinyLeaseIsStillALease(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "resources": "cpus:1", "lease_seconds": 1e-12}`).is(201)
		s.pass(time.Second)
		s.get(tasks + "/t").ok(`{"state": "TASK_LOST"}`)
	})
}

func TestFilterTasks(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:2")
		s.submitter("f", "eng/ml", "ops")
		s.submitter("g", "engine")
		s.post(tasks, `{"tasks": [
			{"id": "ended", "role": "ops", "resources": "cpus:1", "labels": {"team": "a:b"}},
			{"id": "placed", "role": "eng/ml", "resources": "cpus:1", "labels": {"team": "a:b", "tier": "1"}}]}`).is(201)
		s.post("/v1/frameworks/g/tasks", `{"id": "waiting", "resources": "cpus:9"}`).is(201)
		s.run()
		s.delete(tasks + "/ended").is(204)
		for query, want := range map[string][]string{
			"":                            {"ended", "placed", "waiting"},
			"state=TASK_PENDING":          {"waiting"},
			"state=killed,staging":        {"ended", "placed"},
			"state=killed&state=pending":  {"ended", "waiting"},
			"state=active":                {"placed", "waiting"},
			"active=true":                 {"placed", "waiting"},
			"active=false":                {"ended"},
			"role=eng":                    {"placed"},
			"agent=a":                     {"ended", "placed"},
			"agent=a&active=true":         {"placed"},
			"framework=g":                 {"waiting"},
			"label=team:a:b":              {"ended", "placed"},
			"label=team:a:b&label=tier:1": {"placed"},
			"label=team:a":                {},
		} {
			s.get("/v1/tasks?"+query).is(200).lists("tasks", want...)
		}
		s.get(tasks+"?active=true").is(200).lists("tasks", "placed")
	})
}

func TestExplainTask(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.agent("b", "cpus:4")
		s.submitter("f", "eng")
		s.post(tasks, `{"tasks": [{"id": "big", "resources": "cpus:5"}, {"id": "small", "resources": "cpus:1"}]}`).is(201)
		s.run()
		s.get(tasks + "/big/explain").ok(`{"reasons": [{"code": "too_large", "resource": "cpus", "agents": 2}]}`)
		s.get(tasks + "/small/explain").ok(`{"reasons": []}`)
	})
}
