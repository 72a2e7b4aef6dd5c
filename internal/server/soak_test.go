package server

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/internal/testrig/testport"
)

var (
	soakFor  = flag.Duration("soak", 4*time.Second, "how long TestSoak goes on; it has each kind of fault at least once")
	soakBulk = flag.Int("soak.bulk", 1200, "the tasks of each bulk delete in TestSoak")
	soakSeed = flag.Uint64("soak.seed", 1, "the seed of TestSoak's faults")
)

const (
	soakLease   = 2 * time.Second
	soakRenewal = 400 * time.Millisecond
	// The first soakKeepers of the clients keep their GPU throughout, so that every fault meets leases. The others take turns at the rest.
	soakGPUs, soakKeepers, soakClients = 12, 8, 16
)

// soak is clients that hold GPUs on leases. They know from their own side who has which.
type soak struct {
	*client
	ctx              context.Context
	holders          sync.Map // from a device to its task
	grants, renewals atomic.Int64
}

type soakTask struct {
	State, Reason string
	Agent         string `json:"agent_id"`
	GPUs          []int  `json:"gpu_indices"`
}

func TestSoak(t *testing.T) {
	t.Parallel()
	flags := []string{"--port=" + testport.Reserve(t), "--work_dir=" + t.TempDir()}
	p := startProcess(t, flags...)
	p.do("POST /v1/agents", fmt.Sprintf(`{"id": "box", "resources": "gpus:%d", "heartbeat_timeout_seconds": %v}`, soakGPUs, soakLease.Seconds()))
	p.do("POST /v1/frameworks", `{"id": "f", "name": "f", "mode": "tasks", "roles": ["lab"], "capabilities": ["GPU_RESOURCES"]}`)
	ctx, cancel := context.WithCancel(t.Context())
	s := &soak{client: p.client, ctx: ctx}
	var clients, keeping sync.WaitGroup
	defer clients.Wait()
	defer cancel()
	clients.Go(s.beat)
	keeping.Add(soakKeepers)
	for i := range soakClients {
		if i == soakKeepers {
			keeping.Wait()
		}
		clients.Go(func() { s.work(i, keeping.Done) })
	}
	clients.Go(s.deleteInBulk)

	random := rand.New(rand.NewPCG(*soakSeed, 0))
	faults := 0
	for end := time.Now().Add(*soakFor); (faults < 2 || time.Now().Before(end)) && !t.Failed(); faults++ {
		time.Sleep(soakRenewal + time.Duration(random.Int64N(int64(min(*soakFor/4, 4*soakLease)))))
		// A kill comes at least every so often, since no process may outlive the patience of the tests.
		if faults == 0 || faults%8 != 1 && random.IntN(2) == 0 {
			p.signal(syscall.SIGSTOP)
			time.Sleep(soakLease + soakRenewal + time.Duration(random.Int64N(int64(time.Second))))
			p.signal(syscall.SIGCONT)
			continue
		}
		// A kill would take the count with it.
		equal(t, "agents that timed out", p.snapshot()["master/slave_unreachable_completed"], 0)
		p.kill()
		p = startProcess(t, flags...)
	}
	cancel()
	clients.Wait()
	t.Logf("%d pauses and kills, %d grants, %d renewals", faults, s.grants.Load(), s.renewals.Load())
}

// insist repeats a call until a server answers it.
func (s *soak) insist(call, body string) (reply []byte, err error) {
	for {
		reply, err = s.try(call, body)
		if refused, ok := errors.AsType[*refusal](err); err == nil || ok && refused.Status != http.StatusServiceUnavailable || s.t.Context().Err() != nil {
			return reply, err
		}
		if !s.rest(soakRenewal / 8) {
			return nil, s.ctx.Err()
		}
	}
}

// call is insist for a call that must pass. It reports whether to go on.
func (s *soak) call(call, body string) (t soakTask, ok bool) {
	reply, err := s.insist(call, body)
	if err == nil && len(reply) > 0 {
		err = json.Unmarshal(reply, &t, json.MatchCaseInsensitiveNames(true))
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		s.t.Error(err)
	}
	return t, err == nil
}

func (s *soak) rest(span time.Duration) bool {
	select {
	case <-s.ctx.Done():
		return false
	case <-time.After(span):
		return true
	}
}

func (s *soak) beat() {
	for s.rest(soakRenewal) {
		s.call("POST /v1/agents/box/heartbeat", "")
	}
}

func (s *soak) work(client int, keeping func()) {
	placed := func() {}
	if client < soakKeepers {
		placed = sync.OnceFunc(keeping)
		defer placed()
	}
	for round := 0; s.hold(fmt.Sprint("c", client, "-", round), client < soakKeepers, placed); round++ {
		continue
	}
}

// hold submits a task, and renews it until it has had a GPU for a while. A renewal of a task that is lost is refused.
func (s *soak) hold(id string, keep bool, placed func()) (goOn bool) {
	_, goOn = s.call("POST /v1/frameworks/f/tasks", fmt.Sprintf(`{"id": %q, "resources": "gpus:1", "lease_seconds": %v}`, id, soakLease.Seconds()))
	path, device := "/v1/frameworks/f/tasks/"+id, ""
	for held := 0; goOn && (keep || held < 3); goOn = goOn && s.rest(soakRenewal) {
		var t soakTask
		t, goOn = s.call("PATCH "+path, "{}")
		s.renewals.Add(1)
		if len(t.GPUs) == 0 {
			continue
		}
		held++
		device = fmt.Sprint(t.Agent, t.GPUs)
		if other, taken := s.holders.LoadOrStore(device, id); !taken {
			s.grants.Add(1)
		} else if other != id {
			s.t.Errorf("%s has the GPU %s, which %s has too", id, device, other)
		}
		placed()
	}
	if goOn {
		s.holders.Delete(device)
		_, goOn = s.call("DELETE "+path, "")
	}
	return goOn
}

// deleteInBulk ends many tasks at once, by a filter, with their agent and with their framework in turn.
func (s *soak) deleteInBulk() {
	for round := 0; s.rest(soakRenewal); round++ {
		id := fmt.Sprint("bulk", round)
		s.call("POST /v1/agents", fmt.Sprintf(`{"id": %q, "resources": "slots:%d"}`, id, *soakBulk/2))
		s.call("POST /v1/frameworks", fmt.Sprintf(`{"id": %q, "name": "bulk", "mode": "tasks", "roles": ["bulk"]}`, id))
		s.call("POST /v1/frameworks/"+id+"/tasks", fmt.Sprintf(`{"id": "t", "count": %d, "resources": "slots:1"}`, *soakBulk))
		s.rest(soakLease)
		deletes := []string{"/v1/frameworks/" + id, "/v1/agents/" + id, "/v1/tasks?role=bulk"}
		for i := range deletes {
			// One that a kill has cut short may be done by the time that it is repeated.
			if _, err := s.insist("DELETE "+deletes[(round+i)%len(deletes)], ""); err != nil && s.ctx.Err() == nil && statusOf(nil, err) != http.StatusNotFound {
				s.t.Error(err)
			}
		}
	}
}
