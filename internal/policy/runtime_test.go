package policy

import (
	"slices"
	"testing"
	"time"
)

func TestTheGuessIsTheLongestRecentRun(t *testing.T) {
	var runs RunTimes
	if got := runs.Guess(); got != 0 {
		t.Errorf("with nothing known, got %v", got)
	}
	runs = runs.With(time.Hour, false)
	for i := 1; i < recentRuns; i++ {
		runs = runs.With(time.Duration(i)*time.Minute, false)
	}
	if got := runs.Guess(); got != time.Hour {
		t.Errorf("while the long run is recent, got %v", got)
	}
	if got, want := runs.With(time.Second, false).Guess(), (recentRuns-1)*time.Minute; got != want {
		t.Errorf("once it is not, got %v, want %v", got, want)
	}
}

func TestAnInstantRunIsStillKnown(t *testing.T) {
	// A clock that was set back gives a negative time.
	for _, ran := range []time.Duration{0, -time.Hour} {
		if got := RunTimes(nil).With(ran, false).Guess(); got != time.Second {
			t.Errorf("after a run of %v, got %v", ran, got)
		}
	}
}

func TestAGangIsOneRunAsLongAsItsLongestTask(t *testing.T) {
	runs := RunTimes(nil).With(time.Hour, true).With(time.Minute, false)
	for _, ran := range []time.Duration{3 * time.Minute, 2 * time.Minute, 1, 1, 1, 1} {
		runs = runs.With(ran, true)
	}
	if want := (RunTimes{time.Hour, 3 * time.Minute}); !slices.Equal(runs, want) {
		t.Errorf("got %v, want %v", runs, want)
	}
}

func TestRunTimesAreNeverChanged(t *testing.T) {
	shared := append(make(RunTimes, 0, 2*recentRuns), time.Minute)
	first := shared.With(2*time.Minute, false)
	shared.With(time.Hour, false)
	shared.With(time.Hour, true)
	if !slices.Equal(shared, RunTimes{time.Minute}) || !slices.Equal(first, RunTimes{time.Minute, 2 * time.Minute}) {
		t.Errorf("got %v and %v", shared, first)
	}
}
