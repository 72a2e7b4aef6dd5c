package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

// roleChange is the flags that set a role.
type roleChange struct {
	weight                         float64
	guarantees, limits, userLimits amountEdits
	defaultTime, maxTime           span
	maxWaiting                     int
	force                          bool
}

func (r *roleChange) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Func("weight", "its claim beside its siblings, as a `NUMBER` above 0", func(text string) (err error) {
		if r.weight, err = strconv.ParseFloat(text, 64); err != nil || !(r.weight > 0) || math.IsInf(r.weight, 0) {
			return errors.New("write a number above 0")
		}
		return nil
	})
	flags.Var(&r.guarantees, "guarantee", "what it is sure to get, such as gpus=8,mem=64GB or gpus@H100=2")
	flags.Var(&r.limits, "limit", "what it cannot exceed")
	flags.Var(&r.userLimits, "user-limit", "what one user cannot exceed")
	flags.Var(&r.defaultTime, "default-time", "the time limit of a task that has none")
	flags.Var(&r.maxTime, "max-time", "the longest time limit")
	flags.IntVar(&r.maxWaiting, "max-waiting", 0, "one user may have `N` tasks waiting")
	flags.BoolVar(&r.force, "force", false, "guarantee more than the cluster has, or limit the role below its use")
}

// proposal returns the changes that the flags make to a role as it stands.
func (r *roleChange) proposal(cmd *cobra.Command, role api.Role) (p api.WhatIf) {
	if r.weight > 0 {
		p.Weights = []api.Weight{{Role: role.Role, Weight: r.weight}}
	}
	if r.guarantees != nil || r.limits != nil {
		p.Quotas = []api.QuotaPatch{{Role: role.Role, Guarantees: r.guarantees.applied(role.Guarantees), Limits: r.limits.applied(role.Limits)}}
	}
	var userLimits api.Resources
	if role.Rules != nil {
		userLimits = role.Rules.LimitsPerUser
	}
	rules := api.RulesPatch{Role: role.Role, DefaultTimeLimit: r.defaultTime.ifGiven(), MaxTimeLimit: r.maxTime.ifGiven(), LimitsPerUser: r.userLimits.applied(userLimits)}
	if cmd.Flags().Changed("max-waiting") {
		rules.MaxWaitingTasksPerUser = &r.maxWaiting
	}
	if rules.DefaultTimeLimit != nil || rules.MaxTimeLimit != nil || rules.LimitsPerUser != nil || rules.MaxWaitingTasksPerUser != nil {
		p.Rules = []api.RulesPatch{rules}
	}
	return p
}

// apply makes the changes, and returns the role as it then stands.
func (a *app) apply(ctx context.Context, c *client.Client, name string, p api.WhatIf, force bool) (api.Role, error) {
	// Each kind takes a call of its own, so a trial keeps a bad flag from leaving the others set.
	if len(p.Quotas)+len(p.Rules)+len(p.Weights) > 1 {
		if _, err := c.WhatIf(ctx, p, force); err != nil {
			return api.Role{}, err
		}
	}
	var done string
	for _, patch := range p.Quotas {
		quota, err := c.SetQuota(ctx, patch, force)
		if err != nil {
			return api.Role{}, err
		}
		a.warn(quota.Warnings)
		done = "the quota is set, but not the rest: "
	}
	for _, patch := range p.Rules {
		rules, err := c.SetRules(ctx, patch)
		if err != nil {
			return api.Role{}, fmt.Errorf("%s%w", done, err)
		}
		a.warn(rules.Warnings)
		done = "all is set but --weight: "
	}
	for _, weight := range p.Weights {
		if err := c.SetWeight(ctx, weight); err != nil {
			return api.Role{}, fmt.Errorf("%s%w", done, err)
		}
	}
	role, err := c.Role(ctx, name)
	// A role goes with the last of its settings.
	if client.Code(err) == api.CodeNotFound {
		return api.Role{Role: name, Weight: 1}, nil
	}
	return role, err
}

// amountEdits is a flag of NAME=AMOUNT pairs. An amount of none removes that name, and none alone removes all.
type amountEdits []struct{ name, amount string }

const none = "none"

func (e *amountEdits) Type() string   { return "NAME=AMOUNT,..." }
func (e *amountEdits) String() string { return "" }

func (e *amountEdits) Set(text string) error {
	for pair := range strings.SplitSeq(text, ",") {
		name, amount, _ := strings.Cut(pair, "=")
		if pair == none {
			name = ""
		} else if name == "" || amount == "" {
			return errors.New("write amounts such as gpus=8,mem=64GB, or none")
		}
		*e = append(*e, struct{ name, amount string }{name, amount})
	}
	return nil
}

// applied returns the amounts after the edits, or nil if there are no edits.
func (e *amountEdits) applied(old api.Resources) api.Resources {
	if *e == nil {
		return nil
	}
	next := api.Resources{}
	maps.Copy(next, old)
	for _, edit := range *e {
		switch {
		case edit.name == "":
			clear(next)
		case edit.amount == none:
			delete(next, edit.name)
		default:
			next[edit.name] = api.Amount(edit.amount)
		}
	}
	return next
}
