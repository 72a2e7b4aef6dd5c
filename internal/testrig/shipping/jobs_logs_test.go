package shipping

import (
	"strings"
	"syscall"
	"testing"
)

func TestJobsHaveLogs(t *testing.T) {
	c := newCluster(t)
	// This is several of the parts in which a log is relayed.
	id := c.alice.submit("", `seq 100000; printf 'no line break' >&2`)
	c.alice.allot("wait", id).exits(0)
	whole := strings.Join(indices(100001)[1:], "\n") + "\nno line break"
	equal(t, "the log is whole", c.alice.allot("logs", id).exits(0).output() == whole, true)
	equal(t, "the tail", c.alice.allot("logs", "-n", "2", id).exits(0).output(), "100000\nno line break")
	equal(t, "the followed tail", c.alice.allot("logs", "-f", "-n", "1", id).exits(0).output(), "no line break")

	copies := c.alice.submit("--count 2 --output {index}.txt", `echo "$ALLOT_TASK_ID"`)
	c.alice.allot("wait", copies).exits(0)
	equal(t, "the file of a copy", read(c.shared, "1.txt"), copies+"-1\n")
	equal(t, "the log that is not kept", c.alice.output("--output /dev/null", "echo lost"), "")
}

func TestJobsAreFollowedThroughRestarts(t *testing.T) {
	c := newCluster(t)
	openFirst, openSecond := c.gate("first"), c.gate("second")
	id := c.alice.submit("--host box-0", `echo one; flock -s first true; echo two; flock -s second true; echo three`)
	c.awaitTask(id, "TASK_RUNNING")
	reader := c.alice.allot("logs", "-f", id)
	reader.await("one\n")

	c.server.signal(syscall.SIGKILL).status()
	openFirst()
	c.server = c.serve()
	reader.await("two\n")

	c.boxes[0].kill()
	openSecond()
	c.boxes[0].start()
	equal(t, "the log", reader.exits(0).output(), "one\ntwo\nthree\n")
}

func TestJobsLogThatHangsDoesNotKeepTheAgentFromEnding(t *testing.T) {
	needRoot(t)
	c := newCluster(t)
	b, id := c.boxes[0], c.alice.submit("--host box-0", "true")
	c.awaitTask(id, "TASK_FINISHED 0")
	// A new agent has yet to look the account up.
	b.kill()
	b.start()
	c.stallLookup(func() { c.alice.allot("logs", id) })
	b.agent.signal(syscall.SIGTERM).exits(0)
}

func TestJobsAreFollowedFromTheirSubmission(t *testing.T) {
	c := newCluster(t)
	open := c.gate("gate")
	follower := c.alice.allot("submit", "--follow", "--", "bash", "-c", `echo early; flock -s gate true; echo late; exit 7`)
	follower.await("early\n")
	open()
	follower.exits(7, "early\nlate\n")
	c.alice.allot("submit", "--follow", "--", "no-such-program").exits(126, "no such program")
}
