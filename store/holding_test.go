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
		wantError(t, err, ErrOverCapacity, "the limit is 15000")
	}
	wantEqual(t, "roles", s.roles.Len(), 0)
}

func TestOnlyTheRoleWithOutsizedTasksIsRefused(t *testing.T) {
	for limit, resourcesOf := range map[string]func(task string) string{
		"more cpus than the limit": func(string) string { return "cpus:1099511627776" },
		"256 different resources": func(task string) (text string) {
			for i := range 256 {
				text += fmt.Sprintf("%s_%d:1;", task, i)
			}
			return text
		},
	} {
		s := NewState(testOptions, time.Unix(0, 0))
		check(errors.Join(addAgent(s, "a", "cpus:1;seats:1"), addFramework(s, "other", ModeTasks, "other")))
		// Enough roles to use up the sums of the cluster too.
		var refusals []error
		for role := range 9 {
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
		wantError(t, refusals[8], ErrOverCapacity, "the waiting tasks together")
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
