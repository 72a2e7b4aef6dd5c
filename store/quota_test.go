package store

import "testing"

func guarantee(role, text string) Quota { return Quota{Role: role, Guarantees: scalars(text)} }
func limit(role, text string) Quota     { return Quota{Role: role, Limits: limits(text)} }

func TestQuotaRules(t *testing.T) {
	for name, c := range map[string]struct {
		quotas []Quota
		// plain and forced are the outcomes without force and with it.
		plain, forced error
		words         string
	}{
		"children fill the parent": {[]Quota{guarantee("eng/b", "cpus:10")}, nil, nil, ""},
		"children pass the parent": {[]Quota{guarantee("eng/b", "cpus:20")}, ErrConflict, ErrConflict,
			`under "eng" would be guaranteed 50 cpus in all, which is 10 more than its own guarantee of 40`},
		"a grandchild counts": {[]Quota{guarantee("eng/b/c", "cpus:10.001")}, ErrConflict, ErrConflict, "0.001 more"},
		"the parent falls":    {[]Quota{guarantee("eng", "cpus:29")}, ErrConflict, ErrConflict, "own guarantee of 29"},
		"one entry makes room for another": {
			[]Quota{guarantee("eng/b", "cpus:20"), guarantee("eng/a", "cpus:20")}, nil, nil, ""},
		"a resource that the parent leaves open": {[]Quota{guarantee("eng/b", "mem:64")}, nil, nil, ""},
		"children pass the parent's limit": {
			[]Quota{guarantee("eng", ""), guarantee("eng/b", "cpus:21")}, ErrConflict, nil, "1 more than its limit of 50"},
		"above its own limit":   {[]Quota{guarantee("eng", "cpus:51")}, ErrInvalid, ErrInvalid, "guarantees.cpus: 51 is above the role's limit of 50"},
		"nested counted once":   {[]Quota{guarantee("ops", "cpus:60")}, nil, nil, ""},
		"above the cluster":     {[]Quota{guarantee("web/x", "cpus:61")}, ErrOverCapacity, nil, "add up to 101 cpus, but the cluster has 100"},
		"a limit below its use": {[]Quota{limit("eng/ml", "cpus:4")}, ErrConflict, nil, `"eng/ml" already uses 5 cpus, more than the limit of 4`},
		"a limit of zero":       {[]Quota{limit("eng", "cpus:50;mem:0")}, ErrConflict, nil, "already uses 8 MiB of memory"},
		"ports":                 {[]Quota{limit("ops", "ports:3")}, ErrInvalid, ErrInvalid, "limits.ports"},
		"a bad role last":       {[]Quota{limit("ops", "cpus:1"), limit("a//b", "cpus:1")}, ErrInvalid, ErrInvalid, "doubled slash"},
		"a role twice":          {[]Quota{limit("ops", "cpus:1"), limit("ops", "cpus:2")}, ErrInvalid, ErrInvalid, "listed twice"},
	} {
		t.Run(name, func(t *testing.T) {
			for force, want := range map[bool]error{false: c.plain, true: c.forced} {
				s := newCluster(t, "cpus:100;mem:100")
				must(s.SetQuotas([]Quota{{"eng", scalars("cpus:40"), limits("cpus:50")}, guarantee("eng/a", "cpus:30")}, false))
				launch(s, "eng/ml", "t", "cpus:5;mem:8")
				before := describeAll(s)
				_, err := s.SetQuotas(c.quotas, force)
				wantError(t, err, want, c.words)
				wantEqual(t, "changed", describeAll(s) != before, want == nil)
			}
		})
	}
}

func TestGuaranteesMayFallOnAShrunkCluster(t *testing.T) {
	s := newCluster(t, "cpus:10")
	must(s.SetQuotas([]Quota{guarantee("ops", "cpus:10")}, false))
	check(s.RemoveAgent("a"))
	_, err := s.SetQuotas([]Quota{guarantee("ops", "cpus:8")}, false)
	wantError(t, err, nil, "")
	_, err = s.SetQuotas([]Quota{guarantee("ops", "cpus:9")}, false)
	wantError(t, err, ErrOverCapacity, "the cluster has 0")
}

func TestALeadsGuaranteesFitWithinTheTops(t *testing.T) {
	for name, c := range map[string]struct {
		quotas  []Quota
		refusal error
		words   string
	}{
		"all that is left":   {[]Quota{guarantee("eng/b", "gpus:1")}, nil, ""},
		"more":               {[]Quota{guarantee("eng/b/c", "gpus:2")}, ErrForbidden, `under "eng" would be guaranteed 5 gpus in all, and its own guarantee is 4`},
		"moved":              {[]Quota{guarantee("eng/b", "gpus:4"), guarantee("eng/a", "")}, nil, ""},
		"what the top lacks": {[]Quota{guarantee("eng/b", "mem:1")}, ErrForbidden, "its own guarantee is 0"},
		"a model":            {[]Quota{guarantee("eng/b", "gpus@X:1")}, ErrForbidden, "1 gpus@X in all"},
		"an admin's, lower":  {[]Quota{guarantee("eng/a", "gpus:3;cpus:1")}, nil, ""},
		"a top without any":  {[]Quota{guarantee("web/a", "cpus:1")}, ErrForbidden, `under "web"`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newCluster(t, "cpus:8;mem:8;gpus:8")
			must(s.UpdateAgent("a", AgentPatch{Attributes: new(ofModel("X"))}))
			must(s.SetQuotas([]Quota{guarantee("eng", "gpus:4"), guarantee("eng/a", "gpus:3;cpus:2")}, false))
			_, err := s.SetQuotasWithin(c.quotas, func(role string) string { return role[:len("eng")] })
			wantError(t, err, c.refusal, c.words)
		})
	}
}

func TestQuotasByModel(t *testing.T) {
	c := newTimed(t)
	must(c.UpdateAgent("a", AgentPatch{Resources: new(amount("gpus:4")), Attributes: new(ofModel("X"))}))
	check(addAgent(c.State, "b", "gpus:4"))
	c.start("ops", "t", "gpus:2", 0)
	c.pass(testHalfLife)
	set := func(quotas ...Quota) error { return failure(c.SetQuotas(quotas, false)) }

	before := describeAll(c.State)
	wantError(t, set(limit("ops", "gpus@X:1")), ErrConflict, "already uses 2 gpus@X")
	wantError(t, set(guarantee("ops", "gpus@X:5")), ErrOverCapacity, "5 gpus@X, but the cluster has 4")
	wantError(t, set(guarantee("ops", "gpus@x:1")), ErrOverCapacity, "the cluster has 0")
	wantError(t, set(guarantee("ops", "gpus@X:4"), guarantee("eng", "gpus:5")), ErrOverCapacity, "9 gpus, but the cluster has 8")
	wantEqual(t, "after the refusals", describeAll(c.State), before)

	check(set(guarantee("ops", "gpus@X:4")))
	consumed := func() string { return must(c.Role("ops")).Consumed.String() }
	wantEqual(t, "consumed", consumed(), "gpus:2;gpus@X:2")
	check(addAgent(c.State, "c", "gpus@X:1"))
	wantEqual(t, "consumed beside a custom resource of that name", consumed(), "gpus:2")
	wantError(t, set(guarantee("eng", "gpus:8")), nil, "")
	check(c.RemoveAgent("c"))
	c.restart(0)
	wantEqual(t, "consumed once that has gone", consumed(), "gpus:2;gpus@X:2")
}
