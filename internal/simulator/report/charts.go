package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/internal/simulator/replay"
)

// colours is how many the page has for roles. One more, grey, is for all other roles together.
const colours = 7

// group is the roles that are drawn as one.
type group struct {
	Name   string
	Colour int
	roles  []int
}

// groupRoles gives a colour to each of the roles with the most tasks. That does not depend on the
// policy, so two reports on one trace have the same colours.
func groupRoles(roles []replay.RoleResult) (groups []group) {
	order := make([]int, len(roles))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(roles[b].Tasks, roles[a].Tasks) })
	for colour, i := range order[:min(len(order), colours)] {
		groups = append(groups, group{roles[i].Role, colour, []int{i}})
	}
	if rest := order[len(groups):]; len(rest) > 0 {
		groups = append(groups, group{counted(len(rest), "other role"), colours, rest})
	}
	return groups
}

// timeline leaves out a long start in which next to nothing is submitted, and says so.
func (r *Report) timeline() (t timeline, remark string) {
	res := r.Result
	times := make([]time.Duration, len(r.Input.Trace.Batches))
	for i, b := range r.Input.Trace.Batches {
		times[i] = b.Submit
	}
	slices.Sort(times)
	samples, busy := res.Samples, times[len(times)/100]
	if first := slices.IndexFunc(samples, func(s replay.Sample) bool { return s.At >= busy }); first > len(samples)/3 && len(samples)-first > 100 {
		samples = samples[first:]
		remark = fmt.Sprintf("The charts leave out the first %s, which have under 1%% of the submissions.", Span((samples[0].At - res.Start).Seconds()))
	}
	return newTimeline(samples, res.Start), remark
}

// byGroup returns a series for each group, in which merge joins the values of its roles.
func (t *timeline) byGroup(groups []group, value func(*replay.RoleSample) float64, merge, combine func([]float64) float64) (series [][]float64) {
	for _, g := range groups {
		values := make([]float64, len(g.roles))
		series = append(series, t.series(func(s *replay.Sample) float64 {
			for n, i := range g.roles {
				values[n] = value(&s.Roles[i])
			}
			return merge(values)
		}, combine))
	}
	return series
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

func mean(values []float64) float64    { return sum(values) / float64(len(values)) }
func highest(values []float64) float64 { return slices.Max(values) }

func (r *Report) charts(t timeline, groups []group) (charts []chart) {
	res := r.Result
	for _, name := range r.busiest() {
		charts = append(charts, r.useChart(t, groups, name))
	}
	shareable := r.Input.Policy.Shareable(res.Total)
	share := func(s *replay.RoleSample) float64 { return 100 * allocation.DominantShare(&s.Allocated, &shareable, 1) }
	waiting := func(s *replay.RoleSample) float64 { return float64(s.MostWaiting) }
	evicted := func(s *replay.RoleSample) float64 { return float64(s.Preempted) }
	// An axis up to five has whole numbers only.
	const leastTop = 5
	over := []chart{t.draw(chart{Title: "Dominant share", Caption: "The largest part that a role has of any resource, before weights."},
		groups, t.byGroup(groups, share, highest, mean), leastTop, "%")}
	if res.Waited+res.NeverPlaced > 0 {
		c := chart{Title: "Backlog", Caption: "The most tasks waiting at once."}
		over = slices.Insert(over, 0, t.draw(c, groups, t.byGroup(groups, waiting, sum, highest), leastTop, ""))
	}
	if res.Preempted > 0 {
		c := chart{Title: "Evictions", Caption: "The sum so far, by the role that lost its task."}
		over = append(over, t.draw(c, groups, t.byGroup(groups, evicted, sum, highest), leastTop, ""))
	}
	return slices.Insert(charts, min(len(charts), 1), over...)
}

func (r *Report) useChart(t timeline, groups []group, resource string) chart {
	total, peak := r.Result.Total.Get(resource).Float(), r.Result.Peak.Get(resource).Float()
	size, unit := displayUnit(resource, total)
	c := chart{Title: "Use of " + resource, Stacked: true, Caption: fmt.Sprintf("Peak %s of %s%s.", figure(peak/size), figure(total/size), unit)}
	top := peak
	if peak >= total/4 {
		top = total
		c.Capped = true
		c.Caption += " The dashed line is the whole cluster."
	}
	size, unit = displayUnit(resource, top)
	value := func(s *replay.RoleSample) float64 { return s.Allocated.Get(resource).Float() / size }
	return t.draw(c, groups, t.byGroup(groups, value, sum, mean), top/size, unit)
}

// busiest lists the resources that were used, the one that came nearest to running out first.
func (r *Report) busiest() []string {
	use := map[string]float64{}
	for name := range r.Result.Peak.All() {
		// A task's count of ports has no total among the scalars.
		if r.Result.Total.Get(name) > 0 {
			use[name] = r.Result.Peak.Get(name).Float() / r.Result.Total.Get(name).Float()
		}
	}
	return ByWeight(use)
}

// meanUse returns the part of a resource that was allocated, on average from the first submission to the last end.
func (r *Report) meanUse(resource string) float64 {
	used := 0.0
	for _, role := range r.Result.Roles {
		used += role.ResourceSeconds[resource]
	}
	return used / max(r.Result.Total.Get(resource).Float()*r.Result.Makespan, 1e-9)
}
