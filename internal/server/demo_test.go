package server

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// demo prepares the script, and returns a check that it has left no folder and no server behind.
func demo(t *testing.T) (cmd *exec.Cmd, checkCleanedUp func(output string)) {
	needPrograms(t, "bash", "curl", "jq")
	scratch := t.TempDir()
	cmd = command(t, filepath.Join(repository, "scripts/demo.sh"), binary(t))
	cmd.Env = append(cmd.Env, "TMPDIR="+scratch)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd, func(output string) {
		left, err := os.ReadDir(scratch)
		check(t, err)
		equal(t, "the number of scratch folders left", len(left), 0)
		var pid int
		_, err = fmt.Sscanf(output, "Allot runs as process %d", &pid)
		check(t, err)
		if !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			t.Errorf("the server, process %d, is still there", pid)
		}
	}
}

func TestDemoSettlesOnFairShares(t *testing.T) {
	t.Parallel()
	cmd, checkCleanedUp := demo(t)
	cmd.Env = append(cmd.Env, "DEMO_ROUNDS=2")
	result := finish(t, cmd)
	equal(t, "exit code", result.code, 0)
	equal(t, "stderr", result.stderr, "")
	// Weights of 1, 2 and 3 divide 12 cpus into 2, 4 and 6, each a sixth of the cluster for one unit of weight.
	const settled = " 2 cpus 0.167 4 cpus 0.167 6 cpus 0.167"
	mentions(t, strings.Join(strings.Fields(result.stdout), " "), "0 12 cpus 1.000 0 cpus 0.000 0 cpus 0.000", "12"+settled+" 14"+settled+" 16"+settled)
	// The limit of 36 cpus admits 9 of web's 11 tasks, and 36 of the 168 cpus are 21%.
	mentions(t, result.stdout, "    http://127.0.0.1:", "web: share 21%, 2 waiting")
	checkCleanedUp(result.stdout)
}

func TestDemoCleansUpWhenInterrupted(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			// A curl that waits for the end of its input holds the demo until the signal has been sent.
			programs := t.TempDir()
			check(t, os.Symlink(absolute(t, "testdata/stalled-curl"), filepath.Join(programs, "curl")))
			cmd, checkCleanedUp := demo(t)
			cmd.Env = append(cmd.Env, "PATH="+programs+string(os.PathListSeparator)+os.Getenv("PATH"))
			input, err := cmd.StdinPipe()
			check(t, err)
			script := &process{client: &client{t: t}, cmd: cmd, log: launch(t, cmd)}
			script.log.await(t, "stalled")
			script.signal(signal)
			check(t, input.Close())
			script.exitCode()
			equal(t, "how it ended", cmd.ProcessState.String(), "signal: "+signal.String())
			checkCleanedUp(script.log.String())
		})
	}
}

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	check(t, err)
	return path
}
