package quota

import (
	"maps"
	"testing"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

func cpus(n resources.Quantity) resources.Scalars {
	return resources.Scalars{}.With(resources.CPUs, n*resources.One)
}

// This is the example of docs/fairness.md.
func TestAllowanceUnderNestedQuota(t *testing.T) {
	const eng, engA, engB, ops = 1, 2, 3, 4
	m := &store.Mirror{Total: cpus(100), Roles: []store.RoleBooks{
		{Record: &store.RoleSettings{}},
		eng:  {Record: &store.RoleSettings{Role: "eng", Guarantees: cpus(40), Limits: resources.Limits{}.With(resources.CPUs, 50*resources.One)}},
		engA: {Record: &store.RoleSettings{Role: "eng/a", Guarantees: cpus(30)}, Parent: eng},
		engB: {Record: &store.RoleSettings{Role: "eng/b"}, Parent: eng},
		ops:  {Record: &store.RoleSettings{Role: "ops"}},
	}}
	for _, c := range []struct {
		role   int
		kind   Kind
		takers map[int]bool
		want   resources.Quantity
	}{
		{engA, Task, nil, 50},
		{engB, Task, nil, 20},
		{ops, Task, nil, 60},
		{ops, Preemptible, nil, 100},
		{engB, Preemptible, nil, 50},
		{ops, Preemptible, map[int]bool{engB: false}, 90},
		{ops, Preemptible, map[int]bool{engA: false}, 60},
	} {
		var l Ledger
		l.Rebuild(m, maps.All(c.takers))
		al, got := l.Allowance(Member{Role: l.Role(c.role)}, c.kind, "", nil), m.Total
		al.Limit.Cut(&got)
		al.Headroom.Cut(&got)
		if got.CPUs() != c.want*resources.One {
			t.Errorf("%+v: may have %v", c, got)
		}
	}
}
