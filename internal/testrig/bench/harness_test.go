package bench

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/internal/storage"
	"github.com/allot/allot/metricsx"
	"github.com/allot/allot/store"
)

// figures is what a workload measured, by unit.
type figures map[string]float64

// workload does its work at one part in shrink of its full size, and checks that the work was done.
type workload struct {
	name string
	run  func(tb testing.TB, shrink int) figures
}

var workloads = []workload{
	{"Calibration", calibrate},
	{"W1", offerWorkload{agents: 1000, frameworks: 200, role: flat}.run},
	{"W2", w2.run},
	{"W3", w3.run},
	{"W4", offerWorkload{agents: 10_000, frameworks: 1000, role: flat, quotas: true}.run},
	{"W5", w5.run},
	{"W6", w6.run},
	{"W2client", w2.asClient},
	{"W3client", w3.asClient},
	{"W5client", w5.asClient},
	{"Scrape", scrapeDuringRun},
	{"T2", placeMany},
	{"Successor", placeSuccessor},
	{"Latency", submitAndWait},
	{"Submissions", submitFromMany},
	{"Start", start},
	{"WhatIf", whatIf},
	{"V1", messyCase(v1).run},
	{"V2", messyCase(v2).run},
	{"V3", messyCase(v3).run},
	{"V4", v4(0).run},
	{"V4different", v4(1).run},
	{"V5", messyCase(v5).run},
	{"V6", messyCase(v6).run},
	{"V7", v7(10)},
	{"V7different", v7(20_000)},
	{"V1small", messyCase(v1).smallTask},
	{"V2small", messyCase(v2).smallTask},
	{"V3small", messyCase(v3).smallTask},
	{"V4small", v4(1).smallTask},
}

var shrinkFlag = flag.Int("shrink", 1, "do the work at one part in so many of its size")

func Benchmark(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			for b.Loop() {
				for unit, value := range w.run(b, *shrinkFlag) {
					b.ReportMetric(value, unit)
				}
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// TestWorkloadsStillRun times nothing. Each workload checks its own results.
func TestWorkloadsStillRun(t *testing.T) {
	for _, w := range workloads {
		t.Run(w.name, func(t *testing.T) {
			if len(w.run(t, 100)) == 0 {
				t.Error("it measured nothing")
			}
		})
	}
}

func TestMain(m *testing.M) {
	if dir := os.Getenv(loadVariable); dir != "" {
		os.Exit(loadAndReport(dir))
	}
	os.Exit(m.Run())
}

// calibrate is the yardstick that the peers' figures were taken with.
func calibrate(_ testing.TB, shrink int) figures {
	return figures{"sort-ms": median(5, func() time.Duration {
		random, numbers := rand.New(rand.NewPCG(1, 2)), make([]uint64, 5_000_000/shrink)
		for i := range numbers {
			numbers[i] = random.Uint64()
		}
		return timed(func() { slices.Sort(numbers) })
	})}
}

func timed(f func()) time.Duration {
	started := time.Now()
	// The label lets a profile leave the set-up out: go tool pprof -tagfocus timed=yes.
	pprof.Do(context.Background(), pprof.Labels("timed", "yes"), func(context.Context) { f() })
	return time.Since(started)
}

// timedAlone keeps the garbage of the set-up out of the time.
func timedAlone(f func()) float64 {
	runtime.GC()
	return ms(timed(f))
}

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func median(times int, measure func() time.Duration) float64 {
	spans := make([]time.Duration, times)
	for i := range spans {
		spans[i] = measure()
	}
	slices.Sort(spans)
	return ms(spans[times/2])
}

// peakMebibytes returns the most memory that the process has had resident, or 0 outside Linux.
// Unlike getrusage, this leaves out what a parent had when it started the process.
func peakMebibytes() float64 {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes / 1024
}

// server is Allot less the listener, with default settings where no flag is given. It runs only when told to.
type server struct {
	testing.TB
	dir      string
	settings *config.Settings
	store    *store.Store
	ticker   *allocation.Ticker
	exporter *metricsx.Exporter
	commits  *commitTimes
}

func newServer(tb testing.TB, flags ...string) *server {
	s := &server{TB: tb, dir: tb.TempDir()}
	var err error
	s.settings, err = config.Load(flags)
	s.must(err)
	file, err := storage.OpenBolt(s.dir)
	s.must(err)
	s.commits = &commitTimes{Recorder: metricsx.NewRecorder()}
	s.store, err = store.Open(tb.Context(), file, s.settings.Store, s.commits)
	s.must(err)
	s.ticker = allocation.NewTicker(s.store, s.settings.Policy, s.commits.Recorder)
	s.exporter = metricsx.NewExporter(s.store, s.ticker.Options(), s.commits.Recorder)
	return s
}

func (s *server) close() { s.must(s.store.Close()) }

func (s *server) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *server) want(what string, got, want int) {
	s.Helper()
	if got != want {
		s.Fatalf("%d %s, want %d", got, what, want)
	}
}

func (s *server) update(change func(*store.State) error) {
	s.Helper()
	s.must(s.store.Update(s.Context(), change))
}

// flush waits until everything is on disk.
func (s *server) flush() { s.update(func(*store.State) error { return nil }) }

func (s *server) run() allocation.Result {
	result, err := s.ticker.Run()
	s.must(err)
	return result
}

func (s *server) input(text string) resources.Input {
	in, err := resources.ParseText(text)
	s.must(err)
	return in
}

func (s *server) resources(text string) resources.Resources {
	r, err := s.input(text).Resources()
	s.must(err)
	return r
}

const tidyAgent = "cpus:32;mem:131072;disk:1048576;ports:[31000-32000]"

func (s *server) addAgents(count int) {
	specs := make([]store.AgentSpec, count)
	for i := range specs {
		id := fmt.Sprint("agent-", i)
		specs[i] = store.AgentSpec{ID: id, Hostname: id, Resources: s.resources(tidyAgent)}
	}
	s.update(func(state *store.State) error {
		_, _, err := state.AddAgents(specs)
		return err
	})
}

func frameworkID(i int) string { return fmt.Sprint("framework-", i) }

func (s *server) addFrameworks(count int, mode store.Mode, role func(int) string) {
	s.update(func(state *store.State) (err error) {
		for i := 0; i < count && err == nil; i++ {
			_, _, err = state.AddFramework(store.FrameworkSpec{ID: frameworkID(i), Name: frameworkID(i), Roles: []string{role(i)}, Mode: mode})
		}
		return err
	})
}

// submit queues count tasks for each of the first so many frameworks, of the given shapes in turn.
func (s *server) submit(frameworks, count int, prefix string, shapes ...string) {
	parsed := make([]*store.Shape, len(shapes))
	for i, text := range shapes {
		parsed[i] = &store.Shape{Request: resources.Request{Resources: s.resources(text)}}
	}
	specs := make([]store.TaskSpec, count)
	for i := range specs {
		specs[i] = store.TaskSpec{ID: fmt.Sprint(prefix, i), Shape: parsed[i%len(parsed)]}
	}
	s.update(func(state *store.State) (err error) {
		for i := 0; i < frameworks && err == nil; i++ {
			_, _, err = state.Submit(frameworkID(i), specs, false)
		}
		return err
	})
}

var everything = store.Page{Limit: math.MaxInt}
