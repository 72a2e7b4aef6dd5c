package handlers

import (
	"errors"
	"fmt"
	"iter"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

type mesosScalar struct {
	Name   string              `json:"name"`
	Type   string              `json:"type"`
	Scalar mesosValue[float64] `json:"scalar"`
}

func newMesosScalars(amounts resources.Scalars) (list []mesosScalar) {
	for name, amount := range amounts.All() {
		list = append(list, mesosScalar{name, "SCALAR", mesosValue[float64]{amount.Float()}})
	}
	return list
}

type mesosAmounts map[string]mesosValue[quotable]

func newMesosAmounts(all iter.Seq2[string, resources.Quantity]) mesosAmounts {
	amounts := mesosAmounts{}
	for name, amount := range all {
		amounts[name] = mesosValue[quotable]{quotable(amount.Float())}
	}
	return amounts
}

// readInto passes the amounts through Allot's own form, so that the same rules hold for both.
func (m mesosAmounts) readInto(field string, into json.UnmarshalerFrom) error {
	bare := map[string]quotable{}
	for name, amount := range m {
		bare[name] = amount.Value
	}
	text, err := marshal(bare)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.Err != nil {
		return resourceProblem(field, semantic.Err)
	}
	return err
}

type mesosQuotaInfo struct {
	Role      string        `json:"role"`
	Guarantee []mesosScalar `json:"guarantee,omitempty"`
}

type mesosQuotaConfig struct {
	Role       string       `json:"role"`
	Guarantees mesosAmounts `json:"guarantees,omitempty"`
	Limits     mesosAmounts `json:"limits,omitempty"`
}

type mesosQuotas struct {
	Infos   []mesosQuotaInfo   `json:"infos,omitempty"`
	Configs []mesosQuotaConfig `json:"configs,omitempty"`
}

func (a *api) mesosQuotas(r *http.Request) (reply mesosQuotas, err error) {
	quotas, _, err := viewPage(r, a.Store, everything, (*store.State).Quotas)
	for _, q := range quotas {
		reply.Infos = append(reply.Infos, mesosQuotaInfo{q.Role, newMesosScalars(q.Guarantees)})
		reply.Configs = append(reply.Configs, mesosQuotaConfig{q.Role, newMesosAmounts(q.Guarantees.All()), newMesosAmounts(q.Limits.All())})
	}
	return reply, err
}

type mesosQuotaRequest struct {
	Role      string          `json:"role"`
	Force     bool            `json:"force"`
	Guarantee resources.Input `json:"guarantee"`
}

// setMesosQuota is Mesos's older call, in which a guarantee is a limit too.
func (a *api) setMesosQuota(w http.ResponseWriter, r *http.Request) error {
	req, err := decodeMesos[mesosQuotaRequest](w, r)
	if err != nil {
		return err
	}
	guarantees, err := req.Guarantee.Scalars()
	if err != nil {
		return resourceProblem("guarantee", err)
	}
	// Whatever is valid as scalars is valid as limits.
	limits, _ := req.Guarantee.Limits()
	if limits.IsZero() {
		return invalid("guarantee", "is required")
	}
	err = a.update(r.Context(), func(s *store.State) error {
		if _, err := s.Quota(req.Role); err == nil {
			return invalid("role", fmt.Sprintf("%q has a quota already; delete it first, or use UPDATE_QUOTA", req.Role))
		}
		_, err := s.SetQuotas([]store.Quota{{Role: req.Role, Guarantees: &guarantees, Limits: &limits}}, req.Force)
		return err
	})
	if errors.Is(err, store.ErrOverCapacity) {
		return err
	}
	return asBadRequest(err)
}

func (a *api) removeMesosQuota(_ http.ResponseWriter, r *http.Request) error {
	role, err := roleParam(r)
	if err != nil {
		return err
	}
	return asBadRequest(a.update(r.Context(), func(s *store.State) error { return s.RemoveQuota(role) }))
}

type mesosQuotaUpdate struct {
	Force   bool               `json:"force"`
	Configs []mesosQuotaConfig `json:"quota_configs"`
}

func (a *api) updateMesosQuotas(r *http.Request, update *mesosQuotaUpdate) error {
	const configs list = "update_quota.quota_configs[%d]."
	quotas := make([]store.Quota, len(update.Configs))
	for i, c := range update.Configs {
		quotas[i] = store.Quota{Role: c.Role, Guarantees: &resources.Scalars{}, Limits: &resources.Limits{}}
		if err := c.Guarantees.readInto(configs.at(i, "guarantees"), quotas[i].Guarantees); err != nil {
			return err
		}
		if err := c.Limits.readInto(configs.at(i, "limits"), quotas[i].Limits); err != nil {
			return err
		}
	}
	_, err := call(r, a.update, func(s *store.State) ([]*store.RoleSettings, error) { return s.SetQuotas(quotas, update.Force) })
	return asBadRequest(configs.locate(err))
}

type mesosWeight struct {
	Role   string   `json:"role"`
	Weight quotable `json:"weight"`
}

func (a *api) mesosWeights(r *http.Request) ([]mesosWeight, error) {
	weights, _, err := viewPage(r, a.Store, everything, (*store.State).Weights)
	return convert(weights, func(s *store.RoleSettings) mesosWeight { return mesosWeight{s.Role, quotable(s.Weight)} }), err
}

func (a *api) putMesosWeights(w http.ResponseWriter, r *http.Request) error {
	weights, err := decodeMesos[[]mesosWeight](w, r)
	if err != nil {
		return err
	}
	return a.updateMesosWeights(r, weights, bareArray)
}

func (a *api) updateMesosWeights(r *http.Request, given []mesosWeight, l list) error {
	weights := convert(given, func(w mesosWeight) store.Weight {
		return store.Weight{Role: strings.TrimSpace(w.Role), Weight: float64(w.Weight)}
	})
	return l.locate(a.update(r.Context(), func(s *store.State) error { return s.SetWeights(weights) }))
}

type mesosRoleQuota struct {
	Role      string            `json:"role"`
	Guarantee resources.Scalars `json:"guarantee"`
	Limit     resources.Limits  `json:"limit"`
	Consumed  resources.Scalars `json:"consumed"`
}

type mesosRole struct {
	Name       string         `json:"name"`
	Weight     float64        `json:"weight"`
	Frameworks []string       `json:"frameworks"`
	Quota      mesosRoleQuota `json:"quota"`
	// Resources has its zeros, without which older releases of Datadog's check fail.
	Resources mesosResources    `json:"resources"`
	Allocated resources.Scalars `json:"allocated"`
	Offered   resources.Scalars `json:"offered"`
	Reserved  resources.Scalars `json:"reserved"`
}

type mesosRoles struct {
	Roles []mesosRole `json:"roles"`
}

func (a *api) mesosRoles(r *http.Request) (mesosRoles, error) {
	roles, _, err := viewPage(r, a.Store, everything, (*store.State).Roles)
	return mesosRoles{convert(roles, func(r store.RoleStatus) mesosRole {
		return mesosRole{
			Name: r.Role, Weight: r.EffectiveWeight(), Frameworks: r.Frameworks, Quota: mesosRoleQuota{r.Role, r.Guarantees, r.Limits, r.Consumed},
			Resources: mesosResources{Scalars: r.Held()}, Allocated: r.Allocated, Offered: r.Offered, Reserved: r.Reserved,
		}
	})}, err
}
