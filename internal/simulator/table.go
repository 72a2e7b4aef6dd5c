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
	// mostRoles keeps a replay's table within a screen of 24 lines. It bounds the table of users too.
	mostRoles = 12
	// mostUnplaced keeps the notes on tasks that were never placed from filling the screen in its place.
	mostUnplaced = 5
)

// party is a role or a user.
type party struct {
	name string
	replay.Outcome
}

func (p party) row() []string {
	counts := []string{p.name, report.Count(p.Tasks), report.Count(p.Placed), report.Count(p.Preempted), report.Span(p.LostSeconds)}
	return slices.Concat(counts, report.Waits(p.Tally), append(report.ByWeight(p.Reasons), "-")[:1])
}

func partyRows(heading string, parties []party) [][]string {
	rows := [][]string{{heading, "TASKS", "PLACED", "EVICTED", "LOST", "WAIT P50", "P95", "MAX", "MAIN REASON"}}
	for _, p := range worstOff(parties) {
		rows = append(rows, p.row())
	}
	return rows
}

// replayTable returns the rows that replay prints. out is the folder of the report, if there is one.
func replayTable(result *replay.Result, withUsers bool, out string) [][]string {
	var roles, users []party
	for _, role := range result.Roles {
		roles = append(roles, party{role.Role, role.Outcome})
	}
	rows := append(partyRows("ROLE", roles), party{"(all)", replay.Outcome{Tally: result.Tally}}.row(), nil)
	if withUsers && len(result.Users) > 0 {
		for _, user := range result.Users {
			users = append(users, party{user.User, user.Outcome})
		}
		rows = append(append(rows, partyRows("USER", users)...), nil)
	}
	add := func(label, value string) { rows = append(rows, []string{label, value}) }
	addCut := func(label string, all int) {
		if all > mostRoles {
			add(label, fmt.Sprintf("%s, of which the %d that fared worst are shown; --json has all", report.Count(all), mostRoles))
		}
	}
	addCut("Roles", len(roles))
	addCut("Users", len(users))
	add("Policy", result.Policy)
	add("Jobs", report.Count(result.JobCount))
	if result.Slowdown > 0 {
		add("Mean wait", report.Span(result.MeanWait))
		add("Slowdown", fmt.Sprintf("%.1f", result.Slowdown))
	}
	if result.TimedOut > 0 {
		add("Timed out", report.Count(result.TimedOut))
	}
	if result.HeldBack > 0 {
		add("Held back", report.Count(result.HeldBack))
	}
	add("Makespan", report.Span(result.Makespan))
	add("Peak", report.Amounts(result.Peak))
	if out != "" {
		add("Report", filepath.Join(out, "report.html"))
	}
	return rows
}

// worstOff returns all parties if they fit. Otherwise it takes those with tasks that were never placed, then those that waited most.
func worstOff(parties []party) []party {
	if len(parties) <= mostRoles {
		return parties
	}
	return slices.SortedStableFunc(slices.Values(parties), func(a, b party) int {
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
