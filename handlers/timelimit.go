package handlers

import (
	"fmt"
	"time"

	"github.com/allot/allot/handlers/internal/problem"
)

// minTimeLimit is the precision of times in replies, below which a deadline could not be told from the placement.
const minTimeLimit = time.Millisecond

// timeLimit checks the limit of a new task, and returns zero if it has none. A zero in the body is
// refused: a client that has worked it out as the time left would get a task that runs for ever.
func timeLimit(field string, limit *seconds) (time.Duration, error) {
	if limit == nil {
		return 0, nil
	}
	return limit.duration(), checkTimeLimit(field, *limit, "leave it out for no limit")
}

// changedTimeLimit checks the limit in a patch or a rule, and returns nil if there is none.
// Since a field that is left out stays as it is, zero is the way to remove a limit.
func changedTimeLimit(field string, limit *seconds) (*time.Duration, error) {
	switch {
	case limit == nil:
		return nil, nil
	case *limit == 0:
		return new(time.Duration), nil
	}
	return new(limit.duration()), checkTimeLimit(field, *limit, "0 removes the limit")
}

func checkTimeLimit(field string, limit seconds, forNone string) error {
	switch {
	case float64(limit) < minTimeLimit.Seconds():
		return problem.Invalid(field, fmt.Sprintf("must be at least %v seconds, not %v; %s", minTimeLimit.Seconds(), limit, forNone))
	case float64(limit) > maxSpan.Seconds():
		return problem.Invalid(field, fmt.Sprintf("must be at most %.0f seconds, which is 365 days; %s", maxSpan.Seconds(), forNone))
	}
	return nil
}
