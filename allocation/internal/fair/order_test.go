package fair

import (
	"slices"
	"testing"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

func cpus(n resources.Quantity) resources.Scalars {
	return resources.Scalars{}.With(resources.CPUs, n*resources.One)
}

// twoLevels has one member in each of a, b/x and b/y, in slots 0 to 2, on 12 cpus. b has the weight 2.
func twoLevels() *Tree {
	m := &store.Mirror{Roles: []store.RoleBooks{
		{Record: &store.RoleSettings{}},
		{Record: &store.RoleSettings{Role: "b", Weight: 2}},
		{Record: &store.RoleSettings{Role: "a"}},
		{Record: &store.RoleSettings{Role: "b/x"}, Parent: 1},
		{Record: &store.RoleSettings{Role: "b/y"}, Parent: 1},
	}}
	for role := 2; role < len(m.Roles); role++ {
		m.Roles[role].OwnDemand = cpus(12)
		m.Members = append(m.Members, store.MemberBooks{Record: &store.Member{Framework: &store.Framework{}}, Role: role})
	}
	tree := &Tree{}
	tree.Rebuild(m)
	tree.Sync(cpus(12))
	return tree
}

func TestTurnsFollowWeightsDownTheTree(t *testing.T) {
	tree := twoLevels()
	order := tree.NewLine()
	order.Fill([]int{2, 1, 0})
	var turns []int
	for range 6 {
		member, _ := order.First()
		tree.Charge(member, new(cpus(1)), resources.Enter)
		turns = append(turns, member)
	}
	if want := []int{0, 1, 2, 0, 1, 2}; !slices.Equal(turns, want) {
		t.Errorf("the turns went to %v, want %v", turns, want)
	}
}

func TestComingLaterIsNotHavingLessRight(t *testing.T) {
	tree := twoLevels()
	tree.Charge(1, new(cpus(4)), resources.Enter)
	holder := &Supposed{Member: 1}
	first, sibling := &Supposed{Member: 0, More: cpus(3)}, &Supposed{Member: 2, More: cpus(3)}
	if tree.Compare(0, 2) > 0 || tree.HasLess(first, holder) || !tree.HasLess(sibling, holder) {
		t.Error("a should come before b/y, and yet only b/y should have less than b/x with 3 more cpus")
	}
}
