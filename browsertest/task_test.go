package browsertest

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
)

// runAgent starts a real agent, whose commands run as the test's own account.
func (s *server) runAgent() {
	account, err := user.Current()
	check(s.t, err)
	cmd := exec.Command(binary, "agent", "--insecure", "--run-as", account.Username, "--host", "box", "--gpus", "0", "--work-dir", s.t.TempDir())
	cmd.Env = []string{"ALLOT_URL=" + s.url, "HOME=" + s.t.TempDir(), "PATH=" + os.Getenv("PATH")}
	check(s.t, cmd.Start())
	s.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
}

func TestATasksPageFollowsItsCommand(t *testing.T) {
	s, folder := serve(t, "--allocation_interval=50ms"), t.TempDir()
	s.runAgent()
	// The command goes on when the test makes a file, and ends by itself if the test fails first.
	const script = `await() { until [ -e $1 ] || [ ! -d "$PWD" ]; do sleep 0.05; done; }
		printf '10%%\r\033[32m100%%\033[0m <img src=x>\n'; await more; seq 5000; await end; echo goodbye; exit 3`
	s.post("/v1/frameworks", `{"id": "f", "name": "f", "roles": ["ml"], "mode": "tasks", "user": "ada"}`)
	s.post("/v1/frameworks/f/tasks", fmt.Sprintf(`{"id": "job", "name": "first try", "resources": "cpus:0.1", "time_limit_seconds": 600,
		"command": {"argv": ["sh", "-c", %q], "cwd": %q}}`, script, folder))
	s.post("/v1/frameworks/f/tasks", `{"id": "next", "resources": "cpus:0.1", "after": ["job"]}`)

	b := open(t, s.url+"/#/task?framework=f&id=next")
	b.sees("Why it waits", "Dependency", "Comes after job")
	b.evaluate(`(window.signals = [], ((plain) => window.fetch = (url, request) => (url.includes("/log") && signals.push(request.signal), plain(url, request)))(fetch), "")`)
	b.click(".kin a")
	b.sees("first try · ada · ml", "Running on box", "Time limit 10 min", "Reaches its time limit")
	b.until(`document.querySelector(".log")?.textContent === "100% <img src=x>\n" && !document.querySelector("main img")`)
	check(t, os.WriteFile(filepath.Join(folder, "more"), nil, 0o600))
	b.until(`document.querySelector(".log").textContent.startsWith("4001\n") && document.querySelector(".log").textContent.endsWith("5000\n")`)

	b.visit("tasks")
	b.until(`signals.length === 1 && signals[0].aborted`)
	b.click(`td a[href="#/task?framework=f&id=job"]`)
	b.sees("Following")
	check(t, os.WriteFile(filepath.Join(folder, "end"), nil, 0o600))
	b.sees("5000 goodbye", "with exit code 3", "Failed after")
	b.follow("#/task?framework=f&id=next")
	b.sees("A task that it came after did not finish.")
}

func TestEachIsOfferedWhatTheyMayDo(t *testing.T) {
	const secret = "-has-a-secret-that-is-long"
	file := filepath.Join(t.TempDir(), "credentials.json")
	check(t, os.WriteFile(file, fmt.Appendf(nil, `{"credentials": [{"principal": "admin", "secret": "admin%[1]s", "access": "admin"},
		{"principal": "ada", "secret": "ada%[1]s", "access": "framework", "roles": ["eng"]},
		{"principal": "bob", "secret": "bob%[1]s", "access": "framework", "roles": ["eng"]},
		{"principal": "lead", "secret": "lead%[1]s", "manages": ["eng"]}]}`, secret), 0o600))
	s := serve(t, "--credentials="+file)
	host := strings.TrimPrefix(s.url, "http://")
	as := func(name string) string { return "http://" + name + ":" + name + secret + "@" + host }
	s.url = as("admin")
	s.post("/v1/agents", `{"id": "a", "resources": "gpus:1"}`)
	s.url = as("ada")
	s.post("/v1/frameworks", `{"id": "f", "name": "f", "roles": ["eng/ml"], "mode": "tasks"}`)
	s.post("/v1/frameworks/f/tasks", `{"id": "job", "count": 2, "resources": "gpus:1"}`)
	s.url = as("admin")
	s.post("/v1/allocator/run", "")

	for name, buttons := range map[string][]string{"admin": {"Cancel task", "Drain"}, "lead": {"Cancel task"}, "bob": nil} {
		t.Run(name, func(t *testing.T) {
			b := open(t, as(name)+"/#/task?framework=f&id=job-0")
			b.sees("GPU 0 job-0 eng/ml")
			b.lists("main button", buttons...)
		})
	}

	b := open(t, as("ada")+"/#/task?framework=f&id=job-1")
	b.enter("[name=priority]", "7\r")
	b.sees("The priority of the task is 7.", "Priority 7")
	b.click(".cancel")
	b.click(".danger")
	b.sees("It was cancelled.")
	b.lists("main button")
	b.follow("#/task?framework=f&id=job-0")
	b.click(".cancel")
	b.click(".danger")
	b.sees("Killing", "unless it stops first")
}
