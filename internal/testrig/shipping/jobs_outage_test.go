package shipping

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/allot/allot/internal/testrig/etcdtest"
	"github.com/allot/allot/internal/testrig/testport"
)

// rideOut has 12 copies running and 6 waiting when something breaks. Half of the 12 end before it is mended.
func (c *cluster) rideOut(breakIt, mendIt func()) {
	c.t.Helper()
	openEven, openOdd := c.gate("gate-0"), c.gate("gate-1")
	id := c.alice.submit("--gpus 1 --count 18", `echo "$ALLOT_INDEX" >>started
		flock -s "gate-$((ALLOT_INDEX % 2))" true; echo "$ALLOT_INDEX" >>ended; exit $((ALLOT_INDEX + 1))`)
	c.awaitLines("started", 12)
	breakIt()
	openEven()
	c.awaitLines("ended", 6)
	mendIt()
	awaitCopies := func(first int) {
		for i := first; i < 18; i += 2 {
			c.awaitTask(fmt.Sprint(id, "-", i), fmt.Sprint("TASK_FAILED ", i+1))
		}
	}
	awaitCopies(0)
	openOdd()
	awaitCopies(1)
	equal(c.t, "the copies that started", c.lines("started"), indices(18))
}

func TestJobsOutliveAKilledServer(t *testing.T) {
	c := newCluster(t)
	c.rideOut(func() { c.server.signal(syscall.SIGKILL).status() }, func() { c.server = c.serve() })
}

func TestJobsOutliveAFailover(t *testing.T) {
	etcd := "--etcd=" + etcdtest.New(t).URL
	c := newIdleCluster(t, etcd)
	check(t, c.admin.Ready(t.Context()))
	port := testport.Reserve(t)
	c.serve(etcd, "--port="+port).await(`"leader":`)
	// Everyone calls the standby, which forwards until it leads.
	c.url = "https://localhost:" + port
	c.admin = c.connect(c.url, c.adminSecret)
	for _, b := range c.boxes {
		b.url = c.url
	}
	c.startAgents()
	c.rideOut(func() { c.server.signal(syscall.SIGKILL).status() }, func() {})
}

func TestJobsOutliveKilledAgents(t *testing.T) {
	c := newCluster(t)
	c.rideOut(func() {
		for _, b := range c.boxes {
			b.kill()
			b.agent = nil
		}
	}, c.startAgents)
}

func TestJobsOutliveAnUpgradeOfTheAgents(t *testing.T) {
	c := newIdleCluster(t)
	binary := filepath.Join(t.TempDir(), "allot")
	replace := func() { run(t, "", "cp", "--remove-destination", installed(t), binary) }
	replace()
	for _, b := range c.boxes {
		b.launcher = []string{binary}
	}
	c.startAgents()
	// The commands are started by agents whose file has gone.
	replace()
	c.rideOut(func() {
		for _, b := range c.boxes {
			// A terminal or a service manager may signal the whole group.
			check(t, syscall.Kill(-b.agent.cmd.Process.Pid, syscall.SIGTERM))
			b.agent.exits(0)
			b.agent = nil
		}
	}, c.startAgents)
}
