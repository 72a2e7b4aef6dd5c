package shipping

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const (
	// untilALine runs until the test sends a line.
	untilALine = "echo started; read -r"
	// stubborn ignores SIGTERM, as do a child without its variables and an orphan. All keep the output open, so a test sees any that survive.
	stubborn = "trap '' TERM; env -i sleep 100 & (sleep 100 &); echo started; wait"
)

func (h *host) started(options, line string) *process {
	h.t.Helper()
	p := h.with(options, line)
	p.await("started")
	return p
}

func TestThePageOnGPUsRunsAsPrinted(t *testing.T) {
	need(t, "curl", "the package curl")
	h := newHost(t)
	h.install("curl")
	h.plugIn("A", "A", "A", "A")
	var lines string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(read(repository, "docs/gpus.md"), -1) {
		lines += strings.NewReplacer("localhost:5050", h.url, "scripts/", script("")+"/").Replace(block[1])
	}
	start(t, h.env(), "bash", "-ec", lines).exits(0, "4 GPUs", `"weight":2`, `"guarantees":{"gpus":2}`, "\n0\n")
}

func TestCommandRunsAsIfTyped(t *testing.T) {
	h := newBox(t)
	p := h.with("--role eng/ml --gpus 0.5 --mem 1GB", `read -r line; echo "$line on [$CUDA_VISIBLE_DEVICES]"`).send("input\n").exits(0)
	equal(t, "output", p.output(), "input on [0]\n")
	equal(t, "framework", h.onlyTask("eng/ml").Framework, "u@box-eng:ml")
	h.taskIs("eng/ml", "TASK_FINISHED")

	h.with("--role web", `echo "[${CUDA_VISIBLE_DEVICES-unset}]"; sleep 100 & exit 3`).exits(3, "[]")
	h.taskIs("web", "TASK_FAILED")

	// Whatever started the tests may have left files open, which a typed command inherits too.
	const openFiles = "for fd in {0..255}; do [ ! -e /dev/fd/$fd ] || echo $fd; done"
	typed := start(t, h.env(), "bash", "-c", openFiles).exits(0, "0\n1\n2\n")
	equal(t, "open files", h.with("--role files", openFiles).exits(0).output(), typed.output())

	const odd = `"$(id)"\任务`
	start(t, h.env(), script("with-resources.sh"), "--host=box", "--role", "odd/"+odd, "--label", "k=a b="+odd, "bash", "-c", `echo "<$1>"`, "-", " * "+odd).exits(0, "< * "+odd+">")
	equal(t, "role", h.onlyTask("odd").Role, "odd/"+odd)
	equal(t, "labels", h.onlyTask("odd").Labels, map[string]string{"k": "a b=" + odd})
}

func TestWaitsSayWhyAndCanBeGivenUp(t *testing.T) {
	h := newBox(t)
	h.call(http.MethodPost, "/v1/agents", `{"id": "another", "resources": "cpus:8;gpus:8"}`)
	h.call(http.MethodPost, "/v1/quotas", `{"role": "capped", "limits": {"cpus": 0}}`)
	first := h.started("--role first --gpus 1", untilALine)
	next, impatient, capped := h.with("--role next --gpus 1", "id"), h.with("--role impatient --gpus 1 --timeout 5", "id"), h.with("--role capped", "id")

	capped.await("waiting: .*limit")
	capped.signal(syscall.SIGINT).exits(130)
	h.taskIs("capped", "TASK_KILLED deleted")
	impatient.exits(124, "no grant within 5 seconds")
	h.taskIs("impatient", "TASK_KILLED deleted")

	next.await("waiting: ")
	h.taskIs("next", "TASK_PENDING")
	first.send("\n").exits(0)
	next.exits(0, "granted, with GPU 0", "uid=")
}

func TestSignalsReachTheCommand(t *testing.T) {
	h := newBox(t)
	p := h.started("--role a", `for s in USR1 HUP INT; do trap "echo got $s" $s; done; trap 'exit 7' TERM; echo started; while :; do sleep 0.1; done`)
	p.signal(syscall.SIGUSR1).await("got USR1")
	p.signal(syscall.SIGHUP).await("got HUP")
	p.signal(syscall.SIGINT).await("got INT")
	p.signal(syscall.SIGTERM).exits(7)

	h.started("--role b", "echo started; exec sleep 100").signal(syscall.SIGINT).exits(130)
	h.taskIs("b", "TASK_KILLED")
}

func TestTheCommandHasTheTerminal(t *testing.T) {
	need(t, "script", "the package bsdutils")
	h := newBox(t)
	line := `n=0; trap "n=\$((n + 1)); echo interrupted" INT; [[ -t 0 && -t 1 ]] && echo started; until read -r -t 0.1 a </dev/tty; do :; done; echo "$a after $n"`
	p := start(t, append(h.env(), "SHELL="+must(exec.LookPath("bash"))), "script", "-qec", "exec "+script("with-resources.sh")+" --host box -- bash -c '"+line+"'", os.DevNull)
	p.await("started")
	p.send("\x03").await("interrupted")
	p.send("typed\n").exits(0, "typed after 1")
}

func TestCtrlCStopsALoopOfCommands(t *testing.T) {
	need(t, "script", "the package bsdutils")
	h := newBox(t)
	for role, c := range map[string]struct{ options, sign string }{"running": {"", "started"}, "waiting": {"--gpus 9", "waiting: "}} {
		loop := "for i in 1 2; do " + script("with-resources.sh") + " --host box --role " + role + " " + c.options + " -- bash -c 'echo started; exec sleep 100'; done"
		p := start(t, append(h.env(), "SHELL="+must(exec.LookPath("bash"))), "script", "-qec", loop, os.DevNull)
		p.await(c.sign)
		p.send("\x03").exits(130)
		equal(t, "state", h.onlyTask(role).State, "TASK_KILLED")
	}
}

func TestRolesThatLookAlikeInAnIDGetAFrameworkEach(t *testing.T) {
	h := newBox(t)
	for _, role := range []string{"研究", "视觉", "r&d", "r_d", "a/b", "a:b"} {
		start(t, h.env(), script("with-resources.sh"), "--host=box", "--role", role, "id").exits(0)
	}
}

func TestPreemption(t *testing.T) {
	for name, c := range map[string]struct {
		grace, line string
		status      int
	}{
		"heeded":  {"1h", "trap 'exit 0' TERM; sleep 100 & echo started; wait", 0},
		"ignored": {"2s", stubborn, 137},
	} {
		t.Run(name, func(t *testing.T) {
			h := newBox(t, "--preemption_grace="+c.grace)
			h.call(http.MethodPost, "/v1/quotas", `{"role": "owner", "guarantees": {"gpus": 1}}`)
			borrower := h.started("--role borrower --gpus 1 --preemptible", c.line)
			h.with("--role owner --gpus 1", "true").exits(0)
			borrower.exits(c.status, "the task was preempted")
			h.taskIs("borrower", "TASK_KILLED preempted")
		})
	}
}

func TestCommandStopsWhenItsGrantIsGone(t *testing.T) {
	for reason, path := range map[string]func(task) string{
		"deleted":           task.path,
		"agent_removed":     func(task) string { return "/v1/agents/box" },
		"framework_removed": func(t task) string { return "/v1/frameworks/" + t.Framework },
	} {
		t.Run(reason, func(t *testing.T) {
			h := newBox(t)
			p := h.started("--role ml --gpus 1", stubborn)
			h.call(http.MethodDelete, path(h.onlyTask("ml")), "")
			p.exits(137, "the grant is gone ("+reason+")")
		})
	}
}

func TestServerRestartIsRiddenOut(t *testing.T) {
	h := newBox(t)
	running, ending := h.started("--role running --gpus 1", untilALine), h.started("--role ending", untilALine)
	waiting := h.with("--role waiting --gpus 1", "true")
	waiting.await("waiting: ")
	h.crash()
	ending.send("\n").await("to report the end")
	running.await("trying again")
	waiting.await("trying again")
	h.restart()
	ending.exits(0)
	h.taskIs("ending", "TASK_FINISHED")
	running.await("the server is back")
	h.taskIs("running", "TASK_RUNNING")
	running.send("\n").exits(0)
	waiting.exits(0)
}

func TestLeaseOutlastsSuspensionButNotAKill(t *testing.T) {
	h := newBox(t)
	p := h.with("--role killed --gpus 1 --lease 3", `echo "started $$"; exec sleep 100`)
	command := must(strconv.Atoi(p.await(`started (\d+)\n`)))
	check(t, syscall.Kill(-p.cmd.Process.Pid, syscall.SIGSTOP))
	// A wait on the task itself would renew its lease, so another task measures the time.
	h.with("--role early --gpus 1 --timeout 5", "true").exits(124)

	p.signal(syscall.SIGKILL)
	next := h.with("--role next --gpus 1", "cat /proc/"+strconv.Itoa(command)+"/cmdline 2>/dev/null; true").exits(0)
	if strings.Contains(next.output(), "sleep") {
		t.Errorf("the GPU was granted again while the command still ran:\n%s", next.output())
	}
	h.taskIs("killed", "TASK_LOST lease_expired")
	p.exits(137, "the script was killed")
}
