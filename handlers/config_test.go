package handlers_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestConfigIsReadReloadedAndOverridden(t *testing.T) {
	file := filepath.Join(t.TempDir(), "allot.yaml")
	write := func(text string) { must(t, os.WriteFile(file, []byte(text), 0o600)) }
	write("fair_sharing_excluded_resource_names: gpus")
	session(t, "--config="+file, func(s *server) {
		s.get("/v1/config").ok(`{"publish_per_framework_metrics": true, "port": 5050, "hold_after": "10s", "log_level": "info",
			"fair_sharing_excluded_resource_names": ["gpus"], "version": null}`)
		write("publish_per_framework_metrics: false\nport: many")
		s.post("/v1/config/reload", "").invalid("config", "line 2", "port")
		s.patch("/v1/config", `{"publish_per_framework_metrics": false, "log_level": "loud"}`).invalid("log_level")
		s.patch("/v1/config", `{"port": 1}`).invalid("port")
		s.get("/v1/config").ok(`{"publish_per_framework_metrics": true}`)

		write("publish_per_framework_metrics: false\nfair_sharing_excluded_resource_names: gpus\nport: 1")
		s.post("/v1/config/reload", "").ok(`{"changed": ["publish_per_framework_metrics"], "ignored": ["port"]}`)
		s.get("/v1/config").ok(`{"publish_per_framework_metrics": false, "port": 5050}`)
		s.patch("/v1/config", `{"publish_per_framework_metrics": true}`).ok(`{"publish_per_framework_metrics": true, "port": 5050}`)
		s.post("/v1/config/reload", "").ok(`{"changed": [], "ignored": ["port"]}`)
		s.get("/v1/config").ok(`{"publish_per_framework_metrics": true}`)
		s.restart()
		s.get("/v1/config").ok(`{"publish_per_framework_metrics": false, "port": 1}`)
	})
}

func TestReloadNamesWhatIsHiddenAndNullEndsAnOverride(t *testing.T) {
	file := filepath.Join(t.TempDir(), "allot.yaml")
	write := func(text string) { must(t, os.WriteFile(file, []byte(text), 0o600)) }
	write("")
	session(t, "--hold_after=60s --config="+file, func(s *server) {
		s.patch("/v1/config", `{"publish_per_framework_metrics": true}`).is(200)
		s.post("/v1/config/reload", "").ok(`{"overridden": []}`)
		write("publish_per_framework_metrics: off\nhold_after: 1mins\nallocation_interval: 5s")
		s.post("/v1/config/reload", "").ok(`{"changed": [], "overridden": ["allocation_interval", "publish_per_framework_metrics"]}`)
		s.patch("/v1/config", `{"log_level": null}`).ok(`{"publish_per_framework_metrics": true}`)
		s.patch("/v1/config", `{"publish_per_framework_metrics": "no"}`).invalid("publish_per_framework_metrics", "true or false")
		s.patch("/v1/config", `{"publish_per_framework_metrics": null}`).ok(`{"publish_per_framework_metrics": false}`)
		write("publish_per_framework_metrics: on")
		s.post("/v1/config/reload", "").ok(`{"changed": ["publish_per_framework_metrics"], "overridden": []}`)
	})
}

func TestCountingGoesOnWhileTheSwitchIsOff(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:1")
		s.agent("b", "cpus:1")
		s.framework("spark", "eng")
		s.run()
		s.patch("/v1/config", `{"publish_per_framework_metrics": false}`).is(200)
		s.decline("spark")
		for _, output := range []string{snapshot, "/metrics", "/metrics/yarn", "/vars", "/vars.json"} {
			s.get(output).is(200).omits("spark").shows("eng")
		}
		s.get("/v1/frameworks/spark/metrics").ok(`{"offers/declined": 2}`)
		s.patch("/v1/config", `{"publish_per_framework_metrics": true}`).is(200)
		s.get(snapshot).ok(`{"master/frameworks/spark/spark/offers/declined": 2}`)
		s.get("/metrics").shows("spark")
		s.get("/metrics/yarn").shows("spark")
	})
}

func TestSnapshotsAreWholeDuringBackToBackRuns(t *testing.T) {
	session(t, "", func(s *server) {
		s.unchecked(s.request("POST", "/v1/agents", many(2000, `{"resources": "cpus:1"}`))).is(201)
		s.framework("f", "eng")
		// A change of weight rescinds every offer, so each run has all the agents to offer.
		round := func() {
			s.unchecked(s.request("POST", "/v1/weights", `{"role": "eng", "weight": 2}`)).is(200)
			s.unchecked(s.request("POST", "/v1/allocator/run", "")).ok(`{"offers": 2000}`)
		}
		round()
		round()
		keys := read[object](s.get(snapshot))
		fetched := make(chan struct{})
		go func() {
			defer close(fetched)
			for range 100 {
				got := read[object](s.unchecked(s.request("GET", snapshot+"?timeout=100ms", "")).is(200))
				for key := range keys {
					if got[key] == nil {
						s.Errorf("a snapshot lacks %s", key)
					}
				}
			}
		}()
		for {
			select {
			case <-fetched:
				return
			default:
				round()
			}
		}
	})
}
