package handlers_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/allot/allot/api"
)

const machineCredentials = `{"credentials": [
	{"principal": "ops", "secret": "hush-ops", "access": "admin"},
	{"principal": "owner", "secret": "hush-owner", "access": "framework", "user": "owner"},
	{"principal": "other", "secret": "hush-other", "access": "framework", "user": "other", "manages": ["*"]},
	{"principal": "robot", "secret": "hush-robot", "access": "framework"},
	{"principal": "rack", "secret": "hush-rack", "access": "agent"},
	{"principal": "m", "secret": "hush-m", "access": "agent", "agent": "m"},
	{"principal": "n", "secret": "hush-n", "access": "agent", "agent": "n"}]}`

const privateTask = `{"id": "t", "resources": "cpus:1", "command": {"argv": ["private-word"], "cwd": "/private", "env": {"KEY": "private-value"}}}`

// inLab plays a test in which the task t of the principal owner is placed on the machine m, as which it then calls.
func inLab(t *testing.T, play func(s *server, m *machine)) {
	t.Helper()
	session(t, "", func(s *server) {
		s.setCredentials(machineCredentials)
		s.as = "m"
		m := s.machine("m", "cpus:2")
		s.do("POST", "/v1/frameworks", `{"id": "f", "name": "f", "mode": "tasks"}`, by("owner")).is(201)
		s.do("POST", tasks, privateTask, by("owner")).is(201)
		s.do("POST", "/v1/allocator/run", "", by("ops")).is(200)
		play(s, m)
	})
}

func TestOnlyAPersonRunsCommands(t *testing.T) {
	inLab(t, func(s *server, m *machine) {
		s.do("POST", "/v1/frameworks", `{"id": "r", "name": "r", "mode": "tasks"}`, by("robot")).is(201)
		s.do("POST", "/v1/frameworks/r/tasks", privateTask, by("robot")).fails(403, "forbidden", `"user"`)
		s.do("POST", tasks, command("u", "cpus:1", ""), by("ops")).fails(403, "forbidden", `"user"`)
		// The account is that of whoever submitted it, whatever becomes of the framework.
		s.do("PATCH", "/v1/frameworks/f", `{"user": "other"}`, by("ops")).is(200)
		if user := m.has("t").Launch.User; user != "owner" {
			t.Errorf("it would run as %q", user)
		}
		s.do("POST", tasks, command("u", "cpus:1", ""), by("owner")).fails(403, "forbidden", "one of your own")
	})
}

func TestOnlyItsMachineGetsACommandOrReportsOnIt(t *testing.T) {
	inLab(t, func(s *server, m *machine) {
		key := m.has("t").Key
		for _, who := range []string{"ops", "rack", "n", "owner"} {
			s.do("POST", m.path+"/work", `{"instance": "i"}`, by(who)).fails(403, "forbidden")
			s.do("PATCH", m.path, `{"instance": "i", "runner": {}}`, by(who)).fails(403, "forbidden")
		}
		s.do("POST", "/v1/agents", `{"id": "n", "resources": "cpus:1"}`, by("rack")).fails(403, "forbidden", "of its own")
		s.as = "n"
		s.machine("n", "cpus:1").call(0, api.AttemptReport{Key: key, State: api.TaskFinished})
		s.get(tasks + "/t").ok(`{"state": "TASK_STAGING"}`)
	})
}

func TestACommandIsShownOnlyToItsOwnerAndAdmins(t *testing.T) {
	inLab(t, func(s *server, m *machine) {
		key := m.has("t").Key
		s.as = "other"
		events := s.events("f")
		s.as = "m"
		m.call(0, api.AttemptReport{Key: key, State: api.TaskFailed, Message: "no private-word here"})
		seen := string(events.next().body)
		for _, path := range []string{tasks, tasks + "/t", tasks + "/t/outcome", "/v1/tasks", "/v1/tasks/search"} {
			for who, shown := range map[string]bool{"owner": true, "ops": true, "other": false, "m": false} {
				r := s.do("GET", path, "", by(who)).is(200)
				for _, secret := range []string{`["private-word"]`, "private-value", "no private-word here"} {
					r.expect(strings.Contains(string(r.body), secret) == shown, fmt.Sprintf("want %q shown to %s: %v", secret, who, shown))
				}
			}
		}
		for _, path := range []string{tasks + "/t/explain", "/state", "/tasks", "/metrics", "/v1/usage"} {
			seen += string(s.do("GET", path, "", by("other")).is(200).body)
		}
		s.do("GET", tasks+"/t/log", "", by("other")).fails(403, "forbidden")
		if seen += strings.Join(s.log.take("\n"), ""); strings.Contains(seen, "private") || !strings.Contains(seen, "TASK_FAILED") {
			t.Errorf("others and the log have:\n%s", seen)
		}
	})
}

// answer has the machine answer the one read that waits for it, after a second.
func (m *machine) answer(after time.Duration, part func(api.LogRead) string) {
	m.s.in(after, func() {
		if reads := m.call(0).work.Reads; len(reads) != 1 {
			m.s.Errorf("the reads are %+v, want one", reads)
		} else {
			m.s.post(m.path+"/log-reads/"+reads[0].ID, part(reads[0])).is(200)
		}
	})
}

func partOf(file string) func(api.LogRead) string {
	return func(read api.LogRead) string {
		data := file[read.Offset:min(len(file), int(read.Offset)+3)]
		return fmt.Sprintf(`{"offset": %d, "size": %d, "data": %q}`, read.Offset, len(file), base64.StdEncoding.EncodeToString([]byte(data)))
	}
}

func TestALogIsRelayed(t *testing.T) {
	inLab(t, func(s *server, m *machine) {
		m.call(0, api.AttemptReport{Key: m.has("t").Key, State: api.TaskRunning})
		log := func(query string) *reply { return s.do("GET", tasks+"/t/log"+query, "", by("owner")) }
		wantLog := func(r *reply, want string) { r.is(200).expect(string(r.body) == want, "want "+want) }

		// Without follow it ends at the size that it first saw.
		m.answer(time.Second, partOf("abcde"))
		m.answer(2*time.Second, partOf("abcdefghi"))
		wantLog(log("?offset=1").withHeader("Allot-Log-Offset", "1"), "bcdefg")

		log("").took(10*time.Second).fails(503, "unavailable", "has not answered")
		m.answer(time.Second, func(api.LogRead) string { return `{"error": "/private/allot-t.log is gone"}` })
		log("").fails(409, "conflict", "/private/allot-t.log")

		m.answer(time.Second, partOf("ab"))
		s.in(2*time.Second, func() { m.ends("t", api.TaskFinished, 0) })
		m.answer(3*time.Second, partOf("abcd"))
		wantLog(log("?follow=true").took(3*time.Second), "abcd")
		if text := strings.Join(s.log.take("\n"), ""); strings.Contains(text, "private") {
			t.Errorf("the server's log has:\n%s", text)
		}
	})
}
