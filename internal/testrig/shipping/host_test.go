package shipping

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/renameio/v2"
)

// host is a machine with a server, and with a PATH that has no real nvidia-smi on it.
type host struct {
	*server
	bin string
}

// newHost makes its test a parallel one.
func newHost(t *testing.T, flags ...string) *host {
	t.Helper()
	t.Parallel()
	h := &host{startServer(t, []string{}, installed(t), flags...), t.TempDir()}
	h.install("bash", "cat", "env", "getent", "grep", "id", "printenv", "readlink", "sleep")
	check(t, os.Symlink(installed(t), filepath.Join(h.bin, "allot")))
	return h
}

// standIn puts a script on the PATH in place of a program.
func (h *host) standIn(program, text string) {
	h.t.Helper()
	// A file written by this process could still be open in a child that another test is starting, and so refuse to run.
	run(h.t, h.bin, "bash", "-c", `rm -f "$1"; printf '#!/usr/bin/env bash\n%s\n' "$2" >"$1"; chmod +x "$1"`, "-", program, text)
}

// install puts real programs on the host's PATH.
func (h *host) install(programs ...string) {
	for _, program := range programs {
		check(h.t, os.Symlink(must(exec.LookPath(program)), filepath.Join(h.bin, program)))
	}
}

func (h *host) plugIn(models ...string) {
	var rows strings.Builder
	for i, model := range models {
		fmt.Fprintf(&rows, "%d, GPU-%[1]d, %s\n", i, model)
	}
	h.smiSays("gpus", "printf '"+rows.String()+"'")
	h.smiSays("processes", "true")
	h.standIn("nvidia-smi", `case $* in
		"--query-gpu=index,uuid,name --format=csv,noheader") source "$0.gpus" ;;
		"--query-compute-apps=gpu_uuid,pid --format=csv,noheader") source "$0.processes" ;;
		*) exit 2 ;;
	esac`)
}

// smiSays replaces the line of bash that answers the query for gpus or for processes, even while an agent is asking.
func (h *host) smiSays(query, line string) {
	check(h.t, renameio.WriteFile(filepath.Join(h.bin, "nvidia-smi."+query), []byte(line), 0o600))
}

func (h *host) env() []string {
	return []string{"PATH=" + h.bin, "USER=u", "ALLOT_URL=" + h.url, "ALLOT_TOKEN=" + h.token, "CUDA_VISIBLE_DEVICES=7"}
}

func (h *host) register(options ...string) *process {
	return start(h.t, h.env(), script("register-host.sh"), append([]string{"--host=box"}, options...)...)
}

// newBox returns a host that is registered with one GPU.
func newBox(t *testing.T, flags ...string) *host {
	h := newHost(t, flags...)
	h.call(http.MethodPost, "/v1/agents", `{"id": "box", "resources": "cpus:8;mem:8GB;gpus:1"}`)
	return h
}

// with runs a line of bash under with-resources.sh.
func (h *host) with(options, line string) *process {
	return start(h.t, h.env(), script("with-resources.sh"), append(strings.Fields(options), "--host=box", "--", "bash", "-c", line)...)
}

type task struct {
	ID        string            `json:"id"`
	Framework string            `json:"framework_id"`
	Role      string            `json:"role"`
	State     string            `json:"state"`
	Reason    string            `json:"reason"`
	Labels    map[string]string `json:"labels"`
}

func (t task) path() string { return "/v1/frameworks/" + t.Framework + "/tasks/" + t.ID }

// onlyTask returns the one task of a role.
func (h *host) onlyTask(role string) task {
	h.t.Helper()
	tasks := get[struct {
		Tasks []task `json:"tasks"`
	}](h.server, "/v1/tasks?role="+role).Tasks
	if len(tasks) != 1 {
		h.t.Fatalf("the role %s has the tasks %v, want one", role, tasks)
	}
	return tasks[0]
}

// taskIs checks the state of a role's one task, with its reason if it has one.
func (h *host) taskIs(role, want string) {
	h.t.Helper()
	task := h.onlyTask(role)
	equal(h.t, "the task of "+role, strings.TrimSpace(task.State+" "+task.Reason), want)
}
