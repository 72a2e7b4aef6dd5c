package store

import (
	"math"
	"time"

	"pgregory.net/rapid"

	"github.com/allot/allot/internal/resources"
)

var (
	agentSizes = []string{
		"cpus:8;mem:64;gpus:3;ports:[1-9];fpga:2;seats:{x,y}", "cpus:4.1;mem:16;cpus(eng):2;ports(ops):[1-4]", "cpus:2;gpus:1", "gpus:0.5", "",
		"cpus:8;mem:64;gpus:1;gpus(eng):2;gpus(ops):1", "cpus:8;mem:64;gpus:3;gpus@X:2",
	}
	taskSizes = []string{
		"cpus:1", "cpus:0.1", "cpus:2;mem:8", "cpus:1;gpus:0.4", "gpus:1", "cpus:1;ports:2", "ports:[2-3];seats:1;fpga:1", "cpus(eng):1", "gpus:1.5",
		"gpus:0.7", "gpus:1;gpus@X:1",
	}
)

// pick draws one of the choices, about evenly.
func pick[T any](t *rapid.T, choices ...T) T {
	return choices[int(rapid.Uint32().Draw(t, "pick")%uint32(len(choices)))]
}

// maybe returns nil, or now and then one of the choices.
func maybe[T any](t *rapid.T, choices ...T) *T {
	return pick(t, nil, nil, new(pick(t, choices...)))
}

func anAgent(t *rapid.T) string    { return pick(t, "a", "a", "b", "c") }
func aFramework(t *rapid.T) string { return pick(t, "f", "g", "h", "i") }
func aRole(t *rapid.T) string {
	return pick(t, "eng", "eng/ml", "ops", "eng/ml/x", "eng-2", "*", "a//b")
}
func aUser(t *rapid.T) string { return pick(t, "", "ana", "ana", "Ben O/Neil") }
func someAttributes(t *rapid.T) map[string]string {
	return pick(t, nil, map[string]string{"rack": "r1"}, ofModel("X"), ofModel("X"), ofModel("Y 2"))
}
func aReason(t *rapid.T) *string     { return maybe(t, "", "fan") }
func aSpan(t *rapid.T) time.Duration { return pick(t, 0, 5*time.Second, time.Hour) }

func someRoles(t *rapid.T) []string { return []string{aRole(t), aRole(t)}[:pick(t, 1, 1, 2, 0)] }

func someConstraints(t *rapid.T) Constraints {
	return pick(t, nil, nil, nil, Constraints{must(NewConstraint("id", "matches", []string{"a|b"}))})
}

func someTasks(t *rapid.T) []TaskSpec {
	specs := make([]TaskSpec, pick(t, 1, 1, 1, 2, 3))
	for i := range specs {
		specs[i] = taskSpec(rapid.StringMatching(`[a-z]{1,2}`).Draw(t, "id"), pick(t, taskSizes...))
		specs[i].Preemptible, specs[i].Lease, specs[i].TimeLimit = pick(t, false, true), aSpan(t), aSpan(t)
		specs[i].Shape.Constraints, specs[i].Labels = someConstraints(t), pick(t, nil, map[string]string{"k": "v"})
	}
	return specs
}

func aTask(t *rapid.T, s *State) (frameworkID, id string) {
	known := pick(t, append(s.tasks.Items(), indexedTask{task: &task{record: &Task{FrameworkID: "f"}}})...).task.record
	return known.FrameworkID, known.ID
}

func someOffers(t *rapid.T, s *State) (frameworkID string, ids []string) {
	open := s.openOffers()
	if len(open) == 0 {
		return aFramework(t), []string{"o-gone"}
	}
	first := pick(t, open...)
	return first.Member.Framework.ID, []string{first.ID(), pick(t, open...).ID()}[:pick(t, 1, 1, 2)]
}

// calls has, for each kind of call, a way to draw one that may or may not be valid.
var calls = map[string]func(*rapid.T, *State) func(*State) error{
	"add agents": func(t *rapid.T, _ *State) func(*State) error {
		specs := make([]AgentSpec, pick(t, 1, 1, 2))
		for i := range specs {
			specs[i] = AgentSpec{ID: anAgent(t), Resources: amount(pick(t, agentSizes...)), Domain: pick(t, Domain{}, Domain{"r", "z"})}
			specs[i].HeartbeatTimeout, specs[i].Attributes = pick(t, 0, 5*time.Second), someAttributes(t)
		}
		return func(s *State) error {
			_, _, err := s.AddAgents(specs)
			return err
		}
	},
	"update agent": func(t *rapid.T, _ *State) func(*State) error {
		id, patch := anAgent(t), AgentPatch{
			Active: maybe(t, true, true, false), Resources: maybe(t, amount(pick(t, agentSizes...))),
			Reserved: maybe(t, nil, amount("cpus(ops):3").Reserved, amount("gpus(eng):3").Reserved), Attributes: maybe(t, someAttributes(t)),
			Reason: aReason(t),
		}
		return func(s *State) error { return failure(s.UpdateAgent(id, patch)) }
	},
	"disable GPUs": func(t *rapid.T, _ *State) func(*State) error {
		id, patch := anAgent(t), AgentPatch{DisabledGPUs: new(pick(t, nil, []int{0}, []int{1}, []int{2, 0, 2}, []int{3}, []int{-1})), Reason: aReason(t)}
		return func(s *State) error { return failure(s.UpdateAgent(id, patch)) }
	},
	"set model quota": func(t *rapid.T, _ *State) func(*State) error {
		quotas := []Quota{{
			aRole(t), pick(t, nil, scalars(""), scalars("gpus@X:1"), scalars("gpus:3;gpus@X:2"), new(scalars("").With("gpus@Y 2", resources.One))),
			pick(t, nil, limits(""), limits("gpus@X:1"), limits("gpus:1")),
		}}
		if force := pick(t, false, true); pick(t, true, true, false) {
			return func(s *State) error { return failure(s.SetQuotas(quotas, force)) }
		}
		return func(s *State) error { return failure(s.SetQuotasWithin(quotas, resources.ParentOf)) }
	},
	"set rules": func(t *rapid.T, _ *State) func(*State) error {
		var changes []RulesChange
		for _, role := range someRoles(t) {
			changes = append(changes, RulesChange{
				Role: role, DefaultTimeLimit: maybe(t, aSpan(t)), MaxTimeLimit: maybe(t, aSpan(t), time.Minute),
				LimitsPerUser: maybe(t, *limits(""), *limits("cpus:1"), *limits("gpus@X:1")), MaxWaitingTasksPerUser: maybe(t, 0, 2, 5, -1),
			})
		}
		return func(s *State) error { return failure(s.SetRules(changes)) }
	},
	"remove agent": func(t *rapid.T, _ *State) func(*State) error {
		id := pick(t, "b", "c", anAgent(t))
		return func(s *State) error { return s.RemoveAgent(id) }
	},
	"reserve": func(t *rapid.T, _ *State) func(*State) error {
		id, role, part := anAgent(t), aRole(t), amount(pick(t, "cpus:1", "cpus:6", "gpus:1", "gpus:2", "ports:[2-3]", "")).Unreserved
		return func(s *State) error { return failure(s.Reserve(id, role, part)) }
	},
	"unreserve": func(t *rapid.T, s *State) func(*State) error {
		id, part := anAgent(t), amount("cpus(eng):1").Reserved[0]
		if a, ok := s.agents.Get(id); ok {
			part = pick(t, append([]resources.Reservation{part}, a.record.Resources.Reserved...)...)
		}
		return func(s *State) error { return failure(s.Unreserve(id, part.Role, part.Bundle)) }
	},
	"set quotas": func(t *rapid.T, _ *State) func(*State) error {
		var quotas []Quota
		for _, role := range someRoles(t) {
			quotas = append(quotas, Quota{role, pick(t, nil, scalars(""), scalars("cpus:2"), scalars("cpus:7;fpga:1")), pick(t, nil, limits(""), limits("cpus:3"), limits("fpga:0"))})
		}
		force := pick(t, false, true)
		return func(s *State) error { return failure(s.SetQuotas(quotas, force)) }
	},
	"set weights": func(t *rapid.T, _ *State) func(*State) error {
		weights := []Weight{{aRole(t), 0.1}, {aRole(t), pick(t, 2, 3, 0, math.NaN())}}
		return func(s *State) error { return s.SetWeights(weights) }
	},
	"remove setting": func(t *rapid.T, _ *State) func(*State) error {
		role, remove := aRole(t), pick(t, (*State).RemoveQuota, (*State).RemoveWeight, (*State).RemoveRules)
		return func(s *State) error { return remove(s, role) }
	},
	"add framework": func(t *rapid.T, _ *State) func(*State) error {
		spec := FrameworkSpec{
			ID: aFramework(t), User: aUser(t), Roles: someRoles(t), Mode: pick(t, "", ModeTasks, ModeOffers, "odd"), Constraints: someConstraints(t),
			Minimum: maybe(t, resources.Minimum{}, must(resources.ParseMinimum("cpus:1|ports:2"))), HeartbeatTimeout: aSpan(t),
		}
		return func(s *State) error {
			_, _, err := s.AddFramework(spec)
			return err
		}
	},
	"update framework": func(t *rapid.T, _ *State) func(*State) error {
		id, patch := aFramework(t), FrameworkPatch{
			Active: maybe(t, true, true, false), Roles: maybe(t, someRoles(t)), Mode: maybe(t, ModeOffers, ModeTasks),
			Capabilities: maybe(t, nil, []string{CapabilityGPUs}, []string{"odd"}), Constraints: maybe(t, someConstraints(t)),
			User: maybe(t, aUser(t)),
		}
		return func(s *State) error { return failure(s.UpdateFramework(id, patch)) }
	},
	"change user": func(t *rapid.T, _ *State) func(*State) error {
		id, user := pick(t, "f", "g", aFramework(t)), pick(t, aUser(t), aUser(t), " ana")
		return func(s *State) error { return setUser(s, id, user) }
	},
	"remove framework": func(t *rapid.T, _ *State) func(*State) error {
		id := pick(t, "h", "i", aFramework(t))
		return func(s *State) error { return s.RemoveFramework(id) }
	},
	"suppress or revive": func(t *rapid.T, _ *State) func(*State) error {
		id, roles, call := aFramework(t), pick(t, nil, someRoles(t)), pick(t, (*State).Suppress, (*State).Revive)
		return func(s *State) error { return failure(call(s, id, roles)) }
	},
	"accept": func(t *rapid.T, s *State) func(*State) error {
		id, offers := someOffers(t, s)
		specs, refusal := someTasks(t), aSpan(t)
		if f, err := s.framework(id); err == nil && s.findOffer(f, offers[0]) != nil && pick(t, true, false) {
			specs[0].Shape.Request = resources.Request{Resources: s.findOffer(f, offers[0]).Resources, Exact: true}
		}
		return func(s *State) error { return failure(s.Accept(id, offers, specs, refusal)) }
	},
	"decline": func(t *rapid.T, s *State) func(*State) error {
		id, offers := someOffers(t, s)
		refusal := aSpan(t)
		return func(s *State) error { return failure(s.Decline(id, offers, refusal)) }
	},
	"submit": func(t *rapid.T, _ *State) func(*State) error {
		id, specs, gang := pick(t, "g", "g", aFramework(t)), someTasks(t), pick(t, false, false, true)
		specs[0].Role = pick(t, "", "", aRole(t))
		return func(s *State) error {
			_, _, err := s.Submit(id, specs, gang)
			return err
		}
	},
	"submit gang": func(t *rapid.T, _ *State) func(*State) error {
		first := someTasks(t)[0]
		first.Same, first.EndTogether = pick(t, nil, []string{"rack", "gpu_model"}, []string{"rack"}, []string{""}), pick(t, true, true, false)
		return func(s *State) error { return submitGang(s, "g", first, 3) }
	},
	"fail task": func(t *rapid.T, s *State) func(*State) error {
		framework, id := aTask(t, s)
		state := pick(t, TaskFailed, TaskLost)
		return func(s *State) error { return failure(s.UpdateTask(framework, id, state, "")) }
	},
	"change priority": func(t *rapid.T, s *State) func(*State) error {
		framework, id := aTask(t, s)
		patch := TaskPatch{Priority: new(pick(t, 0, 5, -1)), TimeLimit: maybe(t, aSpan(t))}
		return func(s *State) error { return failure(s.PatchTask(framework, id, patch)) }
	},
	"update task": func(t *rapid.T, s *State) func(*State) error {
		framework, id := aTask(t, s)
		state, ifState := pick(t, "", TaskRunning, TaskFinished, pick(t, taskStates[:]...)), pick(t, "", "", TaskStaging, "odd")
		return func(s *State) error { return failure(s.UpdateTask(framework, id, state, ifState)) }
	},
	"change limit": func(t *rapid.T, s *State) func(*State) error {
		framework, id := aTask(t, s)
		patch := TaskPatch{State: pick(t, "", "", TaskRunning, TaskFinished), TimeLimit: new(pick(t, aSpan(t), time.Second, -1)), MayRaise: pick(t, false, true)}
		return func(s *State) error { return failure(s.PatchTask(framework, id, patch)) }
	},
	"kill task": func(t *rapid.T, s *State) func(*State) error {
		framework, id := aTask(t, s)
		grace := aSpan(t)
		return func(s *State) error { return s.KillTask(framework, id, grace) }
	},
	"agent heartbeat": func(t *rapid.T, _ *State) func(*State) error {
		id := anAgent(t)
		return func(s *State) error { return failure(s.AgentHeartbeat(id)) }
	},
	"framework heartbeat": func(t *rapid.T, _ *State) func(*State) error {
		id := aFramework(t)
		return func(s *State) error { return failure(s.FrameworkHeartbeat(id)) }
	},
	"set maintenance": func(t *rapid.T, _ *State) func(*State) error {
		id, window := anAgent(t), &Window{time.Now().UTC().Add(pick(t, -time.Minute, 5*time.Second, time.Hour, time.Hour)), aSpan(t)}
		window = pick(t, window, window, window, nil)
		reason := aReason(t)
		return func(s *State) error { return failure(s.SetMaintenanceFor(id, window, reason)) }
	},
	"answer inverse offer": func(t *rapid.T, s *State) func(*State) error {
		framework, id, accept, refusal := aFramework(t), "i-gone", pick(t, false, true), aSpan(t)
		for _, f := range s.frameworks.Keys() {
			if open, _ := s.InverseOffers(f); len(open) > 0 {
				framework, id = f, pick(t, open...).ID
			}
		}
		return func(s *State) error { return failure(s.AnswerInverseOffer(framework, id, accept, refusal)) }
	},
}
