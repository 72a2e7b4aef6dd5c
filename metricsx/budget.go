package metricsx

import (
	"cmp"
	"slices"
	"strings"

	"github.com/allot/allot/store"
)

// A role has series for each resource, so a scrape grows with the product of the two, and stored data may be past the store's
// own limits. roleBudget bounds the sum, over the roles and resources, of their names and seriesBytes for the rest of a line.
const roleBudget, seriesBytes = 10 << 20, 64

// withinBudget returns the roles whose series are shown, by name. The deepest are left out first, since their ancestors count them too.
func withinBudget(roles []store.RoleCensus, resources []string) []*store.RoleCensus {
	shown := make([]*store.RoleCensus, len(roles))
	perRole, total := len(strings.Join(resources, "")), 0
	cost := func(r *store.RoleCensus) int { return perRole + len(resources)*(seriesBytes+len(r.Role)) }
	for i := range roles {
		shown[i] = &roles[i]
		total += cost(shown[i])
	}
	if total <= roleBudget {
		return shown
	}
	slices.SortStableFunc(shown, func(a, b *store.RoleCensus) int {
		return cmp.Compare(strings.Count(a.Role, "/"), strings.Count(b.Role, "/"))
	})
	for ; total > roleBudget; shown = shown[:len(shown)-1] {
		total -= cost(shown[len(shown)-1])
	}
	slices.SortFunc(shown, func(a, b *store.RoleCensus) int { return cmp.Compare(a.Role, b.Role) })
	return shown
}
