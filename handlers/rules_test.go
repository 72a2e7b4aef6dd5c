package handlers_test

import (
	"strings"
	"testing"
)

func TestRulesAreSetLikeQuotas(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "gpus:8")
		s.post("/v1/rules", `{"role": "eng/ml", "max_time_limit_seconds": 60, "limits_per_user": "gpus:2"}`).ok(`{"role": "eng/ml", "warnings": null}`)
		s.post("/v1/rules", `[{"role": "eng/ml", "default_time_limit_seconds": 30}, {"role": "ops", "max_waiting_tasks_per_user": 5}]`).lists("rules", "eng/ml", "ops")
		s.restart()
		const ml = `{"default_time_limit_seconds": 30, "max_time_limit_seconds": 60, "limits_per_user": {"gpus": 2}, "max_waiting_tasks_per_user": null}`
		s.get("/v1/rules/eng/ml").ok(ml)
		s.get("/v1/roles/eng/ml").ok(`{"rules": ` + ml + `}`)
		s.get("/v1/roles/eng").ok(`{"rules": null}`)
		s.get("/v1/rules?limit=1").lists("rules", "eng/ml").has(`{"next": "eng/ml"}`)
		s.unchanged(func() {
			for field, value := range map[string]string{
				"default_time_limit_seconds": "61", "max_time_limit_seconds": "-1", "max_waiting_tasks_per_user": "-1", "limits_per_user": "3",
			} {
				s.post("/v1/rules", `[{"role": "a", "max_waiting_tasks_per_user": 1}, {"role": "eng/ml", "`+field+`": `+value+`}]`).invalid("[1]." + field)
			}
		})
		s.post("/v1/rules", `{"role": "eng/ml", "max_time_limit_seconds": 0, "limits_per_user": {}}`).
			ok(`{"default_time_limit_seconds": 30, "max_time_limit_seconds": null, "limits_per_user": {}}`)
		s.delete("/v1/rules/eng/ml").is(204)
		s.delete("/v1/rules/eng/ml").is(404)
		s.get("/v1/rules/eng/ml").is(404)
	})
}

func TestRulesBindSubmissionsAcceptsAndPatches(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:8")
		s.framework("g", "eng/web")
		// An offer that is made under the rule is cut to it.
		s.run()
		s.post("/v1/rules", `{"role": "eng", "max_time_limit_seconds": 60, "max_waiting_tasks_per_user": 1, "limits_per_user": "cpus:2"}`).is(200)
		s.post("/v1/frameworks/g/accept", accepting(s.offer("g"), "t", "cpus:3")).is(409)
		s.post("/v1/frameworks/g/accept", accepting(s.offer("g"), "t", "cpus:2")).ok(`{"tasks": [{"time_limit_seconds": 60}]}`)
		s.submitter("f", "eng/ml")
		s.post(tasks, `{"resources": "cpus:1", "time_limit_seconds": 61}`).invalid("time_limit_seconds", "max_time_limit_seconds", `"eng"`, "61", "60")
		s.post(tasks, `{"id": "t", "resources": "cpus:1"}`).created(`{"tasks": [{"time_limit_seconds": 60}]}`)
		s.post(tasks, `{"id": "t", "resources": "cpus:1"}`).is(200)
		s.post(tasks, `{"resources": "cpus:1"}`).fails(409, "conflict", "max_waiting_tasks_per_user")
		s.patch(tasks+"/t", `{"time_limit_seconds": 61}`).invalid("time_limit_seconds", "max_time_limit_seconds")
	})
}

func TestWhatIfTakesRules(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:8")
		s.submitter("f", "eng")
		s.post(tasks, `{"count": 3, "resources": "cpus:1"}`).is(201)
		s.run()
		const rules = `{"rules": [{"role": "eng", "max_waiting_tasks_per_user": 2}], "tasks": [{"framework_id": "f", "resources": "cpus:1", "count": `
		s.unchanged(func() {
			// The three that run wait in the settled cluster, which must not count against the rule.
			s.post("/v1/what-if", rules+`2}]}`).ok(`{"roles": [{"settled": {"allocated": {"cpus": 5}}}]}`)
			s.post("/v1/what-if", rules+`3}]}`).fails(409, "conflict", "max_waiting_tasks_per_user")
			s.post("/v1/what-if", `{"rules": [{"role": "eng", "max_waiting_tasks_per_user": -1}]}`).invalid("rules[0].max_waiting_tasks_per_user")
		})
	})
}

func TestAResourceThatNoAgentHasIsWarnedOf(t *testing.T) {
	session(t, "", func(s *server) {
		s.post("/v1/agents", `{"resources": "gpus:4", "attributes": {"gpu_model": "Tesla T4"}}`).is(201)
		warns := func(r *reply, words ...string) {
			s.Helper()
			warnings := read[struct {
				Warnings []string `json:"warnings"`
			}](r.is(200)).Warnings
			r.expect(len(warnings) == len(words), "want another number of warnings")
			for _, word := range words {
				r.expect(strings.Contains(strings.Join(warnings, "\n"), word), "want a warning with "+word)
			}
		}
		warns(s.post("/v1/quotas", `{"role": "a", "limits": {"tasks": 5, "gpus": 1}}`), `"tasks"`)
		warns(s.post("/v1/quotas", `[{"role": "b", "limits": "gpus@Tesla T4:1;gpus@T4:0"}, {"role": "c", "limits": "gpus@T4:1"}]`), `gpu_model "T4"`)
		warns(s.post("/v1/quotas?force=true", `{"role": "d", "guarantees": "fpga:1"}`), `"fpga"`)
		warns(s.post("/v1/rules", `{"role": "a", "limits_per_user": {"jobs": 5, "gpus@Tesla T4": 1}}`), `"jobs"`)
		warns(s.get("/v1/quotas/a"))
	})
}
