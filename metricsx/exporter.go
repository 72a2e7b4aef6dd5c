package metricsx

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Exporter renders the metrics of one server.
type Exporter struct {
	store    atomic.Pointer[store.Store]
	policy   *allocation.Options
	recorder *Recorder
	// hideFrameworks leaves out every series that names a framework.
	hideFrameworks atomic.Bool
}

// NewExporter returns an exporter that publishes everything. See [Exporter.Follow] for a nil store.
func NewExporter(s *store.Store, policy *allocation.Options, recorder *Recorder) *Exporter {
	e := &Exporter{policy: policy, recorder: recorder}
	e.Follow(s)
	return e
}

// Follow changes the store that is reported on. With nil, the server is a standby, and has an empty cluster.
func (e *Exporter) Follow(s *store.Store) { e.store.Store(s) }

// Recorder returns where the exporter's measurements are kept.
func (e *Exporter) Recorder() *Recorder { return e.recorder }

// PublishFrameworks switches the series that name a framework on or off. Counting goes on either way.
func (e *Exporter) PublishFrameworks(on bool) { e.hideFrameworks.Store(!on) }

// numbers is what one scrape reads.
type numbers struct {
	*store.Census
	*Recorder
	elected, ready bool
	shareable      resources.Scalars
	// resources names cpus, mem, disk and every other scalar in the cluster.
	resources []string
	// published is the frameworks whose series are shown.
	published []store.FrameworkCensus
	// fair is worked out when it is first needed.
	fair *fairShares
}

func newNumbers(census *store.Census) *numbers {
	n := &numbers{Census: census, published: census.Frameworks, resources: []string{resources.CPUs, resources.Mem, resources.Disk}}
	for name := range n.Total.All() {
		if !slices.Contains(n.resources[:3], name) {
			n.resources = append(n.resources, name)
		}
	}
	return n
}

func (e *Exporter) numbers() *numbers {
	census, s := &store.Census{}, e.store.Load()
	if s != nil {
		s.Peek(func(state *store.State) { census = state.Census() })
	}
	n := newNumbers(census)
	n.Recorder, n.shareable = e.recorder, e.policy.Shareable(n.Total)
	n.elected, n.ready = s != nil, s != nil && s.Ready() == nil
	if e.hideFrameworks.Load() {
		n.published = nil
	}
	return n
}

// secondsOf returns the use of a role up to the present, which may be later than the last change.
func (n *numbers) secondsOf(r *store.RoleCensus) resources.Seconds {
	seconds := r.Seconds
	seconds.Accrue(&r.Allocated, time.Since(n.Now))
	return seconds
}
