package handlers_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/allot/allot/api"
)

// hinder registers an idle agent that the given reasons rule out, for a task in eng and for a framework that wants no GPUs.
func (s *server) hinder(id string, reasons []string) {
	resources, rack := "cpus:4", "r1"
	if slices.Contains(reasons, "reserved_for_other_role") {
		resources = "cpus(other):4"
	}
	if slices.Contains(reasons, "gpu_filter") {
		resources += ";gpus:1"
	}
	if slices.Contains(reasons, "constraint") {
		rack = "r2"
	}
	s.post("/v1/agents", fmt.Sprintf(`{"id": %q, "resources": %q, "attributes": {"rack": %q}}`, id, resources, rack)).is(201)
	s.patch("/v1/agents/"+id, fmt.Sprintf(`{"active": %t}`, !slices.Contains(reasons, "inactive"))).is(200)
	if slices.Contains(reasons, "maintenance") {
		s.do("PUT", "/v1/agents/"+id+"/maintenance", `{"start": "2000-01-01T00:00:00Z"}`).is(200)
	}
}

func TestTheFirstReasonIsOneWhoseRemovalWouldHelp(t *testing.T) {
	const inRack = `"constraints": [{"attribute": "rack", "op": "in", "values": ["r1"]}]`
	common := []string{"constraint", "inactive", "maintenance", "reserved_for_other_role"}
	for path, all := range map[string][]string{tasks + "/t/explain": common, "/v1/frameworks/g/explain": append(common, "gpu_filter")} {
		session(t, "", func(s *server) {
			s.submitter("f", "eng")
			s.post(tasks, `{"id": "t", "resources": "cpus:1", `+inRack+`}`).is(201)
			s.post("/v1/frameworks", `{"id": "g", "name": "g", "roles": ["eng", "web"], `+inRack+`}`).is(201)
			for i := range all {
				for j := range i {
					for _, alone := range all {
						s.hinder("a", []string{all[i], all[j]})
						s.hinder("b", []string{alone})
						reasons := read[api.Explanation](s.get(path).is(200)).Reasons
						if reasons[0].Code != alone || len(reasons) > 3 {
							t.Errorf("%s, where one agent has %s and %s, and the other only %s: %+v", path, all[i], all[j], alone, reasons)
						}
						s.delete("/v1/agents/a").is(204)
						s.delete("/v1/agents/b").is(204)
					}
				}
			}
		})
	}
}

func TestTheGPUFilterIsNamedOnceAndBeforeMaintenance(t *testing.T) {
	session(t, "", func(s *server) {
		s.hinder("a", []string{"gpu_filter", "maintenance"})
		s.hinder("b", []string{"gpu_filter"})
		s.framework("g", "eng", "web")
		s.get("/v1/frameworks/g/explain").ok(`{"reasons": [{"code": "gpu_filter", "agents": 2}]}`)
	})
}

func TestTheRoleThatIsNearestToAnOfferDecidesAndReasonsAreSaidOnce(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus(r2):4")
		s.patch("/v1/agents/a", `{"active": false}`).is(200)
		s.agent("b", "cpus(web):4")
		s.do("PUT", "/v1/agents/b/maintenance", `{"start": "2000-01-01T00:00:00Z"}`).is(200)
		s.framework("g", "r1", "r2", "r3")
		if first := read[api.Explanation](s.get("/v1/frameworks/g/explain").is(200)).Reasons[0]; first.Code != "inactive" || first.Role != "r2" {
			t.Errorf("the first reason is %+v, want the drain, which alone keeps r2 from its reservation", first)
		}
		s.delete("/v1/agents/a").is(204)
		s.delete("/v1/agents/b/maintenance").is(204)
		s.get("/v1/frameworks/g/explain").ok(`{"reasons": [{"code": "reserved_for_other_role", "agents": 1}]}`)
	})
}

func TestALimitComesBeforeAFullClusterForOffersToo(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:4")
		s.submitter("f", "eng")
		s.post(tasks, `{"resources": "cpus:4"}`).is(201)
		s.run()
		s.framework("g", "web")
		s.get("/v1/frameworks/g/explain").ok(`{"reasons": [{"code": "cluster_full"}]}`)
		s.post("/v1/quotas", `{"role": "web", "limits": "cpus:0"}`).is(200)
		s.get("/v1/frameworks/g/explain").ok(`{"reasons": [{"code": "quota_limit"}]}`)
	})
}
