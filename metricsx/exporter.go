package metricsx

import (
	"slices"
	"sync/atomic"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Exporter renders the metrics of one store.
type Exporter struct {
	store    *store.Store
	policy   *allocation.Options
	recorder *Recorder
	// hideFrameworks leaves out every series that names a framework.
	hideFrameworks atomic.Bool
}

// NewExporter returns an exporter that publishes everything.
func NewExporter(s *store.Store, policy *allocation.Options, recorder *Recorder) *Exporter {
	return &Exporter{store: s, policy: policy, recorder: recorder}
}

// PublishFrameworks switches the series that name a framework on or off. Counting goes on either way.
func (e *Exporter) PublishFrameworks(on bool) { e.hideFrameworks.Store(!on) }

// numbers is what one scrape reads.
type numbers struct {
	*store.Census
	*Recorder
	shareable resources.Scalars
	// resources names cpus, mem, disk and every other scalar in the cluster.
	resources []string
	// published is the frameworks whose series are shown.
	published []store.FrameworkStatus
}

func (e *Exporter) numbers() *numbers {
	n := &numbers{Recorder: e.recorder, resources: []string{resources.CPUs, resources.Mem, resources.Disk}}
	e.store.Peek(func(s *store.State) { n.Census = s.Census() })
	n.shareable = e.policy.Shareable(n.Total)
	for name := range n.Total.All() {
		if !slices.Contains(n.resources[:3], name) {
			n.resources = append(n.resources, name)
		}
	}
	if !e.hideFrameworks.Load() {
		n.published = n.Frameworks
	}
	return n
}
