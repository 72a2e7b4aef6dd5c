package server

import (
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/allot/allot/store"
)

func TestTheLogHasWhatHappensUnasked(t *testing.T) {
	t.Parallel()
	p := startProcess(t, "--preemption_grace=0")
	p.do("POST /v1/agents", `[{"id": "quiet", "resources": "seats:1", "heartbeat_timeout_seconds": 0.01}, {"id": "a", "resources": "cpus:2"}]`)
	p.do("POST /v1/frameworks", `{"id": "f", "name": "f", "mode": "tasks", "roles": ["eng", "ops"]}`)
	p.do("POST /v1/frameworks/f/tasks", `{"id": "leased", "role": "eng", "resources": "cpus:9", "lease_seconds": 0.01}`)
	p.do("POST /v1/frameworks/f/tasks?wait=1m", `{"id": "timed", "role": "eng", "resources": "cpus:1", "time_limit_seconds": 0.01}`)
	p.do("POST /v1/frameworks/f/tasks?wait=1m", `{"id": "lent", "role": "eng", "resources": "cpus:2", "preemptible": true}`)
	p.do("POST /v1/quotas", `{"role": "ops", "guarantees": "cpus:2"}`)
	p.do("POST /v1/frameworks/f/tasks", `{"role": "ops", "resources": "cpus:2"}`)
	mentions(t, p.log.await(t, "missed its heartbeats"), `"warn"`, `"agent":"quiet"`)
	p.do("POST /v1/agents/quiet/heartbeat", "")
	mentions(t, p.log.await(t, "reachable again"), `"agent":"quiet"`)
	mentions(t, p.log.await(t, "lease ran out"), `"warn"`, `"framework":"f"`, `"task":"leased"`)
	mentions(t, p.log.await(t, "at its time limit"), `"task":"timed"`, `"agent":"a"`)
	mentions(t, p.log.await(t, "by eviction"), `"task":"lent"`, `"role":"eng"`)
}

func TestALineCountsThoseThatWereLeftOut(t *testing.T) {
	var out strings.Builder
	logIncident(zerolog.New(&out), store.Incident{Task: &store.Task{Reason: store.ReasonLeaseExpired}, More: 7})
	mentions(t, out.String(), `"more":7`)
}
