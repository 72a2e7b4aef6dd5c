package shipping

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/allot/allot/api"
)

// failsWith checks that a command could not start, and what its owner is told.
func (p *person) failsWith(id, cause string) {
	p.c.t.Helper()
	p.c.awaitTask(id, "TASK_FAILED")
	p.allot("wait", id).exits(126, cause)
}

// needNamespace skips a test where unshare cannot make one, as without root or in most containers.
func needNamespace(t *testing.T, kind string) {
	t.Helper()
	if output, err := exec.Command("unshare", "--"+kind, "true").CombinedOutput(); err != nil {
		t.Skipf("cannot make a %s namespace; run the tests as root (%v: %s)", kind, err, output)
	}
}

func TestJobsThatCannotStartFailAlone(t *testing.T) {
	c := newCluster(t)
	check(t, os.WriteFile(filepath.Join(c.shared, "text"), []byte("true\n"), 0o644))
	run(t, c.shared, "bash", "-c", `echo true >headless; echo '#!/no/such/shell' >orphan; chmod 755 headless orphan; mkfifo -m 666 pipe`)
	for _, bad := range []struct{ flags, program, cause string }{
		{"", "no-such-program", "cannot run no-such-program: no such program in its PATH"},
		{"", "./missing", "cannot run ./missing: no such file or directory"},
		{"", "./text", "cannot run ./text: permission denied"},
		{"", "./headless", "cannot run ./headless: exec format error"},
		{"", "./orphan", "cannot run ./orphan: "},
		{"", "/", "cannot run /: is a directory"},
		{"--output missing/log", "true", "cannot write the log missing/log: no such file or directory"},
		{"--output .", "true", "cannot write the log .: is a directory"},
		{"--output pipe", "true", "cannot write the log pipe: "},
		{"--output /dev/zero", "true", "cannot write the log /dev/zero: it is not a plain file"},
	} {
		c.alice.failsWith(c.alice.submitProgram("--host box-0 "+bad.flags, bad.program), bad.cause)
	}

	framework := c.task(c.alice.submit("", "true")).FrameworkID
	homeless := api.TaskSpec{Resources: api.Resources{"cpus": "1"}, Command: &api.Command{Argv: []string{"true"}, Cwd: c.shared + "/missing"}}
	tasks := must(c.connect(c.url, c.alice.secret).Submit(t.Context(), framework, api.Submission{TaskSpec: homeless}, 0))
	c.alice.failsWith(tasks[0].ID, "cannot enter the folder "+c.shared+"/missing: no such file or directory")

	equal(t, "the next command", c.alice.output("--host box-0", "echo fine"), "fine\n")
	for _, b := range c.boxes {
		equal(t, b.name+" was out of service", strings.Contains(b.agent.output(), "out of service"), false)
	}
}

func TestJobsLeaveAMachineWhoseDiskIsFull(t *testing.T) {
	needNamespace(t, "mount")
	need(t, "mount", "the package mount")
	c := newIdleCluster(t)
	b := c.boxes[0]
	check(t, os.Mkdir(b.work, 0o700))
	b.launcher = []string{"unshare", "--mount", "bash", "-c", `"$1" -t tmpfs -o size=64k,mode=700 none "$2" && exec "${@:3}"`, "-", must(exec.LookPath("mount")), b.work, installed(t)}
	// It then looks at its disk twice a second.
	b.start("--heartbeat-timeout=2")
	c.setTimeout(b, 600)
	c.startAgents()
	id, proceed := c.stallStart("--requeue 1")
	filler := filepath.Join("/proc", strconv.Itoa(b.agent.cmd.Process.Pid), "root", b.work, "filler")
	if err := os.WriteFile(filler, make([]byte, 128<<10), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk is not full: %v", err)
	}

	proceed()
	eventually(t, "the attempt", 2, func() int { return c.task(id).Attempt })
	b.agent.await("out of service: the agent cannot write to .*: no space left on device")
	equal(t, "the other machines", c.alice.output("", "echo fine"), "fine\n")
	equal(t, "the state meanwhile", c.task(id).State, api.TaskPending)

	check(t, os.Remove(filler))
	c.awaitTask(id, "TASK_FAILED 5")
	equal(t, "starts", len(c.lines("started")), 1)
}

func TestJobsLeaveAMachineThatCannotStartAny(t *testing.T) {
	needRoot(t)
	for name, way := range map[string]struct{ spoil, mend, fault string }{
		"no getent":     {"mv getent away", "mv away getent", "cannot look up accounts with getent: .*not found"},
		"getent fails":  {"mv getent away; ln -s /bin/false getent", "mv away getent", "cannot look up accounts with getent: exit status 1"},
		"id fails":      {"mv id away; ln -s /bin/false id", "mv away id", "cannot look up groups with id: exit status 1"},
		"no new keeper": {"chmod -x allot", "chmod +x allot", "cannot start a keeper: permission denied"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newIdleCluster(t)
			b := c.boxes[0]
			run(t, c.host.bin, "cp", installed(t), "allot")
			b.launcher = []string{filepath.Join(c.host.bin, "allot")}
			// It then looks for faults twice a second.
			b.start("--heartbeat-timeout=2")
			c.setTimeout(b, 600)
			run(t, c.host.bin, "bash", "-c", way.spoil)
			first := c.alice.submit("--gpus 4", "true")
			next := c.alice.submit("--gpus 4", "true")
			b.agent.await("out of service: the agent " + way.fault)
			c.awaitTask(first, "TASK_LOST agent_lost")
			equal(t, "the next task meanwhile", c.task(next).State, api.TaskPending)

			run(t, c.host.bin, "bash", "-c", way.mend)
			c.awaitTask(next, "TASK_FINISHED 0")
		})
	}
}

func TestJobsOfAnAccountThatCannotBeLookedUpFailAlone(t *testing.T) {
	needRoot(t)
	c := newCluster(t)
	c.host.standIn("id", `[ "$3" != bob ] || exit 1; `+idStandIn)
	c.bob.failsWith(c.bob.submit("--host box-0", "true"), `cannot look up the account "bob"`)
	equal(t, "it was out of service", strings.Contains(c.boxes[0].agent.output(), "out of service"), false)
}
