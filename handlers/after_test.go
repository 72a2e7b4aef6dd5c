package handlers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/allot/allot/api"
)

func TestATaskWaitsForOthersAndHoldsNothing(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:2")
		s.submitter("f", "*")
		s.post(tasks, `{"tasks": [{"id": "first", "resources": "cpus:1"}, {"id": "second", "resources": "cpus:2", "after": ["first"], "priority": 9}]}`).is(201)
		s.run()
		s.pass(time.Hour)
		s.restart()
		s.post(tasks, `{"id": "other", "resources": "cpus:1"}`).is(201)
		s.run()
		s.patch(tasks+"/other", `{"state": "TASK_FINISHED"}`).is(200)
		s.get("/v1/queue").ok(`{"total": 1}`)
		if code := s.reasonOf("second"); code != "dependency" {
			t.Errorf("it waits for %s", code)
		}
		s.patch(tasks+"/first", `{"state": "TASK_FINISHED"}`).is(200)
		s.run()
		s.get(tasks + "/second").ok(`{"state": "TASK_STAGING"}`)
	})
}

// The chain is longer than what one hold of the store's mutex may end.
func TestAFailureKillsAllThatComeAfterIt(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "*")
		chain := []string{`{"id": "t0", "resources": "cpus:1"}`}
		for i := 1; i < 1500; i++ {
			chain = append(chain, fmt.Sprintf(`{"id": "t%d", "resources": "cpus:1", "after": ["t%d"]}`, i, i-1))
		}
		s.unchecked(s.request("POST", tasks, `{"tasks": [`+strings.Join(chain, ",")+`]}`)).is(201)
		s.delete(tasks + "/t0").is(204)
		s.pass(time.Second)
		s.get(tasks + "?active=true").ok(`{"tasks": []}`)
		s.get(tasks + "/t1499").ok(`{"state": "TASK_KILLED", "reason": "dependency_failed"}`)
		s.post(tasks, `{"id": "late", "resources": "cpus:1", "after": ["t1499"]}`).created(`{"tasks": [{"reason": "dependency_failed"}]}`)
	})
}

func TestASweepOutlastsTheHistory(t *testing.T) {
	session(t, "--max_completed_tasks_per_framework=2", func(s *server) {
		m := s.machine("m", "cpus:9")
		s.submitter("f", "*")
		s.post(tasks, command("s", "cpus:1", `, "count": 6`)).is(201)
		s.run()
		m.ends("s-0", api.TaskFinished, 0)
		m.ends("s-1", api.TaskFailed, 7)
		m.ends("s-2", api.TaskFailed, 8)
		m.ends("s-3", api.TaskFailed, 9)
		m.ends("s-4", api.TaskFinished, 0)
		s.restart()
		s.get(tasks+"?copy_of=s").lists("tasks", "s-0", "s-1", "s-2", "s-3", "s-4", "s-5")
		s.in(time.Second, func() { m.ends("s-5", api.TaskFinished, 0) })
		const outcome = `{"tasks": 6, "left": 0, "failure": {"id": "s-1", "exit_code": 7}}`
		s.get(tasks + "/s/outcome?wait=60").took(time.Second).ok(outcome)
		s.restart()
		s.get(tasks).lists("tasks", "s-1", "s-2", "s-3", "s-4", "s-5")
		s.get(tasks + "/s/outcome").ok(outcome)
		s.post(tasks, `{"id": "after", "count": 2, "resources": "cpus:1", "after": ["s"]}`).is(201)
		// Failures outlast other ends, and give way only to later failures.
		s.get(tasks).lists("tasks", "after-0", "after-1", "s-1", "s-2", "s-3")
		s.post(tasks, command("z", "cpus:1", `, "count": 4`)).is(201)
		s.run()
		for _, id := range []string{"z-0", "z-1", "z-2", "z-3"} {
			m.ends(id, api.TaskFailed, 1)
		}
		s.get(tasks).lists("tasks", "z-0", "z-1", "z-2", "z-3")
		s.get(tasks+"/s/outcome").fails(404, "not_found", "history")
	})
}

func TestCopiesWithoutACommandAreKeptOnlyWhileAwaited(t *testing.T) {
	session(t, "--max_completed_tasks_per_framework=1", func(s *server) {
		s.agent("a", "cpus:9")
		s.submitter("f", "*")
		s.post(tasks, `{"id": "s", "count": 4, "resources": "cpus:1"}`).is(201)
		s.post(tasks, `{"id": "w", "resources": "cpus:1", "after": ["s"]}`).is(201)
		s.run()
		for _, id := range []string{"s-0", "s-1", "s-2"} {
			s.patch(tasks+"/"+id, `{"state": "TASK_FINISHED"}`).is(200)
		}
		s.restart()
		s.get(tasks).lists("tasks", "s-0", "s-1", "s-2", "s-3", "w")
		s.delete(tasks + "/w").is(204)
		s.get(tasks).lists("tasks", "s-3", "w")
		s.post(tasks, `{"resources": "cpus:1", "after": ["s"]}`).invalid("after[0]", "have left the history")
	})
}
