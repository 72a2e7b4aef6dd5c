package simulator

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/allot/allot/internal/simulator/replay"
	"github.com/allot/allot/internal/simulator/report"
)

const (
	// mostRoles keeps a replay's table within a screen of 24 lines.
	mostRoles = 12
	// mostUnplaced keeps the notes on tasks that were never placed from filling the screen in its place.
	mostUnplaced = 5
)

// replayTable returns the rows that replay prints. out is the folder of the report, if there is one.
func replayTable(result *replay.Result, out string) [][]string {
	row := func(name string, t replay.Tally, reason string) []string {
		counts := []string{name, report.Count(t.Tasks), report.Count(t.Placed), report.Count(t.Preempted)}
		return slices.Concat(counts, report.Waits(t), []string{reason})
	}
	rows := [][]string{{"ROLE", "TASKS", "PLACED", "EVICTED", "WAIT P50", "P95", "MAX", "MAIN REASON"}}
	for _, role := range worstOff(result.Roles) {
		rows = append(rows, row(role.Role, role.Tally, append(report.ByWeight(role.Reasons), "-")[0]))
	}
	rows = append(rows, row("(all)", result.Tally, "-"), nil)
	add := func(label, value string) { rows = append(rows, []string{label, value}) }
	if len(result.Roles) > mostRoles {
		add("Roles", fmt.Sprintf("%s, of which the %d that fared worst are shown; --json has all", report.Count(len(result.Roles)), mostRoles))
	}
	add("Jobs", report.Count(result.JobCount))
	if result.Slowdown > 0 {
		add("Mean wait", report.Span(result.MeanWait))
		add("Slowdown", fmt.Sprintf("%.1f", result.Slowdown))
	}
	if result.TimedOut > 0 {
		add("Timed out", report.Count(result.TimedOut))
	}
	add("Makespan", report.Span(result.Makespan))
	add("Peak", report.Amounts(result.Peak))
	if out != "" {
		add("Report", filepath.Join(out, "report.html"))
	}
	return rows
}

// worstOff returns all roles if they fit. Otherwise it takes those with tasks that were never placed, then those that waited most.
func worstOff(roles []replay.RoleResult) []replay.RoleResult {
	if len(roles) <= mostRoles {
		return roles
	}
	return slices.SortedStableFunc(slices.Values(roles), func(a, b replay.RoleResult) int {
		return cmp.Or(cmp.Compare(b.NeverPlaced, a.NeverPlaced), cmp.Compare(b.WaitedSeconds, a.WaitedSeconds))
	})[:mostRoles]
}

func unplacedNotes(groups []replay.Unplaced) (notes []string) {
	more := 0
	for i, u := range groups {
		if i >= mostUnplaced {
			more += u.Tasks
			continue
		}
		notes = append(notes, fmt.Sprintf("never placed: %d of the role %q (%s). The first is %q, on line %d. %s", u.Tasks, u.Role, u.Code, u.Task, u.Line, u.Detail))
	}
	if more > 0 {
		notes = append(notes, fmt.Sprintf("never placed: %d more, which --json explains", more))
	}
	return notes
}
