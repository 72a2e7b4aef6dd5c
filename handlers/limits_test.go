package handlers_test

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allot/allot/handlers"
)

// numbered joins n members, in which # stands for the index.
func numbered(n int, member string) string {
	members := make([]string, n)
	for i := range members {
		members[i] = strings.ReplaceAll(member, "#", fmt.Sprint(i))
	}
	return strings.Join(members, ",")
}

func TestTenThousandFitInOneBody(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "eng")
		pairs := numbered(10, `"key#": "value#"`)
		agents := numbered(10_000, `{"id": "a#", "resources": {"cpus": 64, "mem": "256GB", "ports": "[31000-32000]"}, "attributes": {`+pairs+`}}`)
		s.unchecked(s.request("POST", "/v1/agents", "["+agents+"]")).is(201)
		list := numbered(10_000, `{"id": "t#", "resources": "cpus:1", "labels": {`+pairs+`}, "constraints": [{"attribute": "key1", "op": "matches", "values": ["v.*"]}]}`)
		s.unchecked(s.request("POST", tasks, `{"tasks": [`+list+`]}`)).is(201)
		s.get(snapshot).ok(`{"master/slaves_active": 10000, "allot/tasks/pending": 10000}`)
	})
}

func TestInputPastEachLimit(t *testing.T) {
	long := func(n int) string { return strings.Repeat("x", n) }
	task := func(fields string) string { return `{"resources": "cpus:1", ` + fields + `}` }
	agent := func(resources string) string { return `{"resources": {` + resources + `}}` }
	rule := func(op, values string) string {
		return task(`"constraints": [{"attribute": "a", "op": "` + op + `", "values": ` + values + `}]`)
	}
	refusing(t, func(s *server) {
		for _, c := range []struct{ target, body, limit string }{
			{"/api/v1", `{"ignored": ` + strings.Repeat("[", 32) + strings.Repeat("]", 32) + `}`, "32 levels"},
			{"/v1/agents", many(100_001, "{}"), "100000 members"},
			{"/v1/agents", `{"reserved": {` + numbered(100_001, `"r#": {}`) + `}}`, "100000 members"},
			{"/v1/agents", agent(`"names": ` + many(1_000_000, `""`)), "100000 members"},
			{"/v1/agents", many(41, many(100_000, "0")), "4000000 names, values"},
			{"/v1/agents", agent(`"ports": "[` + strings.Repeat("1-2,", 1<<20) + `1-2]"`), "1 MiB"},
			{"/v1/agents", agent(`"ports": "[` + numbered(10_001, "1#0-1#1") + `]"`), "10000 ranges"},
			{"/v1/agents", agent(`"names": [` + numbered(10_001, `"n#"`) + `]`), "10000 ranges or set members"},
			{"/v1/agents", agent(`"names": ["` + long(256) + `"]`), "255 bytes"},
			{"/v1/agents", agent(numbered(257, `"r#": 1`)), "256 resources"},
			{"/v1/agents", agent(`"` + long(129) + `": 1`), "128"},
			{"/v1/agents", "[" + numbered(1025, agent(`"r#": 1`)) + "]", "1024 different custom"},
			{"/v1/quotas?force=true", "[" + numbered(1025, `{"role": "r#", "guarantees": {"r#": 1}}`) + "]", "1024 different custom"},
			{"/v1/agents", agent(`"gpus": 1025`), "1024"},
			{"/v1/agents", agent(`"cpus": 2e12`), "1099511627776"},
			{"/v1/agents", task(`"hostname": "` + long(256) + `"`), "255"},
			{"/v1/weights", `{"role": "` + strings.Repeat("a/", 32) + `a", "weight": 1}`, "32 levels"},
			{"/v1/weights", `{"role": "` + long(1025) + `", "weight": 1}`, "1024 bytes"},
			{"/v1/frameworks", `{"name": "` + long(256) + `"}`, "255"},
			{"/v1/frameworks", `{"name": "g", "roles": [` + numbered(10_001, `"r#"`) + `]}`, "10000 roles"},
			{"/v1/frameworks", `{"name": "g", "min_allocatable_resources": "` + strings.Repeat("cpus:1|", 64) + `cpus:1"}`, "64 alternatives"},
			{tasks, task(`"labels": {` + numbered(129, `"k#": ""`) + `}`), "128 entries"},
			{tasks, task(`"labels": {"k": "` + long(4097) + `"}`), "4096"},
			{tasks, task(`"count": 100001`), "100000"},
			{tasks, task(`"count": 10001, "gang": true`), "10000"},
			{tasks, task(`"count": 100000, "labels": {"k": "` + long(1000) + `"}`), "64 MiB"},
			{tasks, rule("in", many(10_001, `"v"`)), "10000 values"},
			{tasks, rule("matches", `["`+long(1025)+`"]`), "1024 bytes"},
			{tasks, rule("matches", `["a{999}b{999}c{999}"]`), "2000 instructions"},
		} {
			var before, after runtime.MemStats
			request := s.request("POST", c.target, c.body)
			runtime.ReadMemStats(&before)
			r := s.unchecked(request)
			runtime.ReadMemStats(&after)
			r.call += fmt.Sprintf(" %.80s", c.body)
			r.is(400).expect(strings.Contains(string(r.body), c.limit), "want it to name "+c.limit)
			spent := after.TotalAlloc - before.TotalAlloc
			r.expect(spent < uint64(8*len(c.body)+16<<20), fmt.Sprintf("it allocated %d bytes for a body of %d", spent, len(c.body)))
		}
	})
}

// limited plays a test with lower limits, and the framework f.
func limited(t *testing.T, limits handlers.Lowered, play func(s *server)) {
	t.Helper()
	session(t, "", func(s *server) {
		s.parts.Lower(limits)
		s.restart()
		s.submitter("f", "eng")
		play(s)
	})
}

func TestOpenWaitsAndStreamsAreBounded(t *testing.T) {
	limited(t, handlers.Lowered{Waits: 1, Streams: 1}, func(s *server) {
		s.in(0, func() { s.get("/v1/frameworks/f/offers?wait=1m").is(200) })
		s.pass(time.Second)
		s.unchanged(func() {
			s.post(tasks+"?wait=1s", `{"resources": "cpus:1"}`).fails(429, "rate_limited", "1 open waits").withHeader("Retry-After", "1")
		})
		s.get("/v1/frameworks/f/offers").is(200)
		s.pass(time.Minute)
		s.post(tasks+"?wait=1s", `{"resources": "cpus:1"}`).is(201)

		events := s.events("f")
		s.get("/v1/frameworks/f/events").fails(429, "rate_limited", "1 open event streams")
		s.delete("/v1/frameworks/f").is(204)
		events.hasEnded()
		s.framework("g", "eng")
		s.events("g")
	})
}

func TestLargeBodiesShareABudget(t *testing.T) {
	limited(t, handlers.Lowered{BodyBytes: 1 << 20}, func(s *server) {
		const small = `{"resources": "cpus:1"}`
		large := small + strings.Repeat(" ", 1<<20)
		body, sender := io.Pipe()
		slow := s.request("POST", tasks+"?wait=1m", "")
		slow.Body, slow.ContentLength = body, 30<<20
		go func() { s.unchecked(slow).is(201) }()
		synctest.Wait()
		// What has only been announced takes no room.
		s.post(tasks, large).is(201)

		_, err := io.WriteString(sender, large)
		must(s.T, err)
		synctest.Wait()
		s.unchanged(func() { s.post(tasks, large).fails(429, "rate_limited", "1048576 bytes") })
		s.post(tasks, small).is(201)

		// Nor does a body whose request has gone on to wait.
		must(s.T, sender.Close())
		synctest.Wait()
		s.post(tasks, large).is(201)
	})
}
