package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/terminal"
)

func (a *app) roleCommand() *cobra.Command {
	change := &roleChange{}
	var dryRun, asJSON bool
	cmd := &cobra.Command{
		Use: "role ROLE", Short: "Show a role, or set its weight, quota and rules", Args: takes(1, 1), ValidArgsFunction: first(a.completing(roleNames)),
		Long: `Shows a role, after making the changes that the flags ask for. What they do not name stays as it is.
An amount of none removes that one, as in --limit gpus=none, and none alone removes all. A 0 removes a rule.`,
		Example: "  allot role ml\n  allot role ml --weight 2 --guarantee gpus=8 --dry-run\n  allot role ml --max-time 24h --user-limit gpus=4",
	}
	cmd.RunE = a.calling(func(ctx context.Context, c *client.Client, args []string) error {
		role, err := c.Role(ctx, args[0])
		// A role needs no registering, so the first change makes it.
		isNew := client.Code(err) == api.CodeNotFound
		if err != nil && !isNew {
			return err
		}
		role.Role = args[0]
		proposal := change.proposal(cmd, role)
		switch isChange := len(proposal.Quotas)+len(proposal.Weights)+len(proposal.Rules) > 0; {
		case !isChange && (dryRun || change.force):
			return wrongUse("--dry-run and --force need a change, such as --weight 2")
		case !isChange && isNew:
			return fmt.Errorf("the role %q has no settings and no tasks; allot shares lists the roles", role.Role)
		case dryRun:
			return a.whatIf(ctx, c, proposal, change.force, asJSON)
		case isChange:
			if role, err = a.apply(ctx, c, role.Role, proposal, change.force); err != nil {
				return err
			}
		}
		if asJSON {
			return printJSON(a.stdout, role)
		}
		// A misspelt name would otherwise pass for a change.
		if isNew {
			role.Role += " (new)"
		}
		return a.print(roleFacts(role)...)
	})
	change.declare(cmd)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "change nothing, and show who would gain and who would lose")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func roleFacts(role api.Role) (f facts) {
	f.add("Role", role.Role)
	f.add("Weight", strconv.FormatFloat(role.Weight, 'g', -1, 64))
	f.add("Guarantee", amounts(role.Guarantees))
	f.add("Limit", amounts(role.Limits))
	rules := cmp.Or(role.Rules, &api.Rules{})
	f.add("User limit", amounts(rules.LimitsPerUser))
	if rules.DefaultTimeLimit > 0 {
		f.add("Default time", terminal.Span(rules.DefaultTimeLimit.Duration()))
	}
	if rules.MaxTimeLimit > 0 {
		f.add("Max time", terminal.Span(rules.MaxTimeLimit.Duration()))
	}
	if rules.MaxWaitingTasksPerUser > 0 {
		f.add("Max waiting", counted(rules.MaxWaitingTasksPerUser, "task")+" for each user")
	}
	f.add("Reserved", amounts(role.Reserved))
	if len(role.Allocated) > 0 {
		f.add("In use", amounts(role.Allocated)+", a share of "+percent(role.DominantShare))
	}
	if role.PendingTasks > 0 {
		f.add("Waiting", amounts(role.Pending)+" in "+counted(role.PendingTasks, "task"))
	}
	return f
}

func (a *app) whatIf(ctx context.Context, c *client.Client, proposal api.WhatIf, force, asJSON bool) error {
	forecast, err := c.WhatIf(ctx, proposal, force)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(a.stdout, forecast)
	}
	slices.SortFunc(forecast.Roles, func(a, b api.RoleForecast) int { return inTreeOrder(a.Role, b.Role) })
	table := terminal.Table{Columns: []terminal.Column{{Title: "ROLE", Whole: true}, {Title: "NOW"}, {Title: "AT ONCE"}, {Title: "IN THE END"}, {Title: "WITHOUT IT"}}}
	for _, r := range forecast.Roles {
		table.Add(r.Role, amounts(r.Current.Allocated), amounts(r.NextRun.Allocated), amounts(r.Settled.Allocated), amounts(r.SettledWithout.Allocated))
	}
	if err := a.show(&table); err != nil {
		return err
	}
	var lines []string
	for _, t := range forecast.Preempted {
		lines = append(lines, "It would evict "+fullName(&t)+" from "+place(&t)+".")
	}
	return a.print(append(lines, "Nothing was changed.")...)
}
