package handlers_test

import (
	"fmt"
	"testing"
	"time"
)

func limitOf(seconds string) string { return `{"time_limit_seconds": ` + seconds + `}` }

func TestTimeLimitCountsFromPlacement(t *testing.T) {
	session(t, "--preemption_grace=10s", func(s *server) {
		s.agent("a", "cpus:3")
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "count": 2, "resources": "cpus:1", "time_limit_seconds": 90.5}`).
			created(`{"tasks": [{"time_limit_seconds": 90.5, "deadline_at": null}, {"time_limit_seconds": 90.5}]}`)
		s.post(tasks, `{"id": "u", "resources": "cpus:1"}`).is(201)
		s.pass(time.Hour)
		s.run()
		s.pass(time.Minute)
		s.restart()
		s.get(tasks + "/t-0?wait=5m&state=staging").took(30500 * time.Millisecond).
			ok(`{"state": "TASK_KILLING", "reason": "time_limit", "deadline_at": "2000-01-01T01:01:30.5Z", "kill_at": "2000-01-01T01:01:40.5Z"}`)
		s.get("/v1/agents/a").ok(`{"allocated": {"cpus": 3}}`)
		s.patch(tasks+"/t-0", `{"state": "TASK_FINISHED"}`).ok(`{"state": "TASK_FINISHED"}`)
		s.get(tasks + "/t-1?wait=5m&state=killing").took(10 * time.Second).ok(`{"state": "TASK_KILLED", "reason": "time_limit"}`)
		s.get(tasks + "/u").ok(`{"state": "TASK_STAGING", "time_limit_seconds": null, "deadline_at": null}`)
		s.get(snapshot).ok(`{"master/task_killed/source_master/reason_time_limit": 1, "allot/tasks/preempted": 0}`)
	})
}

func TestTimeLimitOnAnOffer(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:2")
		s.do("PUT", "/v1/agents/a/maintenance", `{"start": "2000-01-01T00:02:00Z"}`).is(200)
		s.framework("f", "eng")
		s.run()
		accept := func(limit int) *reply {
			return s.post("/v1/frameworks/f/accept",
				fmt.Sprintf(`{"offer_ids": [%q], "tasks": [{"id": "t", "resources": "cpus:1", "time_limit_seconds": %d}]}`, s.offer("f"), limit))
		}
		s.unchanged(func() {
			accept(91).invalid("tasks[0].time_limit_seconds", "maintenance window", "2000-01-01T00:02:00Z")
		})
		accept(90).ok(`{"tasks": [{"time_limit_seconds": 90, "deadline_at": "2000-01-01T00:01:30Z"}]}`)
		s.pass(89 * time.Second)
		events := s.events("f")
		events.next()
		s.pass(time.Second)
		events.next().has(`[{"update": {"state": "TASK_KILLING", "reason": "time_limit"}}]`)
	})
}

func TestRetryMatchesTheSubmittedOrThePresentLimit(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "eng")
		submit := func(limit int) *reply {
			return s.post(tasks, fmt.Sprintf(`{"id": "t", "resources": "cpus:1", "time_limit_seconds": %d}`, limit))
		}
		submit(60).is(201)
		submit(30).fails(409, "conflict", "other content")
		s.patch(tasks+"/t", limitOf("30")).is(200)
		submit(60).ok(`{"tasks": [{"time_limit_seconds": 30}]}`)
		submit(30).is(200)
		s.post(whatIf, `{"tasks": [{"framework_id": "f", "id": "t", "resources": "cpus:1", "time_limit_seconds": 60}]}`).is(200)
		s.post(whatIf, `{"tasks": [{"framework_id": "f", "id": "t", "resources": "cpus:1", "time_limit_seconds": 45}]}`).fails(409, "conflict")
	})
}

func TestOnlyAnAdminRaisesTheLimitOfAPlacedTask(t *testing.T) {
	secured(t, func(s *server) {
		const task = tasks + "/t"
		owner := func(body string) *reply { return s.do("PATCH", task, body, by("etl")) }
		owner(limitOf("60")).ok(`{"time_limit_seconds": 60, "deadline_at": null}`)
		owner(limitOf("600")).ok(`{"time_limit_seconds": 600}`)
		owner(limitOf("0")).ok(`{"time_limit_seconds": null}`)
		s.run()
		s.pass(time.Minute)
		owner(limitOf("600")).ok(`{"deadline_at": "2000-01-01T00:10:00Z"}`)
		owner(`{"state": "TASK_STARTING", "time_limit_seconds": 300}`).ok(`{"state": "TASK_STARTING", "deadline_at": "2000-01-01T00:05:00Z"}`)
		s.unchanged(func() {
			owner(limitOf("300")).is(200)
			owner(`{}`).is(200)
			s.unchecked(s.request("PATCH", task, limitOf("null"))).is(200)
			owner(`{"state": "TASK_RUNNING", "time_limit_seconds": 301}`).fails(403, "forbidden", "5m0s", "only an admin")
			owner(limitOf("0")).fails(403, "forbidden", "only an admin")
			owner(`{"if_state": "TASK_PENDING", "time_limit_seconds": 10}`).fails(409, "conflict", "TASK_STARTING")
		})
		s.patch(task, limitOf("3600")).ok(`{"deadline_at": "2000-01-01T01:00:00Z"}`)
		s.pass(10 * time.Minute)
		s.patch(task, limitOf("0")).ok(`{"state": "TASK_STARTING", "deadline_at": null}`)
		s.pass(time.Hour)
		s.get(task).ok(`{"state": "TASK_STARTING"}`)
	})
}

func TestLimitLoweredIntoThePastLeavesTheWholeGrace(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:1")
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "resources": "cpus:1"}`).is(201)
		s.run()
		s.pass(time.Hour)
		s.patch(tasks+"/t", limitOf("60")).ok(`{"deadline_at": "2000-01-01T00:01:00Z"}`)
		s.get(tasks + "/t?wait=1m&state=staging").took(0).ok(`{"state": "TASK_KILLING", "reason": "time_limit", "kill_at": "2000-01-01T01:00:30Z"}`)
		s.patch(tasks+"/t", limitOf("7200")).fails(409, "conflict", "being killed")
		s.pass(30 * time.Second)
		s.patch(tasks+"/t", limitOf("7200")).fails(409, "conflict", "final")
	})
}

func TestBadTimeLimits(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:1")
		s.framework("g", "eng")
		s.run()
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "resources": "cpus:1", "time_limit_seconds": 31536000}`).is(201)
		s.post(tasks, `{"id": "u", "resources": "cpus:1", "time_limit_seconds": 0.001}`).is(201)
		s.unchanged(func() {
			for value, cause := range map[string]string{
				"0": "leave it out for no limit", "-1": "at least 0.001 seconds, not -1", "1e-12": "at least 0.001", "31536001": "365 days", "1e300": "365 days",
				"1e999": "too large", `"1h"`: "must be a number", `"60"`: "must be a number", "true": "must be a number", "[60]": "must be a number",
			} {
				task := `"id": "new", "resources": "cpus:1", "time_limit_seconds": ` + value
				s.post(tasks, `{`+task+`}`).invalid("time_limit_seconds", cause)
				s.post(tasks, `{"tasks": [{"resources": "cpus:1"}, {`+task+`}]}`).invalid("tasks[1].time_limit_seconds", cause)
				s.post("/v1/frameworks/g/accept", `{"offer_ids": ["`+s.offer("g")+`"], "tasks": [{`+task+`}]}`).invalid("tasks[0].time_limit_seconds", cause)
				s.post(whatIf, `{"tasks": [{"framework_id": "f", `+task+`}]}`).invalid("tasks[0].time_limit_seconds", cause)
				if value != "0" {
					s.patch(tasks+"/t", limitOf(value)).invalid("time_limit_seconds", cause)
				}
			}
			s.post(tasks, `{"time_limit_seconds": 60, "tasks": [{"resources": "cpus:1"}]}`).invalid("tasks", "in each task")
		})
	})
}
