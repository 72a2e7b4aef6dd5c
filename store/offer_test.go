package store

import (
	"errors"
	"fmt"
	"testing"
	"time"
)

func failure[T any](_ T, err error) error { return err }

func TestWhatRescindsOffers(t *testing.T) {
	quota := func(q Quota) func(*State) error {
		return func(s *State) error { return failure(s.SetQuotas([]Quota{q}, false)) }
	}
	agent := func(p AgentPatch) func(*State) error {
		return func(s *State) error { return failure(s.UpdateAgent("a", p)) }
	}
	framework := func(p FrameworkPatch) func(*State) error {
		return func(s *State) error { return failure(s.UpdateFramework("f", p)) }
	}
	reserve := func(text string) func(*State) error {
		return func(s *State) error { return failure(s.Reserve("a", "web", amount(text).Unreserved)) }
	}
	const none, eng, ops, both = "[]", "[eng/ml]", "[ops]", "[eng/ml ops]"
	for name, c := range map[string]struct {
		change func(*State) error
		want   string
	}{
		"a limit that is met":      {quota(limit("eng", "cpus:4")), none},
		"a limit on the parent":    {quota(limit("eng", "cpus:3")), eng},
		"a guarantee that is met":  {quota(guarantee("eng", "cpus:4")), none},
		"a guarantee":              {quota(guarantee("eng", "cpus:5")), ops},
		"a weight in use":          {func(s *State) error { return s.SetWeights([]Weight{{"ops", 2}}) }, both},
		"a weight not in use":      {func(s *State) error { return s.SetWeights([]Weight{{"web", 2}}) }, none},
		"reserving what is free":   {reserve("cpus:2"), none},
		"reserving more":           {reserve("cpus:3"), eng},
		"a resize":                 {agent(AgentPatch{Resources: new(amount("cpus:20"))}), both},
		"the same size":            {agent(AgentPatch{Resources: new(amount("cpus:10"))}), none},
		"an inactive agent":        {agent(AgentPatch{Active: new(false)}), both},
		"a removed agent":          {func(s *State) error { return s.RemoveAgent("a") }, both},
		"a dropped role":           {framework(FrameworkPatch{Roles: &[]string{"eng/ml"}}), ops},
		"another mode":             {framework(FrameworkPatch{Mode: new(ModeTasks)}), both},
		"other capabilities":       {framework(FrameworkPatch{Capabilities: &[]string{CapabilityGPUs}}), both},
		"other constraints":        {framework(FrameworkPatch{Constraints: &Constraints{must(NewConstraint("rack", "exists", nil))}}), both},
		"an inactive framework":    {framework(FrameworkPatch{Active: new(false)}), both},
		"suppression":              {func(s *State) error { return failure(s.Suppress("f", nil)) }, none},
		"a framework that is gone": {func(s *State) error { return s.RemoveFramework("f") }, none},
	} {
		t.Run(name, func(t *testing.T) {
			s := newCluster(t, "cpus:10")
			offer(s, "eng/ml", "cpus:4")
			offer(s, "ops", "cpus:4")
			var rescinded []string
			s.Listen(func(e Event) {
				if e.Kind == EventRescind {
					rescinded = append(rescinded, e.Offer.Member.Role)
				}
			})
			check(c.change(s))
			wantEqual(t, "rescinded", fmt.Sprint(rescinded), c.want)
		})
	}
}

func TestOneOfTwoAcceptsWins(t *testing.T) {
	s, _ := openCluster(t)
	o := offerCPU(s)
	accept := func(id string) chan error {
		return begin(func() error {
			return update(s, func(st *State) error {
				return failure(st.Accept("f", []string{o.ID()}, []TaskSpec{taskSpec(id, "cpus:0.1")}, 0))
			})
		})
	}
	x, y := accept("x"), accept("y")
	errX, errY := <-x, <-y
	wantEqual(t, "just one won", errX == nil, errY != nil)
	wantError(t, errors.Join(errX, errY), ErrOfferGone, o.ID())
}

func decline(s *State, role, text string, refusal time.Duration) {
	must(s.Decline("f", []string{offer(s, role, text).ID()}, refusal))
}

func TestReviveClearsTheFiltersOfOneRole(t *testing.T) {
	s := newCluster(t, "cpus:10")
	decline(s, "eng/ml", "cpus:10", time.Minute)
	decline(s, "ops", "cpus:10", time.Minute)
	must(s.Revive("f", []string{"ops"}))
	wantEqual(t, "filters", [2]int{must(s.Role("eng/ml")).Filters, must(s.Role("ops")).Filters}, [2]int{1, 0})
	s.TakeWakeups()
	s.Advance(s.Now().Add(time.Minute))
	wantEqual(t, "filters and wake-ups after expiry", [2]int{s.filters, s.Wakeups().Count}, [2]int{0, 1})
}

func TestFiltersAreCapped(t *testing.T) {
	s := newCluster(t, "cpus:1000")
	decline(s, "eng/ml", "cpus:1", time.Hour)
	for cpus := 1; cpus <= 3*maxFiltersPerPair; cpus++ {
		decline(s, "ops", fmt.Sprint("cpus:", cpus), time.Hour)
	}
	filters := must(s.agent("a")).filters
	wantEqual(t, "filters", len(filters), 1+maxFiltersPerPair)
	wantEqual(t, "the oldest that is left", filters[1].refused.String(), fmt.Sprint("cpus:", 2*maxFiltersPerPair+1))

	// Filling the cluster's cap for real would take a gigabyte.
	s.filters += maxFilters
	decline(s, "eng/ml", "cpus:2", time.Hour)
	s.filters -= maxFilters
	wantEqual(t, "filters past the cluster's cap", must(s.Role("eng/ml")).Filters, 1)
}

func TestAStalePlanIsRejected(t *testing.T) {
	for name, change := range map[string]func(*State){
		"taken":      func(s *State) { launch(s, "eng/ml", "t", "cpus:5") },
		"agent gone": func(s *State) { check(errors.Join(s.RemoveAgent("a"), addAgent(s, "b", "cpus:10"))) },
		"suppressed": func(s *State) { must(s.Suppress("f", nil)) },
		"role left":  func(s *State) { must(s.UpdateFramework("f", FrameworkPatch{Roles: &[]string{"web"}})) },
		"new quota":  func(s *State) { must(s.SetQuotas([]Quota{limit("ops", "cpus:1")}, false)) },
		"reserved":   func(s *State) { check(addAgent(s, "b", "cpus(ops):1")) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newCluster(t, "cpus:10")
			p, _ := planOffer(s, "ops", "cpus:6")
			change(s)
			s.TakeWakeups()
			s.Apply(p, sliceSize)
			wantEqual(t, "offers", p.Offers, 0)
			wantEqual(t, "another run is asked for", s.Wakeups().Urgent, true)
		})
	}
}

func TestAPlacementCannotRescindAnOfferThatNeverOpened(t *testing.T) {
	s := newCluster(t, "cpus:10")
	check(addFramework(s, "jobs", ModeTasks, "ops"))
	check(submit(s, "jobs", taskSpec("waiting", "cpus:6")))
	p, o := planOffer(s, "ops", "cpus:6")
	waiting := must(s.task("jobs", "waiting"))
	p.Steps = append(p.Steps, &Placement{waiting.member.record, []*Offer{o}, []Assignment{{new(waiting.books()), o.Agent, o.Grant}}})
	launch(s, "ops", "t", "cpus:5")
	s.Apply(p, sliceSize)
	wantEqual(t, "offered and placed", [2]int{p.Offers, p.Placed}, [2]int{0, 0})
}
