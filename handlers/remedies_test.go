package handlers_test

import "testing"

// The store names each remedy as a value. Allot's routes and Mesos's have their own words for it.
func TestRemediesAreWordedForTheRoute(t *testing.T) {
	session(t, "", func(s *server) {
		s.post("/v1/agents", `{"id": "a", "resources": "cpus:4"}`).is(201)
		s.post("/v1/agents", `{"id": "a", "resources": "cpus:5"}`).
			fails(409, "conflict", `the agent "a" is already registered with other content; change it with PATCH, or delete it first`)
		s.post("/v1/frameworks", `{"id": "o", "name": "one"}`).is(201)
		s.post("/v1/frameworks", `{"id": "o", "name": "other"}`).
			fails(409, "conflict", `the framework "o" is already registered with other content; change it with PATCH, or delete it first`)
		s.post("/v1/frameworks/o/tasks", `{"resources": "cpus:1"}`).
			fails(409, "conflict", `the framework "o" launches tasks by accepting offers; to submit them instead, PATCH it with {"mode": "tasks"}`)
		s.delete("/v1/frameworks/o").is(204)

		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "resources": "cpus:2"}`).is(201)
		s.run()
		const overCapacity = "guarantees would add up to 9 cpus, but the cluster has 4; add agents first, or add "
		const overLimit = `the role "eng" already uses 2 cpus, more than the limit of 1; end some tasks, or add `
		s.post("/v1/quotas", `{"role": "eng", "guarantees": "cpus:9"}`).fails(409, "over_capacity", overCapacity+"?force=true")
		s.post("/v1/quotas", `{"role": "eng", "limits": "cpus:1"}`).fails(409, "conflict", overLimit+"?force=true, which ends none")
		s.post("/quota", `{"role": "eng", "guarantee": "cpus:9"}`).is(409).shows(overCapacity + `"force": true`)
		s.post("/quota", `{"role": "eng", "guarantee": "cpus:1"}`).is(400).shows(overLimit + `"force": true, which ends none`)
	})
}
