package handlers_test

import (
	"fmt"
	"net/url"
	"slices"
	"testing"
)

func TestEveryListPages(t *testing.T) {
	session(t, "", func(s *server) {
		for _, field := range []string{"agents", "frameworks", "quotas", "weights", "roles", "tasks"} {
			s.get("/v1/" + field).ok(`{"` + field + `": [], "next": null}`)
		}
		for _, id := range []string{"f", "d", "b", "e"} {
			s.agent(id, "cpus:1")
			s.submitter(id, id)
			s.post("/v1/quotas", `{"role": "`+id+`", "limits": "cpus:9"}`).is(200)
			s.post("/v1/weights", `{"role": "`+id+`", "weight": 2}`).is(200)
			s.post(tasks, `{"id": "`+id+`", "resources": "cpus:9"}`).is(201)
		}
		for path, field := range map[string]string{
			"/v1/agents": "agents", "/v1/frameworks": "frameworks", "/v1/quotas": "quotas", "/v1/weights": "weights",
			"/v1/roles": "roles", "/v1/tasks": "tasks", tasks: "tasks",
		} {
			next := s.get(path+"?limit=2").lists(field, "b", "d").text("next")
			s.get(path+"?limit=2&after="+url.QueryEscape(next)).lists(field, "e", "f").has(`{"next": null}`)
			s.get(path+"?after=c").lists(field, "d", "e", "f")
		}
	})
}

func TestPagesKeepTasksThatShareAnID(t *testing.T) {
	session(t, "", func(s *server) {
		for _, id := range []string{"g", "f"} {
			s.submitter(id, "eng")
			s.post("/v1/frameworks/"+id+"/tasks", `{"id": "t", "resources": "cpus:1"}`).is(201)
		}
		next := s.get("/v1/tasks?limit=1").ok(`{"tasks": [{"framework_id": "f"}]}`).text("next")
		s.get("/v1/tasks?limit=1&after=" + url.QueryEscape(next)).ok(`{"tasks": [{"framework_id": "g"}], "next": null}`)
	})
}

func TestOffersPageByAge(t *testing.T) {
	session(t, "", func(s *server) {
		s.framework("f", "eng")
		for i := range 20 {
			s.agent(fmt.Sprint("a", i), "cpus:1")
			s.run()
		}
		all := s.offers("f")
		ids := all.ids("offers")
		all.expect(len(ids) == 20 && slices.IsSorted(ids), "want 20 offers in id order")
		next := s.get("/v1/frameworks/f/offers?limit=10").lists("offers", ids[:10]...).text("next")
		s.get("/v1/frameworks/f/offers?limit=10&after="+next).lists("offers", ids[10:]...).has(`{"next": null}`)
	})
}

func TestPageHasAThousandByDefault(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "t", "count": 1001, "resources": "cpus:1"}`).is(201)
		s.get(tasks+"?after="+s.get(tasks).text("next")).lists("tasks", "t-999")
	})
}
