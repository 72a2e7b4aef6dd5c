package metricsx

import (
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

type kind string

const (
	gauge     kind = "gauge"
	counter   kind = "counter"
	timerKind kind = "timer"
)

// metric is one row of the tables of metrics.
type metric struct {
	// mesos is the key in the snapshot. <role> and <resource> stand for those
	// fields of a series, and any other <word> for its detail.
	mesos string
	kind  kind
	unit  string
	help  string

	// One of these yields the series.
	read         func(*numbers, emitter)
	perFramework func(*store.FrameworkStatus, emitter)
}

// series tells apart the values of one metric.
type series struct {
	role, resource, detail string
}

type emitter func(series, float64)

// single returns the reader of a metric that has one value.
func single[N int | uint64 | float64](value func(*numbers) N) func(*numbers, emitter) {
	return func(n *numbers, emit emitter) { emit(series{}, float64(value(n))) }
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
func perRole(read func(*numbers, *store.RoleStatus, emitter)) func(*numbers, emitter) {
	return func(n *numbers, emit emitter) {
		for i := range n.Roles {
			read(n, &n.Roles[i], emit)
		}
	}
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
