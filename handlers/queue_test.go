package handlers_test

import (
	"testing"
	"time"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/handlers"
	"github.com/allot/allot/store"
)

func TestQueueParameters(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "eng")
		s.get("/v1/queue").ok(`{"tasks": []}`)
		s.get("/v1/queue?role=ops&framework=f&limit=10000").ok(`{"tasks": []}`)
		s.get("/v1/queue?framework=g").fails(404, "not_found", `"g"`)
		s.get("/v1/queue?role=a//b").invalid("role")
		s.get("/v1/queue?role=a&role=b").invalid("role", "twice")
		s.get("/v1/queue?after=t").invalid("after", "role, framework, user, q, row, offset, limit")
		for _, limit := range []string{"0", "-1", "1.5", "10001", "all"} {
			s.get("/v1/queue?limit="+limit).invalid("limit", "from 1 to 10000")
		}
	})
}

func TestQueueAndExplainEstimateStarts(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("m", "cpus:1")
		s.submitter("f", "eng")
		s.post("/v1/frameworks/f/tasks", `{"tasks": [
			{"id": "a", "resources": "cpus:1", "time_limit_seconds": 3570}, {"id": "b", "resources": "cpus:1"}, {"id": "c", "resources": "cpus:1"}]}`)
		s.run()
		start := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
		s.get("/v1/queue").ok(`{"tasks": [{"id": "b", "position": 1, "estimated_start_at": "` + start + `", "basis": "limits"}, {"id": "c", "position": 2}]}`)
		s.get("/v1/frameworks/f/tasks/b/explain").ok(`{"position": 1, "estimated_start_at": "` + start + `", "basis": "limits"}`)
		s.get("/v1/frameworks/f/tasks/a/explain").ok(`{"position": null, "estimated_start_at": null}`)

		s.delete("/v1/frameworks/f/tasks/b")
		s.get("/v1/queue").ok(`{"tasks": [{"id": "c", "position": 1, "basis": "limits"}]}`)
	})
}

func TestQueueIsFilteredInOrderAndKeepsPositions(t *testing.T) {
	now := time.Date(2030, 1, 31, 10, 0, 0, 1_999_999, time.FixedZone("east", 3600))
	queue := &allocation.Queue{AsOf: now}
	add := func(framework, id, role string, start time.Time, basis allocation.Basis) {
		queue.Tasks = append(queue.Tasks, allocation.QueuedTask{
			Task:     &store.Task{FrameworkID: framework, TaskSpec: store.TaskSpec{ID: id, Role: role}},
			Estimate: allocation.Estimate{Position: len(queue.Tasks) + 1, StartAt: start, Basis: basis},
		})
	}
	add("f", "c", "eng/ml", now.Add(time.Hour), allocation.BasisLimits)
	add("g", "a", "engine", now.Add(2*time.Hour), allocation.BasisGuesses)
	add("g", "b", "eng", time.Time{}, "")
	get := func(role, framework string, limit int) *reply {
		body, err := handlers.EncodeQueue(queue, role, framework, limit)
		must(t, err)
		must(t, checkSchema("Queue", body))
		return &reply{t: t, call: "the queue of " + role + " " + framework, body: body}
	}
	get("", "", 10).has(`{"as_of": "2030-01-31T09:00:00.001Z", "tasks": [
		{"framework_id": "f", "id": "c", "role": "eng/ml", "position": 1, "estimated_start_at": "2030-01-31T10:00:00.001Z", "basis": "limits"},
		{"id": "a", "position": 2, "estimated_start_at": "2030-01-31T11:00:00.001Z", "basis": "guesses"},
		{"id": "b", "position": 3, "estimated_start_at": null, "basis": null}]}`)
	get("", "", 2).lists("tasks", "c", "a")
	get("eng", "", 10).lists("tasks", "c", "b")
	get("", "g", 1).has(`{"total": 2, "tasks": [{"id": "a", "position": 2}]}`)
	get("eng", "g", 1).has(`{"tasks": [{"id": "b", "position": 3}]}`)
	get("ops", "", 10).has(`{"tasks": []}`)
	if got := queue.Tasks[0].StartAt; !got.Equal(now.Add(time.Hour)) {
		t.Errorf("the queue, which callers share, now has the start %v", got)
	}
}
