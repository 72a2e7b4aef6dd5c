package shipping

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/allot/allot/api"
)

// private is in all that only its owner may see.
const private = "for-the-owner-alone"

func (c *cluster) hides(where, text string) {
	c.t.Helper()
	if strings.Contains(text, private) {
		c.t.Errorf("%s shows what is private:\n%s", where, text)
	}
}

func TestJobsNeitherWriteNorRelayAnotherUsersFile(t *testing.T) {
	needRoot(t)
	c := newCluster(t)
	// Alice could write to the open one herself, so only the check of its owner refuses it.
	c.bob.output("", `echo `+private+` | tee closed >open; chmod 600 closed; chmod 666 open`)
	c.alice.output("", `ln -s closed to-closed; ln -s open to-open; ln open hard`)
	for output, cause := range map[string]string{
		"closed": "permission denied", "to-closed": "permission denied",
		"open": "belongs to another account", "to-open": "belongs to another account", "hard": "belongs to another account",
	} {
		id := c.alice.submit("--output "+output, "echo written")
		c.alice.failsWith(id, cause)
		c.hides("the log in "+output, c.alice.allot("logs", id).exits(1).output())

		swapped := c.alice.submit("--output log-{id}", `ln -sf `+output+` "log-$ALLOT_TASK_ID"`)
		c.awaitTask(swapped, "TASK_FINISHED 0")
		c.hides("a log that has become "+output, c.alice.allot("logs", swapped).exits(1, cause).output())
	}
	equal(t, "Bob's files", read(c.shared, "closed")+read(c.shared, "open"), private+"\n"+private+"\n")
}

// open returns once the reply has begun.
func (c *cluster) open(secret, method, path, body string) io.ReadCloser {
	request := must(http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+secret)
	reply, err := c.web.Do(request)
	check(c.t, err)
	return reply.Body
}

func textOf(body io.ReadCloser) string {
	defer func() { _ = body.Close() }()
	return string(must(io.ReadAll(body)))
}

// readAllRoutes returns what a principal gets from each path of the API, less the stream of events.
func (c *cluster) readAllRoutes(secret string, task api.Task) map[string]string {
	fill := strings.NewReplacer("agents/{id}", "agents/"+task.AgentID, "{id}", task.FrameworkID, "{task}", task.ID, "{role}", task.Role)
	replies := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)^  (/.*):$`).FindAllStringSubmatch(read(repository, "openapi.yaml"), -1) {
		if path := fill.Replace(match[1]); !strings.HasSuffix(path, "/events") {
			replies[path] = textOf(c.open(secret, http.MethodGet, path, ""))
		}
	}
	for _, call := range []string{"GET_STATE", "GET_TASKS", "GET_FRAMEWORKS"} {
		replies[call] = textOf(c.open(secret, http.MethodPost, "/api/v1", `{"type": "`+call+`"}`))
	}
	replies["work"] = textOf(c.open(secret, http.MethodPost, fill.Replace("/v1/agents/{id}/work"), `{"instance": "`+read(c.boxes[0].work, "instance")+`"}`))
	return replies
}

func TestJobsAreHiddenFromOtherUsers(t *testing.T) {
	c := newCluster(t, "--log_level=debug")
	framework := c.task(c.alice.submit("", "true")).FrameworkID
	events := c.open(c.bob.secret, http.MethodGet, "/v1/frameworks/"+framework+"/events", "")
	flags := "--host box-0 --env SECRET=" + private + " --output " + private + "-{id}"
	running, failed := c.alice.submit(flags, "echo "+private+"; exec sleep 100"), c.alice.submitProgram(flags, private)
	c.awaitLines(private+"-"+running, 1)
	c.alice.failsWith(failed, private)
	c.awaitTask(running, "TASK_RUNNING")
	c.alice.allot("logs", running).exits(0, private)
	(&person{c, c.adminSecret}).allot("logs", running).exits(0, private)
	// The third stays on its way to the machine, so the server has it ready to hand out.
	c.boxes[0].kill()
	staged := c.alice.submit(flags, "true")
	c.awaitTask(staged, "TASK_STAGING")

	for _, id := range []string{running, failed, staged} {
		task := c.task(id)
		if own := textOf(c.open(c.alice.secret, http.MethodGet, "/v1/frameworks/"+framework+"/tasks/"+id, "")); !strings.Contains(own, private) {
			t.Errorf("the owner sees only %s", own)
		}
		for who, secret := range map[string]string{"Bob": c.bob.secret, "another machine": c.boxes[1].secret} {
			for route, reply := range c.readAllRoutes(secret, task) {
				c.hides(route+" for "+who, reply)
			}
		}
		c.bob.allot("logs", id).exits(1, "only the owner")
		c.hides("allot why", c.bob.allot("why", id).exits(0).output())
	}
	c.hides("allot wait", c.bob.allot("wait", failed).exits(126).output())
	equal(t, "the mode of the log", must(os.Stat(filepath.Join(c.shared, private+"-"+running))).Mode(), 0o600)
	c.server.signal(syscall.SIGTERM).exits(0)
	c.hides("the stream of events", textOf(events))
	c.hides("the server's log", c.server.output())
	c.hides("the agent's log", c.boxes[0].agent.output())
}
