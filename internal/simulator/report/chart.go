package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/allot/allot/internal/simulator/replay"
)

// A chart is drawn in a box of 100 by 100, which the page stretches. Its labels are HTML, so they keep their size.
type chart struct {
	Title, Caption string
	// Capped says that the top is the whole cluster.
	Stacked, Capped bool
	Paths           []path
	X, Y            []tick
}

type path struct {
	Name, Data string
	Colour     int
}

type tick struct {
	At    float64 // from the left or the bottom
	Label string
}

// timeline is the samples that the charts show, cut into columns.
type timeline struct {
	columns    [][]replay.Sample
	start, end time.Duration
	// zero is the time that the axis counts from.
	zero time.Duration
}

func newTimeline(samples []replay.Sample, zero time.Duration) timeline {
	const mostColumns = 360
	t := timeline{start: samples[0].At, end: max(samples[len(samples)-1].At, samples[0].At+time.Second), zero: zero}
	t.columns = slices.Collect(slices.Chunk(samples, (len(samples)+mostColumns-1)/mostColumns))
	return t
}

func (t *timeline) x(at time.Duration) float64 {
	return 100 * float64(at-t.start) / float64(t.end-t.start)
}

// series returns one value for each column, made of those of its samples.
func (t *timeline) series(value func(*replay.Sample) float64, combine func([]float64) float64) []float64 {
	series := make([]float64, len(t.columns))
	for i, column := range t.columns {
		values := make([]float64, len(column))
		for n := range column {
			values[n] = value(&column[n])
		}
		series[i] = combine(values)
	}
	return series
}

// draw gives a chart one series for each group, and its axes. The y axis goes up to top, or higher if it must.
func (t *timeline) draw(c chart, groups []group, series [][]float64, top float64, unit string) chart {
	for i, values := range series {
		for n := 0; c.Stacked && i > 0 && n < len(values); n++ {
			values[n] += series[i-1][n]
		}
		top = max(top, slices.Max(values))
	}
	// The first group is drawn last, over the others. Stacked areas all reach down to the axis.
	for i, values := range slices.Backward(series) {
		c.Paths = append(c.Paths, path{groups[i].Name, t.steps(values, top, c.Stacked), groups[i].Colour})
	}
	for _, value := range roundValues(0, top, top/5) {
		c.Y = append(c.Y, tick{100 * value / top, figure(value) + unit})
	}
	from, to := (t.start - t.zero).Seconds(), (t.end - t.zero).Seconds()
	size, name := unitFor(to - from)
	for _, value := range roundValues(from/size, to/size, (to-from)/size/6) {
		c.X = append(c.X, tick{100 * (value*size - from) / (to - from), figure(value) + " " + name})
	}
	return c
}

func (t *timeline) steps(values []float64, top float64, closed bool) string {
	var data strings.Builder
	y := func(value float64) float64 { return 100 - 100*value/top }
	fmt.Fprintf(&data, "M0 %.1f", y(values[0]))
	for i := 1; i < len(values); i++ {
		if values[i] != values[i-1] {
			fmt.Fprintf(&data, "H%.2fV%.1f", t.x(t.columns[i][0].At), y(values[i]))
		}
	}
	data.WriteString("H100")
	if closed {
		data.WriteString("V100H0Z")
	}
	return data.String()
}

// roundValues returns the multiples in a range of the first round number that is at least the given step.
func roundValues(from, to, step float64) (values []float64) {
	power := math.Pow(10, math.Floor(math.Log10(step)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if factor*power >= step {
			step = factor * power
			break
		}
	}
	for n := math.Ceil(from / step); n*step <= to*(1+1e-9); n++ {
		values = append(values, n*step)
	}
	return values
}
