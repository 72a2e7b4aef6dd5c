package store

import (
	"testing"
	"time"
)

func (c *timed) setRules(changes ...RulesChange) { must(c.SetRules(changes)) }

func limited(id, role string, limit time.Duration) TaskSpec {
	spec := taskSpec(id, "cpus:1")
	spec.Role, spec.TimeLimit = role, limit
	return spec
}

func (c *timed) accept(role, offered string, specs ...TaskSpec) error {
	o := offer(c.State, role, offered)
	_, err := c.Accept("f", []string{o.ID()}, specs, 0)
	must(c.Decline("f", []string{o.ID()}, 0))
	return err
}

func TestRulesOnTimeBindEveryCall(t *testing.T) {
	const h = time.Hour
	type rule struct{ byDefault, most time.Duration }
	for name, r := range map[string]struct {
		eng, ml     rule
		asked, want time.Duration
		refusal     string
	}{
		"an ancestor's default":          {eng: rule{byDefault: h}, want: h},
		"the nearest default":            {eng: rule{byDefault: h}, ml: rule{byDefault: 2 * h}, want: 2 * h},
		"a default is no bound":          {ml: rule{byDefault: h}, asked: 9 * h, want: 9 * h},
		"the maximum for want of either": {eng: rule{most: 4 * h}, ml: rule{most: 8 * h}, want: 4 * h},
		"a default within the maximum":   {eng: rule{most: 4 * h}, ml: rule{byDefault: 8 * h}, want: 4 * h},
		"just the maximum":               {eng: rule{h, 4 * h}, asked: 4 * h, want: 4 * h},
		"above the ancestor's": {eng: rule{most: 4 * h}, ml: rule{most: 8 * h}, asked: 5 * h,
			refusal: `18000 (5h0m0s) is above the rule max_time_limit_seconds of the role "eng", which is 14400`},
		"above its own": {eng: rule{most: 4 * h}, ml: rule{most: h}, asked: 2 * h, refusal: `of the role "eng/ml", which is 3600`},
	} {
		t.Run(name, func(t *testing.T) {
			c := newTimed(t)
			check(addFramework(c.State, "g", ModeTasks, "eng/ml"))
			check(submit(c.State, "g", limited("patched", "", time.Minute)))
			c.setRules(RulesChange{Role: "eng", DefaultTimeLimit: &r.eng.byDefault, MaxTimeLimit: &r.eng.most},
				RulesChange{Role: "eng/ml", DefaultTimeLimit: &r.ml.byDefault, MaxTimeLimit: &r.ml.most})
			c.restart(0)
			for _, call := range []struct {
				framework, id string
				err           error
			}{
				{"g", "submitted", submit(c.State, "g", limited("submitted", "", r.asked))},
				{"f", "accepted", c.accept("eng/ml", "cpus:1", limited("accepted", "", r.asked))},
				{"g", "patched", failure(c.PatchTask("g", "patched", TaskPatch{TimeLimit: &r.asked}))},
			} {
				if r.refusal != "" {
					wantError(t, call.err, ErrInvalid, r.refusal)
					continue
				}
				wantError(t, call.err, nil, "")
				wantEqual(t, "the limit of "+call.id, must(c.Task(call.framework, call.id)).TimeLimit, r.want)
			}
			c.start("ops", "elsewhere", "cpus:1", 0)
			wantEqual(t, "the limit in another subtree", must(c.Task("f", "elsewhere")).TimeLimit, 0)
		})
	}
}

func TestRetriesOutliveRules(t *testing.T) {
	c := newTimed(t)
	check(addFramework(c.State, "g", ModeTasks, "ops"))
	c.setRules(RulesChange{Role: "ops", DefaultTimeLimit: new(time.Hour)})
	specs := []TaskSpec{limited("plain", "", 0), limited("long", "", 9*time.Hour)}
	check(submit(c.State, "g", specs...))
	c.setRules(RulesChange{Role: "ops", DefaultTimeLimit: new(time.Minute), MaxTimeLimit: new(time.Minute), MaxWaitingTasksPerUser: new(1)})
	c.restart(0)
	wantError(t, submit(c.State, "g", specs...), nil, "")
	wantError(t, failure(c.PatchTask("g", "long", TaskPatch{TimeLimit: &specs[1].TimeLimit})), nil, "")
	wantEqual(t, "the limit from the old default", must(c.Task("g", "plain")).TimeLimit, time.Hour)
	wantError(t, submit(c.State, "g", limited("plain", "", time.Minute)), ErrConflict, "other content")
}

func TestRemovingThePlacedTasksLimitNeverShortensIt(t *testing.T) {
	for most, want := range map[time.Duration]time.Duration{0: 0, 20 * time.Hour: 20 * time.Hour, 2 * time.Hour: 10 * time.Hour} {
		c := newTimed(t)
		c.start("ops", "t", "cpus:1", 10*time.Hour)
		c.setRules(RulesChange{Role: "ops", DefaultTimeLimit: new(time.Hour), MaxTimeLimit: &most})
		c.pass(5 * time.Hour)
		task := must(c.PatchTask("f", "t", TaskPatch{TimeLimit: new(time.Duration(0)), MayRaise: true}))
		wantEqual(t, "the limit under a maximum of "+most.String(), task.TimeLimit, want)
	}
}

func TestWaitingTasksAreCountedByUserOverTheSubtree(t *testing.T) {
	c := newTimed(t)
	for id, user := range map[string]string{"ana1": "ana", "ana2": "ana", "ben": "ben", "bot1": "", "bot2": ""} {
		check(addFramework(c.State, id, ModeTasks, "eng/ml", "eng/web", "ops"))
		check(setUser(c.State, id, user))
	}
	c.setRules(RulesChange{Role: "eng", MaxWaitingTasksPerUser: new(2)})
	two := []TaskSpec{limited("t1", "eng/ml", 0), limited("t2", "eng/web", 0)}
	for _, id := range []string{"ana1", "ben", "bot1", "bot2"} {
		wantError(t, submit(c.State, id, two...), nil, "")
	}
	third := limited("t3", "eng/web", 0)
	wantError(t, submit(c.State, "ana2", third), ErrConflict,
		`the user "ana" has 2 waiting tasks under the role "eng", and 1 more would break its rule max_waiting_tasks_per_user, which is 2; submit more when`)
	wantError(t, submit(c.State, "bot1", third), ErrConflict, `the framework "bot1" has 2`)
	wantError(t, submitGang(c.State, "ana2", third, 3), ErrConflict, "submit fewer at once")
	wantError(t, submit(c.State, "ana2", limited("t4", "ops", 0)), nil, "")
	check(c.KillTask("ana1", "t1", 0))
	wantError(t, submit(c.State, "ana2", third), nil, "")
}

func TestLimitsPerUserBindAccepts(t *testing.T) {
	c := newTimed(t)
	check(setUser(c.State, "f", "ana"))
	c.start("eng/ml", "first", "cpus:2", 0)
	c.setRules(RulesChange{Role: "eng", LimitsPerUser: limits("cpus:3")}, RulesChange{Role: "eng/ml", LimitsPerUser: limits("cpus:7")})
	wantError(t, c.accept("eng/ml", "cpus:4", limited("t1", "", 0), limited("t2", "", 0)), ErrConflict,
		`the user "ana" has 2 cpus under the role "eng", and 2 more would break its rule limits_per_user, which is 3`)
	wantError(t, c.accept("eng/ml", "cpus:4", limited("t1", "", 0)), nil, "")
	wantError(t, c.accept("ops", "cpus:4", limited("t2", "", 0)), nil, "")
}

func TestBadRulesChangeNothing(t *testing.T) {
	for words, bad := range map[string]RulesChange{
		"is above the role's max_time_limit_seconds of 60": {Role: "b", DefaultTimeLimit: new(time.Hour), MaxTimeLimit: new(time.Minute)},
		"max_time_limit_seconds: cannot be negative":       {Role: "b", MaxTimeLimit: new(-time.Hour)},
		"max_waiting_tasks_per_user: cannot be negative":   {Role: "b", MaxWaitingTasksPerUser: new(-1)},
		"limits_per_user.ports":                            {Role: "b", LimitsPerUser: limits("ports:1")},
		"listed twice":                                     {Role: "a"},
	} {
		s := newCluster(t, "cpus:1")
		wantError(t, failure(s.SetRules([]RulesChange{{Role: "a", MaxTimeLimit: new(time.Hour)}, bad})), ErrInvalid, words)
		wantError(t, failure(s.Rules("a")), ErrNotFound, "")
	}
}
