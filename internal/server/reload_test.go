package server

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.WriteFile(path+".new", []byte(text), 0o600))
	check(t, os.Rename(path+".new", path))
}

func TestHangupReloadsTheFile(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "allot.yaml")
	writeFile(t, file, "")
	server := startProcess(t, "--config="+file)
	server.do("POST /v1/frameworks", `{"id": "f", "name": "spark"}`)
	published := func() bool { return strings.Contains(string(server.do("GET /metrics/snapshot", "")), "spark") }

	writeFile(t, file, "publish_per_framework_metrics: false\nplacement: random")
	server.signal(syscall.SIGHUP)
	mentions(t, server.log.await(t, "reload failed"), "placement")
	equal(t, "published after a bad file", published(), true)

	writeFile(t, file, "publish_per_framework_metrics: false\nplacement: spread")
	server.signal(syscall.SIGHUP)
	mentions(t, server.log.await(t, "reloaded"), `"changed":["publish_per_framework_metrics"]`, `"ignored":["placement"]`)
	equal(t, "published after a good file", published(), false)

	server.do("PATCH /v1/config", `{"log_level": "warn"}`)
	server.do("GET /health", "")
	server.stop()
	equal(t, "the number of lines about a request at level warn", strings.Count(server.log.String(), "/health"), 0)
}

func TestWhitelistFollowsItsFile(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "hosts")
	code, message := refusedStart(t, allot(t, "--whitelist="+file))
	equal(t, "exit code without the file", code, 1)
	mentions(t, message, "whitelist: ", file)

	writeFile(t, file, "")
	server := startProcess(t, byHand, "--whitelist="+file)
	server.do("POST /v1/agents", `[{"id": "a", "resources": "cpus:1"}, {"id": "b", "resources": "cpus:1"}, {"id": "c", "resources": "cpus:1"}]`)
	server.do("POST /v1/frameworks", `{"id": "f", "name": "f"}`)
	offers := func() int {
		server.run()
		return len(server.offers("f"))
	}
	equal(t, "offers with an empty list", offers(), 0)
	mentions(t, string(server.do("GET /v1/frameworks/f/explain", "")), `"code":"whitelist"`)

	writeFile(t, file, "\uFEFFa \r\n# b\r\n")
	server.log.await(t, "the whitelist has changed")
	check(t, os.Remove(file))
	server.do("POST /v1/config/reload", "")
	server.log.await(t, "the last list stays")
	equal(t, "offers with the last list", offers(), 1)

	writeFile(t, file, "a\nb")
	server.do("POST /v1/config/reload", "")
	equal(t, "offers after a reload", offers(), 2)
}
