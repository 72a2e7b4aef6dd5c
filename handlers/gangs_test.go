package handlers_test

import (
	"testing"
	"time"
)

func TestGangTerms(t *testing.T) {
	session(t, "", func(s *server) {
		s.post("/v1/agents", `{"resources": "cpus:2", "attributes": {"rack": "r1"}}`).is(201)
		s.submitter("f", "eng")
		s.unchanged(func() {
			s.post(tasks, `{"resources": "cpus:1", "same": ["rack"]}`).invalid("same", `"gang"`)
			s.post(tasks, `{"tasks": [{"resources": "cpus:1"}], "end_together": true}`).invalid("end_together", `"gang"`)
			s.post(tasks, `{"resources": "cpus:1", "gang": true, "same": ["rack", "rack"]}`).invalid("same[1]", "twice")
			s.post("/v1/what-if", `{"tasks": [{"framework_id": "f", "resources": "cpus:1", "same": ["rack"]}]}`).invalid("tasks[0].same")
			s.post("/v1/what-if", `{"tasks": [{"framework_id": "f", "resources": "cpus:1", "gang": true, "same": ["rack"], "end_together": true}]}`).is(200)
		})
		const gang = `{"id": "t", "count": 2, "resources": "cpus:1", "gang": true, "same": ["rack"], "end_together": true}`
		s.post(tasks, gang).created(`{"tasks": [{"gang_id": "g-1", "gang_rank": 0, "gang_size": 2, "same": ["rack"], "end_together": true}, {"gang_id": "g-1", "gang_rank": 1}]}`)
		s.post(tasks, gang).is(200)
		s.post(tasks, `{"id": "t", "count": 2, "resources": "cpus:1", "gang": true}`).is(409)
		s.post(tasks, `{"resources": "cpus:9"}`).created(`{"tasks": [{"gang_id": null, "gang_rank": null, "gang_size": null}]}`)
		s.run()
		s.patch(tasks+"/t-0", `{"state": "TASK_FAILED"}`).is(200)
		s.get(tasks + "/t-1").ok(`{"state": "TASK_KILLING", "reason": "gang_member_ended"}`)
		s.patch(tasks+"/t-1", `{"state": "TASK_KILLED"}`).is(200)
		s.get(snapshot).ok(`{"master/task_killed/source_master/reason_gang_member_ended": 1}`)
	})
}

func TestAGangIsReprioritisedTogether(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:2")
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "first", "resources": "cpus:2"}`).is(201)
		s.post(tasks, `{"id": "t", "count": 2, "gang": true, "resources": "cpus:1"}`).is(201)
		s.pass(time.Second)
		s.patch(tasks+"/t-1", `{"priority": 2147483648}`).invalid("priority")
		s.patch(tasks+"/t-1", `{"priority": 5}`).ok(`{"priority": 5, "submitted_at": "2000-01-01T00:00:00Z"}`)
		s.run()
		s.get(tasks + "/t-0").ok(`{"priority": 5, "state": "TASK_STAGING"}`)
		s.unchanged(func() {
			s.patch(tasks+"/t-0", `{"priority": 0, "state": "TASK_RUNNING"}`).fails(409, "conflict", "waiting")
		})
	})
}
