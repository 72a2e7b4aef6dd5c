package shipping

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// allotRun runs a line of bash under "allot run". What it shares with the script is tested through that.
func (h *host) allotRun(options, line string) *process {
	return start(h.t, h.env(), installed(h.t), append(strings.Fields("run --host=box "+options), "--", "bash", "-c", line)...)
}

func TestRunSaysWhenAndWhereElse(t *testing.T) {
	h := newBox(t)
	h.call(http.MethodPost, "/v1/agents", `[
		{"id": "roomy", "resources": "cpus:8;gpus:1", "attributes": {"rack": "r1"}},
		{"id": "far", "resources": "cpus:8;gpus:1", "attributes": {"rack": "r2"}},
		{"id": "small", "resources": "cpus:8", "attributes": {"rack": "r1"}}]`)
	h.call(http.MethodPatch, "/v1/agents/box", `{"attributes": {"rack": "r0"}}`)
	first := h.allotRun("--role first --gpus 1 --time 2h30m --name train", untilALine)
	first.await("started")
	equal(t, "framework", h.onlyTask("first").Framework, "u:first")
	equal(t, "name", get[struct {
		Name string `json:"name"`
	}](h.server, h.onlyTask("first").path()).Name, "train")

	next := h.allotRun("--role next --gpus 1 --constraint rack=r0 --constraint rack=r1", "true")
	excluded := h.allotRun("--role excluded --constraint rack=r2 --host nowhere", "true")
	next.await(`there is room on roomy\n`)
	next.await(`should start in 2h(29|30)m`)
	excluded.await(`(?s)nowhere is not registered.*there is room on far\n`)
	h.call(http.MethodDelete, h.onlyTask("excluded").path(), "")
	excluded.exits(125, "ended before its command could start (deleted)")
	first.send("\n").exits(0)
	next.exits(0, "granted, with GPU 0")
}

func TestRunWarnsOfAWindowAndOfItsDeadline(t *testing.T) {
	h := newBox(t)
	h.call(http.MethodPut, "/v1/agents/box/maintenance", fmt.Sprintf(`{"start": %q}`, time.Now().Add(30*time.Minute).Format(time.RFC3339)))
	endless, limited := h.allotRun("--role endless", untilALine), h.allotRun("--role limited --time 10m", "echo started; exec sleep 100")
	endless.await("a maintenance window of box starts in (29|30)m")
	endless.send("\n").exits(0)

	limited.await("started")
	h.call(http.MethodPatch, h.onlyTask("limited").path(), `{"time_limit_seconds": 300}`)
	limited.await("the time limit is near: the command is stopped in [45]m")
	h.call(http.MethodPatch, h.onlyTask("limited").path(), `{"time_limit_seconds": 0.001}`)
	limited.exits(143, "the task has reached its time limit")
	h.taskIs("limited", "TASK_KILLED time_limit")
	if strings.Contains(limited.output(), "window") {
		t.Errorf("a task that ends before the window is warned of it:\n%s", limited.output())
	}
}

func TestRunLeavesNothingBehind(t *testing.T) {
	h := newBox(t)
	// It has neither the command's variables nor its session, and its parent is gone.
	daemon := "(env -i " + must(exec.LookPath("setsid")) + " sleep 100 &); "
	h.allotRun("--role ended", daemon+"exit 3").exits(3)

	p := h.allotRun("--role unguarded", daemon+`echo "started $PPID"; exec sleep 100`)
	check(t, syscall.Kill(must(strconv.Atoi(p.await(`started (\d+)\n`))), syscall.SIGKILL))
	p.exits(137, "guards the command was killed")
	h.taskIs("unguarded", "TASK_KILLED")
}

func TestRunFitsIntoAShellsPlumbing(t *testing.T) {
	h := newBox(t)
	for line, want := range map[string]string{
		`$run bash -c 'cat <&3; cat <&4' 3<<<three 4<<<four`:                         "three\nfour\n",
		`$run bash -c 'while echo y; do :; done' | read -r; echo "${PIPESTATUS[0]}"`: "141\n",
		`exec $run printenv USER > >(cat; echo reader survived)`:                     "u\nreader survived\n",
		`trap '' HUP; $run bash -c 'kill -HUP $$; echo nohup'`:                       "nohup\n",
		`echo 'echo "$1"' >plain; $chmod +x plain; PATH=.:$PATH $run plain --bare`:   "--bare\n",
	} {
		env := append(h.env(), "run=allot run --host=box", "chmod="+must(exec.LookPath("chmod")))
		equal(t, line, start(t, env, "bash", "-c", line).exits(0).output(), want)
	}
}

func TestCtrlZSuspendsOnlyUnderAShell(t *testing.T) {
	need(t, "script", "the package bsdutils")
	h := newBox(t)
	const line = `allot run --host box -- bash -c 'echo started; read -r a; echo "got $a"'`
	env := append(h.env(), "SHELL="+must(exec.LookPath("bash")))

	p := start(t, env, "script", "-qec", "set -m; "+line+"; echo status $?; fg >/dev/null", os.DevNull)
	p.await("started")
	p.send("\x1a").await("status 148")
	p.send("resumed\n").exits(0, "got resumed")

	p = start(t, env, "script", "-qec", "exec "+line, os.DevNull)
	p.await("started")
	p.send("\x1a").await(`\^Z`)
	p.send("on\n").exits(0, "got on")
}

func TestTheScriptTrustsCurlsBundle(t *testing.T) {
	h := newBox(t)
	front := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(must(url.Parse(h.url))))
	defer front.Close()
	bundle := filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600))
	env := append(h.env(), "ALLOT_URL="+front.URL)
	start(t, env, script("with-resources.sh"), "--host=box", "id").exits(125, "is not trusted")

	p := start(t, append(env, "CURL_CA_BUNDLE="+bundle), script("with-resources.sh"), "--host=box", "--role=ml", "bash", "-c", untilALine)
	p.await("started")
	h.call(http.MethodDelete, h.onlyTask("ml").path(), "")
	p.exits(143, "the grant is gone (deleted)")
}
