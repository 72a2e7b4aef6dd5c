package browsertest

import (
	"fmt"
	"net/http"
	"testing"
)

func TestTheGPUFilterIsTheFirstReason(t *testing.T) {
	s := serve(t)
	s.addAgents(200, func(i int) string { return fmt.Sprintf(`{"id": "gpu-%d", "resources": "gpus:8;cpus:16;mem:64GB"}`, i) })
	s.call(http.MethodPut, "/v1/agents/gpu-1/maintenance", `{"start": "2001-01-01T00:00:00Z"}`)
	s.post("/v1/frameworks", `{"id": "spark", "name": "spark", "roles": ["data", "web"], "mode": "offers", "capabilities": []}`)
	s.post("/v1/allocator/run", "")
	b := open(t, s.url+"/#/frameworks")
	b.click("button[name=why]")
	b.lists(".reasons li:first-child", "GPU filter")
	b.sees("because agents with GPUs are kept for frameworks that use them", "capability GPU_RESOURCES")
	b.until(`((codes) => new Set(codes).size === codes.length)([...document.querySelectorAll(".reasons .tag")].map((tag) => tag.innerText))`)
}

func TestEachGangHasItsOwnRowAndAnswer(t *testing.T) {
	s := serve(t)
	s.addAgents(2, func(i int) string { return fmt.Sprintf(`{"id": "gpu-%d", "resources": "gpus:8"}`, i) })
	s.post("/v1/frameworks", `{"id": "f", "name": "f", "roles": ["ml"], "mode": "tasks"}`)
	s.post("/v1/frameworks/f/tasks", `{"id": "busy", "count": 4, "resources": "gpus:4"}`)
	s.post("/v1/allocator/run", "")
	s.post("/v1/frameworks/f/tasks", `{"id": "pair", "count": 2, "gang": true, "resources": "gpus:4"}`)
	s.post("/v1/frameworks/f/tasks", `{"id": "octet", "count": 8, "gang": true, "resources": "gpus:4"}`)
	b := open(t, s.url+"/#/waiting")
	b.lists("td.name", "pair-0", "octet-0")
	b.click(`button[value="f/pair-0"]`)
	b.sees("The 2 tasks of its gang")
	b.enter("[type=search]", "octet")
	b.lists("td.name", "octet-0")
	b.sees("8 of 10 waiting tasks", "Gang of 8")
	b.click("button[name=why]")
	b.sees("The 8 tasks of its gang", "make the gang smaller")
	b.click("td.name a")
	b.sees("Gang of 8", "octet-7 rank 7")
}

func TestARowOpensAndSaysWhereItsTasksWent(t *testing.T) {
	s := serve(t)
	s.post("/v1/agents", `{"id": "a", "resources": "gpus:1", "attributes": {"rack": "r1"}}`)
	s.post("/v1/frameworks", `{"id": "f", "name": "f", "roles": ["ml"], "mode": "tasks"}`)
	s.post("/v1/frameworks/f/tasks", `{"id": "job", "count": 30, "resources": "gpus:1", "time_limit_seconds": 5400,
		"constraints": [{"attribute": "rack", "op": "in", "values": ["r1", "r2"]}]}`)
	s.post("/v1/frameworks/f/tasks", `{"id": "huge", "resources": "gpus:2"}`)
	s.post("/v1/allocator/run", "")
	b := open(t, s.url+"/#/waiting")
	b.sees("job-1 and 28 more like it", "rack is r1 or r2", "Limit 1 h 30 min", "in 1 h", "position 1")
	b.click("button[name=row]")
	b.sees("2 job-2 in 3 h")
	b.click(".members button:last-child")
	b.sees("25–29 of 29", "job-29")

	b.click(`button[value="f/job-1"]`)
	b.sees("Number 1 in the queue, expected to start in 1 h")
	s.call(http.MethodDelete, "/v1/frameworks/f/tasks/job-0", "")
	s.call(http.MethodDelete, "/v1/frameworks/f/tasks/huge", "")
	s.post("/v1/allocator/run", "")
	b.sees("Staging Started on a", "It reaches its time limit in 1 h", "Killed Deleted Never started", "28 waiting tasks")
	b.until(`document.querySelector("tr.why").previousSibling.innerText.includes("job-1")`)

	// The first of a row is followed without its explanation being open, too.
	s.call(http.MethodDelete, "/v1/frameworks/f/tasks/job-2", "")
	b.sees("27 waiting tasks")
	b.until(`document.querySelector('tr[data-key="f/job-2"]')?.innerText.includes("Never started")`)
}
