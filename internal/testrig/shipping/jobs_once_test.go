package shipping

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/allot/allot/api"
	"github.com/allot/allot/internal/agent/runner"
)

// stallLookup returns when an agent has asked for an account, which it is told after proceed.
func (c *cluster) stallLookup(cause func()) (proceed func()) {
	proceed = c.gate(filepath.Join(c.host.bin, "getent.gate"))
	cause()
	eventually(c.t, "the agent has asked", true, func() bool {
		_, err := os.Stat(filepath.Join(c.host.bin, "getent.asked"))
		return err == nil
	})
	return proceed
}

// stallStart submits a command to the first machine, and returns when its agent has learnt of it.
func (c *cluster) stallStart(flags string) (id string, proceed func()) {
	proceed = c.stallLookup(func() {
		id = c.alice.submit("--host box-0 "+flags, `echo started >>started; flock -s gate true; exit 5`)
	})
	return id, proceed
}

func TestJobsRunOnceIfTheAgentDiesBeforeTheStart(t *testing.T) {
	needRoot(t)
	for name, withRecord := range map[string]bool{"with no record": false, "with an empty record": true} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			b := c.boxes[0]
			id, proceed := c.stallStart("")
			b.kill()
			proceed()
			if withRecord {
				// This is what it would have made next.
				// A copy of the folder's lock can linger in a child that another test is starting, so flock waits for it.
				stopped := must(runner.Open(runner.Config{WorkDir: b.work}))
				stopped.Close()
				run(t, b.work, "flock", "commands", "true")
				work := must(c.connect(c.url, b.secret).Work(t.Context(), b.name, api.WorkReport{Instance: stopped.Instance()}, 0))
				check(t, os.WriteFile(filepath.Join(b.work, "commands", work.Assignments[0].Key), nil, 0o600))
			}
			b.start()
			c.awaitTask(id, "TASK_FAILED 5")
			equal(t, "starts", len(c.lines("started")), 1)
		})
	}
}

func TestJobsRunOnceIfTheAgentDiesBeforeItReportsTheStart(t *testing.T) {
	needRoot(t)
	c := newIdleCluster(t)
	b := c.boxes[0]
	line := b.callThrough(must(net.Listen("tcp", "127.0.0.1:0")))
	c.startAgents()
	open := c.gate("gate")
	id, proceed := c.stallStart("")
	line.setBroken(true)
	proceed()
	c.awaitLines("started", 1)
	b.kill()
	equal(t, "the state that the server knows", c.task(id).State, api.TaskStaging)

	line.setBroken(false)
	b.start()
	c.awaitTask(id, "TASK_RUNNING")
	open()
	c.awaitTask(id, "TASK_FAILED 5")
	equal(t, "starts", len(c.lines("started")), 1)
}

func TestJobsRunOnceWhileTheAgentIsKilledAgainAndAgain(t *testing.T) {
	c := newCluster(t)
	b := c.boxes[0]
	// Each order is larger than a pipe, so a keeper may be left with half of one.
	id := c.alice.submit("--host box-0 --count 100 --env PAD="+strings.Repeat("x", 100<<10), `echo "$ALLOT_INDEX" >>started`)
	// Up to 8 may be on their way, and the next agent must have some left to start.
	for kills := 0; kills < 30 && len(c.lines("started")) < 80; kills++ {
		// It says this just before it makes a record, and goes on until the signal arrives.
		b.agent.await(fmt.Sprintf(`(?s)(starting a command.*){%d}`, 1+kills%4))
		b.kill()
		b.launch()
	}
	c.alice.allot("wait", id).exits(0)
	equal(t, "the copies that started", c.lines("started"), indices(100))
}

func (b *box) removeRecords() {
	for _, path := range b.records("*") {
		check(b.c.t, os.Remove(path))
	}
}

func TestJobsWhoseRecordIsRemovedAreLostAndNotRunAgain(t *testing.T) {
	c := newCluster(t)
	open := c.gate("gate")
	id := c.alice.submit("--host box-0", `echo started >>started; flock -s gate true`)
	c.awaitTask(id, "TASK_RUNNING")
	c.awaitLines("started", 1)
	c.boxes[0].removeRecords()
	open()
	c.awaitTask(id, "TASK_LOST agent_lost")
	equal(t, "starts", len(c.lines("started")), 1)
}

func TestJobsWhoseRecordIsRemovedLeaveNothingBehind(t *testing.T) {
	t.Run("cancelled", func(t *testing.T) {
		c := newCluster(t)
		first, next := c.occupy("")
		c.boxes[0].removeRecords()
		c.alice.allot("cancel", first.ID).exits(0)
		c.awaitTask(next, "TASK_FINISHED 0")
	})
	t.Run("while the agent is away", func(t *testing.T) {
		c := newCluster(t)
		first, next := c.occupy("")
		c.boxes[0].kill()
		c.boxes[0].removeRecords()
		c.boxes[0].start()
		c.awaitTask(first.ID, "TASK_LOST agent_lost")
		c.awaitTask(next, "TASK_FINISHED 0")
	})
}

func TestJobsAreLeftAloneByAnAgentWithACopyOfTheWorkFolder(t *testing.T) {
	c := newCluster(t)
	open := c.gate("gate")
	id := c.alice.submit("--host box-0", `flock -s gate true`)
	c.awaitTask(id, "TASK_RUNNING")
	twin := *c.boxes[0]
	twin.work += "-copy"
	run(t, "", "cp", "-a", c.boxes[0].work, twin.work)
	twin.launch().exits(1, "cannot register box-0")
	open()
	c.awaitTask(id, "TASK_FINISHED 0")
}
