package handlers_test

import (
	"strings"
	"testing"
	"time"
)

// The store names each remedy as a value. Allot's routes and Mesos's have their own words for it.
func TestRemediesAreWordedForTheRoute(t *testing.T) {
	session(t, "", func(s *server) {
		s.post("/v1/agents", `{"id": "a", "resources": "cpus:4"}`).is(201)
		s.post("/v1/agents", `{"id": "a", "resources": "cpus:5"}`).
			fails(409, "conflict", `the agent "a" is already registered with other content in "resources"; change it with PATCH, or delete it first`)
		s.post("/v1/frameworks", `{"id": "o", "name": "one"}`).is(201)
		s.post("/v1/frameworks", `{"id": "o", "name": "other"}`).
			fails(409, "conflict", `the framework "o" is already registered with other content in "name"; change it with PATCH, or delete it first`)
		s.post("/v1/frameworks/o/tasks", `{"resources": "cpus:1"}`).
			fails(409, "conflict", `the framework "o" launches tasks by accepting offers; to submit them instead, PATCH it with {"mode": "tasks"}`)
		s.delete("/v1/frameworks/o").is(204)

		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "resources": "cpus:2"}`).is(201)
		s.run()
		const overCapacity = "guarantees would add up to 9 cpus, but the cluster has 4; add agents first, or add "
		const overLimit = `the role "eng" already uses 2 cpus, more than the limit of 1; end some tasks, or add `
		s.post("/v1/quotas", `{"role": "eng", "guarantees": "cpus:9"}`).fails(409, "over_capacity", overCapacity+"?force=true")
		s.post("/v1/quotas", `{"role": "eng", "limits": "cpus:1"}`).fails(409, "conflict", overLimit+"?force=true, which ends none")
		s.post("/quota", `{"role": "eng", "guarantee": "cpus:9"}`).is(409).shows(overCapacity + `"force": true`)
		s.post("/quota", `{"role": "eng", "guarantee": "cpus:1"}`).is(400).shows(overLimit + `"force": true, which ends none`)
	})
}

// Whichever field of a registration differs, PATCH can change it, and back again.
func TestPatchMendsEveryConflictOfARegistration(t *testing.T) {
	for _, c := range []struct{ list, base, field, without string }{
		{"agents", `"resources": "cpus:4"`, `"hostname": "h"`, `"hostname": "x"`},
		{"agents", `"resources": "cpus:4"`, `"reserved": {"eng": "cpus:1"}`, `"reserved": {}`},
		{"agents", `"resources": "cpus:4"`, `"attributes": {"rack": "1"}`, `"attributes": {}`},
		{"agents", `"resources": "cpus:4"`, `"domain": {"region": "eu"}`, `"domain": null`},
		{"agents", `"resources": "cpus:4"`, `"heartbeat_timeout_seconds": 5`, `"heartbeat_timeout_seconds": 0`},
		{"frameworks", `"name": "n"`, `"user": "ana"`, `"user": ""`},
		{"frameworks", `"name": "n"`, `"roles": ["eng"]`, `"roles": ["*"]`},
		{"frameworks", `"name": "n"`, `"mode": "tasks"`, `"mode": "offers"`},
		{"frameworks", `"name": "n"`, `"suppressed_roles": ["*"]`, `"suppressed_roles": []`},
		{"frameworks", `"name": "n"`, `"capabilities": ["GPU_RESOURCES"]`, `"capabilities": []`},
		{"frameworks", `"name": "n"`, `"constraints": [{"attribute": "a", "op": "exists"}]`, `"constraints": []`},
		{"frameworks", `"name": "n"`, `"min_allocatable_resources": "cpus:2"`, `"min_allocatable_resources": null`},
		{"frameworks", `"name": "n"`, `"heartbeat_timeout_seconds": 5`, `"heartbeat_timeout_seconds": 0`},
	} {
		session(t, "", func(s *server) {
			list, wanted := "/v1/"+c.list, `{"id": "x", `+c.base+`, `+c.field+`}`
			before := s.post(list, `{"id": "x", `+c.base+`}`).is(201)
			name, _, _ := strings.Cut(c.field, ":")
			s.post(list, wanted).fails(409, "conflict", "PATCH", "in "+name)
			s.patch(list+"/x", "{"+c.field+"}").is(200)
			s.post(list, wanted).is(200)
			if after := s.patch(list+"/x", "{"+c.without+"}").is(200); string(after.body) != string(before.body) {
				t.Errorf("after %s: got %s, want %s", c.without, after.body, before.body)
			}
		})
	}
}

func TestPatchedFieldsTakeEffect(t *testing.T) {
	session(t, "--require_agent_domain", func(s *server) {
		s.post("/v1/agents", `{"id": "a", "resources": "cpus:1", "domain": {"region": "eu"}}`).is(201)
		s.patch("/v1/agents/a", `{"domain": null}`).invalid("domain", "require_agent_domain")
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "resources": "cpus:0.5", "constraints": [{"attribute": "zone", "op": "in", "values": ["z"]},
			{"attribute": "hostname", "op": "in", "values": ["h"]}]}`).is(201)
		s.post("/v1/frameworks", `{"id": "o", "name": "o", "min_allocatable_resources": "cpus:2"}`).is(201)
		s.run()
		s.patch("/v1/agents/a", `{"domain": {"region": "eu", "zone": "z"}, "hostname": "h"}`).is(200)
		s.run()
		s.get(tasks + "/t").ok(`{"hostname": "h"}`)
		s.offers("o").lists("offers")
		s.patch("/v1/frameworks/o", `{"min_allocatable_resources": null, "name": "new"}`).ok(`{"name": "new"}`)
		s.run()
		s.offer("o")

		for path, alive := range map[string]string{"/v1/agents/a": "reachable", "/v1/frameworks/f": "active"} {
			is := func(value string) string { return `{"` + alive + `": ` + value + `}` }
			s.patch(path, `{"heartbeat_timeout_seconds": 5}`).is(200)
			s.patch(path, `{"heartbeat_timeout_seconds": 0}`).is(200)
			s.pass(6 * time.Second)
			s.get(path).ok(is("true"))
			s.patch(path, `{"heartbeat_timeout_seconds": 5}`).is(200)
			s.pass(6 * time.Second)
			s.get(path).ok(is("false"))
			s.patch(path, `{"heartbeat_timeout_seconds": 0}`).ok(is("true"))
		}
	})
}

func TestTheOtherRemediesWork(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.framework("f", "eng")
		refusedUntil := func(call func() *reply, remedy func() *reply) {
			t.Helper()
			call().is(409)
			if mended, again := remedy(), call(); mended.status >= 300 || again.status >= 300 {
				t.Errorf("%s, then %s: %s %s", mended.call, again.call, mended.body, again.body)
			}
		}
		do := func(method, target, body string) func() *reply {
			return func() *reply { return s.do(method, target, body) }
		}
		refusedUntil(do("POST", tasks, `{"id": "t", "resources": "cpus:2"}`), do("PATCH", "/v1/frameworks/f", `{"mode": "tasks"}`))
		s.run()
		refusedUntil(do("POST", "/v1/quotas", `{"role": "ops", "guarantees": "cpus:5"}`), do("POST", "/v1/agents", `{"resources": "cpus:1"}`))
		refusedUntil(do("POST", "/v1/quotas", `{"role": "ops", "guarantees": "cpus:9"}`), do("POST", "/v1/quotas?force=true", `{"role": "ops", "guarantees": "cpus:9"}`))
		refusedUntil(do("POST", "/v1/quotas", `{"role": "eng", "limits": "cpus:1"}`), do("DELETE", tasks+"/t", ""))
		s.post(tasks, `{"id": "u", "resources": "cpus:2"}`).is(201)
		refusedUntil(do("PATCH", "/v1/frameworks/f", `{"roles": ["ops"]}`), do("DELETE", tasks+"/u", ""))
		s.post("/v1/agents/a/reserve", `{"role": "ops", "resources": "cpus:3"}`).is(200)
		refusedUntil(do("PATCH", "/v1/agents/a", `{"resources": "cpus:2"}`), do("POST", "/v1/agents/a/unreserve", `{"role": "ops", "resources": "cpus:3"}`))
		refusedUntil(do("POST", "/v1/agents", `{"id": "a", "resources": "cpus:7"}`), do("DELETE", "/v1/agents/a", ""))
		refusedUntil(do("POST", "/v1/frameworks", `{"id": "f", "name": "other"}`), do("DELETE", "/v1/frameworks/f", ""))
	})
}

func TestRefusalsAboutATaskGiveTheCause(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "eng")
		const base = `{"id": "t", "resources": "cpus:1", "lease_seconds": 2`
		s.post(tasks, base+"}").is(201)
		s.post(tasks, `{"id": "t", "resources": "cpus:2", "lease_seconds": 2}`).fails(409, "conflict", `in "resources"`)
		s.post(tasks, `{"id": "t", "resources": "cpus:1"}`).fails(409, "conflict", `in "lease_seconds"`)
		for _, field := range []string{`"priority": 1`, `"preemptible": true`, `"time_limit_seconds": 9`, `"labels": {"a": "b"}`} {
			name, _, _ := strings.Cut(field, ":")
			s.post(tasks, base+", "+field+"}").fails(409, "conflict", "in "+name)
		}
		s.pass(3 * time.Second)
		for _, renewal := range []string{`{}`, `{"state": "TASK_RUNNING", "if_state": "TASK_STAGING"}`} {
			s.patch(tasks+"/t", renewal).fails(409, "conflict", "TASK_LOST (lease_expired)")
		}
	})
}
