package cli

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/sheet"
	"github.com/allot/allot/internal/terminal"
)

type usageReport struct {
	*app
	by            []string
	role, user    word
	from, to      time.Time
	asCSV, asJSON bool
}

// usageRow is the use of one group. Memory and disk are in GB-hours.
type usageRow struct {
	Key   map[string]string  `json:"key"`
	Hours map[string]float64 `json:"resource_hours"`
}

func (a *app) usageCommand() *cobra.Command {
	u := &usageReport{app: a}
	groupings := []string{"user", "role", "model", "day", "framework", "type"}
	cmd := &cobra.Command{
		Use: "usage", Short: "Report resource-hours", Args: takes(0, 0),
		Long:    "Reports everyone's resource-hours, for this month unless told otherwise. Days are those of UTC, and both ends count.",
		Example: "  allot usage --by user\n  allot usage --by role,model --month 2030-01 --csv\n  allot usage --from 2030-01-01 --to 2030-03-31",
		RunE: a.calling(func(ctx context.Context, c *client.Client, _ []string) error {
			if i := slices.IndexFunc(u.by, func(by string) bool { return !slices.Contains(groupings, by) }); i >= 0 {
				return wrongUse(fmt.Sprintf("--by takes %s, not %q", strings.Join(groupings, ", "), u.by[i]))
			}
			return u.run(ctx, c)
		}),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&u.by, "by", []string{"user"}, "`NAMES` to group by: "+strings.Join(groupings, ", "))
	flags.Func("month", "only the month `YYYY-MM`", u.setMonth)
	flags.Func("from", "the first day, as `YYYY-MM-DD`", setDate(&u.from))
	flags.Func("to", "the last day, as `YYYY-MM-DD`", setDate(&u.to))
	flags.Var(&u.role, "role", "only this `ROLE` and those under it")
	flags.VarP(&u.user, "user", "u", "only this `USER`")
	flags.BoolVar(&u.asCSV, "csv", false, "print CSV")
	jsonFlag(cmd, &u.asJSON)
	for _, pair := range [][]string{{"month", "from"}, {"month", "to"}, {"csv", "json"}} {
		cmd.MarkFlagsMutuallyExclusive(pair...)
	}
	_ = cmd.RegisterFlagCompletionFunc("by", cobra.FixedCompletions(groupings, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (u *usageReport) setMonth(text string) error {
	start, err := time.Parse("2006-01", text)
	if err != nil {
		return errors.New("write a month such as 2030-01")
	}
	u.from, u.to = start, start.AddDate(0, 1, -1)
	return nil
}

func setDate(date *time.Time) func(string) error {
	return func(text string) (err error) {
		if *date, err = time.Parse(time.DateOnly, text); err != nil {
			return errors.New("write a date such as 2030-01-31")
		}
		return nil
	}
}

// dimension returns the server's name for what --by names.
func dimension(by string) string {
	if by == "model" {
		return "gpu_model"
	}
	return by
}

func (u *usageReport) run(ctx context.Context, c *client.Client) error {
	query := client.UsageQuery{From: u.from, To: u.to, Role: string(u.role), User: string(u.user)}
	if now := time.Now().UTC(); u.from.IsZero() && u.to.IsZero() {
		query.From = now.AddDate(0, 0, 1-now.Day())
	} else if !u.to.IsZero() && u.to.Before(u.from) {
		return wrongUse("--to is before --from")
	}
	for _, by := range u.by {
		query.GroupBy = append(query.GroupBy, dimension(by))
	}
	groups, err := c.UsageHistory(ctx, query)
	if err != nil {
		return err
	}
	rows, resources := u.inHours(groups)
	switch {
	case u.asJSON:
		return printJSON(u.stdout, rows)
	case u.asCSV:
		return u.printCSV(rows, resources)
	}
	var table terminal.Table
	for _, by := range u.by {
		table.Columns = append(table.Columns, terminal.Column{Title: strings.ToUpper(by)})
	}
	for _, resource := range resources {
		table.Columns = append(table.Columns, terminal.Column{Title: strings.ToUpper(hoursOf(resource, "-")), Right: true})
	}
	for _, row := range rows {
		table.Add(u.cells(row, resources, 1)...)
	}
	return u.show(&table)
}

// inHours also returns the resources that need a column. The usual ones always do, so that reports line up.
func (u *usageReport) inHours(groups []api.UsageGroup) (rows []usageRow, resources []string) {
	used := map[string]bool{"gpus": true, "cpus": true, "mem": true}
	for _, group := range groups {
		row := usageRow{map[string]string{}, map[string]float64{}}
		for _, by := range u.by {
			row.Key[by] = group.Key[dimension(by)]
		}
		for resource, seconds := range group.ResourceSeconds {
			if isSize(resource) {
				seconds /= 1024
			}
			row.Hours[resource], used[resource] = math.Round(seconds/3600*1e6)/1e6, true
		}
		rows = append(rows, row)
	}
	return rows, slices.SortedFunc(maps.Keys(used), byScarcity)
}

func hoursOf(resource, separator string) string {
	switch {
	case isSize(resource):
		resource += separator + "gb"
	case resource == "gpus" || resource == "cpus":
		resource = strings.TrimSuffix(resource, "s")
	}
	return resource + separator + "hours"
}

func (u *usageReport) cells(row usageRow, resources []string, decimals int) (cells []string) {
	for _, by := range u.by {
		cells = append(cells, row.Key[by])
	}
	for _, resource := range resources {
		cells = append(cells, strconv.FormatFloat(row.Hours[resource], 'f', decimals, 64))
	}
	return cells
}

func (u *usageReport) printCSV(rows []usageRow, resources []string) error {
	lines := [][]string{slices.Clone(u.by)}
	for _, resource := range resources {
		lines[0] = append(lines[0], hoursOf(resource, "_"))
	}
	for _, row := range rows {
		lines = append(lines, u.cells(row, resources, 3))
	}
	for _, line := range lines {
		for i, cell := range line {
			line[i] = sheet.Text(terminal.Safe(cell))
		}
	}
	return csv.NewWriter(u.stdout).WriteAll(lines)
}
