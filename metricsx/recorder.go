// Package metricsx turns the state of a cluster into metrics.
//
// Series are derived from a copy of the numbers at each scrape and never
// registered, so none can outlive its role or framework. Each metric is one row
// of a table, which gives its name in every output that has it.
package metricsx

import "time"

// Recorder keeps the measurements that are not part of the cluster's state.
type Recorder struct {
	started                     time.Time
	runs, runLatencies, commits *timer
}

// NewRecorder returns a recorder that has measured nothing.
func NewRecorder() *Recorder {
	return &Recorder{started: time.Now(), runs: &timer{}, runLatencies: &timer{}, commits: &timer{}}
}

// Ran records a run of the allocator.
func (r *Recorder) Ran(latency, took time.Duration) {
	now := time.Now()
	r.runLatencies.record(now, latency)
	r.runs.record(now, took)
}

// Committed records a commit to storage.
func (r *Recorder) Committed(took time.Duration, _ error) { r.commits.record(time.Now(), took) }
