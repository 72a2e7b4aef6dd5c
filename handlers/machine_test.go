package handlers_test

import (
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/api"
)

// machine plays the part of "allot agent", on a server without credentials. Its heartbeat timeout is a minute.
type machine struct {
	s        *server
	id, path string
	work     api.Work
}

func (s *server) machine(id, resources string) *machine {
	s.Helper()
	m := &machine{s: s, id: id, path: "/v1/agents/" + id}
	s.post("/v1/agents", fmt.Sprintf(`{"id": %q, "resources": %q, "heartbeat_timeout_seconds": 60, "instance": "i"}`, id, resources)).is(201)
	s.patch(m.path, `{"instance": "i", "runner": {"insecure": true}}`).ok(`{"clearing": true}`)
	return m.settle()
}

// call reports with what the machine has seen, and keeps the reply.
func (m *machine) call(strays int, attempts ...api.AttemptReport) *machine {
	m.s.Helper()
	body, err := json.Marshal(api.WorkReport{Instance: "i", Seen: m.work.Version, Strays: strays, Attempts: attempts})
	must(m.s.T, err)
	m.work = read[api.Work](m.s.do(http.MethodPost, m.path+"/work", string(body)).is(200))
	return m
}

// settle sees the work, and says that nothing else runs.
func (m *machine) settle() *machine {
	m.s.Helper()
	return m.call(0).call(0)
}

// has returns the assignment of a task, which must be on the machine.
func (m *machine) has(task string) api.Assignment {
	m.s.Helper()
	for _, as := range m.call(0).work.Assignments {
		if as.TaskID == task {
			return as
		}
	}
	m.s.Fatalf("%s has no task %q in %+v", m.id, task, m.work)
	return api.Assignment{}
}

func (m *machine) ends(task string, state api.TaskState, code int) {
	m.s.Helper()
	m.call(0, api.AttemptReport{Key: m.has(task).Key, State: state, ExitCode: &code})
}

// command is the body of a task that runs "true", with more fields.
func command(id, resources, more string) string {
	return fmt.Sprintf(`{"id": %q, "resources": %q, "command": {"argv": ["true"]}%s}`, id, resources, more)
}

func (s *server) reasonOf(task string) string {
	s.Helper()
	return read[api.Explanation](s.get(tasks + "/" + task + "/explain").is(200)).Reasons[0].Code
}
