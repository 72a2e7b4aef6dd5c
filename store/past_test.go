package store

import (
	"strings"
	"testing"
	"time"

	"github.com/allot/allot/internal/resources"
)

func (c *timed) wantPast(role string, cpus float64) {
	c.t.Helper()
	wantEqual(c.t, "the past cpus of "+role, new(must(c.Role(role)).Past).Get(resources.CPUs).Float(), cpus)
}

func (c *timed) storedPasts() (count int) {
	for key := range c.stored {
		if strings.HasPrefix(key, pastKind+"/") {
			count++
		}
	}
	return count
}

func TestPastUseCoversTheTasksOfASubtreeAndNoOffers(t *testing.T) {
	c := newTimed(t)
	c.options.OfferTimeout = 0
	must(c.UpdateFramework("f", FrameworkPatch{Roles: &[]string{"eng", "eng/ml", "ops"}}))
	c.start("eng/ml", "child", "cpus:4", 0)
	c.start("eng", "own", "cpus:2", 0)
	offer(c.State, "ops", "cpus:2")
	c.pass(testHalfLife)
	c.wantPast("eng/ml", 2)
	c.wantPast("eng", 3)
	c.wantPast("ops", 0)
	c.finish("child")
	c.pass(testHalfLife)
	c.wantPast("eng/ml", 1)
	c.wantPast("eng", 2.5)
	own := c.role("eng").past.Own.At(c.stamp(), testHalfLife)
	wantEqual(t, "the past cpus of its own members", own.CPUs().Float(), 1.5)
}

func TestPastUseRunsOnThroughAnOutage(t *testing.T) {
	c := newTimed(t)
	c.start("eng/ml", "runs", "cpus:4", 0)
	c.start("ops", "ends", "cpus:4", 0)
	c.pass(testHalfLife)
	c.finish("ends")
	c.restart(testHalfLife)
	c.wantPast("eng", 3)
	c.wantPast("ops", 1)
}

func TestTimeAloneStoresNoPastUse(t *testing.T) {
	c := newTimed(t)
	c.start("ops", "t", "cpus:4", 0)
	c.commit()
	wantEqual(t, "records, for the member and its role", c.storedPasts(), 2)
	c.Advance(c.now.Add(testHalfLife))
	c.wantPast("ops", 2)
	wantEqual(t, "entries to store", len(c.pasts.unsaved), 0)
}

func TestARoleCannotShedItsPastByLeaving(t *testing.T) {
	c := newTimed(t)
	c.start("ops", "t", "cpus:8", 0)
	c.pass(testHalfLife)
	check(c.RemoveFramework("f"))
	c.restart(testHalfLife)
	check(addFramework(c.State, "g", ModeTasks, "ops"))
	c.wantPast("ops", 2)
	c.pass(2 * rememberRoles)
	wantEqual(t, "records while the role is back", c.storedPasts(), 1)
	check(c.RemoveFramework("g"))
	c.pass(rememberRoles - 1)
	wantEqual(t, "records while it is remembered", c.storedPasts(), 1)
	c.pass(1)
	wantEqual(t, "records and entries after that", c.storedPasts()+len(c.pasts.byKey), 0)
}

func TestPastUseStartsAfreshWhenAHalfLifeIsSetAgain(t *testing.T) {
	c := newTimed(t)
	c.start("ops", "t", "cpus:8", 0)
	c.pass(testHalfLife)
	c.commit()
	restartWith := func(halfLife time.Duration) {
		c.State = must(restoreRecords(c.stored, timedOptions(halfLife), c.now))
		c.pass(testHalfLife)
	}
	restartWith(0)
	c.wantPast("ops", 0)
	restartWith(testHalfLife)
	c.wantPast("ops", 4)
}

func TestAnUnreachableAgentAddsNoPastUse(t *testing.T) {
	c := newTimed(t)
	check(c.RemoveAgent("a"))
	_, _, err := c.AddAgents([]AgentSpec{{ID: "a", Resources: amount("cpus:8"), HeartbeatTimeout: testHalfLife}})
	check(err)
	c.start("ops", "t", "cpus:8", 0)
	c.pass(2 * testHalfLife)
	c.wantPast("ops", 2)
	must(c.AgentHeartbeat("a"))
	c.pass(testHalfLife)
	c.wantPast("ops", 5)
}
