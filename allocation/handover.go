package allocation

import "time"

const (
	// handOverAfter is how long the loop's runs go on deciding before they hand that over, and take in what is new.
	handOverAfter = 20 * time.Millisecond
	// leastDecided keeps a trickle of tasks from ending every run before it reaches those who come later.
	leastDecided = 128
)

// timeSlice stops a run a while after its first decision: at least half as long as
// that took to reach, so that not all of the time goes into starting over.
type timeSlice struct{ started, deadline time.Time }

// enough is a [Planner.enough]. A run that goes on after it has said so gets another slice.
func (s *timeSlice) enough(decided int) bool {
	switch {
	case s.started.IsZero():
		s.started = time.Now()
	case decided > 0 && s.deadline.IsZero():
		s.deadline = time.Now().Add(max(handOverAfter, time.Since(s.started)/2))
	case decided >= leastDecided && time.Now().After(s.deadline):
		*s = timeSlice{}
		return true
	}
	return false
}
