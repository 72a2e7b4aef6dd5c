package handlers_test

import (
	"testing"
	"time"
)

const labCredentials = `{"credentials": [
	{"principal": "ops", "secret": "hush-ops", "access": "admin"},
	{"principal": "ann", "secret": "hush-ann", "access": "framework", "roles": ["eng"], "user": "Ann"},
	{"principal": "bob", "secret": "hush-bob", "access": "framework", "roles": ["eng"], "user": "Bob"},
	{"principal": "ci", "secret": "hush-ci", "access": "framework", "roles": ["eng"]},
	{"principal": "lead", "secret": "hush-lead", "access": "framework", "roles": ["eng"], "user": "Lee", "manages": ["eng/ml"]}]}`

const annsTasks, bobsTasks = "/v1/frameworks/ann/tasks", "/v1/frameworks/bob/tasks"

// lab plays a test as the lead of eng/ml, which is guaranteed 4 GPUs. Ann has the task t waiting under it, and Bob one elsewhere.
func lab(t *testing.T, play func(s *server)) {
	t.Helper()
	session(t, "", func(s *server) {
		s.setCredentials(labCredentials)
		s.as = "ops"
		s.post("/v1/agents", `{"id": "a", "resources": "cpus:8;gpus:8", "attributes": {"gpu_model": "H100"}}`).is(201)
		s.post("/v1/quotas", `{"role": "eng/ml", "guarantees": "gpus:4", "limits": "gpus:6"}`).is(200)
		for name, role := range map[string]string{"ann": "eng/ml/vision", "bob": "eng/mlx"} {
			s.as = name
			s.submitter(name, role)
			s.post("/v1/frameworks/"+name+"/tasks", `{"id": "t", "resources": "gpus:1"}`).is(201)
		}
		s.as = "lead"
		play(s)
	})
}

func TestALeadStaysWithinTheTeam(t *testing.T) {
	lab(t, func(s *server) {
		s.delete(annsTasks + "/t").is(204)
		s.get(annsTasks + "/t").ok(`{"state": "TASK_KILLED", "reason": "deleted"}`)
		s.unchanged(func() {
			s.delete(bobsTasks+"/t").fails(403, "forbidden", `"eng/mlx"`, `["eng/ml"]`)
			s.post("/v1/quotas", `{"role": "eng/ml", "limits": "gpus:8"}`).fails(403, "forbidden", "strictly below")
			s.post("/v1/quotas", `{"role": "eng/ml/vision", "guarantees": "gpus:5"}`).fails(403, "forbidden", "5 gpus", "is 4")
		})
	})
}

func TestALeadSetsOnlyWhatIsBelowTheTop(t *testing.T) {
	for kind, setting := range map[string]string{"quotas": `"limits": "gpus:7"`, "weights": `"weight": 2`, "rules": `"max_time_limit_seconds": 60`} {
		lab(t, func(s *server) {
			path, below := "/v1/"+kind, `{"role": "eng/ml/vision", `+setting+`}`
			for _, role := range []string{"eng/ml", "eng", "eng/mlx/a"} {
				other := `{"role": "` + role + `", ` + setting + `}`
				s.do("POST", path, other, by("ops")).is(200)
				s.unchanged(func() {
					s.post(path, "["+below+","+other+"]").fails(403, "forbidden", `"`+role+`"`)
					s.delete(path + "/" + role).is(403)
				})
			}
			s.post(path, `{"role": "eng/ml/../x", `+setting+`}`).invalid("role")
			s.post(path, below).is(200)
			s.delete(path + "/eng/ml/vision").is(204)
		})
	}
}

func TestALeadHandsOutOnlyTheTopsGuarantee(t *testing.T) {
	lab(t, func(s *server) {
		s.post("/v1/quotas", `{"role": "eng/ml/vision", "guarantees": "gpus:3"}`).is(200)
		s.do("POST", "/v1/allocator/run", "", by("ops")).is(200)
		s.unchanged(func() {
			s.post("/v1/quotas", `{"role": "eng/ml/speech/deep", "guarantees": "gpus:2"}`).fails(403, "forbidden", "5 gpus")
			s.post("/v1/quotas", `{"role": "eng/ml/speech", "guarantees": "cpus:1"}`).fails(403, "forbidden", "1 cpu ", "is 0")
			s.post("/v1/quotas", `{"role": "eng/ml/speech", "guarantees": "gpus@H100:1"}`).fails(403, "forbidden", "gpus@H100")
			s.post("/v1/quotas?force=true", `{"role": "eng/ml/speech", "limits": "gpus:1"}`).fails(403, "forbidden", "force")
			s.post("/v1/quotas", `{"role": "eng/ml/vision", "guarantees": {}, "limits": "gpus:0"}`).fails(409, "conflict", "as an admin")
		})
		s.post("/v1/quotas?force=false", `[{"role": "eng/ml/speech", "guarantees": "gpus:3"}, {"role": "eng/ml/vision", "guarantees": "gpus:1"}]`).is(200)
	})
}

func TestALeadGainsNoGPUsByNamingModels(t *testing.T) {
	lab(t, func(s *server) {
		s.do("POST", "/v1/quotas?force=true", `{"role": "eng/ml", "guarantees": "gpus@H100:2;gpus@T4:2"}`, by("ops")).is(200)
		s.post("/v1/quotas", `[{"role": "eng/ml/a", "guarantees": "gpus:2"}, {"role": "eng/ml/a/b", "guarantees": "gpus@T4:2"},
			{"role": "eng/ml/c", "guarantees": "gpus:2"}]`).is(200)
		s.post("/v1/quotas", `{"role": "eng/ml/a", "guarantees": "gpus@H100:2"}`).fails(403, "forbidden", "6 gpus")
	})
}

func TestALeadChangesOnlyThePriorityOfAnothersTask(t *testing.T) {
	lab(t, func(s *server) {
		s.unchanged(func() {
			for _, body := range []string{`{}`, `{"state": "TASK_KILLED"}`, `{"priority": 1, "state": "TASK_KILLED"}`, `{"priority": 1, "time_limit_seconds": 5}`} {
				s.patch(annsTasks+"/t", body).fails(403, "forbidden", `"priority"`)
			}
			s.patch(bobsTasks+"/t", `{"priority": 1}`).is(403)
			s.patch(annsTasks+"/absent", `{"priority": 1}`).is(404)
			s.post(annsTasks, `{"resources": "cpus:1"}`).is(403)
			s.patch("/v1/frameworks/ann", `{"active": false}`).is(403)
			s.delete("/v1/frameworks/ann").is(403)
		})
		s.patch(annsTasks+"/t", `{"priority": 7, "if_state": "TASK_PENDING"}`).ok(`{"priority": 7}`)

		s.submitter("f", "eng/web")
		s.post(tasks, `{"id": "own", "count": 2, "resources": "cpus:1"}`).is(201)
		s.patch(tasks+"/own-0", `{"time_limit_seconds": 5}`).is(200)
		s.delete(tasks + "/own-1").is(204)
	})
}

func TestALeadKeepsNothingAlive(t *testing.T) {
	lab(t, func(s *server) {
		s.do("POST", "/v1/frameworks", `{"id": "f", "name": "f", "roles": ["eng/ml"], "mode": "tasks", "heartbeat_timeout_seconds": 10}`, by("ann")).is(201)
		s.do("POST", tasks, `{"id": "t", "count": 2, "resources": "cpus:1", "lease_seconds": 10}`, by("ann")).is(201)
		s.pass(9 * time.Second)
		s.patch(tasks+"/t-0", `{"priority": 1}`).is(200)
		s.delete(tasks + "/t-1").is(204)
		s.pass(2 * time.Second)
		s.get(tasks + "/t-0").ok(`{"state": "TASK_LOST"}`)
		s.get("/v1/frameworks/f").ok(`{"active": false}`)
	})
}
