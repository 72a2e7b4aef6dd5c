package store

import (
	"strconv"
	"testing"
	"time"
)

// startGang places the tasks t0 and t1 of the framework "f" on the agent "a", and t2 on "b". Only t2 has a lease.
func startGang(t *testing.T, endTogether bool) *timed {
	c := newTimed(t)
	check(addAgent(c.State, "b", "cpus:8"))
	must(c.UpdateFramework("f", FrameworkPatch{Mode: new(ModeTasks)}))
	specs := make([]TaskSpec, 3)
	for i := range specs {
		specs[i] = limited("t"+strconv.Itoa(i), "ops", 0)
		specs[i].EndTogether = endTogether
	}
	specs[2].Lease = time.Minute
	_, _, err := c.Submit("f", specs, true)
	check(err)
	for i, id := range []string{"a", "a", "b"} {
		as := Assignment{Task: new(must(c.task("f", specs[i].ID)).books()), Agent: must(c.agent(id)).record}
		as.Grant.Resources = amount("cpus:1")
		c.place(&as, nil)
	}
	c.restart(0)
	return c
}

func TestAGangEndsTogether(t *testing.T) {
	report := func(state TaskState) func(*timed) {
		return func(c *timed) { must(c.UpdateTask("f", "t2", state, "")) }
	}
	for name, r := range map[string]struct {
		end   func(*timed)
		stops bool
	}{
		"failed":        {report(TaskFailed), true},
		"lost":          {report(TaskLost), true},
		"lease expired": {func(c *timed) { c.pass(time.Minute) }, true},
		"agent removed": {func(c *timed) { check(c.RemoveAgent("b")) }, true},
		"finished":      {report(TaskFinished), false},
		"deleted":       {func(c *timed) { check(c.KillTask("f", "t2", 0)) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			apart := startGang(t, false)
			r.end(apart)
			apart.wantTask("t0", TaskStaging, "")

			c := startGang(t, true)
			r.end(c)
			if !r.stops {
				c.wantTask("t0", TaskStaging, "")
				return
			}
			c.restart(testGrace - 1)
			c.wantTask("t0", TaskKilling, ReasonGangMemberEnded)
			c.pass(1)
			c.wantTask("t1", TaskKilled, ReasonGangMemberEnded)
		})
	}
}

func TestMatesOnARemovedAgentAreLostAndNotStopped(t *testing.T) {
	c := startGang(t, true)
	check(c.RemoveAgent("a"))
	c.wantTask("t0", TaskLost, ReasonAgentRemoved)
	c.wantTask("t1", TaskLost, ReasonAgentRemoved)
	c.wantTask("t2", TaskKilling, ReasonGangMemberEnded)
}

func TestAGangsPriorityChangesTogetherAndKeepsItsAge(t *testing.T) {
	c := newTimed(t)
	check(addFramework(c.State, "g", ModeTasks, "ops"))
	spec := limited("t", "", time.Hour)
	spec.Priority = 1
	check(submitGang(c.State, "g", spec, 3))
	check(submit(c.State, "g", limited("other", "", 0)))
	before := must(c.Task("g", "t2"))
	c.pass(time.Hour)
	must(c.PatchTask("g", "t1", TaskPatch{Priority: new(9), TimeLimit: new(time.Minute)}))
	c.restart(0)
	for id, want := range map[string]editable{"t0": {time.Hour, 9}, "t1": {time.Minute, 9}, "t2": {time.Hour, 9}, "other": {}} {
		wantEqual(t, "the limit and priority of "+id, must(c.Task("g", id)).editable(), want)
	}
	after := must(c.Task("g", "t2"))
	wantEqual(t, "its age", after.Seq == before.Seq && after.SubmittedAt.Equal(before.SubmittedAt), true)
	wantEqual(t, "its rank and size", [2]int{after.GangRank(), after.GangSize}, [2]int{2, 3})
	wantError(t, submitGang(c.State, "g", spec, 3), nil, "")

	c.start("ops", "placed", "cpus:1", 0)
	wantError(t, failure(c.PatchTask("f", "placed", TaskPatch{Priority: new(9)})), ErrConflict, "only the priority of a waiting task")
}

func TestGangTermsNeedAGang(t *testing.T) {
	c := newTimed(t)
	check(addFramework(c.State, "g", ModeTasks, "ops"))
	spec := limited("t", "", 0)
	spec.Same = []string{"rack"}
	wantError(t, submit(c.State, "g", spec), ErrInvalid, "same: is for a gang")
	wantError(t, c.accept("ops", "cpus:1", spec), ErrInvalid, "same: is for a gang")
	check(submitGang(c.State, "g", spec, 2))
	spec.Same = []string{"zone"}
	wantError(t, submitGang(c.State, "g", spec, 2), ErrConflict, "other content")
}
