package handlers

import (
	"cmp"
	"net/http"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

type rulesRequest struct {
	Role                   string            `json:"role" validate:"required"`
	DefaultTimeLimit       *seconds          `json:"default_time_limit_seconds"`
	MaxTimeLimit           *seconds          `json:"max_time_limit_seconds"`
	LimitsPerUser          *resources.Limits `json:"limits_per_user"`
	MaxWaitingTasksPerUser *int              `json:"max_waiting_tasks_per_user"`
}

func rulesChanges(requests []rulesRequest, l problem.List) ([]store.RulesChange, error) {
	changes := make([]store.RulesChange, len(requests))
	for i, req := range requests {
		usual, usualErr := changedTimeLimit(l.At(i, "default_time_limit_seconds"), req.DefaultTimeLimit)
		most, mostErr := changedTimeLimit(l.At(i, "max_time_limit_seconds"), req.MaxTimeLimit)
		if err := cmp.Or(usualErr, mostErr); err != nil {
			return nil, err
		}
		changes[i] = store.RulesChange{
			Role: req.Role, DefaultTimeLimit: usual, MaxTimeLimit: most, LimitsPerUser: req.LimitsPerUser, MaxWaitingTasksPerUser: req.MaxWaitingTasksPerUser,
		}
	}
	return changes, nil
}

func newHouseRules(r *store.Rules) wire.Rules {
	return wire.Rules{
		DefaultTimeLimit: secondsOf(r.DefaultTimeLimit), MaxTimeLimit: secondsOf(r.MaxTimeLimit),
		LimitsPerUser: amountsOf(r.LimitsPerUser.All()), MaxWaitingTasksPerUser: r.MaxWaitingTasksPerUser,
	}
}

func newRulesReply(s *store.RoleSettings) wire.RoleRules {
	return wire.RoleRules{Role: s.Role, Rules: newHouseRules(&s.Rules)}
}

type rulesList struct {
	Rules []wire.RoleRules `json:"rules"`
	Next  string           `json:"next,omitempty"`
	warned
}

func (a *api) setRules(w http.ResponseWriter, r *http.Request) error {
	requests, l, err := decodeList[rulesRequest](w, r)
	if err != nil {
		return err
	}
	if err := maySet(visitOf(r).caller, convert(requests, func(req rulesRequest) string { return req.Role })...); err != nil {
		return err
	}
	changes, err := rulesChanges(requests, l)
	if err != nil {
		return err
	}
	var warnings warned
	set, err := call(r, a.update, func(s *store.State) ([]*store.RoleSettings, error) {
		set, err := s.SetRules(changes)
		warnings = warnOfAbsent(s, set, namesInRules)
		return set, err
	})
	if err != nil {
		return l.Locate(err)
	}
	if l == problem.Alone {
		reply := newRulesReply(set[0])
		reply.Warnings = warnings.Warnings
		return respond.JSON(w, http.StatusOK, reply)
	}
	return respond.JSON(w, http.StatusOK, rulesList{Rules: convert(set, newRulesReply), warned: warnings})
}

func (a *api) listRules(w http.ResponseWriter, r *http.Request) error {
	page, err := pageOf(r)
	if err != nil {
		return err
	}
	rules, next, err := viewPage(r, a.Store, page, (*store.State).AllRules)
	if err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, rulesList{Rules: convert(rules, newRulesReply), Next: next})
}

func (a *api) getRules(w http.ResponseWriter, r *http.Request) error {
	role, err := roleParam(r)
	if err != nil {
		return err
	}
	return answer(w, r, a.Store.View, newRulesReply, func(s *store.State) (*store.RoleSettings, error) { return s.Rules(role) })
}
