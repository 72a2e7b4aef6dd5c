package server

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/go-json-experiment/json"
)

const (
	writers = 4
	// groupSize is the size of each gang and each batch of agents. Every task fills an agent.
	groupSize = 3
	// retryAfter keeps clients from spinning while there is no service.
	retryAfter = 20 * time.Millisecond
)

// workload is concurrent clients that remember what they were told, through any number of failures.
type workload struct {
	t      *testing.T
	began  time.Time
	serial atomic.Int64
	// rounds receives when a client has had all of a round's calls acknowledged, from the first placement on.
	rounds chan struct{}

	mu      sync.Mutex
	agents  []string
	tasks   []placement
	history []porcupine.Operation
}

type placement struct {
	ID      string `json:"id"`
	AgentID string `json:"agent_id"`
}

type weight struct {
	Role   string `json:"role"`
	Weight int64  `json:"weight"`
}

// weightCall is a read or a write of one role's weight. No two writes have the same value.
type weightCall struct {
	write, unknown bool
	value          int64
}

func newWorkload(server *client) *workload {
	server.do("POST /v1/frameworks", `{"id": "load", "name": "load", "mode": "tasks"}`)
	server.do("POST /v1/weights", encode(weight{"register", 1}))
	w := &workload{t: server.t, began: time.Now(), rounds: make(chan struct{})}
	w.serial.Store(1)
	return w
}

// start spreads the clients over the servers, until the function that it returns is called.
func (w *workload) start(servers ...*process) (stop func()) {
	ctx, cancel := context.WithCancel(w.t.Context())
	var clients sync.WaitGroup
	for i := range writers {
		clients.Go(func() {
			for ctx.Err() == nil {
				w.round(servers[i%len(servers)].client)
			}
		})
	}
	stop = func() {
		cancel()
		clients.Wait()
	}
	w.t.Cleanup(stop)
	return stop
}

func (w *workload) round(c *client) {
	n, served := w.serial.Add(1), true
	for _, call := range []func(*client, int64) error{w.readWeight, w.addAgents, w.writeWeight, w.submitGang} {
		err := call(c, n)
		if refused, ok := errors.AsType[*refusal](err); ok && refused.Status != http.StatusServiceUnavailable {
			w.t.Errorf("a failure must give 503 or no reply: %v", err)
		}
		served = served && err == nil
	}
	if !served {
		time.Sleep(retryAfter)
		return
	}
	if w.toldOfPlacement() {
		select {
		case w.rounds <- struct{}{}:
		default:
		}
	}
}

func (w *workload) toldOfPlacement() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.tasks, func(told placement) bool { return told.AgentID != "" })
}

func (w *workload) awaitRounds(n int) {
	w.t.Helper()
	for range n {
		select {
		case <-w.rounds:
		case <-time.After(patience):
			w.t.Fatal("the clients get no service")
		}
	}
}

func (w *workload) addAgents(c *client, n int64) error {
	var ids, agents []string
	for i := range groupSize {
		ids = append(ids, fmt.Sprintf("a%d-%d", n, i))
		agents = append(agents, `{"id": "`+ids[i]+`", "resources": "cpus:1"}`)
	}
	if _, err := c.try("POST /v1/agents", "["+strings.Join(agents, ",")+"]"); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.agents = append(w.agents, ids...)
	return nil
}

func (w *workload) submitGang(c *client, n int64) error {
	reply, err := ask[map[string][]placement](w.t, c, "POST /v1/frameworks/load/tasks?wait=100ms",
		fmt.Sprintf(`{"id": "t%d", "count": %d, "gang": true, "resources": "cpus:1"}`, n, groupSize))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tasks = append(w.tasks, reply["tasks"]...)
	return err
}

func (w *workload) writeWeight(c *client, n int64) error {
	called := time.Since(w.began)
	_, err := c.try("POST /v1/weights", encode(weight{"register", n}))
	w.record(called, weightCall{write: true, unknown: err != nil, value: n})
	return err
}

func (w *workload) readWeight(c *client, _ int64) error {
	called := time.Since(w.began)
	reply, err := ask[weight](w.t, c, "GET /v1/roles/register", "")
	if err == nil {
		w.record(called, weightCall{value: reply.Weight})
	}
	return err
}

// ask is [client.try] with the reply decoded.
func ask[T any](t *testing.T, c *client, call, body string) (value T, err error) {
	reply, err := c.try(call, body)
	if err == nil && json.Unmarshal(reply, &value) != nil {
		t.Errorf("%s gave %s", call, reply)
	}
	return value, err
}

func (w *workload) record(called time.Duration, call weightCall) {
	returned := time.Since(w.began)
	if call.unknown {
		returned = math.MaxInt64
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history = append(w.history, porcupine.Operation{Input: call, Call: int64(called), Return: int64(returned)})
}

// verify holds a server to all that the clients, now stopped, were told.
func (w *workload) verify(server *client) {
	w.t.Helper()
	agents, tasks := list[placement](server, "agents"), list[placement](server, "tasks")
	storedAgents, storedTasks := w.wholeGroups(agents), w.wholeGroups(tasks)
	for _, id := range w.agents {
		if _, ok := storedAgents[id]; !ok {
			w.t.Errorf("the acknowledged agent %s is lost", id)
		}
	}
	for _, told := range w.tasks {
		if agent, ok := storedTasks[told.ID]; !ok || told.AgentID != "" && told.AgentID != agent {
			w.t.Errorf("the task %+v was acknowledged; stored: %v, on agent %q", told, ok, agent)
		}
	}
	holders := map[string]string{}
	for _, stored := range tasks {
		if other, taken := holders[stored.AgentID]; taken && stored.AgentID != "" {
			w.t.Errorf("agent %s is granted to both %s and %s", stored.AgentID, other, stored.ID)
		}
		holders[stored.AgentID] = stored.ID
	}
	if !w.toldOfPlacement() {
		w.t.Error("no client was told of a placement")
	}
	check(w.t, w.readWeight(server, 0))
	w.checkHistory()
}

// wholeGroups checks that each group is there whole, and placed whole or not at all. It returns each member's agent.
func (w *workload) wholeGroups(members []placement) map[string]string {
	w.t.Helper()
	type part struct {
		group  string
		placed bool
	}
	sizes, agents := map[part]int{}, map[string]string{}
	for _, member := range members {
		group, _, _ := strings.Cut(member.ID, "-")
		sizes[part{group, member.AgentID != ""}]++
		agents[member.ID] = member.AgentID
	}
	for p, size := range sizes {
		equal(w.t, fmt.Sprintf("the size of %+v", p), size, groupSize)
	}
	return agents
}

func (w *workload) checkHistory() {
	w.t.Helper()
	read := map[int64]bool{}
	for _, operation := range w.history {
		if call := operation.Input.(weightCall); !call.write {
			read[call.value] = true
		}
	}
	// A write of unknown outcome that nobody read can always come last, and each would double the search.
	history := slices.DeleteFunc(slices.Clone(w.history), func(operation porcupine.Operation) bool {
		call := operation.Input.(weightCall)
		return call.unknown && !read[call.value]
	})
	register := porcupine.Model{
		Init: func() any { return int64(1) },
		Step: func(state, input, _ any) (bool, any) {
			call := input.(weightCall)
			return call.write || call.value == state, call.value
		},
	}
	equal(w.t, "the history's linearizability", porcupine.CheckOperationsTimeout(register, history, patience), porcupine.Ok)
	w.t.Logf("checked %d agents, %d tasks and a history of %d calls", len(w.agents), len(w.tasks), len(history))
}

// statusOf returns the status of a refusal, 200 for any success, and 0 if there was no reply.
func statusOf(_ []byte, err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.Status
	} else if err != nil {
		return 0
	}
	return http.StatusOK
}

// awaitStatus repeats a call until it gets the given status, as a health check does.
func (p *process) awaitStatus(call string, status int) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); statusOf(p.try(call, "")) != status; time.Sleep(retryAfter) {
		if time.Now().After(deadline) {
			p.t.Fatalf("%s never gave %d:\n%s", call, status, p.log)
		}
	}
}
