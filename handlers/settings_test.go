package handlers_test

import (
	"testing"
	"time"
)

func TestAllocationInterval(t *testing.T) {
	// A ticking server also runs once at its start.
	for flags, want := range map[string]struct{ onChange, afterAMinute string }{
		"--allocation_interval=0":      {"0", "0"},
		"--allocation_interval=10secs": {"2", "8"},
	} {
		session(t, flags, func(s *server) {
			s.agent("a", "cpus:1")
			s.pass(0)
			s.get(snapshot).ok(`{"allocator/mesos/allocation_runs": ` + want.onChange + `}`)
			s.pass(time.Minute)
			s.get(snapshot).ok(`{"allocator/mesos/allocation_runs": ` + want.afterAMinute + `}`)
		})
	}
}

func TestExcludedResourcesDoNotCountTowardShares(t *testing.T) {
	for flags, want := range map[string]struct{ share, next string }{
		"": {"1", "g"},
		"--fair_sharing_excluded_resource_names=seats": {"0.1", "f"},
	} {
		session(t, flags, func(s *server) {
			s.agent("a", "cpus:10;seats:1")
			s.framework("f", "eng")
			s.launch("f", "t", "cpus:1;seats:1")
			s.framework("g", "ops")
			s.launch("g", "t", "cpus:2")
			s.get("/v1/roles/eng").ok(`{"dominant_share": ` + want.share + `}`)
			s.get(snapshot).ok(`{"allocator/mesos/roles/eng/shares/dominant": ` + want.share + `}`)
			s.run()
			s.offers(want.next).has(`{"offers": [{"resources": {"cpus": 7}}]}`)
		})
	}
}

func TestSettingsThatDecideWhatIsOffered(t *testing.T) {
	const gpu, small, remote = `"cpus:4;gpus:1"`, `"cpus:1;mem:64"`, `"cpus:4", "domain": {"region": "us", "zone": "z"}`
	for _, c := range []struct{ name, flags, resources, framework, offers string }{
		{"GPUs are filtered", "", gpu, "", "0"},
		{"GPUs go to the capable", "", gpu, `, "capabilities": ["GPU_RESOURCES"]`, "1"},
		{"the GPU filter is off", "--no-filter_gpu_resources", gpu, "", "1"},
		{"the server's region", "--domain=us/other", remote, "", "1"},
		{"another region", "--domain=eu/z", remote, "", "0"},
		{"another region goes to the aware", "--domain=eu/z", remote, `, "capabilities": ["REGION_AWARE"]`, "1"},
		{"below the default minimum", "", `"cpus:0.005;mem:31"`, "", "0"},
		{"below the minimum", "--min_allocatable_resources=cpus:2|cpus:1;mem:128", small, "", "0"},
		{"one alternative is met", "--min_allocatable_resources=cpus:2|mem:64", small, "", "1"},
		{"its own lower minimum", "--min_allocatable_resources=cpus:2", small, `, "min_allocatable_resources": {"cpus": 1}`, "1"},
		{"its own higher minimum", "", small, `, "min_allocatable_resources": [{"cpus": 2}, "mem:128"]`, "0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			session(t, c.flags, func(s *server) {
				s.post("/v1/agents", `{"resources": `+c.resources+`}`).is(201)
				s.post("/v1/frameworks", `{"name": "f"`+c.framework+`}`).is(201)
				s.run().has(`{"offers": ` + c.offers + `}`)
			})
		})
	}
}

func TestRequireAgentDomain(t *testing.T) {
	session(t, "--require_agent_domain --domain=eu/z", func(s *server) {
		s.post("/v1/agents", `{"resources": "cpus:1"}`).invalid("domain", "require_agent_domain")
		s.post("/v1/agents", `{"resources": "cpus:1", "domain": {"region": "eu", "zone": "z"}}`).is(201)
	})
}

func TestMaxCompletedFrameworks(t *testing.T) {
	session(t, "--max_completed_frameworks=2", func(s *server) {
		for _, id := range []string{"c", "a", "b"} {
			s.framework(id, "eng")
			s.delete("/v1/frameworks/" + id).is(204)
		}
		s.get("/v1/frameworks?completed=true").lists("frameworks", "a", "b")
	})
}

func TestMaxCompletedTasksPerFramework(t *testing.T) {
	session(t, "--max_completed_tasks_per_framework=1", func(s *server) {
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "count": 3, "resources": "cpus:1"}`).is(201)
		s.delete(tasks + "/t-2").is(204)
		s.delete(tasks + "/t-0").is(204)
		s.get(tasks).lists("tasks", "t-0", "t-1")
	})
}

func TestOfferTimeout(t *testing.T) {
	for flags, want := range map[string]struct{ expiry, later string }{
		"--offer_timeout=2mins": {`"2000-01-01T00:02:00Z"`, `[]`},
		"--offer_timeout=0":     {`null`, `[{"agent_id": "a"}]`},
	} {
		session(t, flags, func(s *server) {
			s.agent("a", "cpus:1")
			s.framework("f", "eng")
			s.run()
			s.pass(119 * time.Second)
			s.offers("f").has(`{"offers": [{"expires_at": ` + want.expiry + `}]}`)
			s.pass(time.Second)
			s.offers("f").has(`{"offers": ` + want.later + `}`)
		})
	}
}
