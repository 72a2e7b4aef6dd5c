package store

import (
	"testing"
	"time"
)

func (c *timed) wantGuess(framework, role string, want time.Duration) {
	c.t.Helper()
	wantEqual(c.t, "the guess for "+framework+" in "+role, must(c.framework(framework)).members[role].guess(), want)
}

func TestAFrameworkHasItsRolesGuessUntilItHasItsOwn(t *testing.T) {
	c := newTimed(t)
	c.wantGuess("f", "ops", 0)
	c.start("ops", "long", "cpus:1", 0)
	c.pass(time.Hour)
	c.finish("long")
	check(c.RemoveFramework("f"))
	check(addFramework(c.State, "f", ModeOffers, "eng/ml", "ops"))
	check(addFramework(c.State, "g", ModeTasks, "ops"))
	c.wantGuess("f", "ops", time.Hour)
	c.start("ops", "short", "cpus:1", 0)
	c.pass(time.Minute)
	c.finish("short")
	c.restart(time.Hour)
	c.wantGuess("f", "ops", time.Minute)
	c.wantGuess("g", "ops", time.Hour)
	c.wantGuess("f", "eng/ml", 0)
}

func TestATaskThatOthersCutShortTeachesNothing(t *testing.T) {
	for name, r := range map[string]struct {
		end  func(*timed)
		want time.Duration
	}{
		"failed": {func(c *timed) { must(c.UpdateTask("f", "t", TaskFailed, "")) }, 0},
		"failed later than the guess": {func(c *timed) {
			c.start("ops", "brief", "cpus:1", 0)
			c.pass(time.Second)
			c.finish("brief")
			c.pass(time.Minute - time.Second)
			must(c.UpdateTask("f", "t", TaskFailed, ""))
		}, 2 * time.Minute},
		"deleted":       {func(c *timed) { check(c.KillTask("f", "t", 0)) }, time.Minute},
		"at its limit":  {func(c *timed) { c.pass(day) }, time.Hour + testGrace},
		"lost":          {func(c *timed) { must(c.UpdateTask("f", "t", TaskLost, "")) }, 0},
		"agent removed": {func(c *timed) { check(c.RemoveAgent("a")) }, 0},
		"preempted, and ended in its grace": {func(c *timed) {
			c.kill(must(c.task("f", "t")), ReasonPreempted, testGrace)
			c.finish("t")
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			c := newTimed(t)
			c.start("ops", "t", "cpus:1", time.Hour)
			c.pass(time.Minute)
			r.end(c)
			c.wantGuess("f", "ops", r.want)
		})
	}
}

func TestAPlacedTaskKeepsItsFirstGuessAndOutlivesIt(t *testing.T) {
	c := newTimed(t)
	for _, id := range []string{"first", "second", "t"} {
		c.start("ops", id, "cpus:1", 0)
	}
	task := must(c.task("f", "t"))
	wantEqual(t, "the guess with nothing known", task.guess, 0)
	for _, id := range []string{"first", "second"} {
		c.pass(time.Minute)
		c.finish(id)
		wantEqual(t, "the guess after the "+id+" end", task.guess, time.Minute)
	}
	c.pass(365 * day)
	c.wantTask("t", TaskStaging, "")
}
