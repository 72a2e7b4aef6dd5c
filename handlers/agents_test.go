package handlers_test

import "testing"

func TestRegisterAgent(t *testing.T) {
	session(t, "", func(s *server) {
		const agent = `{
			"id": "a1", "hostname": "one.example", "resources": {"cpus": 4, "mem": 4096, "gpus": 2}, "reserved": {"eng": {"cpus": 2}},
			"attributes": {"rack": "r1"}, "domain": {"region": "eu", "zone": "eu-1"}}`
		s.post("/v1/agents", agent).created(agent)
		s.get("/v1/agents/a1").ok(agent).has(`{
			"active": true, "reachable": true, "allocated": {}, "offered": {}, "available": {"cpus": 4, "mem": 4096, "gpus": 2},
			"gpus_available": [1, 1], "registered_at": "2000-01-01T00:00:00Z"}`)

		id := s.post("/v1/agents", `{"resources": "cpus:1"}`).created(`{"reserved": {}, "attributes": {}, "domain": null}`).text("id")
		s.get("/v1/agents/" + id).ok(`{"hostname": "` + id + `"}`)
	})
}

func TestResourcesInEveryForm(t *testing.T) {
	session(t, "", func(s *server) {
		for _, form := range []string{
			`{"cpus": 4, "mem": 16384, "disk": 0, "ports": "[80-89]", "licences": ["b", "a"]}, "reserved": {"eng": {"cpus": 1}}`,
			`{"cpus": "4", "mem": "16GB", "ports": "[85-89, 80-84]", "licences": ["a", "b"]}, "reserved": {"eng": "cpus:1"}`,
			`"cpus:3;cpus(eng):1;mem:16Gi;ports:[80-89];licences:{a,b}"`,
			`[{"name": "cpus", "type": "SCALAR", "scalar": {"value": 3}},
			  {"name": "cpus", "type": "SCALAR", "scalar": {"value": 1}, "role": "eng"},
			  {"name": "mem", "type": "SCALAR", "scalar": {"value": "16GiB"}},
			  {"name": "ports", "type": "RANGES", "ranges": {"range": [{"begin": 80, "end": 89}]}},
			  {"name": "licences", "type": "SET", "set": {"item": ["a", "b"]}}]`,
		} {
			s.post("/v1/agents", `{"resources": `+form+`}`).
				created(`{"resources": {"cpus": 4, "mem": 16384, "ports": "[80-89]", "licences": ["a", "b"]}, "reserved": {"eng": {"cpus": 1}}}`)
		}
	})
}

func TestAttributesAreText(t *testing.T) {
	session(t, "", func(s *server) {
		for _, form := range []string{`{"floor": 3, "ssd": true}`, `"floor:3; ssd:true"`} {
			s.post("/v1/agents", `{"resources": "cpus:1", "attributes": `+form+`}`).created(`{"attributes": {"floor": "3", "ssd": "true"}}`)
		}
	})
}

func TestRegisterManyAgentsOrNone(t *testing.T) {
	session(t, "", func(s *server) {
		const both = `[{"id": "b", "resources": "cpus:1"}, {"id": "a", "resources": "cpus:2"}]`
		s.post("/v1/agents", both).is(201).lists("agents", "b", "a")
		s.unchanged(func() {
			s.post("/v1/agents", both).is(200).lists("agents", "b", "a")
			s.post("/v1/agents", `[]`).ok(`{"agents": []}`)
			s.post("/v1/agents", `[{"id": "c", "resources": "cpus:1"}, {"id": "a", "resources": "cpus:9"}]`).fails(409, "conflict", `"a"`)
			s.post("/v1/agents", `[{"id": "c", "resources": "cpus:1"}, {"id": "c", "resources": "cpus:1"}]`).invalid("[1].id", "twice")
		})
	})
}

func TestRetriedAgentIsReturnedAsItStands(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.patch("/v1/agents/a", `{"resources": "cpus:8"}`).is(200)
		s.post("/v1/agents", `{"id": "a", "resources": {"cpus": 4}}`).ok(`{"resources": {"cpus": 8}}`)
		s.post("/v1/agents", `{"id": "a", "resources": {"cpus": 5}}`).fails(409, "conflict", "PATCH")
	})
}

func TestAgentAccountsForItsResources(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4;mem:1024")
		s.framework("f", "eng")
		s.launch("f", "t", "cpus:1")
		s.get("/v1/agents/a").ok(`{"allocated": {"cpus": 1}, "offered": {}, "available": {"cpus": 3, "mem": 1024}}`)
		s.run()
		s.get("/v1/agents/a").ok(`{"allocated": {"cpus": 1}, "offered": {"cpus": 3, "mem": 1024}, "available": {}}`)
	})
}

func TestInactiveAgentKeepsTasksAndTakesNoGrants(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.framework("f", "eng")
		s.launch("f", "t", "cpus:1")
		s.patch("/v1/agents/a", `{"active": false}`).ok(`{"active": false, "allocated": {"cpus": 1}}`)
		s.run().has(`{"offers": 0}`)
		s.patch("/v1/agents/a", `{"active": true}`).ok(`{"active": true}`)
		s.run().has(`{"offers": 1}`)
	})
}

func TestResizeAgent(t *testing.T) {
	session(t, "", func(s *server) {
		s.post("/v1/agents", `{"id": "a", "resources": "cpus:6;cpus(ops):2", "attributes": {"rack": "r1"}}`).is(201)
		s.framework("f", "eng")
		s.launch("f", "t", "cpus:3")
		s.unchanged(func() {
			s.patch("/v1/agents/a", `{"active": false, "resources": "cpus:4"}`).fails(409, "conflict", "cpus:3")
			s.patch("/v1/agents/a", `{"resources": "mem:64"}`).fails(409, "conflict", `"ops"`)
		})
		s.patch("/v1/agents/a", `{"resources": "cpus:5"}`).ok(`{"resources": {"cpus": 5}, "reserved": {"ops": {"cpus": 2}}, "attributes": {"rack": "r1"}}`)
		s.patch("/v1/agents/a", `{"resources": "cpus:3", "reserved": {}, "attributes": {}}`).ok(`{"resources": {"cpus": 3}, "reserved": {}, "attributes": {}}`)
	})
}

func TestRemovedAgentLosesItsTasks(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.framework("f", "eng")
		s.launch("f", "t", "cpus:1")
		s.delete("/v1/agents/a").is(204)
		s.get("/v1/frameworks/f/tasks/t").ok(`{"state": "TASK_LOST", "reason": "agent_removed"}`)
		s.get("/v1/agents/a").fails(404, "not_found", `"a"`)
		s.delete("/v1/agents/a").fails(404, "not_found")
	})
}

func TestReserveAndUnreserve(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.post("/v1/agents/a/reserve", `{"role": "eng", "resources": {"cpus": 3}}`).ok(`{"resources": {"cpus": 4}, "reserved": {"eng": {"cpus": 3}}}`)
		s.unchanged(func() {
			s.post("/v1/agents/a/reserve", `{"role": "ops", "resources": {"cpus": 2}}`).fails(409, "conflict", "short of cpus:1")
			s.post("/v1/agents/a/unreserve", `{"role": "ops", "resources": {"cpus": 1}}`).fails(409, "conflict")
		})
		s.post("/v1/agents/a/unreserve", `{"role": "eng", "resources": "cpus:1"}`).ok(`{"reserved": {"eng": {"cpus": 2}}}`)
		s.framework("f", "ops")
		s.run()
		s.offers("f").has(`{"offers": [{"resources": {"cpus": 2}, "reserved": {}}]}`)
		s.framework("g", "eng/ml")
		s.run()
		s.offers("g").has(`{"offers": [{"resources": {"cpus": 2}, "reserved": {"eng": {"cpus": 2}}}]}`)
	})
}
