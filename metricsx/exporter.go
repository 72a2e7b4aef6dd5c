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
	// spare is nil while a snapshot is using it.
	spare atomic.Pointer[scratch]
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
	// resources names cpus, mem, disk and every other scalar that is in the cluster or guaranteed, and gpus if tasks wait for them.
	// GPU models are left out, since only the sums of quotas count them.
	resources []string
	// ahead is how long the state has stood as it is.
	ahead time.Duration
	// published is the frameworks whose series are shown.
	published  []store.FrameworkCensus
	shownRoles []*store.RoleCensus
	// fair is worked out when it is first needed.
	fair *fairShares
}

func newNumbers(census *store.Census) *numbers {
	wanted := census.Total.Plus(census.Guaranteed).Plus(census.Cluster.Pending.Standard())
	names := slices.DeleteFunc(resourceNames(wanted), isModelIn(census))
	return &numbers{Census: census, published: census.Frameworks, resources: names, shownRoles: withinBudget(census.Roles, names)}
}

// isModelIn returns whether a name stands for a GPU model, and not for a custom resource of the cluster.
func isModelIn(census *store.Census) func(name string) bool {
	return func(name string) bool {
		_, ok := resources.ModelOf(name)
		return ok && census.Total.Get(name) == 0
	}
}

// resourceNames lists cpus, mem and disk, and whatever else s has.
func resourceNames(s resources.Scalars) []string {
	names := []string{resources.CPUs, resources.Mem, resources.Disk}
	for name := range s.All() {
		if !slices.Contains(names[:3], name) {
			names = append(names, name)
		}
	}
	return names
}

// unchangedFor returns how long a state is sure to have stood as it is. What is
// overdue will be booked as of when it was due, so counting past that could make
// a counter fall later, which Prometheus takes for a restart.
func unchangedFor(state *store.State) time.Duration {
	span := time.Since(state.Now())
	if due := state.NextDue(); !due.IsZero() {
		span = min(span, due.Sub(state.Now()))
	}
	return span
}

func (e *Exporter) numbers() *numbers { return e.numbersIn(new(store.Census)) }

// numbersIn reads the numbers into the memory of an earlier census.
func (e *Exporter) numbersIn(census *store.Census) *numbers {
	var ahead time.Duration
	s := e.store.Load()
	if s == nil {
		*census = store.Census{}
	} else {
		s.Peek(func(state *store.State) {
			state.Recount(census)
			ahead = unchangedFor(state)
		})
	}
	n := newNumbers(census)
	n.ahead = ahead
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
	seconds.Accrue(&r.Allocated, n.ahead)
	return seconds
}
