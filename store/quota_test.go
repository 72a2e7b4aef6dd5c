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
		"a limit of zero":       {[]Quota{limit("eng", "cpus:50;mem:0")}, ErrConflict, nil, "already uses 8 mem"},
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
