package resources

import (
	"math"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"
)

var averageStart = time.Unix(1e9, 0).UTC()

// averageOf returns an average that starts with an amount of a standard and of a custom resource in use.
func averageOf(amount Quantity) Average {
	return Average{AsOf: averageStart, InUse: Scalars{}.With(CPUs, amount).With("fpga", amount)}
}

func wantAverage(t *testing.T, a Average, after time.Duration, amount Quantity) {
	t.Helper()
	if got, want := a.At(averageStart.Add(after), time.Hour), averageOf(amount).InUse; !got.Equal(&want) {
		t.Errorf("after %v: got %v, want %v", after, got, want)
	}
}

func TestAverageClosesHalfTheGapInEachHalfLife(t *testing.T) {
	a := averageOf(8 * One)
	wantAverage(t, a, 0, 0)
	wantAverage(t, a, time.Hour, 4*One)
	wantAverage(t, a, 2*time.Hour, 6*One)
	wantAverage(t, a, 10_000*time.Hour, 8*One)
	a.Advance(averageStart.Add(2*time.Hour), time.Hour)
	a.InUse = Scalars{}
	wantAverage(t, a, 3*time.Hour, 3*One)
	// A clock that is set back changes nothing.
	wantAverage(t, a, time.Hour, 6*One)
}

func TestANewAverageStartsWhenItIsFirstAdvanced(t *testing.T) {
	a := Average{InUse: averageOf(8 * One).InUse}
	a.Advance(averageStart, time.Hour)
	wantAverage(t, a, time.Hour, 4*One)
}

func TestAverageDropsAResourceThatWasUsedLongAgo(t *testing.T) {
	a := averageOf(One)
	a.Advance(averageStart.Add(time.Hour), time.Hour)
	a.InUse = Scalars{}
	earlier := a
	a.Advance(averageStart.Add(100*time.Hour), time.Hour)
	if len(a.Amounts.custom) != 0 {
		t.Errorf("it still has %v", a.Amounts.custom)
	}
	wantAverage(t, earlier, time.Hour, One/2)
}

func TestAverageIsTheWeightedSumOfItsSpans(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		halfLife := time.Duration(rapid.Int64Range(1, 1000).Draw(t, "half-life")) * time.Minute
		type span struct {
			from, to time.Time
			amount   Quantity
		}
		var spans []span
		a, stored, now := averageOf(0), averageOf(0), averageStart
		for range rapid.IntRange(1, 50).Draw(t, "spans") {
			amount := Quantity(rapid.Int64Range(0, 1e9).Draw(t, "amount"))
			end := now.Add(time.Duration(rapid.Int64Range(0, int64(10*time.Hour)).Draw(t, "length")))
			spans, now = append(spans, span{now, end, amount}), end
			a.InUse, stored.InUse = averageOf(amount).InUse, averageOf(amount).InUse
			a.Advance(now, halfLife)
			stored.Advance(now, halfLife)
			stored = storedAndLoaded(t, stored)
		}
		weight := func(at time.Time) float64 { return math.Pow(0.5, now.Sub(at).Hours()/halfLife.Hours()) }
		var want float64
		for _, s := range spans {
			want += float64(s.amount) * (weight(s.to) - weight(s.from))
		}
		for _, name := range []string{CPUs, "fpga"} {
			if got := new(a.At(now, halfLife)).Get(name); math.Abs(float64(got)-want) > 0.501 {
				t.Fatalf("%s: got %d thousandths, want %v", name, got, want)
			}
			if got, want := stored.Amounts.Get(name), a.Amounts.Get(name); got != want {
				t.Fatalf("%s: storing it has made %v of %v", name, got, want)
			}
		}
	})
}

func storedAndLoaded(t *rapid.T, a Average) (loaded Average) {
	text, err := json.Marshal(a)
	if err == nil {
		err = json.Unmarshal(text, &loaded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}
