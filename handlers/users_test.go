package handlers_test

import (
	"strings"
	"testing"
	"time"
)

func TestOnlyAnAdminGivesAnotherUser(t *testing.T) {
	lab(t, func(s *server) {
		s.get("/v1/frameworks/ann").ok(`{"user": "Ann", "principal": "ann"}`)
		s.unchanged(func() {
			for _, user := range []string{`"Bob"`, `""`} {
				s.do("POST", "/v1/frameworks", `{"name": "g", "roles": ["eng"], "user": `+user+`}`, by("ann")).fails(403, "forbidden", "admin")
				s.do("PATCH", "/v1/frameworks/ann", `{"user": `+user+`}`, by("ann")).fails(403, "forbidden", "admin")
			}
			s.do("POST", "/v1/frameworks", `{"name": "g", "roles": ["eng"], "user": "Ann"}`, by("ci")).is(403)
			s.do("PATCH", "/v1/frameworks/ann", `{"user": "Ann"}`, by("ann")).is(200)
			s.do("PATCH", "/v1/frameworks/ann", `{"user": "a\nb"}`, by("ops")).invalid("user", "control character")
		})
		s.do("POST", "/v1/frameworks", `{"name": "g", "roles": ["eng"]}`, by("ci")).created(`{"user": null}`)
		s.do("POST", "/v1/frameworks", `{"name": "g", "user": "Bob"}`, by("ops")).created(`{"user": "Bob"}`)
		s.do("PATCH", "/v1/frameworks/ann", `{"user": "Cy"}`, by("ops")).ok(`{"user": "Cy"}`)
		s.get(annsTasks + "/t").ok(`{"user": "Cy"}`)
		s.do("PATCH", "/v1/frameworks/ann", `{"user": "Ann"}`, by("ann")).is(403)
	})
}

func TestAFrameworkFromBeforeUsersRegistersAgain(t *testing.T) {
	secured(t, func(s *server) {
		s.setCredentials(strings.Replace(credentials, `"hush-etl",`, `"hush-etl", "user": "Eve",`, 1))
		s.as = "etl"
		s.post("/v1/frameworks", frameworkF).ok(`{"user": null}`)
		s.patch("/v1/frameworks/f", `{"user": "Eve", "roles": ["eng", "eng/ml"]}`).ok(`{"user": "Eve"}`)
		s.post("/v1/frameworks", frameworkF).ok(`{"user": "Eve"}`)
		s.post("/v1/frameworks", strings.Replace(frameworkF, `["eng"]`, `["eng", "eng/ml"]`, 1)).ok(`{"user": "Eve"}`)
		s.do("POST", "/v1/frameworks", strings.Replace(frameworkF, "{", `{"user": "Bob", `, 1), by("ops")).is(409)
	})
}

func TestListsAndReportsByUserAndModel(t *testing.T) {
	session(t, "", func(s *server) {
		s.post("/v1/agents", `{"id": "a", "resources": "cpus:8;gpus:2", "attributes": {"gpu_model": "Tesla T4, rev. 2"}}`).is(201)
		s.post("/v1/frameworks", `{"id": "f", "name": "f", "mode": "tasks", "user": "=Lee, Ann"}`).is(201)
		s.submitter("g", "*")
		s.post(tasks, `{"id": "t", "count": 4, "resources": "gpus:1"}`).is(201)
		s.post("/v1/frameworks/g/tasks", `{"tasks": [{"id": "u", "resources": "cpus:1"}, {"id": "v", "resources": "cpus:9"}]}`).is(201)
		s.run()
		s.pass(10 * time.Second)
		s.restart()

		const user, model = "user=%3DLee,+Ann", "gpu_model=Tesla+T4,+rev.+2"
		s.get("/v1/tasks?"+user).lists("tasks", "t-0", "t-1", "t-2", "t-3")
		s.get("/v1/queue").ok(`{"total": 3}`)
		s.get("/v1/queue?limit=1&" + user).ok(`{"total": 2, "tasks": [{"id": "t-2", "user": "=Lee, Ann"}]}`)
		for _, report := range []string{"/v1/usage", "/v1/usage/history"} {
			const anns = `{"key": {"user": "=Lee, Ann", "gpu_model": "Tesla T4, rev. 2"}}`
			grouped := report + "?group_by=user,gpu_model"
			s.get(grouped).ok(`{"groups": [{"key": {"user": "", "gpu_model": ""}}, ` + anns + `]}`)
			s.get(grouped + "&" + user).ok(`{"groups": [` + anns + `]}`)
			s.get(grouped + "&" + model).ok(`{"groups": [` + anns + `]}`)
			csv := s.get(grouped + "&format=csv")
			csv.expect(strings.Contains(string(csv.body), `"'=Lee, Ann","Tesla T4, rev. 2"`), "want the user as text")
		}
		s.get("/v1/usage/history?" + model).ok(`{"groups": [{"resource_seconds": {"gpus": 20}}]}`)
	})
}
