package handlers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestTaskNames(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "eng")
		s.post("/v1/frameworks/f/tasks", `{"id": "t", "name": "big sweep", "count": 2, "resources": "cpus:1"}`).is(201)
		s.post("/v1/frameworks/f/tasks", `{"id": "u", "resources": "cpus:1"}`).is(201)
		s.post("/v1/frameworks/f/tasks", `{"id": "u", "name": "other", "resources": "cpus:1"}`).fails(409, "conflict")
		s.post("/v1/frameworks/f/tasks", fmt.Sprintf(`{"name": %q, "resources": "cpus:1"}`, strings.Repeat("n", 256))).invalid("name", "255")
		s.restart()
		s.get("/v1/tasks?name=big+sweep").lists("tasks", "t-0", "t-1")
		s.delete("/v1/tasks?name=").invalid("name", "is empty")
		s.delete("/v1/tasks?name=big+sweep").ok(`{"deleted": 2}`)
	})
}

func TestTasksByID(t *testing.T) {
	session(t, "", func(s *server) {
		for _, framework := range []string{"f", "g"} {
			s.submitter(framework, "eng")
			s.post("/v1/frameworks/"+framework+"/tasks", `{"id": "t", "count": 2, "resources": "cpus:1"}`).is(201)
		}
		s.get("/v1/tasks?id=t-1").lists("tasks", "t-1", "t-1")
	})
}

func TestAHeartbeatRenewsTheLeasesThatItNames(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "eng")
		s.submitter("g", "eng")
		for _, framework := range []string{"f", "g"} {
			s.post("/v1/frameworks/"+framework+"/tasks", `{"id": "t", "count": 2, "resources": "cpus:1", "lease_seconds": 10}`).is(201)
		}
		s.pass(9 * time.Second)
		s.post("/v1/frameworks/f/heartbeat", `{"renew": ["gone", "t-1"]}`).is(200)
		s.post("/v1/frameworks/f/heartbeat", `{"renw": ["t-0"]}`).invalid("renw")
		s.pass(2 * time.Second)
		s.get("/v1/tasks?active=true").lists("tasks", "t-1").has(`{"tasks": [{"framework_id": "f", "version": 1}]}`)
		s.post("/v1/frameworks/f/heartbeat", `{"renew": ["t-0"]}`).is(200)
		s.get("/v1/frameworks/f/tasks/t-0").ok(`{"state": "TASK_LOST", "version": 2}`)
	})
}

func TestAStreamOfOneTask(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "eng")
		s.get("/v1/frameworks/f/events?task=").invalid("task", "is empty")
		stream := s.eventsAt("/v1/frameworks/f/events?task=t-1")
		stream.next()
		s.post("/v1/frameworks/f/tasks", `{"id": "t", "count": 3, "resources": "cpus:1"}`).is(201)
		stream.next().has(`[{"update": {"id": "t-1", "version": 1}}]`)
		s.delete("/v1/frameworks/f").is(204)
		stream.next().has(`[{"update": {"id": "t-1", "version": 2}}]`)
		stream.hasEnded()
	})
}

func TestWhoAmI(t *testing.T) {
	session(t, "", func(s *server) {
		s.get("/v1/whoami").ok(`{"access": "admin", "roles": [], "manages": []}`)
		s.setCredentials(`{"credentials": [{"principal": "p", "secret": "hush-p", "access": "framework", "user": "ann", "roles": ["ml"], "manages": ["eng"]}]}`)
		s.do("GET", "/v1/whoami", "", by("p")).ok(`{"principal": "p", "access": "framework", "user": "ann", "roles": ["ml"], "manages": ["eng"]}`)
	})
}
