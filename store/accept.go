package store

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/allot/allot/internal/policy"
	"github.com/allot/allot/internal/resources"
)

// Accept launches tasks on offers of one agent and role, and declines the rest
// of them for the time of refusal. A task that is already there with the same
// spec is returned as it stands, so that a retry succeeds although its offers are gone.
func (s *State) Accept(frameworkID string, offerIDs []string, specs []TaskSpec, refusal time.Duration) ([]TaskStatus, error) {
	f, err := s.framework(frameworkID)
	if err != nil {
		return nil, err
	}
	for i := range specs {
		if err := specs[i].checkLaunch(); err != nil {
			return nil, atItem(i, err)
		}
	}
	offers, offersErr := s.findOffers(f, offerIDs)
	tasks, fresh, err := s.matchTasks(f, specs)
	switch {
	case err != nil:
		return nil, err
	case offersErr != nil && (len(fresh) > 0 || len(specs) == 0):
		return nil, offersErr
	case offersErr == nil:
		if err := s.launch(f, offers, specs, fresh, tasks, refusal); err != nil {
			return nil, err
		}
	}
	s.countCall(f, CallAccept)
	return s.statuses(tasks), nil
}

func (s *State) findOffers(f *framework, ids []string) ([]*Offer, error) {
	if len(ids) == 0 {
		return nil, invalid("offer_ids", "must list at least one offer")
	}
	if err := checkList("offer_ids", ids, CheckID); err != nil {
		return nil, err
	}
	offers := make([]*Offer, len(ids))
	for i, id := range ids {
		o := s.findOffer(f, id)
		if o == nil {
			return nil, refuse(ErrOfferGone, fmt.Sprintf(
				"the offer %q is not open for the framework %q: it was answered, has expired or was rescinded; fetch the offers again", id, f.record.ID))
		}
		offers[i] = o
		if first := offers[0]; o.Agent.ID != first.Agent.ID || o.Member.Role != first.Member.Role {
			return nil, invalid("offer_ids", fmt.Sprintf("must be of one agent and role, but %q is of %q for %q and %q is of %q for %q; accept them apart",
				ids[0], first.Agent.ID, first.Member.Role, id, o.Agent.ID, o.Member.Role))
		}
	}
	return offers, nil
}

// launch starts specs[i] for each i in fresh, and puts the task in tasks[i].
func (s *State) launch(f *framework, offers []*Offer, specs []TaskSpec, fresh []int, tasks []*task, refusal time.Duration) error {
	if err := s.admitTasks(f, specs, fresh, 0); err != nil {
		return err
	}
	a, m := s.parties(offers[0])
	pool := resources.Pool{Devices: make(resources.Devices, len(a.free.Devices))}
	for _, o := range offers {
		pool.Return(&o.Grant)
	}
	grants := make([]resources.Grant, len(specs))
	var launched resources.Scalars
	for _, i := range pickiestFirst(specs, fresh) {
		limit, ruleErr := m.role.ruledTimeLimit(specs[i].TimeLimit)
		var err error
		grants[i], err = carve(&pool, &specs[i], a.record, m.record.Role)
		if err := cmp.Or(err, specs[i].checkGangTerms(false), ruleErr, s.checkWindow(limit, a.record)); err != nil {
			return atItem(i, err)
		}
		launched = launched.Plus(grants[i].Resources.Scalars())
	}
	if err := s.checkLimitsPerUser(m, launched.OnModel(a.model)); err != nil {
		return err
	}
	for _, o := range offers {
		s.closeOffer(o)
	}
	for _, i := range fresh {
		record := s.newTask(f, specs[i], m.record.Role)
		record.place(a.record, grants[i], record.SubmittedAt)
		tasks[i] = s.addTask(f, record)
	}
	f.counters.OffersAccepted += len(offers)
	f.counters.Launches += len(fresh)
	s.addFilter(offers[0], pool.Resources, refusal)
	if len(fresh) > 0 {
		s.judge(f, policy.Wanting)
	} else {
		s.judge(f, policy.Declining)
	}
	return nil
}

// checkLaunch refuses what only a submitted task can have.
func (spec *TaskSpec) checkLaunch() error {
	if field := cmp.Or(unless(spec.Command == nil, "command"), unless(len(spec.After) == 0, "after"), unless(spec.Requeue == 0, "requeue")); field != "" {
		return invalid(field, "is for a task that is submitted, and not for one that is launched on an offer")
	}
	return nil
}

// pickiestFirst orders tasks so that one that takes any port, reservation or
// device does not take the very one that another needs.
func pickiestFirst(specs []TaskSpec, indices []int) []int {
	pickiness := func(i int) (n int) {
		request := &specs[i].Shape.Request
		if len(request.Resources.Whole().Items) > 0 {
			n += 2
		}
		if request.Exact {
			n++
		}
		return n
	}
	return slices.SortedStableFunc(slices.Values(indices), func(i, j int) int {
		return cmp.Or(
			cmp.Compare(pickiness(j), pickiness(i)),
			cmp.Compare(specs[j].Shape.Request.Resources.GPUs(), specs[i].Shape.Request.Resources.GPUs()),
		)
	})
}

// carve takes one task's resources from pooled offers.
func carve(pool *resources.Pool, spec *TaskSpec, agent *Agent, role string) (resources.Grant, error) {
	if spec.Role != "" && spec.Role != role {
		return resources.Grant{}, invalid("role", fmt.Sprintf("is %q, but the offers are for %q", spec.Role, role))
	}
	if c := spec.Shape.Constraints.Unmet(agent); c != nil {
		return resources.Grant{}, invalid("constraints", fmt.Sprintf("the offers' agent %q does not meet \"%v\"", agent.ID, c))
	}
	got, missing := spec.Shape.Request.Draw(&pool.Resources, role)
	if !missing.IsZero() {
		return resources.Grant{}, invalid("resources", fmt.Sprintf("the offers are short of %v; what they have left for this task is %v", missing, pool.Resources))
	}
	grant := resources.Grant{Resources: got, GPUIndices: pool.Devices.Pick(got.GPUs())}
	if got.GPUs() > 0 && grant.GPUIndices == nil {
		return resources.Grant{}, invalid("resources", fmt.Sprintf("the offers have %v gpus left, but not on devices that fit %v", pool.Resources.GPUs(), got.GPUs()))
	}
	pool.Take(&grant)
	return grant, nil
}
