package metricsx

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/store"
)

func TestFixedKeysExistFromTheStart(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		fresh, standby := c.snapshot(), parseJSON(NewExporter(nil, &allocation.Options{}, NewRecorder()).Snapshot(""))
		const amounts = "total used percent revocable_total revocable_used revocable_percent"
		for prefix, names := range map[string]string{
			"": "uptime_secs outstanding_offers recovery_slave_removals valid_status_updates invalid_status_updates dropped_messages " +
				"valid_status_update_acknowledgements invalid_status_update_acknowledgements operator_event_stream_subscribers",
			"cpus_": amounts, "gpus_": amounts, "mem_": amounts, "disk_": amounts,
			"slaves_": "connected disconnected active inactive unreachable", "frameworks_": "connected disconnected active inactive",
			"slave_": "registrations reregistrations removals removals/reason_unhealthy removals/reason_unregistered removals/reason_registered " +
				"unreachable_scheduled unreachable_completed unreachable_canceled shutdowns_scheduled shutdowns_completed shutdowns_canceled",
			"tasks_": "staging starting running killing unreachable finished failed killed lost error dropped gone gone_by_operator",
			"messages_": "register_framework reregister_framework unregister_framework deactivate_framework launch_tasks decline_offers revive_offers " +
				"suppress_offers resource_request kill_task reconcile_tasks status_update status_update_acknowledgement register_slave reregister_slave " +
				"unregister_slave update_slave authenticate",
			"event_queue_": "messages dispatches http_requests",
		} {
			for name := range strings.FieldsSeq(names) {
				fresh.want(t, "master/"+prefix, values{name: 0})
				standby.want(t, "master/"+prefix, values{name: 0})
			}
		}
		fresh.want(t, "", values{"master/elected": 1, "allot/tasks/pending": 0, "allot/tasks/preempted": 0, "allot/holds": 0})
		standby.want(t, "", values{"master/elected": 0})
		if system := parseJSON(c.Snapshot("system/")); len(system) != 6 || system["system/cpus_total"] < 1 || system["system/mem_total_bytes"] < 1 {
			t.Errorf("the host's keys are %v", system)
		}
	})
}

func TestValuesInEveryForm(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.fill()
		time.Sleep(10 * time.Second)
		v := c.all()
		v.want(t, "master/", values{
			"uptime_secs": 10, "cpus_total": 12, "cpus_used": 5.5, "gpus_percent": .5, "slaves_active": 1, "frameworks_active": 4, "tasks_staging": 2,
			"tasks_running": 1, "tasks_finished": 1, "tasks_killed": 1, "task_killed/source_master/reason_deleted": 1, "valid_status_updates": 2,
			"messages_register_framework": 4, "messages_resource_request": 5, "messages_kill_task": 1,
		})
		v.want(t, "master/frameworks/backup/backup/", values{
			"subscribed": 1, "calls": 4, "calls/request": 2, "operations/launch": 3, "operations/launch_group": 1, "events/update": 8,
			"tasks/active/task_staging": 1, "tasks/active/task_pending": 0, "tasks/terminal/task_finished": 1,
		})
		v.want(t, "allocator/mesos/", values{"allocation_runs": 5, "roles/eng/ml/shares/dominant": .5, "quota/roles/eng/resources/cpus/consumed": 3.5})
		v.want(t, "allot/", values{"tasks/pending": 1, "roles/eng/tasks/pending": 1, "roles/ops/tasks/pending": 0, "task_wait_ms/count": 5})
		v.want(t, "allot_role_", values{
			`dominant_share{role="eng"}`: .25, `limit{role="ops",resource="mem",unit="byte"}`: 1000 << 20,
			`resource_seconds_total{role="eng",resource="cpus",unit="core"}`: 35,
		})
		// eng and ops split the cluster 2 to 1, which is below the guarantee of ops in cpus and above its limit in mem.
		v.want(t, "variable.", values{
			"queue.eng.fairshare.vcores": 8, "queue.eng/ml.fairshare.memory": 4000, "queue.ops.fairshare.vcores": 5, "queue.ops.fairshare.memory": 1000,
			"queue.*.fairshare.vcores": 0, "queue.eng.demand.vcores": 23.5, "queue.eng.minshare.vcores": 4, "queue.ops.maxshare.vcores": 12,
			"app.site.fairshare.vcores": 4, "app.site.live.containers": 1, "app.site.usage.memory": 500, "app.site.demand.vcores": 21.5,
			"cluster.available.vcores": 6.5, "cluster.allocated.memory": 1600, "running.application": 4, "running.container": 3,
		})
		v.want(t, "counter.queue.eng.", values{"pending.cores": 20, "allocated.memory": 1500})
		v.want(t, "resources_", values{
			"dedicated_consumed_cpu_cores": 2, "free_pool_consumed_cpu_cores": 1.5, "quota_consumed_cpu_cores": 2, "total_consumed_cpu_cores": 5.5,
			"total_consumed_gpus": 1, "total_consumed_gpu_cores": 1, "per_role_free_pool_consumed_eng/web_ram_mb": 500, "allocated_quota_cpu_cores": 9,
		})
	})
}

func TestEvictionsHoldsAndLostAgentsAreCounted(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.do(func(s *store.State) {
			added(s.AddAgents([]store.AgentSpec{{ID: "a", Resources: amount("cpus:4"), HeartbeatTimeout: time.Hour}}))
		})
		c.framework("f", "f", "x", store.ModeTasks)
		c.framework("g", "g", "y", store.ModeTasks)
		lent := task("lent", "cpus:4")
		lent.Preemptible = true
		c.submit("f", lent)
		c.guarantee("y", "cpus:2")
		c.submit("g", task("owed", "cpus:2"))
		time.Sleep(2 * time.Minute)
		c.run()
		c.run()
		c.submit("g", task("next", "cpus:4"))
		time.Sleep(2 * time.Minute)
		c.run()
		c.all().want(t, "", values{
			"allot/tasks/preempted": 1, "master/task_killed/source_master/reason_container_preempted": 1, "allot/holds": 1, "variable.app.g.reserved.containers": 1,
		})
		time.Sleep(time.Hour)
		c.all().want(t, "master/", values{"slaves_unreachable": 1, "slaves_active": 0, "tasks_unreachable": 1, "cpus_total": 0, "cpus_used": 0, "slave_removals/reason_unhealthy": 1})
		c.do(func(s *store.State) { check(s.RemoveAgent("a")) })
		c.all().want(t, "master/", values{"slaves_unreachable": 0, "tasks_lost": 1, "task_lost/source_master/reason_slave_removed": 1})
	})
}

func TestCollidingRolesAreSummed(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.guarantee("R&D", "cpus:0.1")
		c.guarantee("r_d", "cpus:0.2;gpus:1")
		c.all().want(t, "quota_per_role_r_d_", values{"cpu_cores": .3, "gpus": 1})
	})
}

func TestOddNames(t *testing.T) {
	if got := string(appendEncoded(nil, "etl job/v2 (~é)!*'\x7f`")); got != "etl%20job%2Fv2%20(%7E%C3%A9)!*'\x7f%60" {
		t.Errorf("the name is encoded as %q", got)
	}
	inCluster(t, func(t *testing.T, c *cluster) {
		want, got := map[string]string{}, map[string]string{}
		roles := []string{"eng", "eng/shares", `q"\x`, "任务"}
		for i, name := range []string{"a/b", "a%2Fb", "a", "a-", "my job", `q"x\`, "任务", "two\nlines"} {
			want[fmt.Sprint(i)] = name
			c.framework(fmt.Sprint(i), name, roles[i%len(roles)], store.ModeOffers)
		}
		v := c.all()
		for key := range v {
			if parts := strings.Split(key, "/"); strings.HasPrefix(key, frameworksPrefix) {
				got[parts[3]] = must(url.PathUnescape(parts[2]))
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		v.want(t, "allot_framework_connected", values{`{framework_id="5",framework_name="q\"x\\"}`: 1, `{framework_id="7",framework_name="two\nlines"}`: 1})
		for _, role := range roles {
			v.want(t, "", values{"allocator/mesos/roles/" + role + "/shares/dominant": 0, "variable.queue." + role + ".usage.memory": 0})
		}
	})
}

func TestFrameworksOfOneNameAreCountedApartWhileTheSwitchIsOff(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.agent("a", "cpus:1;mem:64")
		c.PublishFrameworks(false)
		for id, times := range map[string]int{"s1": 3, "s2": 1} {
			c.framework(id, "spark", "*", store.ModeOffers)
			c.decline(id, times)
		}
		off := c.all()
		c.PublishFrameworks(true)
		on := c.all()
		on.want(t, "master/frameworks/spark/", values{"s1/offers/declined": 3, "s1/offers/sent": 3, "s2/offers/declined": 1, "s2/roles/*/suppressed": 1})
		on.want(t, "allot_framework_offers_total", values{`{framework_id="s1",framework_name="spark",outcome="declined"}`: 3})
		c.do(func(s *store.State) {
			parseJSON(Framework(new(must(s.FrameworkCensus("s1"))))).want(t, "", values{"offers/declined": 3})
		})
		maps.DeleteFunc(on, func(key string, _ float64) bool { return strings.Contains(key, "s1") || strings.Contains(key, "s2") })
		if diff := cmp.Diff(on, off); diff != "" {
			t.Errorf("the switch must remove just the series that name a framework:\n%s", diff)
		}
	})
}

func TestSeriesStayBounded(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.agent("a", "cpus:1")
		churn := func(round string) int {
			for i := range 10 {
				name := fmt.Sprint(round, i)
				c.framework(name, name, name+"/x", store.ModeTasks)
				c.submit(name, task("t", "cpus:1"))
				c.do(func(s *store.State) { check(s.RemoveFramework(name)) })
			}
			return len(c.all())
		}
		if first, second := churn("a"), churn("b"); first != second {
			t.Errorf("%d series became %d", first, second)
		}
		c.snapshot().want(t, "master/frameworks/b9/b9/", values{"subscribed": 0, "tasks/terminal/task_killed": 1})
	})
}

func TestUseIsNotCountedPastWhatIsOverdue(t *testing.T) {
	s := store.NewState(store.Options{}, time.Now().Add(-time.Hour))
	added(s.AddAgents([]store.AgentSpec{{ID: "a", Resources: amount("cpus:1"), HeartbeatTimeout: time.Second}}))
	if got := unchangedFor(s); got != time.Second {
		t.Errorf("the state counts as unchanged for %v, want 1s", got)
	}
}

func TestTimers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := NewExporter(nil, &allocation.Options{}, NewRecorder())
		const base = "allocator/mesos/allocation_run_ms"
		after := func(keys int, want values, samples ...int) {
			t.Helper()
			for _, millis := range samples {
				e.Recorder().Ran(0, time.Duration(millis)*time.Millisecond)
			}
			got := parseJSON(e.Snapshot(base))
			got.want(t, base, want)
			if len(got) != keys {
				t.Errorf("got %v, want %d keys", got, keys)
			}
		}
		after(0, nil)
		after(1, values{"": 40}, 40)
		after(10, values{"": 20, "/count": 3, "/min": 10, "/max": 40, "/p50": 20, "/p90": 36, "/p95": 38, "/p99": 39.6, "/p999": 39.96, "/p9999": 39.996}, 10, 20)
		time.Sleep(time.Hour + 1)
		after(10, values{"/count": 3})
		after(1, values{"": 0}, 0)
		var ramp []int
		for i := range 1099 {
			ramp = append(ramp, i+1)
		}
		// Of 0 to 1099, the odd samples below 200 go, so the middle two are 599 and 600.
		after(10, values{"/count": 1000, "/min": 0, "/max": 1099, "/p50": 599.5}, ramp...)
	})
}

func TestEveryScrapeDuringRunsHasEveryKey(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		agents := make([]store.AgentSpec, 2000)
		for i := range agents {
			agents[i] = store.AgentSpec{ID: fmt.Sprint(i), Resources: amount("cpus:1;mem:64")}
		}
		c.do(func(s *store.State) { added(s.AddAgents(agents)) })
		c.framework("f", "f", "eng", store.ModeOffers)
		c.run()
		c.run()
		want := slices.Sorted(maps.Keys(c.snapshot()))
		var done atomic.Bool
		var running sync.WaitGroup
		defer running.Wait()
		defer done.Store(true)
		running.Go(func() {
			for !done.Load() {
				// A new weight takes all offers back, so that each run has work.
				c.do(func(s *store.State) { check(s.SetWeights([]store.Weight{{Role: "eng", Weight: 2}})) })
				must(c.ticker.Run())
			}
		})
		for range 100 {
			if diff := cmp.Diff(want, slices.Sorted(maps.Keys(c.snapshot()))); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}
