package handlers_test

import (
	"testing"
	"time"
)

func TestAgentMissesItsHeartbeatsThenReturns(t *testing.T) {
	session(t, ticking, func(s *server) {
		s.post("/v1/agents", `{"id": "a", "resources": "cpus:4", "heartbeat_timeout_seconds": 10}`).created(`{"heartbeat_timeout_seconds": 10}`)
		s.submitter("f", "eng")
		s.post(tasks+"?wait=1s", `{"id": "t", "resources": "cpus:3"}`).is(201)
		s.patch(tasks+"/t", `{"state": "TASK_RUNNING"}`).is(200)
		events := s.events("f")
		events.next()
		s.pass(9 * time.Second)
		s.post("/v1/agents/a/heartbeat", "").ok(`{"reachable": true}`)
		s.get(tasks + "/t?state=running&wait=1m").took(10 * time.Second).ok(`{"state": "TASK_UNREACHABLE"}`)
		s.get("/v1/agents/a").ok(`{"reachable": false, "active": true, "allocated": {"cpus": 3}, "offered": {}}`)
		s.get(snapshot).ok(`{"allocator/mesos/resources/cpus/total": 0}`)
		s.get("/v1/usage?group_by=state").ok(`{"groups": [{"key": {"state": "TASK_UNREACHABLE"}}]}`)
		events.next().has(`[{"heartbeat": {}}, {"update": {"id": "t", "state": "TASK_UNREACHABLE"}}]`)

		s.post(tasks+"?wait=5s", `{"id": "u", "resources": "cpus:2"}`).created(`{"tasks": [{"state": "TASK_PENDING"}]}`)
		s.post("/v1/agents/a/heartbeat", "").ok(`{"reachable": true, "allocated": {"cpus": 3}, "available": {"cpus": 1}}`)
		s.run()
		s.get(tasks).ok(`{"tasks": [{"id": "t", "state": "TASK_RUNNING", "agent_id": "a"}, {"id": "u", "state": "TASK_PENDING"}]}`)
		s.post("/v1/agents/b/heartbeat", "").fails(404, "not_found")
	})
}

func TestFrameworkMissesItsHeartbeatsThenReturns(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.post("/v1/frameworks", `{"id": "f", "name": "f", "heartbeat_timeout_seconds": 10}`).created(`{"heartbeat_timeout_seconds": 10}`)
		s.launch("f", "t", "cpus:1")
		s.run()
		s.pass(10 * time.Second)
		s.get("/v1/frameworks/f").ok(`{"active": false, "allocated": {"cpus": 1}, "offered": {}}`)
		s.post("/v1/frameworks/f/heartbeat", "").ok(`{"active": true}`)
		s.run().has(`{"offers": 1}`)
	})
}

func TestMaintenance(t *testing.T) {
	session(t, "--offer_timeout=0", func(s *server) {
		const maintenance, inverse = "/v1/agents/a/maintenance", "/v1/frameworks/f/inverse-offers"
		const window = `{"start": "2000-01-01T00:01:00Z", "duration_seconds": 60}`
		s.agent("a", "cpus:4")
		s.framework("f", "eng")
		s.launch("f", "t", "cpus:1")
		events := s.events("f")
		events.next()
		s.do("PUT", maintenance, `{"start": "2000-01-01T01:01:00+01:00", "duration_seconds": 60}`).ok(`{"maintenance": ` + window + `}`)
		asked := `{"inverse_offers": [{"agent_id": "a", "unavailability": ` + window + `}]}`
		events.next().has(`[{"inverse_offers": ` + asked + `}]`)
		id := s.get(inverse).ok(asked).ids("inverse_offers")[0]
		s.post(inverse+"/"+id, `{}`).invalid("accept")
		s.post(inverse+"/"+id, `{"accept": false, "refuse_seconds": 30}`).ok(`{"id": "` + id + `"}`)
		s.post(inverse+"/"+id, `{"accept": true}`).fails(409, "offer_gone")
		s.get("/v1/agents/a").ok(`{"maintenance": {"answers": {"f": false}}}`)
		s.get(inverse).ok(`{"inverse_offers": []}`)
		s.run()
		s.offers("f").has(`{"offers": [{"unavailability": ` + window + `}]}`)

		s.pass(time.Minute)
		s.run().has(`{"offers": 0}`)
		s.get("/v1/frameworks/f/explain").ok(`{"reasons": [{"code": "maintenance", "agents": 1}]}`)
		s.get(tasks + "/t").ok(`{"state": "TASK_STAGING"}`)
		id = s.get(inverse).ok(asked).ids("inverse_offers")[0]
		events.next()
		s.delete(maintenance).is(204)
		events.next().has(`[{"rescind_inverse_offer": {"inverse_offer_id": "` + id + `"}}]`)
		s.delete(maintenance).fails(404, "not_found")
		s.get("/v1/agents/a").ok(`{"maintenance": null}`)
		s.run().has(`{"offers": 1}`)
	})
}

func TestBadWindowsAndTimeouts(t *testing.T) {
	refusesBodies(t, "PUT", "/v1/agents/a/maintenance", []badInput{
		{`{}`, "start", "is required"},
		{`{"start": "tomorrow"}`, "start", "such as"},
		{`{"start": "9999-12-31T23:59:59-10:00"}`, "start", "2200"},
		{`{"start": "1999-01-01T00:00:00Z", "duration_seconds": 1}`, "start", "over already"},
		{`{"start": "2001-01-01T00:00:00Z", "duration_seconds": 0}`, "duration_seconds", "above 0"},
	})
	refusesBodies(t, "POST", "/v1/agents", []badInput{{`{"resources": "cpus:1", "heartbeat_timeout_seconds": -1}`, "heartbeat_timeout_seconds", "at least 0"}})
	refusesBodies(t, "POST", "/v1/frameworks", []badInput{{`{"name": "f", "heartbeat_timeout_seconds": -1}`, "heartbeat_timeout_seconds", "at least 0"}})
}
