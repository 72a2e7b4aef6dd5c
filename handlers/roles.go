package handlers

import (
	"fmt"
	"net/http"

	"github.com/allot/allot/allocation"
	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/access"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

type quotaRequest struct {
	Role       string             `json:"role" validate:"required"`
	Guarantees *resources.Scalars `json:"guarantees"`
	Limits     *resources.Limits  `json:"limits"`
}

func (req quotaRequest) quota() store.Quota { return store.Quota(req) }

func newQuotaReply(s *store.RoleSettings) wire.Quota {
	return wire.Quota{Role: s.Role, Guarantees: scalarsOf(s.Guarantees), Limits: amountsOf(s.Limits.All())}
}

type quotaList struct {
	Quotas []wire.Quota `json:"quotas"`
	Next   string       `json:"next,omitempty"`
	warned
}

// quotaSetter sets quotas with the rights of a caller that may set those roles.
type quotaSetter struct {
	caller access.Principal
	force  bool
}

func quotaSetterOf(r *http.Request) (quotaSetter, error) {
	q := queryOf(r)
	setter := quotaSetter{visitOf(r).caller, q.flag("force")}
	if err := q.err(); err != nil || !setter.force || setter.caller.Level == access.Admin {
		return setter, err
	}
	return setter, errLeadsCannotForce(setter.caller)
}

func (q quotaSetter) set(s *store.State, quotas []store.Quota) ([]*store.RoleSettings, error) {
	if q.caller.Level == access.Admin {
		return s.SetQuotas(quotas, q.force)
	}
	return s.SetQuotasWithin(quotas, q.caller.TopAbove)
}

// word keeps a refusal from advising a lead to force.
func (q quotaSetter) word(err error) error {
	if q.caller.IsLead() {
		return problem.Worded(err, "?force=true as an admin")
	}
	return err
}

func (a *api) setQuotas(w http.ResponseWriter, r *http.Request) error {
	setter, err := quotaSetterOf(r)
	if err != nil {
		return err
	}
	requests, l, err := decodeList[quotaRequest](w, r)
	if err != nil {
		return err
	}
	if err := maySet(setter.caller, convert(requests, func(req quotaRequest) string { return req.Role })...); err != nil {
		return err
	}
	quotas := convert(requests, quotaRequest.quota)
	var warnings warned
	set, err := call(r, a.update, func(s *store.State) ([]*store.RoleSettings, error) {
		set, err := setter.set(s, quotas)
		warnings = warnOfAbsent(s, set, namesInQuota)
		return set, err
	})
	switch {
	case err != nil:
		return setter.word(l.Locate(err))
	case l == problem.Alone:
		reply := newQuotaReply(set[0])
		reply.Warnings = warnings.Warnings
		return respond.JSON(w, http.StatusOK, reply)
	}
	return respond.JSON(w, http.StatusOK, quotaList{Quotas: convert(set, newQuotaReply), warned: warnings})
}

func (a *api) listQuotas(w http.ResponseWriter, r *http.Request) error {
	page, err := pageOf(r)
	if err != nil {
		return err
	}
	quotas, next, err := viewPage(r, a.Store, page, (*store.State).Quotas)
	if err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, quotaList{Quotas: convert(quotas, newQuotaReply), Next: next})
}

func (a *api) getQuota(w http.ResponseWriter, r *http.Request) error {
	role, err := roleParam(r)
	if err != nil {
		return err
	}
	return answer(w, r, a.Store.View, newQuotaReply, func(s *store.State) (*store.RoleSettings, error) { return s.Quota(role) })
}

type weightRequest struct {
	Role   string   `json:"role" validate:"required"`
	Weight *float64 `json:"weight" validate:"required"`
}

func (req weightRequest) weight() store.Weight {
	return store.Weight{Role: req.Role, Weight: *req.Weight}
}

func newWeight(s *store.RoleSettings) wire.Weight { return wire.Weight{Role: s.Role, Weight: s.Weight} }

type weightList struct {
	Weights []wire.Weight `json:"weights"`
	Next    string        `json:"next,omitempty"`
}

func (a *api) setWeights(w http.ResponseWriter, r *http.Request) error {
	requests, l, err := decodeList[weightRequest](w, r)
	if err != nil {
		return err
	}
	if err := maySet(visitOf(r).caller, convert(requests, func(req weightRequest) string { return req.Role })...); err != nil {
		return err
	}
	weights := convert(requests, weightRequest.weight)
	if err := a.update(r.Context(), func(s *store.State) error { return s.SetWeights(weights) }); err != nil {
		return l.Locate(err)
	}
	set := convert(weights, func(weight store.Weight) wire.Weight { return wire.Weight(weight) })
	if l == problem.Alone {
		return respond.JSON(w, http.StatusOK, set[0])
	}
	return respond.JSON(w, http.StatusOK, weightList{Weights: set})
}

func (a *api) listWeights(w http.ResponseWriter, r *http.Request) error {
	page, err := pageOf(r)
	if err != nil {
		return err
	}
	weights, next, err := viewPage(r, a.Store, page, (*store.State).Weights)
	if err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, weightList{convert(weights, newWeight), next})
}

// getWeight finds only a weight that is set, like the list and the delete.
func (a *api) getWeight(w http.ResponseWriter, r *http.Request) error {
	role, err := roleParam(r)
	if err != nil {
		return err
	}
	return answer(w, r, a.Store.View, newWeight, func(s *store.State) (*store.RoleSettings, error) {
		if status, err := s.Role(role); err == nil && status.Weight != 0 {
			return status.RoleSettings, nil
		}
		return nil, fmt.Errorf("%w: no weight is set for the role %q, so it is 1", store.ErrNotFound, role)
	})
}

// roleReplies returns a converter for roles, which reads total when it is called.
func (a *api) roleReplies(total *resources.Scalars) func(store.RoleStatus) wire.Role {
	return func(r store.RoleStatus) wire.Role {
		held, shareable := r.Held(), a.Ticker.Options().Shareable(*total)
		reply := wire.Role{
			Role: r.Role, Guarantees: scalarsOf(r.Guarantees), Limits: amountsOf(r.Limits.All()), Weight: r.EffectiveWeight(),
			DominantShare: allocation.DominantShare(&held, &shareable, r.EffectiveWeight()),
			PastShare:     allocation.DominantShare(&r.Past, &shareable, r.EffectiveWeight()),
			Allocated:     scalarsOf(r.Allocated), Offered: scalarsOf(r.Offered), Pending: scalarsOf(r.Pending), PendingTasks: r.PendingTasks,
			Reserved: scalarsOf(r.Reserved), Consumed: scalarsOf(r.Consumed), Frameworks: r.Frameworks, Version: r.Version(),
		}
		if !r.Rules.IsZero() {
			reply.Rules = new(newHouseRules(&r.Rules))
		}
		return reply
	}
}

func (a *api) listRoles(w http.ResponseWriter, r *http.Request) error {
	page, err := pageOf(r)
	if err != nil {
		return err
	}
	// Past shares change with time alone, and an idle state's clock lags.
	a.Store.Advance()
	var total resources.Scalars
	roles, next, err := viewPage(r, a.Store, page, func(s *store.State, page store.Page) ([]store.RoleStatus, string) {
		total = s.Total()
		return s.Roles(page)
	})
	if err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, wire.RoleList{Roles: convert(roles, a.roleReplies(&total)), Next: next})
}

func (a *api) getRole(w http.ResponseWriter, r *http.Request) error {
	role, err := roleParam(r)
	if err != nil {
		return err
	}
	a.Store.Advance()
	var total resources.Scalars
	return answer(w, r, a.Store.View, a.roleReplies(&total), func(s *store.State) (store.RoleStatus, error) {
		total = s.Total()
		return s.Role(role)
	})
}
