package metricsx

import (
	"slices"

	"github.com/VictoriaMetrics/metrics"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

type kind string

const (
	gauge   kind = "gauge"
	counter kind = "counter"
	// A timer is a window of samples in the snapshot, and a histogram for Prometheus.
	timerKind kind = "timer"
)

// inUnits is the unit of a metric that has a series for each resource.
const inUnits = "the resource's"

// metric is one row of the tables of metrics. It is left out of each output in which it has no name.
type metric struct {
	// In these names <role>, <resource>, <cause>, <principal> and <app> stand for those
	// parts of a series, and any other <word> for its detail. YARN's <cores> is its other spelling of <resource>.
	mesos, yarn, aurora string
	// prometheus is a name with its labels, such as name{role,resource}. They are filled in likewise.
	prometheus string

	kind kind
	unit string
	help string
	// details lists the values of the detail, if they are fixed.
	details []string

	// One of these two yields the series. A per-framework key in the snapshot
	// stands under master/frameworks/<name>/<id>/.
	read         func(*numbers, emitter)
	perFramework func(*numbers, *store.FrameworkCensus, emitter)
	// histogram is what Prometheus gets in place of those series.
	histogram func(*Recorder) *metrics.Set
}

// table is every metric.
var table = slices.Concat(allocatorMetrics, masterMetrics, idleMetrics, serverMetrics, roleMetrics, frameworkMetrics)

// series tells apart the values of one metric.
type series struct {
	role, resource, detail string
	// cause and principal are for the two metrics that need a second detail.
	cause, principal string
	framework        *store.Framework
}

type emitter func(series, float64)

// each calls emit with every series of m.
func (m *metric) each(n *numbers, emit emitter) {
	if m.read != nil {
		m.read(n, emit)
		return
	}
	var f *store.FrameworkCensus
	named := func(s series, value float64) {
		s.framework = f.Framework
		emit(s, value)
	}
	for i := range n.published {
		f = &n.published[i]
		m.perFramework(n, f, named)
	}
}

// single returns the reader of a metric that has one value.
func single[N int | uint64 | float64](value func(*numbers) N) func(*numbers, emitter) {
	return func(n *numbers, emit emitter) { emit(series{}, float64(value(n))) }
}

// counts emits one count for each of details.
func (emit emitter) counts(details []string, counts ...int) {
	for i, detail := range details {
		emit(series{detail: detail}, float64(counts[i]))
	}
}

// amounts emits what is not zero of s.
func (emit emitter) amounts(of series, s resources.Scalars) {
	for name, q := range s.All() {
		of.resource = name
		emit(of, q.Float())
	}
}

// each emits the amount of each of the named resources, zero or not.
func (emit emitter) each(names []string, of series, s resources.Scalars) {
	for _, of.resource = range names {
		emit(of, s.Get(of.resource).Float())
	}
}

// perRole returns the reader of a metric that has series for each role.
func perRole(read func(*numbers, *store.RoleCensus, emitter)) func(*numbers, emitter) {
	return func(n *numbers, emit emitter) {
		for _, r := range n.shownRoles {
			read(n, r, emit)
		}
	}
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// sumOf returns the reader of a metric that has a series for each resource.
func sumOf(sum func(*numbers) resources.Scalars) func(*numbers, emitter) {
	return func(n *numbers, emit emitter) { emit.each(n.resources, series{}, sum(n)) }
}
