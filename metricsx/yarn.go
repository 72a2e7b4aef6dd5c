package metricsx

import (
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// YARN renders the names of YARN's scheduler load simulator as a flat JSON object.
func (e *Exporter) YARN() []byte { return yarnKeys(e.numbers()).json("\n") }

// YARN renders those names for a state that nothing else is using, on one line and with only the tracked frameworks as apps.
func YARN(state *store.State, tracked func(frameworkID string) bool) []byte {
	n := newNumbers(state.Census())
	n.published = slices.DeleteFunc(slices.Clone(n.published), func(f store.FrameworkCensus) bool { return !tracked(f.ID) })
	return yarnKeys(n).json("")
}

func yarnKeys(n *numbers) *flat {
	f := &flat{}
	f.collect(n, func(m *metric) string { return m.yarn }, func(p pattern, s *series, _ float64) bool {
		switch {
		case s.framework != nil && s.framework.CompletedSeq != 0:
			return false
		case s.resource == resources.Mem:
			s.resource = "memory"
		case s.resource == resources.CPUs && slices.Contains(p, "cores"):
			s.resource = "cores"
		case s.resource == resources.CPUs:
			s.resource = "vcores"
		default:
			return s.resource == ""
		}
		return true
	})
	return f
}

// fairShares is what each role and framework would have if all with demand got their weighted part.
type fairShares struct {
	roles, frameworks map[string]resources.Scalars
}

func hasDemand(u *store.Usage) bool { return u.PendingTasks > 0 || !u.Allocated.IsZero() }

// maxShare returns a role's limits, with the cluster's size where it has none or a larger one.
func (n *numbers) maxShare(r *store.RoleCensus) resources.Scalars {
	most := n.Total
	r.Limits.Cut(&most)
	return most
}

func (n *numbers) fairShares() *fairShares {
	if n.fair != nil {
		return n.fair
	}
	// A role's own frameworks compete with its children as one, at weight 1.
	weights, own := map[string]float64{}, map[string]float64{}
	for i := range n.Frameworks {
		for _, role := range n.Frameworks[i].Demanding {
			weights[role] = 1
			own[role]++
		}
	}
	for i := range n.Roles {
		if r := &n.Roles[i]; hasDemand(&r.Usage) {
			weights[resources.ParentOf(r.Role)] += r.EffectiveWeight()
		}
	}
	n.fair = &fairShares{map[string]resources.Scalars{"": n.Total}, map[string]resources.Scalars{}}
	// Roles are sorted by name, so a parent comes before its children.
	for i := range n.Roles {
		if r, parent := &n.Roles[i], resources.ParentOf(n.Roles[i].Role); hasDemand(&r.Usage) {
			n.fair.roles[r.Role] = part(n.fair.roles[parent], r.EffectiveWeight()/weights[parent]).Max(r.Guarantees).Min(n.maxShare(r))
		}
	}
	for i := range n.Frameworks {
		f := &n.Frameworks[i]
		for _, role := range f.Demanding {
			n.fair.frameworks[f.ID] = n.fair.frameworks[f.ID].Plus(part(n.fair.roles[role], 1/weights[role]/own[role]))
		}
	}
	return n.fair
}

func part(whole resources.Scalars, fraction float64) (part resources.Scalars) {
	for name, q := range whole.All() {
		part = part.With(name, resources.FromFloat(q.Float()*fraction))
	}
	return part
}
