package handlers

import (
	"context"
	"fmt"
	"net/http"

	"github.com/allot/allot/allocation"
	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/store"
)

// Each forecast builds copies of the cluster and keeps a core busy.
const (
	maxForecasts       = 2
	maxQueuedForecasts = 6
)

var errTooManyForecasts = &problem.Details{
	Status: http.StatusTooManyRequests, Code: "rate_limited",
	Detail: fmt.Sprintf("%d what-if calls are running and %d are waiting, which is the limit; retry", maxForecasts, maxQueuedForecasts),
}

// forecastQueue lets a few forecasts run, and a few more wait.
type forecastQueue struct{ admitted, running chan struct{} }

func newForecastQueue() forecastQueue {
	return forecastQueue{make(chan struct{}, maxForecasts+maxQueuedForecasts), make(chan struct{}, maxForecasts)}
}

func (q forecastQueue) run(ctx context.Context, work func() error) error {
	select {
	case q.admitted <- struct{}{}:
		defer func() { <-q.admitted }()
	default:
		return errTooManyForecasts
	}
	select {
	case q.running <- struct{}{}:
		defer func() { <-q.running }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

type whatIfRequest struct {
	Quotas       []quotaRequest  `json:"quotas" validate:"dive"`
	Weights      []weightRequest `json:"weights" validate:"dive"`
	Rules        []rulesRequest  `json:"rules" validate:"dive"`
	AddAgents    []agentRequest  `json:"add_agents" validate:"dive"`
	RemoveAgents []string        `json:"remove_agents"`
	Tasks        []whatIfTask    `json:"tasks" validate:"dive"`
}

type whatIfTask struct {
	FrameworkID string `json:"framework_id" validate:"required"`
	taskRequest `validate:"-"`
	Count       *int `json:"count" validate:"omitnil,gte=1,lte=100000"`
	gangTerms
}

const (
	quotaArray  problem.List = "quotas[%d]."
	weightArray problem.List = "weights[%d]."
	rulesArray  problem.List = "rules[%d]."
	agentArray  problem.List = "add_agents[%d]."
)

// proposal is a change that is only tried.
type proposal struct {
	*whatIfRequest
	force  bool
	agents []store.AgentSpec
	rules  []store.RulesChange
	// specs has the tasks that each member of Tasks stands for.
	specs [][]store.TaskSpec
	// sign gives commands their submitter, as a submission does.
	sign func(s *store.State, frameworkID string, specs []store.TaskSpec) error
}

func newProposal(req *whatIfRequest, force bool) (*proposal, error) {
	agents, err := agentSpecs(req.AddAgents, agentArray)
	if err != nil {
		return nil, err
	}
	rules, err := rulesChanges(req.Rules, rulesArray)
	if err != nil {
		return nil, err
	}
	p, total := &proposal{whatIfRequest: req, force: force, agents: agents, rules: rules}, 0
	for i, task := range req.Tasks {
		specs, _, err := (&submission{taskRequest: task.taskRequest, Count: task.Count, gangTerms: task.gangTerms}).specs()
		if err != nil {
			return nil, problem.TaskArray.Within(i, err)
		}
		if len(task.After) > 0 {
			return nil, problem.Invalid(problem.TaskArray.At(i, "after"), "would keep the task from taking a turn, so it would change nothing; leave it out")
		}
		total += len(specs)
		if total > maxListItems {
			return nil, problem.Invalid("tasks", fmt.Sprintf("is past the limit of %d tasks, copies included", maxListItems))
		}
		p.specs = append(p.specs, specs)
	}
	return p, nil
}

// apply makes the change. Agents come first, since the rest may need them.
// It has been accepted on the real cluster by the time that it is made afresh.
func (p *proposal) apply(s *store.State, afresh bool) error {
	for _, id := range p.RemoveAgents {
		if err := s.RemoveAgent(id); err != nil {
			return err
		}
	}
	if _, _, err := s.AddAgents(p.agents); err != nil {
		return agentArray.Locate(err)
	}
	if _, err := s.SetQuotas(convert(p.Quotas, quotaRequest.quota), p.force || afresh); err != nil {
		return quotaArray.Locate(err)
	}
	if err := s.SetWeights(convert(p.Weights, weightRequest.weight)); err != nil {
		return weightArray.Locate(err)
	}
	if _, err := s.SetRules(p.rules); err != nil {
		return rulesArray.Locate(err)
	}
	return p.submit(s)
}

func (p *proposal) submit(s *store.State) error {
	for i, task := range p.Tasks {
		if p.specs[i] == nil {
			continue
		}
		if err := p.sign(s, task.FrameworkID, p.specs[i]); err != nil {
			return err
		}
		_, created, err := s.Submit(task.FrameworkID, p.specs[i], task.Gang)
		if err != nil {
			return problem.TaskArray.Within(i, err)
		}
		// A repeat adds nothing, and must not bring back a task that has ended when the change is made afresh.
		if !created {
			p.specs[i] = nil
		}
	}
	return nil
}

func newStandingReply(s allocation.Standing) wire.Standing {
	return wire.Standing{Allocated: scalarsOf(s.Allocated), DominantShare: s.DominantShare, PendingTasks: s.PendingTasks}
}

func newForecastReply(f allocation.Forecast) wire.Forecast {
	roles := convert(f.Roles, func(r allocation.RoleForecast) wire.RoleForecast {
		return wire.RoleForecast{
			Role: r.Role, Current: newStandingReply(r.Current), NextRun: newStandingReply(r.NextRun),
			Settled: newStandingReply(r.Settled), SettledWithout: newStandingReply(r.SettledWithout),
		}
	})
	return wire.Forecast{Roles: roles, Preempted: convert(f.Preempted, newTaskReply)}
}

func (a *api) whatIf(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	force := q.flag("force")
	if err := q.err(); err != nil {
		return err
	}
	req, err := decode[whatIfRequest](w, r)
	if err != nil {
		return err
	}
	change, err := newProposal(req, force)
	if err != nil {
		return err
	}
	change.sign = func(s *store.State, frameworkID string, specs []store.TaskSpec) error {
		return a.signCommands(s, visitOf(r).caller, frameworkID, specs)
	}
	var forecast allocation.Forecast
	if err := a.forecasts.run(r.Context(), func() error {
		// How long tasks have waited decides holds, and an idle state's clock lags.
		a.Store.Advance()
		snapshot, err := call(r, a.Store.View, func(s *store.State) (*store.Snapshot, error) { return s.Snapshot(), nil })
		if err == nil {
			forecast, err = allocation.WhatIf(r.Context(), snapshot, *a.Ticker.Options(), change.apply)
		}
		return err
	}); err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, newForecastReply(forecast))
}
