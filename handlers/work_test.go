package handlers_test

import (
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/allot/allot/api"
)

func TestACommandGoesOnlyToAnAgentThatRunsIt(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("plain", "cpus:8")
		s.submitter("f", "*")
		s.post(tasks, command("t", "cpus:1", "")).created(`{"tasks": [{"attempt": 1, "command": {"argv": ["true"]}}]}`)
		s.run()
		if code := s.reasonOf("t"); code != "no_runner" {
			t.Errorf("it waits for %s", code)
		}
		m := s.machine("m", "cpus:8")
		s.patch(m.path, `{"instance": "i", "runner": {"insecure": true, "user": "other"}}`).is(200)
		s.run()
		s.get(tasks + "/t/explain").ok(`{"summary": "The task waits because no agent that could serve it runs its command."}`)
		s.patch(m.path, `{"instance": "i", "runner": {}}`).fails(403, "forbidden", "--insecure")
		s.patch(m.path, `{"instance": "i", "runner": {"insecure": true}}`).is(200)
		s.run()
		s.patch(tasks+"/t", `{"state": "TASK_FINISHED"}`).fails(409, "conflict", "only its agent")
		m.ends("t", api.TaskFailed, 3)
		s.restart()
		s.get(tasks + "/t").ok(`{"state": "TASK_FAILED", "agent_id": "m", "exit_code": 3, "command": {"argv": ["true"]}}`)
	})
}

func TestAGangIsToldOfItself(t *testing.T) {
	session(t, "", func(s *server) {
		a, b := s.machine("a", "gpus:2;mem:100"), s.machine("b", "gpus:2;mem:100")
		s.submitter("f", "*")
		s.post(tasks, `{"id": "g", "count": 2, "gang": true, "resources": "gpus:2;mem:2",
			"command": {"argv": ["x"], "output": "{index}/{id}", "env": {"A": "b", "ALLOT_RANK": "9", "CUDA_VISIBLE_DEVICES": "7"}}}`).is(201)
		s.run()
		a.ends("g-0", api.TaskFinished, 0)
		s.restart()
		want := &api.Launch{Insecure: true, MemoryBytes: 2 << 20, Command: api.Command{Argv: []string{"x"}, Output: "1/g-1", Env: map[string]string{
			"A": "b", "CUDA_VISIBLE_DEVICES": "0,1", "CUDA_DEVICE_ORDER": "PCI_BUS_ID", "ALLOT_TASK_ID": "g-1", "ALLOT_ATTEMPT": "1", "ALLOT_INDEX": "1",
			"ALLOT_RANK": "1", "ALLOT_SIZE": "2", "ALLOT_HOSTS": "a,b", "MASTER_ADDR": "a", "MASTER_PORT": "20001",
		}}}
		if diff := cmp.Diff(want, b.has("g-1").Launch); diff != "" {
			t.Error(diff)
		}
	})
}

func TestAGrantOutlastsItsProcesses(t *testing.T) {
	for name, end := range map[string]func(*server, *machine){
		"deleted":           func(s *server, _ *machine) { s.delete(tasks + "/t").is(204) },
		"framework deleted": func(s *server, _ *machine) { s.delete("/v1/frameworks/f").is(204) },
		"machine lost":      func(s *server, _ *machine) { s.pass(5 * time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			session(t, "", func(s *server) {
				m := s.machine("m", "gpus:1")
				s.submitter("f", "*")
				s.submitter("g", "*")
				s.post(tasks, command("t", "gpus:1", "")).is(201)
				s.run()
				key := m.has("t").Key
				s.post("/v1/frameworks/g/tasks", `{"id": "next", "resources": "gpus:1"}`).is(201)
				end(s, m)
				s.restart()
				// The first call has not seen the end, and the second has processes left.
				m.call(0).call(1)
				s.pass(50 * time.Second)
				s.run()
				s.get("/v1/frameworks/g/tasks/next").ok(`{"state": "TASK_PENDING"}`)
				m.call(1).call(0, api.AttemptReport{Key: key, State: api.TaskKilled})
				s.run()
				s.get("/v1/frameworks/g/tasks/next").ok(`{"state": "TASK_STAGING"}`)
			})
		})
	}
}

func TestAMachineKeepsItsNameWhileItIsAlive(t *testing.T) {
	session(t, "", func(s *server) {
		m := s.machine("m", "cpus:1")
		s.submitter("f", "*")
		s.post(tasks, command("t", "cpus:1", "")).is(201)
		s.run()
		s.unchanged(func() {
			s.patch(m.path, `{"instance": "j", "resources": "cpus:2"}`).fails(409, "conflict", "alive")
			s.post(m.path+"/work", `{"instance": "j"}`).fails(409, "conflict")
			s.patch(m.path, `{"heartbeat_timeout_seconds": 0}`).invalid("heartbeat_timeout_seconds")
		})
		s.pass(time.Minute)
		s.unchanged(func() { s.patch(m.path, `{"instance": ""}`).fails(409, "conflict", "may still be running") })
		s.patch(m.path, `{"instance": "j", "runner": {"insecure": true}}`).ok(`{"reachable": true, "clearing": true}`)
		s.get(tasks + "/t").ok(`{"state": "TASK_LOST", "reason": "agent_lost"}`)
	})
}

func TestFaultsAndDrainsDoNotUndoEachOther(t *testing.T) {
	session(t, "", func(s *server) {
		s.post("/v1/agents", `{"id": "m", "resources": "gpus:3", "faults": [{"gpu": 2, "reason": "gone"}]}`).created(`{"gpus_available": [1, 1, 0]}`)
		s.patch("/v1/agents/m", `{"disabled_gpus": [0], "reason": "fan"}`).
			ok(`{"disabled_gpus": [0, 2], "reason": "fan; GPU 2: gone", "drain": {"active": true, "disabled_gpus": [0], "reason": "fan"}}`)
		s.patch("/v1/agents/m", `{"faults": [{"gpu": 3, "reason": "x"}]}`).invalid("faults[0].gpu")
		s.patch("/v1/agents/m", `{"faults": [{"gpu": 0, "reason": "busy"}, {"reason": "full disk"}]}`).ok(`{"active": false, "disabled_gpus": [0]}`)
		s.restart()
		s.patch("/v1/agents/m", `{"active": true}`).ok(`{"active": false}`)
		s.patch("/v1/agents/m", `{"faults": []}`).ok(`{"active": true, "gpus_available": [0, 1, 1], "reason": "fan"}`)
	})
}

func TestRequeueAfterALostMachine(t *testing.T) {
	session(t, "", func(s *server) {
		s.machine("a", "cpus:1")
		s.submitter("f", "*")
		submitted := read[api.TaskList](s.post(tasks, command("t", "cpus:1", `, "requeue": 1`)).is(201)).Tasks[0].SubmittedAt
		s.run()
		s.pass(5*time.Minute - time.Second)
		s.get(tasks + "/t").ok(`{"state": "TASK_UNREACHABLE", "attempt": 1}`)
		s.pass(time.Second)
		s.get(tasks + "/t").ok(`{"state": "TASK_PENDING", "attempt": 2, "earlier_attempts": [{"agent_id": "a", "reason": "agent_lost"}]}`)
		s.machine("b", "cpus:1")
		s.run()
		s.delete("/v1/agents/b").is(204)
		last := read[api.Task](s.get(tasks + "/t").ok(`{"state": "TASK_LOST", "agent_id": "b", "attempt": 2}`))
		if !last.SubmittedAt.Equal(submitted) {
			t.Errorf("it was submitted at %v, and now at %v", submitted, last.SubmittedAt)
		}
	})
}

func TestRequeueAfterAnEviction(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*server)
		want      string
	}{
		"it comes back":        {func(*server) {}, `{"state": "TASK_PENDING", "attempt": 2}`},
		"unless it is deleted": {func(s *server) { s.delete(tasks + "/t?grace_seconds=3600").is(204) }, `{"state": "TASK_KILLED", "reason": "deleted"}`},
	} {
		t.Run(name, func(t *testing.T) {
			session(t, "", func(s *server) {
				m := s.machine("m", "cpus:1")
				s.submitter("f", "guest")
				s.submitter("g", "owner")
				s.post("/v1/quotas", `{"role": "owner", "guarantees": "cpus:1"}`).is(200)
				s.post(tasks, command("t", "cpus:1", `, "requeue": 3, "preemptible": true`)).is(201)
				s.run()
				s.post("/v1/frameworks/g/tasks", `{"id": "owed", "resources": "cpus:1"}`).is(201)
				s.run()
				s.get(tasks + "/t").ok(`{"state": "TASK_KILLING", "reason": "preempted"}`)
				c.meanwhile(s)
				m.ends("t", api.TaskKilled, 143)
				s.run()
				s.get(tasks + "/t").ok(c.want)
				s.get("/v1/frameworks/g/tasks/owed").ok(`{"state": "TASK_STAGING"}`)
			})
		})
	}
}

func TestAGangIsRequeuedWhole(t *testing.T) {
	for state, want := range map[api.TaskState]string{
		api.TaskKilled:   `{"tasks": [{"state": "TASK_STAGING", "attempt": 2}, {"state": "TASK_STAGING", "attempt": 2}]}`,
		api.TaskFinished: `{"tasks": [{"state": "TASK_KILLED", "reason": "gang_member_ended"}, {"state": "TASK_FINISHED"}]}`,
	} {
		session(t, "", func(s *server) {
			s.machine("a", "cpus:1")
			b := s.machine("b", "cpus:1")
			s.submitter("f", "*")
			s.post(tasks, command("g", "cpus:1", `, "count": 2, "gang": true, "requeue": 1`)).is(201)
			s.run()
			s.delete("/v1/agents/a").is(204)
			s.machine("c", "cpus:1")
			s.restart()
			s.run()
			s.get(tasks).ok(`{"tasks": [{"state": "TASK_PENDING", "blocked": true}, {"state": "TASK_KILLING", "reason": "gang_member_ended"}]}`)
			b.ends("g-1", state, 0)
			s.run()
			s.get(tasks).ok(want)
		})
	}
}

func TestBadCommands(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "*")
		s.framework("offers", "*")
		s.unchanged(func() {
			for _, c := range [][2]string{
				{`"command": {}`, "command.argv"}, {`"command": {"argv": ["a\u0000"]}`, "command.argv"},
				{`"command": {"argv": ["a"], "cwd": "here"}`, "command.cwd"}, {`"command": {"argv": ["a"], "env": {"A=": "b"}}`, "command.env"},
				{`"command": {"argv": ["a"]}, "count": 1025, "gang": true`, "gang"},
				{`"requeue": 101`, "requeue"}, {`"after": ["nothing"]`, "after[0]"}, {`"id": "x", "after": ["x"]`, "after[0]"},
			} {
				s.post(tasks, `{"resources": "cpus:1", `+c[0]+`}`).invalid(c[1])
			}
			s.post("/v1/frameworks/offers/accept", `{"offer_ids": ["o"], "tasks": [`+command("t", "cpus:1", "")+`]}`).invalid("tasks[0].command")
		})
	})
}

func TestLaunchesComeInBatches(t *testing.T) {
	session(t, "", func(s *server) {
		m := s.machine("m", "cpus:100")
		s.submitter("f", "*")
		s.post(tasks, command("t", "cpus:1", `, "count": 70`)).is(201)
		s.run()
		starting := []string{}
		for _, want := range []int{32, 64, 70, 70} {
			body, err := json.Marshal(api.WorkReport{Instance: "i", Starting: starting})
			must(t, err)
			work := read[api.Work](s.post(m.path+"/work", string(body)).is(200))
			for _, as := range work.Assignments {
				if as.Launch != nil {
					starting = append(starting, as.Key)
				}
			}
			if len(work.Assignments) != 70 || len(starting) != want {
				t.Fatalf("%d assignments and %d launches so far, want 70 and %d", len(work.Assignments), len(starting), want)
			}
		}
	})
}
