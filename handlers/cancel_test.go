package handlers_test

import (
	"fmt"
	"testing"
	"time"
)

func TestDeletingManyNeedsAFilter(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "eng")
		s.post(tasks, `{"resources": "cpus:1"}`).is(201)
		s.unchanged(func() {
			s.delete("/v1/tasks").invalid("query", "at least one", "user")
			s.delete("/v1/tasks?grace_seconds=5").invalid("query", "at least one")
			s.delete("/v1/tasks?role=eng&user=").invalid("user", "empty")
			s.delete("/v1/tasks?active=").invalid("active", "empty")
			s.delete("/v1/tasks?role=eng&limit=1").invalid("limit")
			s.delete("/v1/tasks?framework=g").fails(404, "not_found")
			s.delete("/v1/tasks?active=false").ok(`{"deleted": 0}`)
			s.delete("/v1/tasks?user=nobody").ok(`{"deleted": 0}`)
		})
		s.delete("/v1/tasks?active=true").ok(`{"deleted": 1}`)
	})
}

func TestDeletingManyEndsWhatTheCallerMayEnd(t *testing.T) {
	for caller, left := range map[string][]string{"ops": nil, "lead": {"t"}, "ann": {"t", "u"}, "ci": {"t", "t", "u"}} {
		lab(t, func(s *server) {
			s.do("POST", "/v1/frameworks", `{"id": "f", "name": "f", "roles": ["eng/ml"], "mode": "tasks"}`, by("bob")).is(201)
			s.do("POST", tasks, `{"id": "u", "resources": "cpus:1"}`, by("bob")).is(201)
			s.do("DELETE", "/v1/tasks?role=eng", "", by(caller)).ok(fmt.Sprintf(`{"deleted": %d}`, 3-len(left)))
			s.get("/v1/tasks?active=true").lists("tasks", left...)
		})
	}
}

func TestDeletingManyGivesGrace(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:1")
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "count": 2, "resources": "cpus:1"}`).is(201)
		s.run()
		s.delete("/v1/tasks?framework=f&grace_seconds=10").ok(`{"deleted": 2}`)
		s.get(tasks).ok(`{"tasks": [{"state": "TASK_KILLING"}, {"state": "TASK_KILLED"}]}`)
		s.delete("/v1/tasks?framework=f&grace_seconds=10").ok(`{"deleted": 0}`)
		s.pass(10 * time.Second)
		s.get(tasks + "?active=true").lists("tasks")
	})
}

// runAfterNextWrite has a run come while the next write waits for its commit, which is between two slices of a deletion.
func (s *server) runAfterNextWrite() {
	resume := s.disk.stall()
	s.in(time.Second, func() {
		defer resume()
		if _, err := s.parts.Ticker.Run(); err != nil {
			s.Error(err)
		}
	})
}

func TestDeletingManyLeavesNoPartOfAGangToStart(t *testing.T) {
	session(t, "--max_completed_tasks_per_framework=1", func(s *server) {
		s.agent("a", "cpus:100")
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "count": 1100, "gang": true, "resources": "cpus:1"}`).is(201)
		s.runAfterNextWrite()
		s.delete("/v1/tasks?state=pending").ok(`{"deleted": 1100}`)
	})
}

func TestDeletingManySparesTheTasksThatTakeTheirPlace(t *testing.T) {
	session(t, "--max_completed_tasks_per_framework=1", func(s *server) {
		s.agent("a", "cpus:2100")
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "count": 2100, "resources": "cpus:1"}`).is(201)
		s.run()
		s.post(tasks, `{"id": "z", "resources": "cpus:1"}`).is(201)
		s.runAfterNextWrite()
		s.delete("/v1/tasks?agent=a").ok(`{"deleted": 2100}`)
		s.get("/v1/tasks?active=true").ok(`{"tasks": [{"id": "z", "agent_id": "a"}]}`)
	})
}
