package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/allot/allot/internal/simulator/replay"
)

//go:embed report.html
var pageSource string

var pageTemplate = template.Must(template.New("report").Funcs(template.FuncMap{
	"count": Count, "span": Span, "waits": Waits, "amounts": Amounts, "reason": Reason,
}).Parse(pageSource))

// page is what the template shows.
type page struct {
	*replay.Result
	Name, Headline, Lead string
	Figures              []fact
	Rows                 []roleRow
	UserRows             []userRow
	MoreRoles, MoreUsers int
	// Resource is the busiest, in which the roles' use is compared.
	Resource string
	Causes   []cause
	Groups   []group
	Charts   []chart
	Remark   string
	Inputs   []fact
	Notes    []string
}

type fact struct{ Label, Value, Remark string }

type roleRow struct {
	replay.RoleResult
	Colour      int
	Use, Reason string
	// Bar is its part of all the waiting, in percent.
	Bar float64
}

type userRow struct {
	replay.UserResult
	Use, Reason string
}

// cause is one reason's part of all the waiting.
type cause struct {
	Code, Percent, Time, Remedy string
	Parts                       []part
}

type part struct {
	Name   string
	Colour int
	Width  float64
}

var remedies = map[string]string{
	"cluster_full":            "Add agents, or use weights and guarantees to choose who waits.",
	"fragmented":              "Enough was free, but not on one agent or GPU. Smaller tasks fit sooner.",
	"quota_limit":             "Raise the role's limit.",
	"kept_for_gpus":           "What was free had to stay beside idle GPUs. See keep_per_free_gpu.",
	"user_limit":              "The user had all that a rule allows. See limits_per_user.",
	"max_waiting_tasks":       "The task was held back until its user had room in the queue. See max_waiting_tasks_per_user.",
	"guarantee_headroom":      "Idle room was kept for another role. Preemptible tasks may borrow it.",
	"held_for_other_task":     "An agent was being emptied for a task that had waited long. See hold_after.",
	"reserved_for_other_role": "Unreserve it, or move the tasks to that role.",
	"gang":                    "Smaller gangs start sooner.",
	"masters_fill_cluster":    "Submit fewer jobs at once, or add agents.",
}

func (r *Report) writePage(w io.Writer) error {
	res := r.Result
	p := page{Result: res, Name: filepath.Base(r.Input.Trace.File), Groups: groupRoles(res.Roles), Inputs: r.inputs(), Notes: r.Notes}
	if busiest := r.busiest(); len(busiest) > 0 {
		p.Resource = busiest[0]
	}
	t, remark := r.timeline()
	p.Charts, p.Remark = r.charts(t, p.Groups), remark
	p.Rows = p.roleRows()
	p.Causes = p.causes()
	p.Figures = r.figures(p.Resource)
	p.Headline, p.Lead = p.verdict()
	const mostRows = 40
	p.Rows, p.MoreRoles = p.Rows[:min(len(p.Rows), mostRows)], max(len(p.Rows)-mostRows, 0)
	users := p.userRows()
	p.UserRows, p.MoreUsers = users[:min(len(users), mostRows)], max(len(users)-mostRows, 0)
	return pageTemplate.Execute(w, p)
}

func (p *page) verdict() (headline, lead string) {
	headline = "No task had to wait"
	if p.Waited > 0 {
		headline = fmt.Sprintf("%s of %s had to wait", Count(p.Waited), counted(p.Tasks, "task"))
		worst := p.Rows[0]
		lead = fmt.Sprintf("The role %s did %s of the waiting.", worst.Role, percent(worst.WaitedSeconds, p.WaitedSeconds))
	}
	if len(p.Causes) > 0 {
		lead += fmt.Sprintf(" The main reason was “%s” (%s of the time waited).", strings.ToLower(Reason(p.Causes[0].Code)), p.Causes[0].Percent)
	}
	if p.NeverPlaced > 0 {
		headline = fmt.Sprintf("%s of %s could never be placed", Count(p.NeverPlaced), counted(p.Tasks, "task"))
	}
	return headline, lead
}

func (r *Report) figures(resource string) []fact {
	res := r.Result
	lost := "no work lost"
	if res.Preempted > 0 {
		lost = Span(res.LostSeconds) + " of work lost"
	}
	wait := fact{"Wait, 95th percentile", Span(res.Wait.P95), fmt.Sprintf("median %s, longest %s", Span(res.Wait.P50), Span(res.Wait.Max))}
	// When few tasks wait, the percentile hides how long they do.
	if res.Wait.P95 == 0 {
		wait = fact{"Longest wait", Waits(res.Tally)[2], percent(float64(res.Placed-res.Waited), float64(res.Tasks)) + " started at once"}
	}
	figures := []fact{
		wait,
		{"Evictions", Count(res.Preempted), lost},
		{"Time to finish", Span(res.Makespan), fmt.Sprintf("%s of %s placed", Count(res.Placed), counted(res.Tasks, "task"))},
	}
	if res.Slowdown > 0 {
		figures = slices.Insert(figures, 1, fact{"Mean slowdown", figure(res.Slowdown), "mean wait " + Span(res.MeanWait)})
	}
	if resource != "" {
		peak := percent(res.Peak.Get(resource).Float(), res.Total.Get(resource).Float())
		figures = append(figures, fact{"Mean use of " + resource, percent(r.meanUse(resource), 1), peak + " at the peak"})
	}
	return figures
}

// used returns the resource-seconds of the busiest resource, in all.
func (p *page) used() (used float64) {
	for _, role := range p.Roles {
		used += role.ResourceSeconds[p.Resource]
	}
	return used
}

// userRows has the user who waited most first.
func (p *page) userRows() (rows []userRow) {
	used := p.used()
	for _, user := range p.Users {
		rows = append(rows, userRow{user, percent(user.ResourceSeconds[p.Resource], used), append(ByWeight(user.Reasons), "")[0]})
	}
	slices.SortStableFunc(rows, func(a, b userRow) int { return cmp.Compare(b.WaitedSeconds, a.WaitedSeconds) })
	return rows
}

// roleRows has the role that waited most first.
func (p *page) roleRows() (rows []roleRow) {
	used := p.used()
	for _, g := range p.Groups {
		for _, i := range g.roles {
			role := p.Roles[i]
			row := roleRow{
				RoleResult: role, Colour: g.Colour, Bar: 100 * role.WaitedSeconds / max(p.WaitedSeconds, 1e-9),
				Use: percent(role.ResourceSeconds[p.Resource], used),
			}
			if codes := ByWeight(role.Reasons); len(codes) > 0 {
				row.Reason = codes[0]
			}
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b roleRow) int { return cmp.Compare(b.WaitedSeconds, a.WaitedSeconds) })
	return rows
}

func (p *page) causes() (causes []cause) {
	seconds := map[string]float64{}
	for _, role := range p.Roles {
		for code, s := range role.Reasons {
			seconds[code] += s
		}
	}
	for _, code := range ByWeight(seconds) {
		c := cause{Code: code, Percent: percent(min(seconds[code]+0.01, p.WaitedSeconds), p.WaitedSeconds), Time: Span(seconds[code]), Remedy: remedies[code]}
		for _, g := range p.Groups {
			width := 0.0
			for _, i := range g.roles {
				width += 100 * p.Roles[i].Reasons[code] / max(p.WaitedSeconds, 1e-9)
			}
			c.Parts = append(c.Parts, part{g.Name, g.Colour, width})
		}
		causes = append(causes, c)
	}
	return causes
}
