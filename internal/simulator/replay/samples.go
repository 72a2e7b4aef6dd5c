package replay

import (
	"fmt"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/metricsx"
)

const (
	maxSamples = 10_000
	// maxSeries bounds samples times roles and tracked jobs, which is what their memory grows with.
	maxSeries = 250_000
)

// Sample is the cluster at one time, after all that happens then.
type Sample struct {
	At                  time.Duration
	Applications, Tasks int
	Allocated           resources.Scalars
	// Roles is in the order of [Result.Roles].
	Roles []RoleSample
	// Metrics is the reply of GET /metrics/yarn.
	Metrics []byte
}

// RoleSample is one role's own tasks at one time.
type RoleSample struct {
	Allocated resources.Scalars
	// MostWaiting is the most since the sample before, so that no burst goes unseen. Preempted is the sum so far.
	MostWaiting, Preempted int
}

// sampler takes samples at even steps. The end is not known beforehand, so the step doubles when there are too many.
type sampler struct {
	applications, running int
	interval, nextSample  time.Duration
	limit                 int
	tracked               map[string]bool
}

func (r *replay) startSampling() error {
	r.tracked = map[string]bool{}
	for _, name := range r.TrackJobs {
		found := false
		for _, j := range r.Trace.Jobs {
			if j.IsCalled(name) {
				r.tracked[j.ID], found = true, true
			}
		}
		if !found {
			return fmt.Errorf("--track-jobs: %s has no job %q; its first is %q", r.Trace.File, name, r.Trace.Jobs[0].Name)
		}
	}
	// One place is kept for the sample at the end.
	r.limit = min(max(maxSeries/(len(r.roles)+len(r.tracked)), 100), maxSamples) - 1
	r.result.Start = r.Trace.FirstSubmission()
	var leastEnd time.Duration
	for _, b := range r.Trace.Batches {
		leastEnd = max(leastEnd, b.Submit)
	}
	r.nextSample = r.result.Start
	// The replay outlasts its last submission. Without room for that, half of the samples would be taken only to be dropped.
	r.interval = 2*((leastEnd-r.result.Start)/time.Duration(r.limit)).Truncate(time.Second) + time.Second
	return nil
}

// sampleUntil takes the samples that are due before a time, up to which nothing changes.
func (r *replay) sampleUntil(end time.Duration) {
	var metrics []byte
	for r.Sample && r.nextSample < end {
		if len(r.result.Samples) == r.limit {
			r.thin()
			continue
		}
		if metrics == nil {
			metrics = r.metrics()
		}
		r.takeSample(r.nextSample, metrics)
		r.nextSample += r.interval
	}
}

func (r *replay) metrics() []byte {
	return metricsx.YARN(r.state, func(id string) bool { return r.tracked[id] })
}

func (r *replay) takeSample(at time.Duration, metrics []byte) {
	s := Sample{At: at, Applications: r.applications, Tasks: r.running, Allocated: r.allocated, Metrics: metrics, Roles: make([]RoleSample, len(r.roles))}
	for i, role := range r.roles {
		s.Roles[i] = RoleSample{role.allocated, role.mostWaiting, role.Preempted}
		role.mostWaiting = len(role.waiting) + role.heldBack
	}
	r.result.Samples = append(r.result.Samples, s)
}

// thin drops every second sample, and leaves its backlog to the next.
func (r *replay) thin() {
	samples := r.result.Samples
	for i := 1; i < len(samples); i += 2 {
		for n, dropped := range samples[i].Roles {
			most := &r.roles[n].mostWaiting
			if i+1 < len(samples) {
				most = &samples[i+1].Roles[n].MostWaiting
			}
			*most = max(*most, dropped.MostWaiting)
		}
	}
	kept := (len(samples) + 1) / 2
	for i := range kept {
		samples[i] = samples[2*i]
	}
	r.result.Samples, r.interval = samples[:kept], 2*r.interval
	r.nextSample = samples[kept-1].At + r.interval
}
