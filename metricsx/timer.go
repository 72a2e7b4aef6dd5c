package metricsx

import (
	"slices"
	"sync"
	"time"

	"github.com/VictoriaMetrics/metrics"
)

// A timer keeps what a Mesos timer does, so that dashboards read it alike.
const (
	timerWindow   = time.Hour
	timerCapacity = 1000
)

// timer is a window of recent durations, and a histogram of all.
type timer struct {
	set       *metrics.Set
	histogram *metrics.PrometheusHistogram

	mu      sync.Mutex
	samples []sample // oldest first
	// thinned is where the next sample is dropped when the window is full.
	thinned int
	count   uint64
	started time.Time
}

type sample struct {
	at     time.Duration // since started
	millis float64
}

func newTimer(name string, buckets []float64) *timer {
	set := metrics.NewSet()
	return &timer{set: set, histogram: set.NewPrometheusHistogramExt(name, buckets), started: time.Now()}
}

func (t *timer) record(spans ...time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Since(t.started)
	for _, took := range spans {
		t.histogram.Update(took.Seconds())
		t.keep(now, took)
	}
}

func (t *timer) keep(now, took time.Duration) {
	for len(t.samples) > 0 && now-t.samples[0].at > timerWindow {
		t.samples = t.samples[1:]
	}
	// Dropping every second sample of the older half keeps the whole hour in view.
	if len(t.samples) == timerCapacity {
		t.thinned = t.thinned%(timerCapacity/2) + 1
		t.samples = slices.Delete(t.samples, t.thinned, t.thinned+1)
	}
	t.samples = append(t.samples, sample{now, float64(took) / float64(time.Millisecond)})
	t.count++
}

// total returns how many samples there have ever been.
func (t *timer) total() uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.count
}

var percentiles = []struct {
	suffix string
	rank   float64
}{{"/min", 0}, {"/p50", .5}, {"/p90", .9}, {"/p95", .95}, {"/p99", .99}, {"/p999", .999}, {"/p9999", .9999}, {"/max", 1}}

// read emits the latest sample, and from the second sample on the statistics of the window.
func (t *timer) read(emit emitter) {
	t.mu.Lock()
	values := make([]float64, len(t.samples))
	for i, s := range t.samples {
		values[i] = s.millis
	}
	t.mu.Unlock()
	if len(values) > 0 {
		emit(series{}, values[len(values)-1])
	}
	if len(values) < 2 {
		return
	}
	emit(series{detail: "/count"}, float64(len(values)))
	slices.Sort(values)
	for _, p := range percentiles {
		at := p.rank * float64(len(values)-1)
		below := int(at)
		above := min(below+1, len(values)-1)
		emit(series{detail: p.suffix}, values[below]+(values[above]-values[below])*(at-float64(below)))
	}
}
