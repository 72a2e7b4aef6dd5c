package handlers_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/allot/allot/api"
)

func TestSearchFindsPartsOfWordsAndWholePairs(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("node-1", "cpus:1")
		s.submitter("f", "eng")
		s.post(tasks, `{"tasks": [
			{"id": "t-1", "resources": "cpus:1", "labels": {"model": "A10"}},
			{"id": "t-10", "resources": "cpus:1", "labels": {"model": "A100"}, "name": "Big run"},
			{"id": "u:2", "resources": "cpus:1", "labels": {"model": "Tesla T4", "url": "http://x"}}]}`).is(201)
		s.run()
		s.delete(tasks + "/u:2").is(204)
		for text, want := range map[string]string{
			``: "u:2 t-10 t-1", `t-1`: "t-1 t-10", `id:t-1`: "t-1", `a10`: "t-10 t-1", `model:a10`: "t-1", `model:A1`: "", `model`: "u:2 t-10 t-1",
			`model:"Tesla T4"`: "u:2", `"model:tesla t4`: "u:2", `big  RUN`: "t-10", `"run big"`: "", `agent:node-1`: "t-1", `agent:node`: "",
			`u:2`: "u:2", `http://x`: "u:2", `tp://`: "u:2", `url:http://x role:eng`: "u:2", `""`: "u:2 t-10 t-1",
		} {
			ids := strings.Fields(want)
			s.get("/v1/tasks/search?q="+url.QueryEscape(text)).ok(fmt.Sprintf(`{"total": %d}`, len(ids))).lists("tasks", ids...)
		}
		s.get("/v1/tasks/search?q=t&active=true&offset=1&limit=5").ok(`{"total": 2}`).lists("tasks", "t-1")
		s.get("/v1/tasks/search?offset=9").ok(`{"total": 3, "tasks": []}`)
		s.get("/v1/queue?q=A100").ok(`{"total": 1}`).lists("tasks", "t-10")
		s.get("/v1/tasks/search?q="+strings.Repeat("a+", 17)).invalid("q", "16 words")
		s.get("/v1/tasks/search?framework=g").fails(404, "not_found")
	})
}

func TestQueueRowsKeepGangsApartAndOutlastTheirTasks(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "eng")
		s.post(tasks, `{"id": "one", "count": 3, "resources": "gpus:1"}`).is(201)
		s.post(tasks, `{"id": "pair", "count": 2, "gang": true, "resources": "gpus:1"}`).is(201)
		s.post(tasks, `{"id": "twin", "count": 2, "gang": true, "resources": "gpus:1"}`).is(201)
		s.pass(1e9)
		s.post(tasks, `{"id": "urgent", "resources": "gpus:2", "priority": 1}`).is(201)
		s.get("/v1/queue/rows").ok(`{"total": 4, "tasks": 8, "rows": [{"first": {"id": "urgent"}, "position": 1},
			{"tasks": 3, "first": {"id": "one-0"}}, {"tasks": 2, "first": {"id": "pair-0"}}, {"tasks": 2, "first": {"id": "twin-0"}}]}`)
		s.get("/v1/queue/rows?order=waited&offset=3").ok(`{"total": 4, "rows": [{"first": {"id": "urgent"}}]}`)
		s.get("/v1/queue/rows?order=size").invalid("order", "start or waited")

		found := s.get("/v1/queue/rows?q=one-2").ok(`{"tasks": 1, "rows": [{"first": {"id": "one-2"}}]}`)
		s.delete(tasks + "/one-2").is(204)
		s.get("/v1/queue?row="+read[api.QueueRows](found).Rows[0].ID).lists("tasks", "one-0", "one-1")
		s.get("/v1/queue?row=gone").ok(`{"total": 0}`)
	})
}
