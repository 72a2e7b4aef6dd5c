package shipping

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/allot/allot/api"
)

// person has a role of the same name, and works in the shared folder.
type person struct {
	c      *cluster
	secret string
}

func (c *cluster) addPerson(name string) *person {
	return &person{c, c.secretFor(name, "--role", name)}
}

func (p *person) allot(args ...string) *process {
	env := append(p.c.login(p.c.url, p.secret), "PATH=/usr/bin:/bin")
	return start(p.c.t, env, "env", append([]string{"-C", p.c.shared, installed(p.c.t)}, args...)...)
}

// submit queues a line of bash, and returns its id.
func (p *person) submit(flags, line string) string {
	p.c.t.Helper()
	return p.submitProgram(flags, "bash", "-c", line)
}

func (p *person) submitProgram(flags string, argv ...string) string {
	p.c.t.Helper()
	return p.allot(slices.Concat([]string{"submit"}, strings.Fields(flags), []string{"--"}, argv)...).exits(0).await(`(?m)^(\w+)\n`)
}

// output runs a line of bash that must succeed, and returns its log.
func (p *person) output(flags, line string) string {
	p.c.t.Helper()
	id := p.submit(flags, line)
	p.allot("wait", id).exits(0)
	return p.allot("logs", id).exits(0).output()
}

// eventually returns once look gives what is wanted.
func eventually[T comparable](t *testing.T, what string, want T, look func() T) {
	t.Helper()
	for deadline, poll := time.Now().Add(patience), time.Tick(20*time.Millisecond); ; <-poll {
		got := look()
		if got == want {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s: got %v, want %v", what, got, want)
		}
	}
}

func (c *cluster) task(id string) api.Task {
	c.t.Helper()
	tasks, err := c.admin.TasksWithID(c.t.Context(), id)
	if err != nil || len(tasks) != 1 {
		c.t.Fatalf("there are %d tasks with the id %s (%v)", len(tasks), id, err)
	}
	return tasks[0]
}

// awaitTask takes a state, with any reason and exit code, as in "TASK_KILLED time_limit 137".
func (c *cluster) awaitTask(id, want string) api.Task {
	c.t.Helper()
	var task api.Task
	eventually(c.t, "the task "+id, want, func() string {
		task = c.task(id)
		got := strings.TrimSpace(string(task.State) + " " + task.Reason)
		if task.ExitCode != nil {
			got += " " + strconv.Itoa(*task.ExitCode)
		}
		if task.State.Ended() && got != want {
			c.t.Fatalf("the task %s has ended as %s (%s), want %s", id, got, task.Message, want)
		}
		return got
	})
	return task
}

// setTimeout changes how long the server waits for a heartbeat. The agent keeps the pace that it started with.
func (c *cluster) setTimeout(b *box, seconds api.Seconds) {
	must(c.admin.UpdateAgent(c.t.Context(), b.name, api.AgentPatch{HeartbeatTimeout: &seconds}))
}

// gate keeps commands waiting at "flock -s PATH true" until it is opened.
func (c *cluster) gate(path string) (open func()) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.shared, path)
	}
	file := must(os.Create(path))
	check(c.t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	c.t.Cleanup(func() { _ = file.Close() })
	return func() { check(c.t, syscall.Flock(int(file.Fd()), syscall.LOCK_UN)) }
}

// lines returns those of a shared file in order, numbers by their value. A missing file has none.
func (c *cluster) lines(name string) (lines []string) {
	text, _ := os.ReadFile(filepath.Join(c.shared, name))
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	slices.SortFunc(lines, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	return lines
}

func (c *cluster) awaitLines(name string, count int) {
	c.t.Helper()
	eventually(c.t, fmt.Sprintf("%d lines in %s", count, name), true, func() bool { return len(c.lines(name)) >= count })
}

// indices returns the ALLOT_INDEX of each of so many copies.
func indices(count int) (all []string) {
	for i := range count {
		all = append(all, strconv.Itoa(i))
	}
	return all
}
