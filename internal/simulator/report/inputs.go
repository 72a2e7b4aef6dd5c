package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// This file says what was replayed.

func (r *Report) timeLimits() fact {
	limited := r.Result.Limited
	if limited == 0 {
		return fact{"Time limits", "none", ""}
	}
	return fact{"Time limits", "on " + counted(limited, "task"), Count(r.Result.TimedOut) + " timed out"}
}

func (r *Report) inputs() []fact {
	in, policy := r.Input, r.Input.Policy
	facts := []fact{
		{"Trace", filepath.Base(in.Trace.File), counted(r.Result.JobCount, "job") + ", " + counted(r.Result.Tasks, "task")},
		r.timeLimits(),
		{"Nodes", filepath.Base(in.Cluster.File), counted(len(in.Cluster.Nodes), "agent") + " with " + Amounts(r.Result.Total)},
		{"Settings", "placement " + string(policy.Placement), fmt.Sprintf("hold_after %s, hold_timeout %s", Span(policy.HoldAfter.Seconds()), Span(policy.HoldTimeout.Seconds()))},
	}
	if len(policy.ExcludedFromShares) > 0 {
		facts = append(facts, fact{"Not in shares", strings.Join(policy.ExcludedFromShares, ", "), ""})
	}
	if in.Roles == nil {
		return append(facts, fact{"Roles", "no quotas or weights", ""})
	}
	facts = append(facts, fact{"Roles", filepath.Base(in.Roles.File), ""})
	for _, q := range in.Roles.Quotas {
		if q.Guarantees != nil {
			facts = append(facts, fact{"Guarantee", q.Role, Amounts(*q.Guarantees)})
		}
		facts = append(facts, limitFacts("Limit", q.Role, q.Limits)...)
	}
	for _, w := range in.Roles.Weights {
		facts = append(facts, fact{"Weight", w.Role, fmt.Sprint(w.Weight)})
	}
	for _, rules := range in.Roles.Rules {
		facts = append(facts, ruleFacts(rules)...)
	}
	return facts
}

func limitFacts(label, role string, limits *resources.Limits) (facts []fact) {
	for name, limit := range cmp.Or(limits, &resources.Limits{}).All() {
		size, unit := displayUnit(name, limit.Float())
		facts = append(facts, fact{label, role, figure(limit.Float()/size) + unit + " " + name})
	}
	return facts
}

func ruleFacts(rules store.RulesChange) (facts []fact) {
	if limit := rules.DefaultTimeLimit; limit != nil && *limit > 0 {
		facts = append(facts, fact{"Default time limit", rules.Role, Span(limit.Seconds())})
	}
	if limit := rules.MaxTimeLimit; limit != nil && *limit > 0 {
		facts = append(facts, fact{"Longest time limit", rules.Role, Span(limit.Seconds())})
	}
	if most := rules.MaxWaitingTasksPerUser; most != nil && *most > 0 {
		facts = append(facts, fact{"Waiting per user", rules.Role, "at most " + counted(*most, "task")})
	}
	return append(facts, limitFacts("Limit per user", rules.Role, rules.LimitsPerUser)...)
}
