package shipping

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// isolate gives a machine a network namespace, from its next start. Its only way out is a relay that listens on the loopback there.
func (b *box) isolate() (setLink func(state string)) {
	t := b.c.t
	var namespace *os.File
	var listener net.Listener
	made := make(chan error)
	go func() {
		// The thread stays locked, and so ends with the goroutine.
		runtime.LockOSThread()
		made <- func() (err error) {
			if err := syscall.Unshare(syscall.CLONE_NEWNET); err != nil {
				return err
			}
			if err := exec.Command("ip", "link", "set", "lo", "up").Run(); err != nil {
				return err
			}
			if namespace, err = os.Open("/proc/thread-self/ns/net"); err == nil {
				listener, err = net.Listen("tcp", "127.0.0.1:0")
			}
			return err
		}()
	}()
	check(t, <-made)
	t.Cleanup(func() { _ = namespace.Close() })
	b.callThrough(listener)
	enter := fmt.Sprintf("--net=/proc/%d/fd/%d", os.Getpid(), namespace.Fd())
	b.launcher = []string{"nsenter", enter, installed(t)}
	return func(state string) { run(t, "", "nsenter", enter, "ip", "link", "set", "lo", state) }
}

func TestJobsOnAMachineThatIsCutOff(t *testing.T) {
	need(t, "ip", "the package iproute2")
	needNamespace(t, "net")
	c := newIdleCluster(t)
	b := c.boxes[0]
	setLink := b.isolate()
	// The server's timeout is changed below, so that a slow machine cannot make a brief cut a long one.
	b.start("--heartbeat-timeout=2")
	c.setTimeout(b, 600)
	id := c.alice.submit("--gpus 4 --requeue 1", `echo "$ALLOT_ATTEMPT" >>attempts; [ "$ALLOT_ATTEMPT" = 1 ] || exit 0; `+lingering)
	c.awaitLines("ready", 2)
	c.awaitTask(id, "TASK_RUNNING")
	c.startAgents()
	next := c.bob.submit("--host box-0 --gpus 4", "flock -n held true")

	setLink("down")
	c.setTimeout(b, 2)
	c.awaitTask(id, "TASK_UNREACHABLE")
	c.setTimeout(b, 600)
	setLink("up")
	equal(t, "the attempt after a brief cut", c.awaitTask(id, "TASK_RUNNING").Attempt, 1)
	equal(t, "who had SIGTERM after a brief cut", c.lines("terms"), nil)

	setLink("down")
	// The server's times are in whole milliseconds.
	cut := time.Now().Truncate(time.Millisecond)
	c.setTimeout(b, 0.4)
	moved := c.awaitTask(id, "TASK_FINISHED 0")
	if lost := moved.Earlier[0]; lost.Reason != "agent_lost" || lost.EndedAt.Sub(cut) < 5*400*time.Millisecond || moved.AgentID == b.name {
		t.Errorf("after a cut at %v, the first attempt is %+v and the second ran on %s", cut, lost, moved.AgentID)
	}
	c.setTimeout(b, 600)
	setLink("up")
	c.awaitTask(next, "TASK_FINISHED 0")
	equal(t, "who had SIGTERM", c.lines("terms"), []string{"main", "daemon"})
	equal(t, "attempts", c.lines("attempts"), []string{"1", "2"})
}
