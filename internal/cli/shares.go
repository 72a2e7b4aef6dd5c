package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/terminal"
)

func (a *app) sharesCommand() *cobra.Command {
	var role word
	var asJSON bool
	cmd := &cobra.Command{
		Use: "shares", Short: "Show who is over and who is under", Args: takes(0, 0),
		Long: `Shows the role tree. SHARE is a role's largest part of any one resource, divided by its weight, and PAST
is the same for its past use. DUE is what it would have if all of today's tasks were placed afresh.`,
		Example: "  allot shares\n  allot shares --role ml",
		RunE: a.calling(func(ctx context.Context, c *client.Client, _ []string) error {
			return a.shares(ctx, c, string(role), asJSON)
		}),
	}
	cmd.Flags().Var(&role, "role", "only this `ROLE` and those under it")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// inTreeOrder puts each role right before those under it, which the order of whole names does not.
func inTreeOrder(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "/"), strings.Split(b, "/"), natural)
}

func (a *app) shares(ctx context.Context, c *client.Client, top string, asJSON bool) error {
	shares, err := c.Shares(ctx, top)
	if err != nil {
		return err
	}
	if shares.Total > len(shares.Roles) {
		a.say(fmt.Sprintf("these are %d of %d roles; choose a part with --role", len(shares.Roles), shares.Total))
	}
	slices.SortFunc(shares.Roles, func(a, b api.RoleShare) int { return inTreeOrder(a.Role, b.Role) })
	if asJSON {
		return printJSON(a.stdout, shares.Roles)
	}
	table := terminal.Table{Columns: []terminal.Column{
		{Title: "ROLE", Whole: true}, {Title: "SHARE", Right: true}, {Title: "PAST", Right: true}, {Title: "IN USE"}, {Title: "DUE"}, {Title: "WAITING"},
	}}
	for _, r := range shares.Roles {
		indent := strings.Repeat("  ", strings.Count(r.Role, "/")-strings.Count(top, "/"))
		table.Add(indent+r.Role, percent(r.DominantShare), percent(r.PastShare), amounts(r.Allocated), amounts(r.Due), amounts(r.Pending))
	}
	return a.show(&table)
}
