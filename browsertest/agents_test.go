package browsertest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFreeGPUIsOneThatWouldTakeWork(t *testing.T) {
	names := []string{"busy", "drained", "free", "in-window", "offered", "reserved", "unlisted"}
	whitelist := filepath.Join(t.TempDir(), "whitelist")
	check(t, os.WriteFile(whitelist, []byte(strings.Join(names[:len(names)-1], "\n")), 0o600))
	s := serve(t, "--whitelist="+whitelist)
	s.addAgents(len(names), func(i int) string { return fmt.Sprintf(`{"id": %q, "resources": "gpus:1;cpus:4;mem:8GB"}`, names[i-1]) })
	s.call(http.MethodPatch, "/v1/agents/drained", `{"active": false}`)
	s.call(http.MethodPatch, "/v1/agents/reserved", `{"reserved": {"web": {"gpus": 1}}}`)
	s.call(http.MethodPut, "/v1/agents/in-window/maintenance", `{"start": "2001-01-01T00:00:00Z"}`)
	s.post("/v1/frameworks", `{"id": "f", "name": "f", "roles": ["ml"], "mode": "tasks", "user": "ada"}`)
	s.post("/v1/frameworks/f/tasks", `{"id": "job", "resources": "gpus:1", "constraints": [{"attribute": "id", "op": "in", "values": ["busy"]}]}`)
	s.post("/v1/frameworks", `{"id": "spark", "name": "spark", "roles": ["data"], "mode": "offers", "capabilities": ["GPU_RESOURCES"],
		"constraints": [{"attribute": "id", "op": "in", "values": ["offered"]}]}`)
	s.post("/v1/allocator/run", "")

	b := open(t, s.url+"/#/agents")
	b.sees("7 machines, with 2 free GPUs", "Drained", "Not on the whitelist", "1 on offer")
	for name, title := range map[string]string{
		"busy": "100% taken · job (ada, ml)", "offered": "on offer", "free": "free",
		"drained": "idle, and takes no work", "reserved": "idle, but held, reserved or short of CPUs or memory",
	} {
		b.until(fmt.Sprintf(`document.querySelector('[data-key=%q] .device').title === "GPU 0: %s"`, name, title))
	}
	b.choose("show", "gpus")
	b.lists("td.name", "free", "offered")
	b.sees("2 of 7 machines")
}

func TestADrainIsUndoneAndKeepsFaultsOut(t *testing.T) {
	s := serve(t).fill()
	s.call(http.MethodPatch, "/v1/agents/gpu-1", `{"faults": [{"gpu": 7, "reason": "off the bus"}]}`)
	drainIs := func(want string) {
		t.Helper()
		if agent := s.call(http.MethodGet, "/v1/agents/gpu-1", ""); !strings.Contains(agent, `"drain":`+want) {
			t.Fatalf("the drain is not %s in %s", want, agent)
		}
	}
	b := open(t, s.url+"/#/agents")
	b.click(`button[value="gpu-1"]`)
	b.sees("job-0 eng/ml", "Fault of GPU 7 off the bus")
	b.choose("drain", "7")
	b.enter(".drain input", "ECC; again\r")
	b.sees("GPU 7 is drained.", "Undrain GPU 7")
	b.enter(".drain input", "<b>new fans</b>\r")
	b.sees("gpu-1 is drained.", "Drained", "<b>new fans</b>")
	b.click(".undo")
	b.sees("gpu-1 is no longer drained.")
	drainIs(`{"active":true,"disabled_gpus":[7],"reason":"GPU 7: ECC, again"}`)
	b.lists(".undo", "Undrain GPU 7")
	b.click(".undo")
	b.sees("It stays out of service while the machine reports this fault: off the bus")
	drainIs(`{"active":true,"disabled_gpus":[]}`)
}

func TestTheScheduleShowsWhoRunsHoldsAndComesNext(t *testing.T) {
	s := serve(t, "--hold_after=1ms")
	s.post("/v1/agents", `[{"id": "gpu-1", "resources": "gpus:2"}, {"id": "cpu-1", "resources": "cpus:8"}]`)
	s.post("/v1/frameworks", `{"id": "train", "name": "train", "roles": ["ml"], "mode": "tasks", "user": "ada"}`)
	s.post("/v1/frameworks", `{"id": "etl", "name": "etl", "roles": ["data"], "mode": "tasks"}`)
	s.post("/v1/frameworks/train/tasks", `{"id": "short", "resources": "gpus:1", "time_limit_seconds": 1800}`)
	s.post("/v1/frameworks/etl/tasks", `{"id": "load", "resources": "cpus:2"}`)
	s.post("/v1/allocator/run", "")
	s.post("/v1/frameworks/train/tasks", `{"id": "wide", "resources": "gpus:2", "time_limit_seconds": 900}`)
	s.call(http.MethodPut, "/v1/agents/cpu-1/maintenance", `{"start": "2001-01-01T00:00:00Z"}`)

	b := open(t, s.url+"/#/schedule")
	b.lists(".lane[data-key='GPU 0'] b", "short", "wide")
	b.lists(".lane[data-key='GPU 1'] b", "wide")
	b.lists("[data-start=placed][data-end=limits] b", "short")
	b.lists("[data-start=limits] b", "wide", "wide")
	b.until(`(([short, wide]) => Math.abs(short.right - wide.left) < 12)([...document.querySelectorAll("[data-key='GPU 0'] .bar")].map((bar) => bar.getBoundingClientRect()))`)
	b.sees("load 2 CPUs no known end", "Maintenance from")

	// A run time that is known makes a guess of the next.
	s.call(http.MethodDelete, "/v1/agents/cpu-1/maintenance", "")
	s.call(http.MethodPatch, "/v1/frameworks/etl/tasks/load", `{"state": "TASK_FINISHED"}`)
	s.post("/v1/frameworks/etl/tasks", `{"id": "reload", "resources": "cpus:2"}`)
	s.post("/v1/allocator/run", "")
	b.lists("[data-end=guesses] b", "reload")
	b.sees("Held for wide")
	b.click("a.band")
	b.sees("Why it waits", "Expected to start (by time limits)", "Holds gpu-1")
}
