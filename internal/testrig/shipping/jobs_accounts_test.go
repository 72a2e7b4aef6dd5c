package shipping

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const whoAmI = `echo "$USER $HOME $(id -u) $(id -G)"`

func TestJobsRunAsTheirOwnersAccount(t *testing.T) {
	needRoot(t)
	c := newCluster(t)
	equal(t, "Alice", c.alice.output("", whoAmI), "alice /home/of/alice 61001 61001 61100\n")
	equal(t, "Bob", c.bob.output("", whoAmI), "bob /home/of/bob 61002 61002\n")
	equal(t, "what is left of root", c.alice.output("", `grep -E '^(Uid|Gid|CapPrm)' /proc/self/status | xargs; kill -0 $PPID 2>/dev/null || echo safe`),
		"Uid: 61001 61001 61001 61001 Gid: 61001 61001 61001 61001 CapPrm: 0000000000000000\nsafe\n")

	for name, cause := range map[string]string{"carol": `there is no account "carol"`, "sam": `"sam" is a system account`} {
		refused := c.addPerson(name)
		refused.failsWith(refused.submit("", "true"), cause)
	}
}

func TestJobsAreLookedUpWithTheirOwnersRights(t *testing.T) {
	needRoot(t)
	c := newCluster(t)
	run(t, c.shared, "bash", "-c", `mkdir -m 770 roots team; chgrp 61100 team; cp /bin/true roots/tool; cp /bin/true team/tool`)
	c.alice.failsWith(c.alice.submitProgram("--env PATH="+c.shared+"/roots", "tool"), "no such program")
	c.alice.failsWith(c.alice.submitProgram("--output roots/log", "true"), "permission denied")
	c.bob.failsWith(c.bob.submitProgram("", "team/tool"), "permission denied")
	c.alice.allot("wait", c.alice.submitProgram("--output team/log --env PATH="+c.shared+"/team", "tool")).exits(0)

	c.shared += "/roots"
	c.alice.failsWith(c.alice.submitProgram("--output /dev/null", "true"), "cannot enter the folder "+c.shared+": permission denied")
}

func TestJobsInheritNothingOfTheAgent(t *testing.T) {
	c := newIdleCluster(t)
	c.boxes[0].launcher = []string{"bash", "-c", `trap '' HUP INT QUIT PIPE TERM USR1 TSTP TTOU; OF_THE_AGENT=1 exec "$@" 7</dev/null 200</dev/null`, "-", installed(t)}
	c.startAgents()
	probe := func(argv ...string) string {
		id := c.alice.submitProgram("--host box-0 --env OWN=1", argv...)
		c.alice.allot("wait", id).exits(0)
		return read(c.shared, "allot-"+id+".log")
	}
	var names []string
	for line := range strings.Lines(probe("env")) {
		name, _, _ := strings.Cut(line, "=")
		names = append(names, name)
	}
	equal(t, "variables", strings.Join(names, " "),
		"ALLOT_MARK ALLOT_ATTEMPT ALLOT_TASK_ID ALLOT_URL CUDA_DEVICE_ORDER CUDA_VISIBLE_DEVICES CURL_CA_BUNDLE HOME LOGNAME OWN PATH PWD USER")
	equal(t, "open files, of which the last is the list itself", probe("ls", "/proc/self/fd"), "0\n1\n2\n3\n")
	equal(t, "stdin", probe("readlink", "/proc/self/fd/0"), "/dev/null\n")
	equal(t, "signals", probe("grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"), "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n")
}

func TestJobsRunAsTheOneAccountThatIsNamed(t *testing.T) {
	needRoot(t)
	c := newIdleCluster(t)
	c.boxes[0].launch("--run-as=carol").exits(1, `there is no account "carol"`)
	c.boxes[0].start("--run-as=sam")
	c.boxes[0].agent.await("users can read and write each other's logs")
	equal(t, "Alice", c.alice.output("", whoAmI), "sam / 61 61\n")
	equal(t, "Carol", c.addPerson("carol").output("", whoAmI), "sam / 61 61\n")
}

func TestJobsOfAnAgentWithoutRoot(t *testing.T) {
	needRoot(t)
	need(t, "setpriv", "the package util-linux")
	c := newIdleCluster(t)
	run(t, "", "chmod", "-R", "a+rX", c.host.bin, c.folder)
	b := c.boxes[0]
	b.launcher = []string{"env", "USER=alice", "HOME=/home/of/alice", must(exec.LookPath("setpriv")), "--reuid=61001", "--regid=61001", "--clear-groups", installed(t)}
	b.start()
	equal(t, "Alice", c.alice.output("", whoAmI), "alice /home/of/alice 61001 61001\n")
	bobs := c.bob.submit("", whoAmI)
	c.bob.allot("why", "--json", bobs).exits(0, "no_runner")

	b.kill()
	b.launch("--run-as=bob").exits(1, "only root can")
	b.start("--run-as=alice")
	b.agent.await("can read its secret")
	c.awaitTask(bobs, "TASK_FINISHED 0")
	equal(t, "Bob", c.bob.allot("logs", bobs).exits(0).output(), "alice /home/of/alice 61001 61001\n")
}

func TestJobsWithoutCredentialsNeedAnInsecureAgent(t *testing.T) {
	h := newHost(t)
	folder, log, runAs := t.TempDir(), filepath.Join(t.TempDir(), "log"), "--run-as="+must(user.Current()).Username
	careful := h.startAgent(folder, runAs)
	careful.await("(?s)takes no commands.*is registered")
	follower := start(t, h.env(), installed(t), "submit", "--follow", "--output", log, "--", "printenv", "ALLOT_ATTEMPT")
	follower.await("no_runner|runs commands")
	if _, err := os.Stat(log); err == nil {
		t.Error("the command has run")
	}
	careful.signal(syscall.SIGTERM).exits(0)
	h.startAgent(folder, runAs, "--insecure", "--heartbeat-timeout=600")
	follower.exits(0)
	equal(t, "the log", read(log), "1\n")
}
