package browsertest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestOneOfTwentyThousandTasksIsFound(t *testing.T) {
	s := serve(t, "--max_completed_tasks_per_framework=700")
	s.post("/v1/agents", `{"id": "a", "resources": "cpus:1"}`)
	s.post("/v1/frameworks", `{"id": "f", "name": "f", "roles": ["ml"], "mode": "tasks"}`)
	for batch := range 20 {
		tasks := make([]string, 1000)
		for i := range tasks {
			tasks[i] = fmt.Sprintf(`{"id": "job-%05d", "resources": "cpus:2", "labels": {"seed": "s%[1]d"}}`, batch*len(tasks)+i+1)
		}
		s.post("/v1/frameworks/f/tasks", `{"tasks": [`+strings.Join(tasks, ",")+`]}`)
	}
	s.call(http.MethodDelete, "/v1/frameworks/f/tasks/job-19000", "")

	b := open(t, s.url+"/#/tasks")
	b.sees("19,999 tasks, not ended", "1–50 of 19,999", "keeps its last 700 ended tasks")
	b.click(".foot button:last-child")
	b.sees("51–100 of 19,999", "job-19950")
	for _, search := range []string{"job-11500", "seed:s11500"} {
		b.enter("[type=search]", search)
		b.sees("1 task for “" + search + "”")
		b.lists("td.name", "job-11500")
	}
	b.enter("[type=search]", "job-19")
	b.sees("1,000 tasks for “job-19”, ended or not")
	b.choose("state", "ended")
	b.lists("td.name", "job-19000")

	b.visit("waiting")
	b.sees("19,999 waiting tasks.", "and 19,998 more like it")
	for _, search := range []string{"job-11500", "seed:s11500"} {
		b.enter("[type=search]", search)
		b.sees("1 of 19,999 waiting tasks for “" + search + "”")
		b.lists("td.name", "job-11500")
	}
	b.enter("[type=search]", "job-19000")
	b.sees("0 of 19,999 waiting tasks", "1 task that matches is not waiting")
	b.click("td.name a")
	b.sees("It was cancelled.")
}

func TestPairsAndLinksMatchExactly(t *testing.T) {
	s := serve(t)
	s.addAgents(110, func(i int) string {
		return fmt.Sprintf(`{"id": "node-%d", "resources": "gpus:1", "attributes": {"rack": "r%d", "gpu_model": %q}}`,
			i, (i+9)/10, []string{"A10", "A100", "Tesla T4", "Tesla T40", "H100"}[i%5])
	})
	s.post("/v1/frameworks", `{"id": "f", "name": "f", "roles": ["ml"], "mode": "tasks"}`)
	s.post("/v1/frameworks", `{"id": "f2", "name": "f2", "roles": ["ml2"], "mode": "tasks"}`)
	s.post("/v1/frameworks/f/tasks", `{"resources": "gpus:1", "constraints": [{"attribute": "id", "op": "in", "values": ["node-1"]}]}`)
	s.post("/v1/allocator/run", "")

	b := open(t, s.url+"/#/agents")
	b.enter("[type=search]", "rack:r1")
	b.lists("td.name", strings.Fields("node-1 node-2 node-3 node-4 node-5 node-6 node-7 node-8 node-9 node-10")...)
	b.sees("10 of 110 machines")
	b.enter("[type=search]", "rack:r1 GPU_MODEL:a10")
	b.lists("td.name", "node-5", "node-10")
	b.enter("[type=search]", `rack:r1 gpu_model:"Tesla T4"`)
	b.lists("td.name", "node-2", "node-7")
	b.visit("tasks")
	b.click(`td a[href^="#/agents"]`)
	b.lists("td.name", "node-1")

	b.visit("frameworks")
	b.enter("[type=search]", "role:ml")
	b.lists("td.name", "f")
	b.sees("1 of 2 clients")
	b.visit("roles")
	b.enter("[type=search]", "role:ml")
	b.hasRows(1)
}
