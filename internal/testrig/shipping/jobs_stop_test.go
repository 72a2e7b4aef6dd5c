package shipping

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/allot/allot/api"
)

// lingering forks a daemon, and both only take note of SIGTERM. The file held is locked for as long as any of it lives.
const lingering = `exec 9>>held; flock 9; echo $PPID >keeper
	linger() { trap "echo $1 >>terms" TERM; echo $1 >>ready; for _ in 1 2 3; do sleep 100 & wait; done; }
	export -f linger; (setsid bash -c 'linger daemon' &); linger main`

// occupy runs lingering on all GPUs of the first machine. It then queues Bob's task for those, which fails if anything is left.
func (c *cluster) occupy(flags string) (first api.Task, next string) {
	id := c.alice.submit("--host box-0 --gpus 4 "+flags, lingering)
	c.awaitLines("ready", 2)
	return c.awaitTask(id, "TASK_RUNNING"), c.bob.submit("--host box-0 --gpus 4", "flock -n held true")
}

func TestJobsLeaveNothingBehind(t *testing.T) {
	for _, way := range []struct {
		name, flags string
		end         func(c *cluster, task api.Task) error
		want        string
	}{
		{"time limit", "--time 1h", func(c *cluster, task api.Task) error {
			_, err := c.admin.UpdateTask(c.t.Context(), task.FrameworkID, task.ID, api.TaskPatch{TimeLimit: new(api.Seconds(0.001))})
			return err
		}, "TASK_KILLED time_limit 137"},
		{"eviction", "--preemptible", func(c *cluster, _ api.Task) error {
			(&person{c, c.adminSecret}).allot("role", "bob", "--guarantee", "gpus=4").exits(0)
			return nil
		}, "TASK_KILLED preempted 137"},
		{"cancel", "", func(c *cluster, task api.Task) error {
			c.alice.allot("cancel", "--grace", "3s", task.ID).exits(0)
			return nil
		}, "TASK_KILLED deleted 137"},
		{"removed principal", "", func(c *cluster, _ api.Task) error {
			c.allot("users", "remove", "alice").exits(0)
			return nil
		}, "TASK_KILLED principal_removed 137"},
	} {
		t.Run(way.name, func(t *testing.T) {
			c := newCluster(t, "--preemption_grace=3s")
			first, next := c.occupy(way.flags)
			asked := time.Now()
			check(t, way.end(c, first))
			if took := c.awaitTask(first.ID, way.want).EndedAt.Sub(asked); took < 2900*time.Millisecond {
				t.Errorf("it was killed after %v, within its grace", took)
			}
			equal(t, "who had SIGTERM", c.lines("terms"), []string{"main", "daemon"})
			c.awaitTask(next, "TASK_FINISHED 0")
		})
	}
}

func TestJobsAreGoneBeforeTheGPUsOfWhatWasDeletedAreGranted(t *testing.T) {
	for name, remove := range map[string]func(*cluster, api.Task) error{
		"task": func(c *cluster, task api.Task) error {
			return c.admin.CancelTask(c.t.Context(), task.FrameworkID, task.ID, 0)
		},
		"framework": func(c *cluster, task api.Task) error { return c.admin.RemoveFramework(c.t.Context(), task.FrameworkID) },
		"agent":     func(c *cluster, task api.Task) error { return c.admin.RemoveAgent(c.t.Context(), task.AgentID) },
		"framework while the agent is away": func(c *cluster, task api.Task) error {
			c.boxes[0].kill()
			defer c.boxes[0].start()
			return c.admin.RemoveFramework(c.t.Context(), task.FrameworkID)
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			first, next := c.occupy("")
			check(t, remove(c, first))
			c.awaitTask(next, "TASK_FINISHED 0")
		})
	}
}

func TestJobsWhoseKeeperIsKilledAreLostAndGone(t *testing.T) {
	for name, away := range map[string]bool{"alone": false, "with the agent": true} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			first, next := c.occupy("")
			if away {
				c.boxes[0].kill()
			}
			check(t, syscall.Kill(must(strconv.Atoi(c.lines("keeper")[0])), syscall.SIGKILL))
			if away {
				c.boxes[0].start()
			}
			c.awaitTask(first.ID, "TASK_LOST agent_lost")
			c.awaitTask(next, "TASK_FINISHED 0")
		})
	}
}

func TestJobsWithoutAnEnvironmentAreFoundOnceTheirKeeperIsKilled(t *testing.T) {
	c := newCluster(t)
	id := c.alice.submitProgram("--host box-0 --gpus 4", "env", "-i", "sh", "-c", `exec 9>>held; flock 9; (sleep 100 &); echo $PPID >keeper; exec sleep 100`)
	c.awaitLines("keeper", 1)
	c.awaitTask(id, "TASK_RUNNING")
	next := c.bob.submit("--host box-0 --gpus 4", "flock -n held true")
	check(t, syscall.Kill(must(strconv.Atoi(c.lines("keeper")[0])), syscall.SIGKILL))
	c.awaitTask(id, "TASK_LOST agent_lost")
	c.awaitTask(next, "TASK_FINISHED 0")
}

func TestJobsThatAreStoppedOnTheAgentsReturnAreInItsLog(t *testing.T) {
	c := newCluster(t)
	b, id := c.boxes[0], c.alice.submit("--host box-0", "sleep 100")
	c.awaitTask(id, "TASK_RUNNING")
	b.kill()
	c.setTimeout(b, 0.05)
	c.awaitTask(id, "TASK_LOST agent_lost")
	b.start()
	b.agent.await("stopping a command whose task was lost or removed meanwhile task=" + id)
}

func TestJobsThatEndByThemselvesLoseTheirDaemons(t *testing.T) {
	c := newCluster(t)
	c.alice.output("", `exec 9>>held; flock 9; (env -i setsid sleep 100 &)`)
	run(t, c.shared, "flock", "-n", "held", "true")
}

func TestJobsKeepToTheirMemory(t *testing.T) {
	c := newCluster(t)
	// dd fills its buffer, and then waits for a reader that never reads.
	const hog = `dd if=/dev/zero bs=64M count=1 | sleep `
	over, within := c.alice.submit("--mem 32", hog+"100"), c.alice.submit("--mem 128", hog+"1")
	if message := c.awaitTask(over, "TASK_FAILED memory_limit 137").Message; !strings.Contains(message, "asked for 32") {
		t.Errorf("the message is %q", message)
	}
	c.awaitTask(within, "TASK_FINISHED 0")
}
