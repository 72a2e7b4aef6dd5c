// Package metricsx turns the state of a cluster into metrics, for Mesos,
// Prometheus, YARN and Aurora clients.
//
// Series are derived from a copy of the numbers at each scrape and never
// registered, so none can outlive its role or framework. Each metric is one row
// of a table, which gives its name in every output that has it.
package metricsx

import (
	"strconv"
	"sync/atomic"
	"time"

	"github.com/VictoriaMetrics/metrics"
)

// The histograms' names are needed both to record and to describe them.
const (
	runSeconds        = "allot_run_duration_seconds"
	runLatencySeconds = "allot_run_latency_seconds"
	commitSeconds     = "allot_commit_duration_seconds"
	taskWaitSeconds   = "allot_task_wait_seconds"
	requestSeconds    = "allot_http_request_duration_seconds"
)

var (
	workBuckets = []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60, 300}
	waitBuckets = []float64{.001, .01, .1, 1, 5, 15, 60, 300, 900, 3600, 4 * 3600, 24 * 3600}
)

// Recorder keeps the measurements that are not part of the cluster's state.
type Recorder struct {
	started                                time.Time
	runs, runLatencies, commits, taskWaits *timer
	failedCommits                          atomic.Uint64
	requests                               *metrics.Set
}

// NewRecorder returns a recorder that has measured nothing.
func NewRecorder() *Recorder {
	return &Recorder{
		started: time.Now(), requests: metrics.NewSet(),
		runs: newTimer(runSeconds, workBuckets), runLatencies: newTimer(runLatencySeconds, workBuckets),
		commits: newTimer(commitSeconds, workBuckets), taskWaits: newTimer(taskWaitSeconds, waitBuckets),
	}
}

// Ran records a run of the allocator.
func (r *Recorder) Ran(latency, took time.Duration) {
	r.runLatencies.record(latency)
	r.runs.record(took)
}

// Placed records how long tasks had waited when they were placed.
func (r *Recorder) Placed(waits []time.Duration) { r.taskWaits.record(waits...) }

// Committed records a commit to storage.
func (r *Recorder) Committed(took time.Duration, err error) {
	r.commits.record(took)
	if err != nil {
		r.failedCommits.Add(1)
	}
}

// Served records a request. The method and route must come from a fixed set, and never from the client.
func (r *Recorder) Served(method, route string, status int, took time.Duration) {
	name := appendLabel(appendLabel(appendLabel([]byte(requestSeconds+"{"), "method", method), "route", route), "status", strconv.Itoa(status))
	r.requests.GetOrCreatePrometheusHistogramExt(string(append(name, '}')), workBuckets).Update(took.Seconds())
}
