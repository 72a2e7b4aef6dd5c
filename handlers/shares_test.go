package handlers_test

import "testing"

func TestSharesSayWhoIsOverAndUnder(t *testing.T) {
	session(t, "", func(s *server) {
		s.get("/v1/shares").ok(`{"as_of": "2000-01-01T00:00:00Z", "total": 0, "roles": []}`)
		s.agent("a", "cpus:4")
		s.submitter("f", "eng/ml")
		s.submitter("g", "ops")
		s.post(tasks, `{"count": 4, "resources": "cpus:1"}`).is(201)
		s.run()
		s.post("/v1/frameworks/g/tasks", `{"count": 3, "resources": "cpus:1"}`).is(201)
		s.get("/v1/shares").ok(`{"total": 3, "roles": [
			{"role": "eng", "allocated": {"cpus": 4}, "due": {"cpus": 2}, "pending": {}, "dominant_share": 1, "past_share": 0},
			{"role": "eng/ml"},
			{"role": "ops", "allocated": {}, "due": {"cpus": 2}, "pending": {"cpus": 3}, "dominant_share": 0}]}`)
		s.get("/v1/shares?role=eng&limit=1").ok(`{"total": 2, "roles": [{"role": "eng"}]}`)
		s.get("/v1/shares?limit=10001").invalid("limit")
	})
}
