package store

import (
	"cmp"
	"fmt"

	"github.com/allot/allot/internal/policy"
	"github.com/allot/allot/internal/resources"
)

// Quota changes the quota of one role. A nil field stays as it is.
type Quota struct {
	Role       string
	Guarantees *resources.Scalars
	Limits     *resources.Limits
}

// Quota returns the settings of a role that has a quota.
func (s *State) Quota(role string) (*RoleSettings, error) {
	if settings := s.settingsOf(role); settings.HasQuota() {
		return &settings, nil
	}
	return nil, notFound("quota for the role", role)
}

// Quotas returns one page of the roles that have a quota, and the cursor of the next.
func (s *State) Quotas(page Page) ([]*RoleSettings, string) {
	return collect(&s.roles, page, func(r *role) (*RoleSettings, bool) { return r.settings, r.settings.HasQuota() })
}

// RemoveQuota clears a role's guarantees and limits.
func (s *State) RemoveQuota(role string) error {
	if _, err := s.Quota(role); err != nil {
		return err
	}
	_, err := s.SetQuotas([]Quota{{Role: role, Guarantees: &resources.Scalars{}, Limits: &resources.Limits{}}}, true)
	return err
}

// SetQuotas sets all the quotas or none. With force, guarantees may exceed the
// cluster and limits may be below what is in use.
func (s *State) SetQuotas(quotas []Quota, force bool) ([]*RoleSettings, error) {
	return s.setQuotas(quotas, force, func(string) string { return "" })
}

// SetQuotasWithin is [State.SetQuotas] without force, for one who manages subtrees.
// A role's guarantee may rise only as far as the own guarantee of its ancestor topOf(role) covers.
func (s *State) SetQuotasWithin(quotas []Quota, topOf func(role string) string) ([]*RoleSettings, error) {
	return s.setQuotas(quotas, false, topOf)
}

func (s *State) setQuotas(quotas []Quota, force bool, topOf func(role string) string) ([]*RoleSettings, error) {
	before, after, err := s.mergeQuotas(quotas)
	if err != nil {
		return nil, err
	}
	// The tree is checked as a whole, since one entry may make room for another.
	promisedBefore := s.root.childGuarantees
	s.changes.onTrial = true
	for _, settings := range after {
		s.linkSettings(settings)
	}
	s.followModels()
	for i := 0; err == nil && i < len(after); i++ {
		err = atItem(i, cmp.Or(s.checkWithin(topOf(quotas[i].Role), before[i], after[i]), s.checkQuota(before[i], after[i], force)))
	}
	if err == nil && !force {
		err = s.checkCapacity(promisedBefore, before, after)
	}
	if err != nil {
		for _, settings := range before {
			s.linkSettings(settings)
		}
		s.followModels()
	}
	s.changes.onTrial = false
	if err != nil {
		return nil, err
	}
	offers := s.openOffers()
	for _, settings := range after {
		offers = s.rescindForQuota(settings, offers)
		s.commitSettings(settings)
	}
	return after, nil
}

// mergeQuotas returns each role's settings before and after the change.
func (s *State) mergeQuotas(quotas []Quota) (before, after []*RoleSettings, err error) {
	seen, sum := roleSet{}, s.root.childGuarantees
	for i, q := range quotas {
		old := s.settingsOf(q.Role)
		next := old
		next.Guarantees = *cmp.Or(q.Guarantees, &old.Guarantees)
		next.Limits = *cmp.Or(q.Limits, &old.Limits)
		sum.Add(&next.Guarantees)
		if err := cmp.Or(seen.add(q.Role), s.checkQuotaAmounts(&next, sum)); err != nil {
			return nil, nil, atItem(i, err)
		}
		before = append(before, &old)
		after = append(after, &next)
	}
	return before, after, s.admitSettings(after)
}

const portsHaveNoQuota = "ports are ranges, and only scalars can have a quota"

func (s *State) checkQuotaAmounts(q *RoleSettings, allGuarantees resources.Scalars) error {
	if q.Guarantees.Get(resources.Ports) > 0 {
		return invalid("guarantees.ports", portsHaveNoQuota)
	}
	if _, limited := q.Limits.Get(resources.Ports); limited {
		return invalid("limits.ports", portsHaveNoQuota)
	}
	guarantees := q.Guarantees.CoverModels(s.models.isModel)
	if name, over := q.Limits.Exceeded(&guarantees); over {
		limit, _ := q.Limits.Get(name)
		return invalid("guarantees."+name, fmt.Sprintf("%s is above the role's limit of %s", resources.Measure(name, guarantees.Get(name)), resources.Measure(name, limit)))
	}
	if err := allGuarantees.CheckSum(); err != nil {
		return invalid("guarantees", fmt.Sprintf("the guarantees together would have %v", err))
	}
	return nil
}

// checkWithin refuses guarantees, in force on trial, that have risen to more than the role top has to give.
func (s *State) checkWithin(top string, before, after *RoleSettings) error {
	r, ok := s.roles.Get(top)
	if !ok {
		return nil
	}
	cover := func(of *RoleSettings) resources.Scalars { return of.Guarantees.CoverModels(s.models.isModel) }
	// Trading plain GPUs for a model can raise the subtree's GPUs too, so those are checked whenever a model rises.
	for name := range cover(after).Minus(cover(before)).CoverModels(s.models.isModel).All() {
		if sum, own := r.childGuarantees.Get(name), cover(r.settings).Get(name); sum > own {
			return atField("guarantees."+name, refuse(ErrForbidden, fmt.Sprintf(
				"the roles under %q would be guaranteed %s in all, and its own guarantee is %s; lower theirs, or ask an admin to raise that",
				top, resources.Words(name, sum), resources.Measure(name, own))))
		}
	}
	return nil
}

// checkQuota checks settings that are in force on trial.
func (s *State) checkQuota(before, after *RoleSettings, force bool) error {
	changed, ok := s.roles.Get(after.Role)
	if !ok {
		return nil
	}
	for r := changed; r != s.root; r = r.parent {
		if err := r.checkChildren(force, r == changed); err != nil {
			return err
		}
	}
	consumed := changed.consumed().Plus(changed.stranded)
	for name, limit := range after.Limits.All() {
		old, _ := before.Limits.Get(name)
		if !force && limit < old && consumed.Get(name) > limit {
			return atField("limits."+name, refuseWith(RemedyEndTasks, ErrConflict, fmt.Sprintf("the role %q already uses %s, more than the limit of %s",
				after.Role, resources.Words(name, consumed.Get(name)), resources.Measure(name, limit))))
		}
	}
	return nil
}

// checkChildren checks the role that has changed, or else one above it.
func (r *role) checkChildren(force, changed bool) error {
	limitField := "guarantees."
	if changed {
		limitField = "limits."
	}
	for name, sum := range r.childGuarantees.All() {
		over := func(field, bound string, most resources.Quantity) error {
			return atField(field+name, conflict(fmt.Sprintf("the roles under %q would be guaranteed %s in all, which is %s more than its %s of %s; raise that, or lower theirs",
				r.name(), resources.Words(name, sum), resources.Measure(name, sum-most), bound, resources.Measure(name, most))))
		}
		if own := r.settings.Guarantees.Get(name); own > 0 && sum > own {
			return over("guarantees.", "own guarantee", own)
		}
		if limit, _ := r.settings.Limits.Get(name); sum > limit && !force {
			return over(limitField, "limit", limit)
		}
	}
	return nil
}

// checkCapacity refuses guarantees that rise above the cluster. Those that were
// above it already, because agents have left, may stay or fall.
func (s *State) checkCapacity(promisedBefore resources.Scalars, before, after []*RoleSettings) error {
	for name, sum := range s.root.childGuarantees.All() {
		total := s.capacity().Get(name)
		if sum <= total || sum <= promisedBefore.Get(name) {
			continue
		}
		err := refuseWith(RemedyAddAgents, ErrOverCapacity, fmt.Sprintf("guarantees would add up to %s, but the cluster has %s",
			resources.Words(name, sum), resources.Measure(name, total)))
		for i := range after {
			if after[i].Guarantees.Get(name) > before[i].Guarantees.Get(name) {
				return atItem(i, atField("guarantees."+name, err))
			}
		}
		return err
	}
	return nil
}

// rescindForQuota takes back the offers that stand in the way of a new quota.
// It returns offers less a closed start, to shorten the next search.
func (s *State) rescindForQuota(q *RoleSettings, offers []*Offer) []*Offer {
	r, ok := s.roles.Get(q.Role)
	if !ok {
		return offers
	}
	open := func(yield func(int, policy.Offer) bool) {
		for i, o := range offers {
			if !o.closed && !yield(i, policy.Offer{Role: o.Member.Role, Amount: new(o.Resources.Unreserved.Scalars.OnModel(s.changes.agents.entries[o.Agent.slot].model))}) {
				return
			}
		}
	}
	quota := policy.Quota{Role: q.Role, Guarantees: q.Guarantees, Limits: q.Limits, Consumed: r.consumed().Plus(r.unreservedOffered)}
	for _, i := range policy.OffersToRescind(quota, open) {
		s.rescind(offers[i])
	}
	for len(offers) > 0 && offers[0].closed {
		offers = offers[1:]
	}
	return offers
}
