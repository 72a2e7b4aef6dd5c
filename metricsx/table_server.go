package metricsx

import (
	"runtime"

	"github.com/VictoriaMetrics/metrics"
	"github.com/shirou/gopsutil/v4/load"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/allot/allot/internal/version"
)

var (
	loadSpans   = []string{"1min", "5min", "15min"}
	memoryParts = []string{"total", "free"}
)

// timed returns the row of a timer.
func timed(mesos, prometheus, help string, of func(*Recorder) *timer) metric {
	return metric{
		mesos: mesos + "<statistic>", prometheus: prometheus, kind: timerKind, unit: "ms; seconds for Prometheus", help: help,
		read:      func(n *numbers, emit emitter) { of(n.Recorder).read(emit) },
		histogram: func(r *Recorder) *metrics.Set { return of(r).set },
	}
}

var serverMetrics = []metric{
	timed("allocator/mesos/allocation_run_ms", runSeconds, "Length of a run, until its grants are applied.", func(r *Recorder) *timer { return r.runs }),
	timed("allocator/mesos/allocation_run_latency_ms", runLatencySeconds, "Time from the first request for a run to its start.",
		func(r *Recorder) *timer { return r.runLatencies }),
	timed("allot/task_wait_ms", taskWaitSeconds, "Time from the submission of a task to its placement.", func(r *Recorder) *timer { return r.taskWaits }),
	timed("allot/commit_ms", commitSeconds, "Length of a commit to storage.", func(r *Recorder) *timer { return r.commits }),
	{
		prometheus: requestSeconds + "{method,route,status}", kind: timerKind, unit: "seconds",
		help:      "Length of a request, waits and streams included.",
		histogram: func(r *Recorder) *metrics.Set { return r.requests },
	},
	{
		prometheus: "allot_commit_failures_total", kind: counter, unit: "commits",
		help: "Commits to storage that failed.",
		read: single(func(n *numbers) uint64 { return n.failedCommits.Load() }),
	},
	{
		prometheus: "allot_ready", kind: gauge, unit: "0 or 1",
		help: "Whether this server leads and can commit.",
		read: single(func(n *numbers) float64 { return truth(n.ready) }),
	},
	{
		prometheus: "allot_build_info{version}", kind: gauge, unit: "always 1",
		help: "The version of the server.",
		read: func(_ *numbers, emit emitter) { emit(series{detail: version.Number}, 1) },
	},
	{
		mesos: "system/cpus_total", kind: gauge, unit: "cpus",
		help: "Processors that the server itself may use.",
		read: single(func(*numbers) int { return runtime.NumCPU() }),
	},
	{
		mesos: "system/load_<span>", kind: gauge, unit: "processes", details: loadSpans,
		help: "Load average of the server's own host, or 0 where the system does not tell.",
		read: func(_ *numbers, emit emitter) {
			average, err := load.Avg()
			if err != nil {
				average = &load.AvgStat{}
			}
			for i, value := range []float64{average.Load1, average.Load5, average.Load15} {
				emit(series{detail: loadSpans[i]}, value)
			}
		},
	},
	{
		mesos: "system/mem_<part>_bytes", kind: gauge, unit: "bytes", details: memoryParts,
		help: "Memory of the server's own host, or 0 where the system does not tell.",
		read: func(_ *numbers, emit emitter) {
			memory, err := mem.VirtualMemory()
			if err != nil {
				memory = &mem.VirtualMemoryStat{}
			}
			emit.counts(memoryParts, int(memory.Total), int(memory.Free))
		},
	},
}
