package handlers_test

import (
	"fmt"
	"strings"
	"testing"
)

// badInput is a body or a query, with the field that its refusal names and words that it has.
type badInput struct{ input, field, words string }

// refusing plays calls that must all be refused against a server with the agent a and the task t of the framework f.
func refusing(t *testing.T, calls func(s *server)) {
	t.Helper()
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "resources": "cpus:1"}`).is(201)
		s.unchanged(func() { calls(s) })
	})
}

func refusesBodies(t *testing.T, method, target string, bodies []badInput) {
	t.Helper()
	refusing(t, func(s *server) {
		for _, c := range bodies {
			r := s.do(method, target, c.input)
			r.call += " " + c.input[:min(len(c.input), 200)]
			r.invalid(c.field, c.words)
		}
	})
}

// many returns an array of n copies of a member.
func many(n int, member string) string { return "[" + strings.Repeat(member+",", n-1) + member + "]" }

func TestBadJSON(t *testing.T) {
	refusesBodies(t, "POST", "/v1/weights", []badInput{
		{`{"role": "a", "weight": 1`, "body", "not valid JSON"},
		{`{"role": "a", "weight": 1} {}`, "body", "not valid JSON"},
		{`[{"role": "a", "weight": 1},]`, "body", "not valid JSON"},
		{`[{"role": "a", "weight": 1}`, "body", "not valid JSON"},
		{`role=a&weight=1`, "body", "not valid JSON"},
		{"{\"role\": \"\xff\", \"weight\": 1}", "body", "UTF-8"},
		{`{"role": "a", "weight": NaN}`, "body", "not valid JSON"},
		{`"a"`, "body", "must be an object"},
		{`[7]`, "[0]", "must be an object"},
		{strings.Repeat("[", 50_000), "body", "32 levels"},
		{`{"role": "a", "role": "b", "weight": 1}`, "role", "twice"},
		{`{"Role": "a", "weight": 1}`, "Role", "the fields are role, weight"},
		{`{"` + strings.Repeat("x", 10_000) + `": 1}`, strings.Repeat("x", 128), "not a field"},
		{`{"7": 1}`, "7", "not a field"},
		{`{"role": 7, "weight": 1}`, "role", "must be a string"},
		{`{"role": "a", "weight": null}`, "weight", "is required"},
		{`{"role": "a", "weight": "2"}`, "weight", "must be a number"},
		{`{"role": "a", "weight": 1e999}`, "weight", "too large"},
		{`[{"role": "a", "weight": 1}, {"role": "b"}]`, "[1].weight", "is required"},
		{`[{"role": "a", "weight": 1}, {"role": "a", "weight": 2}]`, "[1].role", "twice"},
	})
}

func TestEveryMissingFieldIsNamed(t *testing.T) {
	refusing(t, func(s *server) {
		for _, body := range []string{``, `null`, `{}`, "\uFEFF{}"} {
			s.post("/v1/weights", body).is(400).
				has(`{"errors": [{"field": "role", "message": "is required"}, {"field": "weight", "message": "is required"}]}`)
		}
	})
}

func TestBadAgents(t *testing.T) {
	refusesBodies(t, "POST", "/v1/agents", []badInput{
		{`{"resources": null}`, "resources", "is required"},
		{`{"resources": {}}`, "resources", "at least one"},
		{`{"resources": 4}`, "resources", "such as"},
		{`{"resources": "cpus=4"}`, "resources", "cpus=4"},
		{`{"resources": {"cpu": 4}}`, "resources.cpu", `"cpus"`},
		{`{"resources": {"memory": 4}}`, "resources.memory", `"mem"`},
		{`{"resources": "GPUs:1"}`, "resources.GPUs", `"gpus"`},
		{`{"resources": {"cpus": null}}`, "resources.cpus", "must be a number"},
		{`{"resources": {"cpus": {"value": 1}}}`, "resources.cpus", "must be a number"},
		{`{"resources": {"cpus": 1, "cpus": 2}}`, "resources.cpus", "twice"},
		{`{"resources": {"cpus": "4GB"}}`, "resources.cpus", "unit"},
		{`{"resources": {"gpus": 0.5}}`, "resources.gpus", "whole"},
		{`{"resources": {"ports": [80, 81]}}`, "resources.ports", "[80-90]"},
		{`{"resources": {"ports": 2}}`, "resources.ports", "ranges"},
		{`{"resources": [{"name": "cpus", "type": "SCALAR", "scalar": {"value": true}}]}`, "resources[0].scalar.value", "must be a number"},
		{`{"resources": [{"name": "cpus", "value": 1}]}`, "resources[0].value", "not a field"},
		{`{"resources": "cpus:1", "reserved": {"eng": "cpus:2"}}`, "reserved.eng", "whole amount"},
		{`{"resources": "cpus:1", "reserved": {"eng": {"cpus": -1}}}`, "reserved.eng.cpus", "negative"},
		{`{"resources": "cpus:1", "reserved": {"2024": 1}}`, "reserved.2024", "such as"},
		{`{"resources": "cpus:1", "reserved": {"*": "cpus:1"}}`, "reserved", `"*"`},
		{`{"resources": "cpus:1", "reserved": {"": "cpus:1"}}`, "reserved", "role"},
		{`{"resources": "cpus:1", "reserved": []}`, "reserved", "must be an object"},
		{`{"resources": "cpus(a):1", "reserved": {"a": "cpus:1"}}`, "reserved", "one place"},
		{`{"resources": "cpus:1", "id": ""}`, "id", "1 to 255"},
		{`{"resources": "cpus:1", "id": "a/b"}`, "id", "letters"},
		{`{"resources": "cpus:1", "id": ".."}`, "id", "dots"},
		{`{"resources": "cpus:1", "id": "` + strings.Repeat("x", 256) + `"}`, "id", "255"},
		{`{"resources": "cpus:1", "attributes": ["rack"]}`, "attributes", "must be an object"},
		{`{"resources": "cpus:1", "attributes": {"rack": null}}`, "attributes.rack", "must be a string"},
		{`{"resources": "cpus:1", "attributes": {"rack": {"row": 1}}}`, "attributes.rack", "must be a string"},
		{`{"resources": "cpus:1", "attributes": {"rack": [1]}}`, "attributes.rack", "must be a string"},
		{`{"resources": "cpus:1", "attributes": "rack:1;rack:2"}`, "attributes", "twice"},
		{`{"resources": "cpus:1", "domain": "eu/z"}`, "domain", "must be an object"},
		{`{"resources": "cpus:1", "domain": {"zone": "z"}}`, "domain.region", "is required"},
		{`[{"resources": "cpus:1"}, null]`, "[1].resources", "is required"},
		{`[{"resources": "cpus:1"}, {"resources": {"mem": "lots"}}]`, "[1].resources.mem", "not a number"},
	})
	refusesBodies(t, "PATCH", "/v1/agents/a", []badInput{
		{`{"active": "no"}`, "active", "true or false"},
		{`{"id": "h"}`, "id", "the fields are active, resources"},
		{`{"hostname": ""}`, "hostname", ""},
		{`{"domain": {"zone": "z"}}`, "domain.region", "required"},
		{`{"heartbeat_timeout_seconds": -1}`, "heartbeat_timeout_seconds", ""},
		{`{"reserved": {"eng": "cpus:5"}}`, "reserved.eng", "cpus"},
		{`[]`, "body", "must be an object"},
	})
}

func TestBadQuotas(t *testing.T) {
	refusesBodies(t, "POST", "/v1/quotas", []badInput{
		{`{"role": "a", "guarantee": "cpus:1"}`, "guarantee", "guarantees"},
		{`{"role": "a", "guarantees": "cpus:2", "limits": "cpus:1"}`, "guarantees.cpus", "above"},
		{`{"role": "a", "limits": {"ports": "[1-2]"}}`, "limits.ports", ""},
		{`[{"role": "a"}, {"role": "-b"}]`, "[1].role", "-b"},
	})
}

func TestBadFrameworks(t *testing.T) {
	const rule = `{"attribute": "rack", "op": "exists"}`
	refusesBodies(t, "POST", "/v1/frameworks", []badInput{
		{`{"id": "g"}`, "name", "is required"},
		{`{"name": "g", "roles": "eng"}`, "roles", "must be an array"},
		{`{"name": "g", "roles": {"eng": 1}}`, "roles", "must be an array"},
		{`{"name": "g", "roles": []}`, "roles", "1 to"},
		{`{"name": "g", "roles": ["a", 7]}`, "roles[1]", "must be a string"},
		{`{"name": "g", "roles": ["a", "a"]}`, "roles[1]", "twice"},
		{`{"name": "g", "roles": ` + many(100_001, `"a"`) + `}`, "roles", "100000"},
		{`{"name": "g", "suppressed_roles": ["a"]}`, "suppressed_roles[0]", "not one of"},
		{`{"name": "g", "mode": "push"}`, "mode", `"tasks"`},
		{`{"name": "g", "capabilities": ["GPUS"]}`, "capabilities[0]", "GPU_RESOURCES"},
		{`{"name": "g", "constraints": ` + rule + `}`, "constraints", "must be an array"},
		{`{"name": "g", "constraints": [null]}`, "constraints[0]", "attribute"},
		{`{"name": "g", "constraints": [{"attribute": "a", "op": "like"}]}`, "constraints[0]", "not_in"},
		{`{"name": "g", "constraints": [{"attribute": "a", "op": "in", "value": "x"}]}`, "constraints[0].value", "values"},
		{`{"name": "g", "constraints": [{"attribute": "a", "op": "matches", "values": ["("]}]}`, "constraints[0]", "missing closing )"},
		{`{"name": "g", "constraints": ` + many(65, rule) + `}`, "constraints", "64"},
		{`{"name": "g", "min_allocatable_resources": "cpu:1"}`, "min_allocatable_resources.cpu", `"cpus"`},
	})
}

func TestBadAnswersToOffers(t *testing.T) {
	refusesBodies(t, "POST", "/v1/frameworks/f/accept", []badInput{
		{`{}`, "offer_ids", "is required"},
		{`{"offer_ids": []}`, "offer_ids", "at least 1"},
		{`{"offer_ids": ["o"], "tasks": [{"resources": "cpus:1"}]}`, "tasks[0].id", "is required"},
		{`{"offer_ids": ["o"], "tasks": [{"id": "u"}]}`, "tasks[0].resources", "is required"},
		{`{"offer_ids": ["o"], "tasks": [{"id": "u", "resources": "cpus:1", "count": 2}]}`, "tasks[0].count", "not a field"},
	})
	refusesBodies(t, "POST", "/v1/frameworks/f/decline", []badInput{
		{`{"offer_ids": "o"}`, "offer_ids", "must be an array"},
		{`{"offer_ids": ["o"], "refuse_seconds": -1}`, "refuse_seconds", "at least 0"},
		{`{"offer_ids": ["o"], "refuse_seconds": "5s"}`, "refuse_seconds", "must be a number"},
	})
}

func TestBadTasks(t *testing.T) {
	refusesBodies(t, "POST", tasks, []badInput{
		{`{}`, "resources", "is required"},
		{`[{"resources": "cpus:1"}]`, "body", "must be an object"},
		{`{"resources": "cpus:0"}`, "resources", "at least one"},
		{`{"resources": "gpus:1.5"}`, "resources.gpus", "whole"},
		{`{"resources": "cpus:1", "program": "ls"}`, "program", "lease_seconds, command, after, requeue, count, tasks, gang"},
		{`{"resources": "cpus:1", "role": "ops"}`, "role", `"eng"`},
		{`{"resources": "cpus:1", "reserved": {"ops": "cpus:1"}}`, "reserved.ops", "its own"},
		{`{"resources": "cpus:1", "count": 0}`, "count", "at least 1"},
		{`{"resources": "cpus:1", "count": 100001}`, "count", "at most 100000"},
		{`{"resources": "cpus:1", "count": 1.5}`, "count", "whole number"},
		{`{"resources": "cpus:1", "count": 99999999999999999999}`, "count", "too large"},
		{`{"resources": "cpus:1", "count": 2, "id": ""}`, "id", "1 to 255"},
		{`{"resources": "cpus:1", "count": 2, "id": ".."}`, "id", "dots"},
		{`{"resources": "cpus:1", "priority": 3000000000}`, "priority", "too large"},
		{`{"resources": "cpus:1", "priority": "high"}`, "priority", "whole number"},
		{`{"resources": "cpus:1", "lease_seconds": -1}`, "lease_seconds", "at least 0"},
		{`{"resources": "cpus:1", "lease_seconds": 1e300}`, "lease_seconds", "at most"},
		{`{"resources": "cpus:1", "gang": 1}`, "gang", "true or false"},
		{`{"tasks": [{"resources": "cpus:1"}, {"resources": "cpus:1", "priority": 1}], "gang": true}`, "gang", "priority"},
		{`{"tasks": []}`, "tasks", "at least 1"},
		{`{"tasks": [{"resources": "cpus:1"}], "priority": 1}`, "tasks", `only "gang"`},
		{`{"tasks": [{"resources": "cpus:1"}, {"resources": "cpus:1", "id": "a b"}]}`, "tasks[1].id", "letters"},
	})
	refusesBodies(t, "PATCH", tasks+"/t", []badInput{
		{`{"state": "done"}`, "state", "TASK_FINISHED"},
		{`{"state": "TASK_KILLING"}`, "state", "TASK_KILLED"},
		{`{"if_state": "done"}`, "if_state", "TASK_PENDING"},
	})
}

func TestBadQueries(t *testing.T) {
	refusing(t, func(s *server) {
		for _, c := range []badInput{
			{"/v1/agents?limit=0", "limit", "1 to 10000"},
			{"/v1/agents?limit=10001", "limit", "1 to 10000"},
			{"/v1/agents?limit=ten", "limit", "whole number"},
			{"/v1/agents?limit=1&limit=2", "limit", "twice"},
			{"/v1/agents?limt=1", "limt", "limit, after"},
			{"/v1/agents?after=%zz", "query", "%zz"},
			{"/v1/agents?=1", "query", "limit, after"},
			{"/v1/frameworks?completed=maybe", "completed", "true or false"},
			{"/v1/frameworks/f/offers?after=yesterday", "after", "id of an offer"},
			{"/v1/frameworks/f/offers?wait=soon", "wait", "30s"},
			{"/v1/frameworks/f/offers?wait=-1", "wait", `"-1"`},
			{"/v1/frameworks/f/offers?wait=NaN", "wait", `"NaN"`},
			{"/v1/frameworks/f/offers?wait=6m", "wait", "at most 300 seconds"},
			{"/v1/frameworks/f/offers?wait=1e300", "wait", "at most 300 seconds"},
			{"/v1/tasks?state=done", "state", "TASK_FINISHED"},
			{"/v1/tasks?state=TASK_PENDING&active=false", "active", `"state"`},
			{"/v1/tasks?label=team", "label", "KEY:VALUE"},
			{"/v1/tasks?role=a//b", "role", "slash"},
			{tasks + "?framework=g", "framework", "not a parameter"},
			{snapshot + "?timeout=soon", "timeout", "length of time"},
		} {
			s.get(c.input).invalid(c.field, c.words)
		}
		s.delete(tasks + "/t?grace_seconds=-1").invalid("grace_seconds")
		s.delete(tasks+"/t?grace=10").invalid("grace", "grace_seconds")
	})
}

func TestOddPaths(t *testing.T) {
	refusing(t, func(s *server) {
		for _, path := range []string{
			"/v2/agents", "/v1/agents/a/", "/v1//agents", "/v1/agents/..", "/v1/agents/a%2Freserve", "/v1/agents/" + strings.Repeat("x", 10_000),
			"/v1/agents/%ff", "/v1/frameworks//tasks", "/v1/frameworks//tasks/t", "/v1/tasks?framework=g", tasks + "/u/explain",
			"/v1/frameworks/g/offers", "/v1/frameworks/g/events", "/v1/frameworks/g/tasks", "/v1/frameworks/g/explain",
		} {
			s.get(path).fails(404, "not_found")
		}
		for _, role := range []string{"", "a//b", "a/", "..", "a%20b"} {
			s.get("/v1/roles/" + role).invalid("role")
			s.delete("/v1/quotas/" + role).invalid("role")
		}
	})
}

func TestWrongMethodListsTheRightOnes(t *testing.T) {
	refusing(t, func(s *server) {
		s.do("PUT", "/v1/agents/a", `{}`).fails(405, "method_not_allowed").withHeader("Allow", "GET, HEAD, PATCH, DELETE")
		s.get("/v1/allocator/run").fails(405, "method_not_allowed", "POST").withHeader("Allow", "POST")
		s.do("BREW", "/health", "").fails(405, "method_not_allowed").withHeader("Allow", "GET, HEAD")
		s.do("BREW", "/coffee", "").fails(404, "not_found")
	})
}

func TestBodyTooLarge(t *testing.T) {
	refusing(t, func(s *server) {
		body := strings.Repeat(" ", 32<<20+1)
		s.post("/v1/agents", body).fails(413, "too_large", "32 MiB")
		chunked := s.request("POST", "/v1/agents", body)
		chunked.ContentLength = -1
		s.unchecked(chunked).fails(413, "too_large")
	})
}

func TestTooManyDifferentPatterns(t *testing.T) {
	list := func(count int) string {
		each := make([]string, count)
		for i := range each {
			each[i] = fmt.Sprintf(`{"resources": "cpus:1", "constraints": [{"attribute": "id", "op": "matches", "values": ["a%d.*"]}]}`, i)
		}
		return `{"tasks": [` + strings.Join(each, ",") + `]}`
	}
	session(t, "--allocation_interval=0", func(s *server) {
		s.post("/v1/frameworks", `{"id": "f", "name": "f", "mode": "tasks"}`).is(201)
		s.post(tasks, list(1001)).fails(400, "invalid", "tasks[1000].constraints[0]: is past the limit of 1000 different")
		s.post(tasks, list(1000)).is(201)
	})
}
