package metricsx

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/allot/allot/store"
)

func TestTheDeepestRolesAreLeftOutOfTooLargeAScrape(t *testing.T) {
	s := store.NewState(store.Options{}, time.Unix(0, 0))
	var text strings.Builder
	var roles []string
	for i := range 200 {
		fmt.Fprintf(&text, "r%d:1;", i)
		roles = append(roles, fmt.Sprint(i, strings.Repeat("/a", 31)))
	}
	added(s.AddAgents([]store.AgentSpec{{ID: "a", Resources: amount(text.String())}}))
	added(s.AddFramework(store.FrameworkSpec{ID: "f", Roles: roles}))
	n, byDepth := newNumbers(s.Census()), map[int]int{}
	perRole(func(_ *numbers, r *store.RoleCensus, _ emitter) { byDepth[strings.Count(r.Role, "/")]++ })(n, nil)
	// A role of the first levels costs about 15,000 bytes, so 10 MiB are three and a half levels of 200.
	if byDepth[0] != 200 || byDepth[2] != 200 || byDepth[4] != 0 {
		t.Errorf("the roles that are shown, by depth: %v", byDepth)
	}
}
