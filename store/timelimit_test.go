package store

import (
	"testing"
	"time"
)

func (c *timed) wantTask(id string, state TaskState, reason Reason) {
	c.t.Helper()
	task := must(c.Task("f", id))
	wantEqual(c.t, "the state and reason of "+id, Ending{task.State, task.Reason}, Ending{state, reason})
}

func TestARestartMovesNeitherDeadlineNorGrace(t *testing.T) {
	c := newTimed(t)
	c.start("ops", "t", "cpus:8", time.Hour)
	deadline := c.stamp().Add(time.Hour)
	c.pass(20 * time.Minute)
	c.restart(20 * time.Minute)
	wantEqual(t, "the deadline", must(c.Task("f", "t")).Deadline(), deadline)
	c.pass(20*time.Minute - 1)
	c.wantTask("t", TaskStaging, "")
	c.pass(1)
	c.wantTask("t", TaskKilling, ReasonTimeLimit)
	c.restart(testGrace - 1)
	c.wantTask("t", TaskKilling, ReasonTimeLimit)
	wantEqual(t, "what it holds in its grace", new(must(c.Role("ops")).Allocated).Equal(scalars("cpus:8")), true)
	c.pass(1)
	c.wantTask("t", TaskKilled, ReasonTimeLimit)
}

func TestADeadlineThatPassedInAnOutageLeavesTheWholeGrace(t *testing.T) {
	c := newTimed(t)
	c.start("ops", "t", "cpus:1", time.Minute)
	c.restart(time.Hour)
	c.wantTask("t", TaskKilling, ReasonTimeLimit)
	wantEqual(t, "the end of the grace", must(c.Task("f", "t")).KillAt, c.stamp().Add(testGrace))
}

func TestWithoutGraceATaskEndsAtItsDeadline(t *testing.T) {
	c := newTimed(t)
	c.options.TimeLimitGrace = 0
	c.start("ops", "t", "cpus:1", time.Minute)
	c.pass(time.Hour)
	c.wantTask("t", TaskKilled, ReasonTimeLimit)
	task := must(c.Task("f", "t"))
	wantEqual(t, "the end", task.EndedAt, task.Deadline())
}

func TestADeadlineCutsALongerGraceShortAndSparesAnEndedTask(t *testing.T) {
	c := newTimed(t)
	c.start("ops", "deleted", "cpus:1", time.Minute)
	c.start("ops", "early", "cpus:1", time.Minute)
	check(c.KillTask("f", "deleted", time.Hour))
	c.finish("early")
	c.pass(time.Minute + testGrace)
	c.wantTask("deleted", TaskKilled, ReasonDeleted)
	c.wantTask("early", TaskFinished, "")
}

func TestWhoMayChangeALimit(t *testing.T) {
	const none, short, long = 0, time.Minute, time.Hour
	for _, r := range []struct {
		name     string
		state    TaskState
		from, to time.Duration
		mayRaise bool
		refusal  error
	}{
		{"raise while it waits", TaskPending, short, long, false, nil},
		{"remove while it waits", TaskPending, short, none, false, nil},
		{"negative", TaskPending, short, -1, true, ErrInvalid},
		{"lower", TaskStaging, long, short, false, nil},
		{"set", TaskStaging, none, long, false, nil},
		{"repeat", TaskStaging, short, short, false, nil},
		{"raise", TaskStaging, short, short + 1, false, ErrForbidden},
		{"remove", TaskStaging, short, none, false, ErrForbidden},
		{"raise by leave", TaskStaging, short, long, true, nil},
		{"remove by leave", TaskStaging, short, none, true, nil},
		{"repeat while it is killed", TaskKilling, short, short, false, nil},
		{"raise while it is killed", TaskKilling, short, long, true, ErrConflict},
		{"lower after its end", TaskKilled, long, short, true, ErrConflict},
	} {
		t.Run(r.name, func(t *testing.T) {
			c := newTimed(t)
			c.addTaskIn(r.state, r.from)
			_, err := c.PatchTask("f", "t", TaskPatch{TimeLimit: &r.to, MayRaise: r.mayRaise})
			wantError(t, err, r.refusal, "")
			want := r.to
			if r.refusal != nil {
				want = r.from
			}
			wantEqual(t, "the timer", c.due(&must(c.task("f", "t")).deadlineTimer).UTC(), c.timerFor(r.state, want))
			c.restart(0)
			wantEqual(t, "the limit", must(c.Task("f", "t")).TimeLimit, want)
		})
	}
}

// addTaskIn gives the framework "f" the task "t".
func (c *timed) addTaskIn(state TaskState, limit time.Duration) {
	if state == TaskPending {
		must(c.UpdateFramework("f", FrameworkPatch{Mode: new(ModeTasks)}))
		spec := taskSpec("t", "cpus:1")
		spec.Role, spec.TimeLimit = "ops", limit
		check(submit(c.State, "f", spec))
		return
	}
	c.start("ops", "t", "cpus:1", limit)
	if state != TaskStaging {
		check(c.KillTask("f", "t", map[TaskState]time.Duration{TaskKilling: testGrace}[state]))
	}
}

// timerFor returns when the limit of a task that is new should run out, or the zero time for never.
func (c *timed) timerFor(state TaskState, limit time.Duration) time.Time {
	if limit == 0 || state == TaskPending || state.Ended() {
		return time.Time{}
	}
	return c.stamp().Add(limit)
}

func TestARetryMatchesTheFirstLimitAfterChangesAndARestart(t *testing.T) {
	c := newTimed(t)
	c.addTaskIn(TaskPending, 0)
	for _, limit := range []time.Duration{time.Hour, time.Minute} {
		must(c.PatchTask("f", "t", TaskPatch{TimeLimit: &limit}))
	}
	c.restart(0)
	for limit, refusal := range map[time.Duration]error{0: nil, time.Minute: nil, time.Hour: ErrConflict, -time.Hour: ErrInvalid} {
		spec := taskSpec("t", "cpus:1")
		spec.TimeLimit = limit
		wantError(t, submit(c.State, "f", spec), refusal, "")
	}
}
