package shipping

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/allot/allot/api"
)

// demo is a run of the script, with a folder for its scratch files.
type demo struct {
	*process
	scratch string
}

// startDemo runs the script without root, even if the test has it.
func startDemo(t *testing.T, env ...string) demo {
	need(t, "curl", "the package curl")
	need(t, "jq", "the package jq")
	// The other account may have no way into the repository.
	scratch, scripts := openFolder(t), openFolder(t)
	run(t, scripts, "cp", script("demo.sh"), ".")
	line := []string{"env", "-C", scripts, "./demo.sh", installed(t)}
	if os.Getuid() == 0 {
		need(t, "setpriv", "the package util-linux")
		line = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, line...)
	}
	d := demo{start(t, append([]string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + scratch}, env...), line[0], line[1:]...), scratch}
	// The usual SIGKILL would leave its commands behind.
	t.Cleanup(func() {
		_ = d.cmd.Process.Signal(syscall.SIGTERM)
		d.status()
	})
	return d
}

// leavesNothing checks the end of the script. Each process that it starts has the folder in its arguments, or works in it.
func (d demo) leavesNothing(status int) {
	d.t.Helper()
	d.exits(status)
	equal(d.t, "the scratch folders left", len(must(os.ReadDir(d.scratch))), 0)
	// A keeper may still be on its way out.
	eventually(d.t, "a process that is left", "", func() string {
		for _, process := range must(filepath.Glob("/proc/[0-9]*")) {
			args, _ := os.ReadFile(process + "/cmdline")
			if cwd, _ := os.Readlink(process + "/cwd"); strings.Contains(string(args)+cwd, d.scratch) {
				return string(args)
			}
		}
		return ""
	})
}

func TestDemoSettlesOnFairShares(t *testing.T) {
	t.Parallel()
	d := startDemo(t, "DEMO_ROUNDS=2")
	d.leavesNothing(0)
	// Weights of 1, 2 and 3 divide 12 cpus into 2, 4 and 6, each a sixth of the cluster for one unit of weight.
	const settled = " 2 cpus 0.167 4 cpus 0.167 6 cpus 0.167"
	for _, want := range []string{"0 12 cpus 1.000 0 cpus 0.000 0 cpus 0.000", "12" + settled + " 14" + settled + " 16" + settled} {
		if !strings.Contains(strings.Join(strings.Fields(d.output()), " "), want) {
			t.Errorf("%q is not in:\n%s", want, d.output())
		}
	}
}

func TestDemoShowsABusyLabUntilCtrlC(t *testing.T) {
	t.Parallel()
	d := startDemo(t)
	d.await(`pretrain-\S+ of ana has waited long, so gpu-\d is held for it`)
	d.await(`smoke-test-\S+ of ben, with a limit of 25 s, passes the hold of pretrain-`)
	d.await(`debug-\S+ of eli was stopped at its time limit of 6 s, and exited with 143`)
	d.await(`The log of \S+ says: step \d+ of \d+, loss`)
	d.await(`in use / due: +language 0 / 8 .* vision 1\d / \d\b`)

	s := &server{d.process, d.await(`(http://127\S+)/\n`), d.await(`with the secret (\w+)\n`)}
	queue := get[api.Queue](s, "/v1/queue").Tasks
	equal(t, "some task has an estimate", slices.ContainsFunc(queue, func(q api.QueuedTask) bool { return !q.StartAt.IsZero() }), true)
	reply, err := http.Get(s.url + "/v1/tasks")
	check(t, err)
	check(t, reply.Body.Close())
	equal(t, "the status without the secret", reply.StatusCode, http.StatusUnauthorized)
	equal(t, "it complains", strings.Contains(d.output(), "demo: "), false)

	// A terminal signals the whole group, with the server and the agents.
	check(t, syscall.Kill(-d.cmd.Process.Pid, syscall.SIGINT))
	d.leavesNothing(128 + int(syscall.SIGINT))
}

func TestDemoCleansUpWhenInterruptedEarly(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			// A curl that waits for the end of its input holds the demo until the signal has been sent.
			h := &host{&server{process: &process{t: t}}, openFolder(t)}
			h.standIn("curl", "echo stalled >&2; exec cat")
			d := startDemo(t, "PATH="+h.bin+":"+os.Getenv("PATH"))
			d.await("stalled")
			check(t, d.signal(signal).input.Close())
			d.leavesNothing(128 + int(signal))
		})
	}
}
