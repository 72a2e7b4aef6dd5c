package metricsx

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/internal/storage"
	"github.com/allot/allot/store"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func added[T any](_ T, _ bool, err error) { check(err) }

func amount(text string) resources.Resources {
	return must(must(resources.ParseText(text)).Resources())
}

// cluster is a real store and allocator, on a clock that moves only in a sleep.
type cluster struct {
	*Exporter
	t      *testing.T
	books  *store.Store
	ticker *allocation.Ticker
}

func inCluster(t *testing.T, test func(*testing.T, *cluster)) {
	synctest.Test(t, func(t *testing.T) {
		recorder, options := NewRecorder(), store.Options{MaxCompletedFrameworks: 2, MaxCompletedTasksPerFramework: 2}
		books := must(store.Open(t.Context(), must(storage.OpenBolt(t.TempDir())), options, recorder))
		defer func() { check(books.Close()) }()
		ticker := allocation.NewTicker(books, allocation.Options{Placement: allocation.Pack, HoldAfter: time.Minute, HoldTimeout: time.Hour}, recorder)
		test(t, &cluster{NewExporter(books, ticker.Options(), recorder), t, books, ticker})
	})
}

func (c *cluster) do(change func(*store.State)) {
	check(c.books.Update(c.t.Context(), func(s *store.State) error {
		change(s)
		return nil
	}))
}

func (c *cluster) run() {
	must(c.ticker.Run())
	synctest.Wait()
}

func (c *cluster) agent(id, text string) {
	c.do(func(s *store.State) { added(s.AddAgents([]store.AgentSpec{{ID: id, Resources: amount(text)}})) })
}

func (c *cluster) framework(id, name, role string, mode store.Mode) {
	c.do(func(s *store.State) {
		added(s.AddFramework(store.FrameworkSpec{ID: id, Name: name, Roles: []string{role}, Mode: mode, Owner: "ci"}))
	})
}

func task(id, text string) store.TaskSpec {
	return store.TaskSpec{ID: id, Shape: &store.Shape{Request: resources.Request{Resources: amount(text)}}}
}

func (c *cluster) submit(framework string, specs ...store.TaskSpec) {
	c.do(func(s *store.State) { added(s.Submit(framework, specs, len(specs) > 1)) })
	c.run()
}

func (c *cluster) guarantee(role, text string) {
	c.do(func(s *store.State) {
		must(s.SetQuotas([]store.Quota{{Role: role, Guarantees: new(amount(text).Unreserved.Scalars)}}, true))
	})
}

// decline has a framework, and no other, get and decline some offers.
func (c *cluster) decline(id string, times int) {
	for range times {
		c.do(func(s *store.State) { must(s.Revive(id, nil)) })
		c.run()
		c.do(func(s *store.State) {
			must(s.Decline(id, []string{must(s.Offers(id, ""))[0].ID()}, 0))
			must(s.Suppress(id, nil))
		})
	}
}

// fill gives the cluster a series of every metric.
func (c *cluster) fill() {
	c.agent("a", "cpus:10;cpus(ops):2;mem:12000;disk:100;gpus:2")
	c.guarantee("eng", "cpus:4")
	c.guarantee("eng/ml", "cpus:3")
	c.guarantee("ops", "cpus:5")
	c.do(func(s *store.State) {
		must(s.SetQuotas([]store.Quota{{Role: "ops", Limits: new(must(must(resources.ParseText("mem:1000")).Limits()))}}, false))
		check(s.SetWeights([]store.Weight{{Role: "eng", Weight: 2}}))
	})
	for id, role := range map[string]string{"trainer": "eng/ml", "site": "eng/web", "backup": "ops", "idler": "*"} {
		c.framework(id, id, role, store.ModeTasks)
	}
	lent := task("lent", "cpus:1.5;mem:500")
	lent.Preemptible = true
	c.submit("trainer", task("plain", "cpus:2;mem:1000;gpus:1"))
	c.submit("site", lent)
	c.submit("site", task("huge", "cpus:20"))
	c.submit("backup", task("reserved", "cpus:2;mem:100"))
	c.submit("backup", task("gang-0", "mem:1"), task("gang-1", "mem:1"))
	c.do(func(s *store.State) {
		must(s.UpdateTask("trainer", "plain", store.TaskRunning, ""))
		must(s.UpdateTask("backup", "gang-0", store.TaskFinished, ""))
		check(s.KillTask("backup", "gang-1", 0))
	})
	c.Recorder().Served("GET", "/v1/roles/*", 200, time.Millisecond)
}

// values is one output, by the name of each series.
type values map[string]float64

// parseJSON also requires keys to be sorted. The decoder refuses repeated ones.
func parseJSON(text []byte) (v values) {
	check(json.Unmarshal(text, &v))
	var keys []string
	for line := range strings.Lines(string(text)) {
		if end := strings.LastIndexByte(line, ':'); end > 0 {
			var key string
			check(json.Unmarshal([]byte(line[:end]), &key))
			keys = append(keys, key)
		}
	}
	if !slices.Equal(keys, slices.Sorted(maps.Keys(v))) {
		panic("keys are not sorted:\n" + string(text))
	}
	return v
}

// parseLines reads lines of a name and a value, but not the process's own metrics.
func parseLines(text []byte) values {
	v := values{}
	for line := range strings.Lines(string(text)) {
		if line[0] == '#' || strings.HasPrefix(line, "go_") || strings.HasPrefix(line, "process_") {
			continue
		}
		space := strings.LastIndexByte(line, ' ')
		if _, twice := v[line[:space]]; twice {
			panic("repeated: " + line)
		}
		v[line[:space]] = must(strconv.ParseFloat(line[space+1:len(line)-1], 64))
	}
	return v
}

func (c *cluster) snapshot() values { return parseJSON(c.Snapshot("")) }

// all is the four outputs together, but for the host's figures, which change by themselves.
func (c *cluster) all() values {
	v, vars := c.snapshot(), parseLines(c.Vars())
	if !maps.Equal(vars, parseJSON(c.VarsJSON())) {
		c.t.Error("Aurora's two forms differ")
	}
	for _, other := range []values{vars, parseJSON(c.YARN()), parseLines(c.Prometheus())} {
		maps.Copy(v, other)
	}
	maps.DeleteFunc(v, func(key string, _ float64) bool { return strings.HasPrefix(key, "system/") })
	return v
}

func (v values) want(t *testing.T, prefix string, want values) {
	t.Helper()
	for key, value := range want {
		if got, ok := v[prefix+key]; !ok || got-value > 1e-9 || value-got > 1e-9 {
			t.Errorf("%s%s is %v (present: %v), want %v", prefix, key, got, ok, value)
		}
	}
}
