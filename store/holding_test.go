package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func matching(pattern string) Constraints {
	return Constraints{must(NewConstraint("id", "matches", []string{pattern}))}
}

func addOwned(s *State, owner, id string, roles ...string) error {
	_, _, err := s.AddFramework(FrameworkSpec{ID: id, Owner: owner, Mode: ModeTasks, Roles: roles})
	return err
}

func addOwnedAgent(s *State, owner, id, text string) error {
	_, _, err := s.AddAgents([]AgentSpec{{ID: id, Owner: owner, Resources: amount(text)}})
	return err
}

// Each case adds one more thing for an owner, who has a framework of its own name.
func TestOneClientLeavesRoomForOthers(t *testing.T) {
	task := func(edit func(spec *TaskSpec)) func(*State, string, string) error {
		return func(s *State, owner, id string) error {
			spec := taskSpec(id, "cpus:1")
			edit(&spec)
			return submit(s, owner, spec)
		}
	}
	plain := task(func(*TaskSpec) {})
	for name, c := range map[string]struct {
		stock stock
		one   int
		more  func(s *State, owner, id string) error
	}{
		"agents":     {stockAgents, 8, func(s *State, owner, id string) error { return addOwnedAgent(s, owner, id, "cpus:1") }},
		"frameworks": {stockFrameworks, 8, func(s *State, owner, id string) error { return addOwned(s, owner, id, "eng") }},
		"members":    {stockMembers, 8, func(s *State, owner, id string) error { return addOwned(s, owner, id, "eng") }},
		"roles":      {stockRoles, 12, func(s *State, owner, id string) error { return addOwned(s, owner, id, id+"/a/b") }},
		"roles by a change": {stockRoles, 12, func(s *State, owner, id string) error {
			return failure(s.UpdateFramework(owner, FrameworkPatch{Roles: new(append(must(s.Framework(owner)).Roles, id))}))
		}},
		"reserved roles": {stockRoles, 12, func(s *State, owner, id string) error {
			check(addOwnedAgent(s, owner, owner, "cpus:99"))
			return failure(s.Reserve(owner, id, amount("cpus:1").Unreserved))
		}},
		"resource names": {stockResourceNames, 8, func(s *State, owner, id string) error { return addOwnedAgent(s, owner, id, id+":1") }},
		"waiting tasks":  {stockWaiting, 8, plain},
		"tasks":          {stockTasks, 8, plain},
		"labels":         {stockText, 9000, task(func(spec *TaskSpec) { spec.Labels = map[string]string{"k": strings.Repeat("x", 1000)} })},
		"patterns":       {stockPatterns, 20_000, task(func(spec *TaskSpec) { spec.Shape.Constraints = matching(spec.ID) })},
	} {
		t.Run(name, func(t *testing.T) {
			options, disk := testOptions, newDisk()
			options.bounds = new(usualBounds)
			options.bounds[c.stock].one, options.bounds[c.stock].all = c.one, c.one*3/2
			s := must(Open(t.Context(), disk, options, noObserver{}))
			check(update(s, func(st *State) error {
				return errors.Join(addOwned(st, "ana", "ana", "eng"), addOwned(st, "bob", "bob", "eng"))
			}))
			fill := func(owner, refused string) {
				t.Helper()
				var err error
				passed := -1
				for ; err == nil && passed < 50; passed++ {
					err = update(s, func(st *State) error { return c.more(st, owner, fmt.Sprint(owner, passed+1)) })
				}
				wantError(t, err, ErrOverCapacity, refused+" would have too many "+stockWords[c.stock].what)
				wantEqual(t, "some passed", passed > 0, true)
				check(s.View(t.Context(), (*State).Check))
			}
			fill("ana", `the principal "ana"`)
			fill("bob", "the cluster")
			before := describeDurable(s.state)
			check(s.Close())

			// What is past a bound opens whole, and takes retries and changes that add nothing.
			options.bounds[c.stock].one, options.bounds[c.stock].all = 1, 1
			s = must(Open(t.Context(), disk, options, noObserver{}))
			wantEqual(t, "the state", describeDurable(s.state), before)
			check(update(s, func(st *State) error {
				return errors.Join(addOwned(st, "ana", "ana", "eng"), failure(st.UpdateFramework("ana", FrameworkPatch{Active: new(false)})))
			}))
			check(s.Close())
		})
	}
}

func TestDeepRolesAreRefusedWhereverTheyEnter(t *testing.T) {
	options := testOptions
	options.bounds = &usualBounds
	s := NewState(options, time.Unix(0, 0))
	var roles []string
	var weights []Weight
	var quotas []Quota
	var rules []RulesChange
	for i := range 500 {
		role := fmt.Sprint(i, strings.Repeat("/a", maxRoleDepth-1))
		roles, weights = append(roles, role), append(weights, Weight{role, 2})
		quotas, rules = append(quotas, Quota{Role: role, Limits: limits("cpus:1")}), append(rules, RulesChange{Role: role, MaxWaitingTasksPerUser: new(1)})
	}
	for _, err := range []error{addFramework(s, "f", ModeTasks, roles...), s.SetWeights(weights), failure(s.SetQuotas(quotas, true)), failure(s.SetRules(rules))} {
		wantError(t, err, ErrOverCapacity, "the limit is 12500")
	}
	wantEqual(t, "roles", s.roles.Len(), 0)
}

func TestOnlyTheRoleWithOutsizedTasksIsRefused(t *testing.T) {
	for limit, resourcesOf := range map[string]func(task string) string{
		"the limit is 70368744177664": func(string) string { return "cpus:1099511627776" },
		"the limit is 64": func(task string) (text string) {
			for i := range 64 {
				text += fmt.Sprintf("%s_%d:1;", task, i)
			}
			return text
		},
	} {
		s := NewState(testOptions, time.Unix(0, 0))
		check(errors.Join(addAgent(s, "a", "cpus:1;seats:1"), addFramework(s, "other", ModeTasks, "other")))
		// Enough roles to use up the sums of the cluster too.
		var refusals []error
		for role := range 17 {
			id := fmt.Sprint("r", role)
			check(addFramework(s, id, ModeTasks, id))
			var err error
			for i := 0; err == nil && i < 525; i++ {
				task := fmt.Sprint(id, "t", i)
				err = submit(s, id, taskSpec(task, resourcesOf(task)))
			}
			refusals = append(refusals, err)
			if role == 0 {
				check(submit(s, "other", taskSpec("early", "cpus:1;unheard:1")))
			}
		}
		wantError(t, refusals[0], ErrOverCapacity, limit)
		wantError(t, refusals[16], ErrOverCapacity, "the waiting tasks together")
		wantError(t, submit(s, "other", taskSpec("late", "cpus:1;seats:1")), nil, "")
	}
}

func TestAPatternIsCompiledOnlyWhileItIsNeeded(t *testing.T) {
	s := newCluster(t, "cpus:1")
	check(addFramework(s, "jobs", ModeTasks, "eng"))
	spec := taskSpec("t", "cpus:1")
	spec.Shape.Constraints = matching(`x|\Qa`)
	p := spec.Shape.Constraints[0].pattern
	wantEqual(t, "an equal pattern", matching(`x|\Qa`)[0].pattern, p)
	check(submit(s, "jobs", spec))
	wantEqual(t, "compiled before a match", p.compiled.Load(), nil)
	wantEqual(t, "unmet", spec.Shape.Constraints.Unmet(must(s.Agent("a")).Agent), nil)
	check(s.KillTask("jobs", "t", 0))
	wantEqual(t, "compiled in the history", p.compiled.Load(), nil)
}

func invented(prefix string, n int) (text string) {
	for i := range n {
		text += fmt.Sprintf("%s_%d:1;", prefix, i)
	}
	return text
}

func TestOneClientCannotUseUpTheNamesOfResources(t *testing.T) {
	s := newCluster(t, "cpus:1")
	check(errors.Join(addOwned(s, "ana", "one", "a", "b"), addOwned(s, "ana", "two", "c"), addOwned(s, "bob", "bob", "d")))
	ask := func(framework, role, id, text string) error {
		spec := taskSpec(id, text)
		spec.Role = role
		return submit(s, framework, spec)
	}
	check(ask("one", "a", "full", invented("x", maxClientUnknown)))
	const refusal = `of the principal "ana" would ask for too many different resources that no agent has: this call adds 1 to the 64 there`
	wantError(t, ask("one", "b", "t", "y:1"), ErrOverCapacity, refusal)
	wantError(t, ask("two", "c", "t", "y:1"), ErrOverCapacity, `such as "y", or register agents that have them first, or delete some of your waiting tasks`)
	wantError(t, ask("bob", "d", "t", "fpga:1"), nil, "")

	check(addAgent(s, "fpga", "fpga:1"))
	s.setUnreachable(must(s.agent("fpga")), true)
	wantError(t, ask("two", "c", "known", "fpga:1"), nil, "")

	// Names that an agent lent for a while count once it has lost them.
	check(failure(s.UpdateAgent("fpga", AgentPatch{Resources: new(amount("z:1"))})))
	wantError(t, ask("two", "c", "t", "z:1"), ErrOverCapacity, "adds 0 to the 65 there")
	wantError(t, ask("two", "c", "plain", "cpus:1"), nil, "")
	check(s.KillTask("one", "full", 0))
	wantError(t, ask("two", "c", "t", "y:1"), nil, "")
}

func TestARefusalPastATotalNamesOnlyRemediesThatCanWork(t *testing.T) {
	options := testOptions
	options.bounds = new(usualBounds)
	options.bounds[stockWaiting].one, options.bounds[stockWaiting].all = 600, 600
	s := NewState(options, time.Unix(0, 0))
	check(errors.Join(addOwned(s, "ana", "ana", "a"), addOwned(s, "bob", "bob", "b")))
	refused := func(owner, text string, count int, end string) {
		t.Helper()
		if err := submitGang(s, owner, taskSpec("more", text), count); !errors.Is(err, ErrOverCapacity) || !strings.HasSuffix(err.Error(), end) {
			t.Errorf("got %v, want it to end in %q", err, end)
		}
	}
	refused("ana", "cpus:1099511627776", 525, "adds at least 577243604582400 cpus to the 0 there, and the limit is 70368744177664; ask for less")
	refused("ana", "cpus:1", 601, "adds at least 601 to the 0 there, and the limit is 600; submit fewer")
	check(submitGang(s, "ana", taskSpec("t", "cpus:1"), 600))
	refused("ana", "cpus:1", 2, "the limit is 600; wait until some of your tasks are placed")
	refused("bob", "cpus:1", 2, "the limit is 600; ask an operator to delete what other clients no longer need")
}
