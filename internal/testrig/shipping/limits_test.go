package shipping

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// The tests in handlers cover each limit. These are the inputs that could cost most memory, all at once.
func TestInputPastLimitsUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux caps a process's memory with ulimit -d")
	}
	const capKiB = 512 << 10
	p := start(t, os.Environ(), "bash", "-c", fmt.Sprintf(`ulimit -d %d && exec "$0" --ip=127.0.0.1 --port=0`, capKiB), installed(t))
	s := &server{process: p, url: p.await(`"url":"([^"]*)".*"listening"`)}
	s.call(http.MethodPost, "/v1/frameworks", `{"id": "f", "name": "f", "mode": "tasks"}`)

	const tasks = "/v1/frameworks/f/tasks"
	list := func(n int, member string) string { return "[" + strings.Repeat(member+",", n-1) + member + "]" }
	var clients sync.WaitGroup
	for _, c := range []struct{ path, body, limit string }{
		{"/v1/agents", strings.Repeat("[", 30<<20), "32 levels"},
		{"/v1/agents", list(10_000_000, "{}"), "100000 members"},
		{"/v1/agents", list(100, list(100_000, "0")), "4000000 names"},
		{"/v1/agents", `{"resources": "ports:` + list(7_000_000, "1-2") + `"}`, "1 MiB"},
		{"/v1/agents", `{"resources": "gpus:1000000000"}`, "1024"},
		{tasks, `{"resources": "cpus:1", "count": 2000000000}`, "100000"},
		{tasks, `{"resources": "cpus:1", "count": 100000, "labels": {"k": "` + strings.Repeat("x", 4096) + `"}}`, "64 MiB"},
		{tasks, `{"resources": "cpus:1", "constraints": [{"attribute": "a", "op": "matches", "values": ["` + strings.Repeat("a{999}", 170) + `"]}]}`, "2000 instructions"},
	} {
		clients.Go(func() {
			reply, err := http.Post(s.url+c.path, "application/json", strings.NewReader(c.body))
			if err != nil {
				t.Errorf("%.60s: %v", c.body, err)
				return
			}
			defer func() { _ = reply.Body.Close() }()
			if text, _ := io.ReadAll(reply.Body); reply.StatusCode != http.StatusBadRequest || !strings.Contains(string(text), c.limit) {
				t.Errorf("%.60s: %s %s, want 400 naming %s", c.body, reply.Status, text, c.limit)
			}
		})
	}
	clients.Wait()
	equal(t, "agents", strings.TrimSpace(s.call(http.MethodGet, "/v1/agents", "")), `{"agents":[]}`)
	equal(t, "tasks", strings.TrimSpace(s.call(http.MethodGet, "/v1/tasks", "")), `{"tasks":[]}`)
}
