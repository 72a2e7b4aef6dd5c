package handlers_test

import "testing"

func TestRegisterFramework(t *testing.T) {
	session(t, "", func(s *server) {
		id := s.post("/v1/frameworks", `{"name": "plain"}`).created(`{
			"name": "plain", "roles": ["*"], "mode": "offers", "suppressed_roles": [], "capabilities": [], "constraints": [],
			"active": true, "allocated": {}, "offered": {}, "pending": {}, "completed_at": null}`).text("id")
		s.get("/v1/frameworks/" + id).ok(`{"name": "plain"}`)

		const full = `{
			"id": "f", "name": "Full <b>", "roles": ["a", "b"], "mode": "tasks", "suppressed_roles": ["b"],
			"capabilities": ["GPU_RESOURCES", "MULTI_ROLE"], "constraints": [{"attribute": "rack", "op": "exists"}],
			"min_allocatable_resources": "cpus:1;mem:512|gpus:1"}`
		s.post("/v1/frameworks", full).created(full)
	})
}

func TestRetriedFrameworkIsReturnedAsItStands(t *testing.T) {
	session(t, "", func(s *server) {
		s.post("/v1/frameworks", `{"id": "f", "name": "one"}`).is(201)
		s.patch("/v1/frameworks/f", `{"roles": ["eng"]}`).ok(`{"name": "one", "roles": ["eng"], "mode": "offers"}`)
		s.post("/v1/frameworks", `{"id": "f", "name": "one"}`).ok(`{"roles": ["eng"]}`)
		s.post("/v1/frameworks", `{"id": "f", "name": "two"}`).fails(409, "conflict", "PATCH")
	})
}

func TestDeletedFrameworkGoesToTheHistory(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.framework("f", "eng")
		s.launch("f", "t", "cpus:1")
		s.get("/v1/frameworks/f").ok(`{"allocated": {"cpus": 1}}`)
		s.delete("/v1/frameworks/f").is(204)
		s.get("/v1/frameworks/f").fails(404, "not_found", "deleted")
		s.get("/v1/frameworks").ok(`{"frameworks": []}`)
		s.get("/v1/frameworks?completed=true").ok(`{"frameworks": [{"id": "f", "active": false, "completed_at": "2000-01-01T00:00:00Z"}]}`)
		s.get("/v1/frameworks/f/tasks/t").ok(`{"state": "TASK_KILLED", "reason": "framework_removed"}`)

		s.framework("f", "ops")
		s.get("/v1/frameworks?completed=true").ok(`{"frameworks": []}`)
		s.get("/v1/frameworks/f/tasks").ok(`{"tasks": []}`)
	})
}

func TestSuppressAndRevive(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.framework("f", "eng", "ops")
		s.post("/v1/frameworks/f/suppress", "").ok(`{"suppressed_roles": ["eng", "ops"]}`)
		s.run().has(`{"offers": 0}`)
		s.post("/v1/frameworks/f/revive", `{"roles": ["ops"]}`).ok(`{"suppressed_roles": ["eng"]}`)
		s.run()
		s.offers("f").has(`{"offers": [{"role": "ops"}]}`)
		s.post("/v1/frameworks/f/revive", `{"roles": []}`).ok(`{"suppressed_roles": []}`)
	})
}

func TestConstraintsChooseTheAgentsOffered(t *testing.T) {
	for constraints, agent := range map[string]string{
		`{"attribute": "rack", "op": "in", "values": ["r1", "r9"]}`:                                    "a",
		`{"attribute": "rack", "op": "not_in", "values": ["r1", "r2"]}`:                                "c",
		`{"attribute": "zone", "op": "exists"}`:                                                        "b",
		`{"attribute": "rack", "op": "not_exists"}`:                                                    "c",
		`{"attribute": "hostname", "op": "matches", "values": ["web-\\d"]}`:                            "b",
		`{"attribute": "rack", "op": "exists"}, {"attribute": "id", "op": "in", "values": ["a", "c"]}`: "a",
	} {
		session(t, "", func(s *server) {
			s.post("/v1/agents", `[
				{"id": "a", "resources": "cpus:1", "attributes": {"rack": "r1"}, "hostname": "web-10"},
				{"id": "b", "resources": "cpus:1", "attributes": {"rack": "r2"}, "hostname": "web-2", "domain": {"region": "eu", "zone": "z"}},
				{"id": "c", "resources": "cpus:1"}]`).is(201)
			s.post("/v1/frameworks", `{"id": "f", "name": "f", "capabilities": ["REGION_AWARE"], "constraints": [`+constraints+`]}`).is(201)
			s.run()
			s.offers("f").has(`{"offers": [{"agent_id": "` + agent + `"}]}`)
		})
	}
}

func TestExplainFramework(t *testing.T) {
	session(t, "", func(s *server) {
		s.framework("f", "eng")
		s.get("/v1/frameworks/f/explain").ok(`{"reasons": [{"code": "no_agents"}]}`)
		s.agent("a", "cpus:4")
		s.run()
		s.decline("f")
		s.get("/v1/frameworks/f/explain").ok(`{"reasons": [{"code": "declined", "agents": 1}]}`)
		s.post("/v1/frameworks/f/suppress", "").is(200)
		s.get("/v1/frameworks/f/explain").ok(`{"reasons": [{"code": "suppressed"}]}`)
	})
}
