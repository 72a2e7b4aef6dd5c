package api

import (
	"math"
	"time"
)

// Seconds is a length of time.
type Seconds float64

// Duration returns s to the nearest nanosecond.
func (s Seconds) Duration() time.Duration {
	return time.Duration(math.Round(float64(s) * float64(time.Second)))
}
