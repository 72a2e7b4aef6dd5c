package policy

import (
	"slices"
	"time"
)

// recentRuns is how many run times a guess is made from.
const recentRuns = 5

// RunTimes is how long the latest tasks of a framework or a role ran, oldest first. It is replaced and never changed.
type RunTimes []time.Duration

// With returns the run times after one more task has ended. The tasks of a gang count as one,
// so with sameGang the task can only lengthen the last entry.
func (rt RunTimes) With(ran time.Duration, sameGang bool) RunTimes {
	ran = max(ran, time.Second)
	if last := len(rt) - 1; sameGang && last >= 0 {
		rt, ran = rt[:last], max(ran, rt[last])
	}
	return append(slices.Clip(rt[max(len(rt)+1-recentRuns, 0):]), ran)
}

// Guess returns how long the next task is expected to run, or zero if nothing is known.
// It takes the longest, since a guess that is too short delays others and one that is too long delays only its own task.
func (rt RunTimes) Guess() time.Duration {
	if len(rt) == 0 {
		return 0
	}
	return slices.Max(rt)
}
