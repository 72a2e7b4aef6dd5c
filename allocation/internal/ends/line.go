package ends

import (
	"slices"
	"sort"
	"time"

	"github.com/allot/allot/internal/resources"
)

// Line is the future of one agent if nothing more were placed there. Open offers count as free.
type Line struct {
	// Releases is in order of time. It leaves out the tasks that a hold has waited for in vain.
	Releases []Release
	// Steps has what is free now, and then after each time at which tasks end.
	Steps []Step
	// uneven says that a task may fit at one step and not at the next, where more is kept for free GPUs.
	uneven bool
}

// Step is what is free on an agent from some time on.
type Step struct {
	At   time.Time
	Free resources.Pool
}

func (l *Line) fill(free resources.Pool) {
	slices.SortFunc(l.Releases, Compare)
	l.Steps = append(l.Steps[:0], Step{Free: free})
	for i := range l.Releases {
		r := &l.Releases[i]
		free.Return(r.Grant)
		if last := &l.Steps[len(l.Steps)-1]; last.At.Equal(r.At) {
			last.Free = free
		} else {
			l.Steps = append(l.Steps, Step{r.At, free})
		}
	}
}

// Now returns what is free now.
func (l *Line) Now() *resources.Pool { return &l.Steps[0].Free }

// At returns what is expected to be free at a time.
func (l *Line) At(t time.Time) *resources.Pool { return &l.Steps[l.stepAt(t)].Free }

func (l *Line) stepAt(t time.Time) int {
	return sort.Search(len(l.Steps)-1, func(i int) bool { return l.Steps[i+1].At.After(t) })
}

// When returns the first time at which enough is expected to be free, or [Never] if that is later than by.
func (l *Line) When(enough func(*resources.Pool) bool, by time.Time) time.Time {
	last := l.stepAt(by)
	for i := 0; l.uneven && i < last; i++ {
		if enough(&l.Steps[i].Free) {
			return l.Steps[i].At
		}
	}
	if !enough(&l.Steps[last].Free) {
		return Never
	}
	return l.Steps[sort.Search(last, func(i int) bool { return enough(&l.Steps[i].Free) })].At
}

// NotBefore is [Line.When] if the tasks of which nothing is known all ended now.
func (l *Line) NotBefore(enough func(*resources.Pool) bool) (at time.Time) {
	free := *l.Now()
	for i := range l.Releases {
		if r := &l.Releases[i]; r.Basis == None {
			free.Return(r.Grant)
		}
	}
	for i := 0; i < len(l.Releases) && l.Releases[i].Basis != None && !enough(&free); i++ {
		free.Return(l.Releases[i].Grant)
		at = l.Releases[i].At
	}
	return at
}
