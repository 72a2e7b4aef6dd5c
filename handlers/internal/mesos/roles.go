package mesos

import (
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json"

	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

type scalar struct {
	Name   string           `json:"name"`
	Type   string           `json:"type"`
	Scalar wrapped[float64] `json:"scalar"`
}

func newScalars(amounts resources.Scalars) (list []scalar) {
	for name, amount := range amounts.All() {
		list = append(list, scalar{name, "SCALAR", wrapped[float64]{amount.Float()}})
	}
	return list
}

type amountMap map[string]wrapped[quotable]

func newAmounts(all iter.Seq2[string, resources.Quantity]) amountMap {
	amounts := amountMap{}
	for name, amount := range all {
		amounts[name] = wrapped[quotable]{quotable(amount.Float())}
	}
	return amounts
}

// readInto passes the amounts through Allot's own form, so that the same rules hold for both.
func (m amountMap) readInto(field string, into json.UnmarshalerFrom) error {
	bare := map[string]quotable{}
	for name, amount := range m {
		bare[name] = amount.Value
	}
	text, err := respond.Marshal(bare)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.Err != nil {
		return problem.FromResource(field, semantic.Err)
	}
	return err
}

type quotaInfo struct {
	Role      string   `json:"role"`
	Guarantee []scalar `json:"guarantee,omitempty"`
}

type quotaConfig struct {
	Role       string    `json:"role"`
	Guarantees amountMap `json:"guarantees,omitempty"`
	Limits     amountMap `json:"limits,omitempty"`
}

type quotaList struct {
	Infos   []quotaInfo   `json:"infos,omitempty"`
	Configs []quotaConfig `json:"configs,omitempty"`
}

func (a *api) getQuotas(r *http.Request) (reply quotaList, err error) {
	quotas, err := viewAll(r, a.Store, (*store.State).Quotas)
	for _, q := range quotas {
		reply.Infos = append(reply.Infos, quotaInfo{q.Role, newScalars(q.Guarantees)})
		reply.Configs = append(reply.Configs, quotaConfig{q.Role, newAmounts(q.Guarantees.All()), newAmounts(q.Limits.All())})
	}
	return reply, err
}

type quotaRequest struct {
	Role      string          `json:"role"`
	Force     bool            `json:"force"`
	Guarantee resources.Input `json:"guarantee"`
}

// setQuota is Mesos's older call, in which a guarantee is a limit too.
func (a *api) setQuota(w http.ResponseWriter, r *http.Request) error {
	req, err := decode[quotaRequest](a, w, r)
	if err != nil {
		return err
	}
	guarantees, err := req.Guarantee.Scalars()
	if err != nil {
		return problem.FromResource("guarantee", err)
	}
	// Whatever is valid as scalars is valid as limits.
	limits, _ := req.Guarantee.Limits()
	if limits.IsZero() {
		return problem.Invalid("guarantee", "is required")
	}
	err = a.Store.Update(r.Context(), func(s *store.State) error {
		if _, err := s.Quota(req.Role); err == nil {
			return problem.Invalid("role", fmt.Sprintf("%q has a quota already; delete it first, or use UPDATE_QUOTA", req.Role))
		}
		_, err := s.SetQuotas([]store.Quota{{Role: req.Role, Guarantees: &guarantees, Limits: &limits}}, req.Force)
		return err
	})
	if errors.Is(err, store.ErrOverCapacity) {
		return err
	}
	return asBadRequest(err)
}

func (a *api) removeQuota(_ http.ResponseWriter, r *http.Request) error {
	// The server has refused any path whose escapes are bad.
	role, _ := url.PathUnescape(chi.URLParam(r, "*"))
	if err := store.CheckRole(role); err != nil {
		return problem.Invalid("role", err.Error())
	}
	return asBadRequest(a.Store.Update(r.Context(), func(s *store.State) error { return s.RemoveQuota(role) }))
}

type quotaUpdate struct {
	Force   bool          `json:"force"`
	Configs []quotaConfig `json:"quota_configs"`
}

func (a *api) updateQuotas(r *http.Request, update *quotaUpdate) error {
	const configs problem.List = "update_quota.quota_configs[%d]."
	quotas := make([]store.Quota, len(update.Configs))
	for i, c := range update.Configs {
		quotas[i] = store.Quota{Role: c.Role, Guarantees: &resources.Scalars{}, Limits: &resources.Limits{}}
		if err := c.Guarantees.readInto(configs.At(i, "guarantees"), quotas[i].Guarantees); err != nil {
			return err
		}
		if err := c.Limits.readInto(configs.At(i, "limits"), quotas[i].Limits); err != nil {
			return err
		}
	}
	err := a.Store.Update(r.Context(), func(s *store.State) error {
		_, err := s.SetQuotas(quotas, update.Force)
		return err
	})
	return asBadRequest(configs.Locate(err))
}

type weightInfo struct {
	Role   string   `json:"role"`
	Weight quotable `json:"weight"`
}

func (a *api) getWeights(r *http.Request) ([]weightInfo, error) {
	weights, err := viewAll(r, a.Store, (*store.State).Weights)
	return convert(weights, func(s *store.RoleSettings) weightInfo { return weightInfo{s.Role, quotable(s.Weight)} }), err
}

func (a *api) putWeights(w http.ResponseWriter, r *http.Request) error {
	weights, err := decode[[]weightInfo](a, w, r)
	if err != nil {
		return err
	}
	return a.updateWeights(r, weights, problem.BareArray)
}

func (a *api) updateWeights(r *http.Request, given []weightInfo, l problem.List) error {
	weights := convert(given, func(w weightInfo) store.Weight {
		return store.Weight{Role: strings.TrimSpace(w.Role), Weight: float64(w.Weight)}
	})
	return l.Locate(a.Store.Update(r.Context(), func(s *store.State) error { return s.SetWeights(weights) }))
}

type roleQuota struct {
	Role      string            `json:"role"`
	Guarantee resources.Scalars `json:"guarantee"`
	Limit     resources.Limits  `json:"limit"`
	Consumed  resources.Scalars `json:"consumed"`
}

type roleEntry struct {
	Name       string    `json:"name"`
	Weight     float64   `json:"weight"`
	Frameworks []string  `json:"frameworks"`
	Quota      roleQuota `json:"quota"`
	// Resources has its zeros, without which older releases of Datadog's check fail.
	Resources summary           `json:"resources"`
	Allocated resources.Scalars `json:"allocated"`
	Offered   resources.Scalars `json:"offered"`
	Reserved  resources.Scalars `json:"reserved"`
}

type roleList struct {
	Roles []roleEntry `json:"roles"`
}

func (a *api) getRoles(r *http.Request) (roleList, error) {
	roles, err := viewAll(r, a.Store, (*store.State).Roles)
	return roleList{convert(roles, func(r store.RoleStatus) roleEntry {
		return roleEntry{
			Name: r.Role, Weight: r.EffectiveWeight(), Frameworks: r.Frameworks, Quota: roleQuota{r.Role, r.Guarantees, r.Limits, r.Consumed},
			Resources: summary{Scalars: r.Held()}, Allocated: r.Allocated, Offered: r.Offered, Reserved: r.Reserved,
		}
	})}, err
}
