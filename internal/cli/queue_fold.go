package cli

import "github.com/allot/allot/api"

// maxUnfolded is how many waiting copies still get a row each. More would push all else off the screen.
const maxUnfolded = 20

// fold keeps only the first of many copies that wait alike, and counts the others in it.
func fold(rows []*queued) (kept []*queued) {
	type alike struct {
		framework, copyOf, why string
		attempt                int
		limit                  api.Seconds
	}
	keyOf := func(q *queued) alike { return alike{q.FrameworkID, q.CopyOf, q.Why, q.Attempt, q.TimeLimit} }
	isWaitingCopy := func(q *queued) bool { return q.State == api.TaskPending && q.CopyOf != "" }
	groups := map[alike][]*queued{}
	for _, q := range rows {
		if isWaitingCopy(q) {
			groups[keyOf(q)] = append(groups[keyOf(q)], q)
		}
	}
	for _, q := range rows {
		switch group := groups[keyOf(q)]; {
		case !isWaitingCopy(q) || len(group) <= maxUnfolded:
			kept = append(kept, q)
		case q == group[0]:
			q.more = len(group) - 1
			kept = append(kept, q)
		}
	}
	return kept
}
