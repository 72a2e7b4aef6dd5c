package simulator

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/simulator/load"
	"github.com/allot/allot/internal/simulator/replay"
	"github.com/allot/allot/internal/simulator/trace"
)

const randomNodes = "id,count,cpus,gpus\ncpu,2,4,0\ngpu,2,6,2\n"

func randomTrace(seed uint64, tasks int) string {
	random, text := rand.New(rand.NewPCG(seed, 0)), "id,role,submit_time,duration_seconds,cpus,gpus,priority,preemptible\n"
	for i := range tasks {
		role := []string{"prod", "eng/ml", "eng/web", "batch"}[random.IntN(4)]
		text += fmt.Sprintf("t%d,%s,%d,%d,%d,%v,%d,%v\n", i, role, random.IntN(tasks), 1+random.IntN(30),
			1+random.IntN(4), []float64{0, 0, 0.5, 1}[random.IntN(4)], random.IntN(2), role != "prod" && random.IntN(3) > 0)
	}
	return text
}

func input(t *testing.T, args []string) replay.Input {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	f := &replayFlags{inputs: declareInputs(flags)}
	flags.StringVar(&f.roles, "roles", "", "")
	check(t, config.Parse(flags, args))
	in, _, err := f.prepare()
	check(t, err)
	return in
}

// simulated returns the time, task and agent of each placement in a replay.
func simulated(t *testing.T, args ...string) (placements []string) {
	in := input(t, args)
	in.Placed = func(task, agent string, at time.Duration) {
		placements = append(placements, fmt.Sprint(at, " ", task, " ", agent))
	}
	_, err := replay.Run(t.Context(), in)
	check(t, err)
	return placements
}

// server is an allot process on loopback.
type server struct {
	t   *testing.T
	url string
}

func startServer(t *testing.T, binary string, flags ...string) server {
	cmd := exec.CommandContext(t.Context(), binary, append(flags, "--port=0", "--work_dir="+t.TempDir())...)
	// The developer's own settings must not reach it.
	cmd.Env = []string{}
	log, writer, err := os.Pipe()
	check(t, err)
	cmd.Stdout, cmd.Stderr = writer, writer
	check(t, cmp.Or(cmd.Start(), writer.Close()))
	t.Cleanup(func() { _, _ = cmd.Wait(), log.Close() })
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if url := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text()); url != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return server{t, url}
		}
	}
	t.Fatal("the server ended before it listened")
	return server{}
}

func (s server) call(method, path, body string) string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	check(s.t, err)
	response, err := http.DefaultClient.Do(request)
	check(s.t, err)
	reply, err := io.ReadAll(response.Body)
	check(s.t, cmp.Or(err, response.Body.Close()))
	if response.StatusCode/100 != 2 {
		s.t.Fatalf("%s %s: %s", method, path, reply)
	}
	return string(reply)
}

// player plays a trace of single tasks against a server, one event at a time, by its own clock.
type player struct {
	server
	*trace.Trace
	now time.Duration
	// ends has the running tasks, and left counts each job's tasks that have not finished.
	ends       map[int]time.Duration
	left       map[int]int
	placements []string
}

func (s server) play(in replay.Input) []string {
	for _, node := range in.Cluster.Nodes {
		s.call("POST", "/v1/agents", fmt.Sprintf(`{"id": %q, "resources": %q}`, node.ID, node.Resources))
	}
	s.call("POST", "/v1/quotas", paperQuotas)
	p := &player{server: s, Trace: in.Trace, ends: map[int]time.Duration{}, left: map[int]int{}, now: -1}
	for _, b := range p.Batches {
		p.left[b.Job]++
	}
	for p.advance() {
		for i := range p.Batches {
			if end, running := p.ends[i]; running && end == p.now {
				p.finish(i)
			}
		}
		for i, b := range p.Batches {
			if b.Submit == p.now {
				p.submit(i)
			}
		}
		for again := true; again; {
			again = p.runOnce()
		}
	}
	return p.placements
}

func (p *player) advance() bool {
	next := time.Duration(math.MaxInt64)
	for i, b := range p.Batches {
		if b.Submit > p.now {
			next = min(next, b.Submit)
		} else if end, running := p.ends[i]; running {
			next = min(next, end)
		}
	}
	p.now = next
	return next < math.MaxInt64
}

func (p *player) framework(i int) string { return "/v1/frameworks/" + p.Jobs[p.Batches[i].Job].ID }

func (p *player) submit(i int) {
	b := p.Batches[i]
	p.call("POST", "/v1/frameworks", fmt.Sprintf(`{"id": %q, "name": "job", "mode": "tasks", "roles": [%q]}`, p.Jobs[b.Job].ID, b.Role))
	p.call("POST", p.framework(i)+"/tasks", fmt.Sprintf(`{"id": "%d", "resources": %q, "priority": %d, "preemptible": %v}`, i, b.Shape.Request.Resources, b.Priority, b.Preemptible))
}

func (p *player) end(i int, state string) {
	delete(p.ends, i)
	p.call("PATCH", fmt.Sprint(p.framework(i), "/tasks/", i), fmt.Sprintf(`{"state": %q}`, state))
}

func (p *player) finish(i int) {
	p.end(i, "TASK_FINISHED")
	p.left[p.Batches[i].Job]--
	if p.left[p.Batches[i].Job] == 0 {
		p.call("DELETE", p.framework(i), "")
	}
}

// runOnce makes a run and acts on it. It reports whether the run evicted a task, which calls for another.
func (p *player) runOnce() bool {
	type task struct {
		ID             int `json:"id,string"`
		State, AgentID string
	}
	p.call("POST", "/v1/allocator/run", "")
	var evicted []int
	for _, task := range decode[struct{ Tasks []task }](p.t, p.call("GET", "/v1/tasks?state=active", "")).Tasks {
		if _, running := p.ends[task.ID]; task.State != "TASK_PENDING" && !running {
			p.ends[task.ID] = p.now + p.Batches[task.ID].Duration
			p.placements = append(p.placements, fmt.Sprint(p.now, " ", p.Batches[task.ID].ID, " ", task.AgentID))
		}
		if task.State == "TASK_KILLING" {
			evicted = append(evicted, task.ID)
		}
	}
	slices.Sort(evicted)
	for _, i := range evicted {
		p.end(i, "TASK_KILLED")
		p.submit(i)
	}
	return len(evicted) > 0
}

func TestAgainstARealServer(t *testing.T) {
	t.Parallel()
	prefix := t.TempDir()
	binary := filepath.Join(prefix, "bin", "allot")
	if output, err := exec.CommandContext(t.Context(), filepath.Join(repository, "scripts/install.sh"), prefix).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for name, flags := range map[string][]string{
		"the paper trace": paperFlags(t),
		"a random trace":  append(paperFlags(t), "--trace", file(t, "trace.csv", randomTrace(2, 60)), "--nodes", file(t, "nodes.csv", randomNodes)),
	} {
		t.Run(name+" is placed alike", func(t *testing.T) {
			s := startServer(t, binary, noHolds, "--allocation_interval=0", "--preemption_grace=1h", "--max_completed_tasks_per_framework=0")
			played := s.play(input(t, flags))
			equal(t, "placements", slices.Sorted(slices.Values(played)), slices.Sorted(slices.Values(simulated(t, flags...))))
			// The server's own list of its agents is a file of nodes too.
			listed := append(flags, "--nodes", file(t, "agents.json", s.call("GET", "/v1/agents", "")))
			equal(t, "on the listed agents", simulated(t, listed...), simulated(t, flags...))
		})
	}
	t.Run("load keeps to itself and cleans up", func(t *testing.T) {
		s := startServer(t, binary)
		s.call("POST", "/v1/agents", `{"id": "real", "resources": "cpus:1;mem:1024"}`)
		s.call("POST", "/v1/frameworks", `{"id": "real", "name": "real", "mode": "tasks"}`)
		s.call("POST", "/v1/frameworks/real/tasks", `{"id": "large", "resources": "cpus:2"}`)
		state := func() string {
			return s.call("GET", "/v1/agents", "") + s.call("GET", "/v1/frameworks", "") + s.call("GET", "/v1/frameworks/real/tasks", "")
		}
		before := state()
		result := decode[load.Result](t, simulate(t, "load", "--json", "--url", s.url, "--agents=5", "--frameworks=4", "--duration=3s"))
		if result.Errors > 0 || result.PlacedPerSecond == 0 || result.Latency.P50 == 0 || result.Requests <= result.Placed {
			t.Errorf("%+v", result)
		}
		equal(t, "the cluster", state(), before)
	})
}
