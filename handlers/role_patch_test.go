package handlers_test

import (
	"fmt"
	"testing"
)

func TestARoleIsChangedWholeOrNotAtAll(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:10;mem:98304")
		s.submitter("f", "eng")
		s.post("/v1/frameworks/f/tasks", `{"resources": "mem:96GB"}`).is(201)
		s.run()
		s.unchanged(func() {
			s.patch("/v1/roles/eng", `{"limits": "cpus:5", "weight": 0}`).invalid("weight")
			s.patch("/v1/roles/eng", `{"limits": "mem:64GB", "weight": 2}`).is(409).has(`{"forceable": true,
				"errors": [{"field": "limits.mem", "message": "the role \"eng\" already uses 96 GiB of memory, more than the limit of 64 GiB"}]}`)
			s.patch("/v1/roles/eng", `{"guarantees": "cpus:11"}`).is(409).has(`{"forceable": true, "errors": [{"field": "guarantees.cpus"}]}`)
			s.post("/v1/quotas", `[{"role": "a", "limits": "cpus:1"}, {"role": "b", "guarantees": "cpus:11"}]`).is(409).has(`{"errors": [{"field": "[1].guarantees.cpus"}]}`)
		})
		s.patch("/v1/roles/eng?force=true", `{"limits": "mem:64GB", "weight": 2}`).ok(`{"limits": {"mem": 65536}, "weight": 2}`)
		s.patch("/v1/roles/eng", `{"weight": 3}`).ok(`{"limits": {"mem": 65536}, "weight": 3}`)
		s.patch("/v1/roles/new", `{"limits": "cpus:5", "if_version": "unset"}`).ok(`{"role": "new", "weight": 1}`)
		s.patch("/v1/roles/new", `{"limits": "cpus:6", "if_version": "unset"}`).is(409)
	})
}

func TestAStaleChangeOfARoleIsRefused(t *testing.T) {
	for path, other := range map[string]string{"/v1/quotas": `"limits": "gpus:0"`, "/v1/weights": `"weight": 2`, "/v1/rules": `"max_time_limit_seconds": 60`} {
		session(t, "", func(s *server) {
			s.submitter("f", "eng")
			change := func() string {
				return fmt.Sprintf(`{"limits": "cpus:1", "if_version": %q}`, s.get("/v1/roles/eng").text("version"))
			}
			stale := change()
			s.post(path, `{"role": "eng", `+other+`}`).is(200)
			s.unchanged(func() { s.patch("/v1/roles/eng", stale).is(409).has(`{"errors": [{"field": "if_version"}]}`) })

			fresh := change()
			s.restart()
			version := s.patch("/v1/roles/eng", fresh).is(200).text("version")
			s.get("/v1/roles/eng").ok(fmt.Sprintf(`{"version": %q, "limits": {"cpus": 1}}`, version))
		})
	}
}
