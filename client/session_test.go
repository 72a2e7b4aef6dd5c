package client_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/access"
)

// news returns all that a session has to say without the clock moving, as "ID STATE".
func (r *rig) news(s *client.Session) string {
	synctest.Wait()
	over, cancel := context.WithCancel(r.ctx)
	cancel()
	var all []string
	for {
		switch task, err := s.Next(over); {
		case errors.Is(err, context.Canceled):
			slices.Sort(all)
			return strings.Join(all, ", ")
		case client.Code(err) == api.CodeNotFound:
			all = append(all, task.ID+" unknown")
		default:
			check(err)
			all = append(all, task.ID+" "+strings.TrimPrefix(string(task.State), "TASK_"))
		}
	}
}

func (r *rig) wantNews(s *client.Session, want string) {
	r.Helper()
	if got := r.news(s); got != want {
		r.Fatalf("the session says %q, want %q", got, want)
	}
}

func (r *rig) finish(id string) {
	must(r.UpdateTask(r.ctx, "f", id, api.TaskPatch{State: api.TaskFinished}))
}

func leased(id string, count int) api.Submission {
	return api.Submission{TaskSpec: api.TaskSpec{ID: id, Resources: api.Resources{"cpus": "1"}, Lease: 30}, Count: count}
}

func TestASessionKeepsItsOwnLeasesWithOneCall(t *testing.T) {
	play(t, "", func(r *rig) {
		s := r.NewSession("f", client.SessionOptions{})
		defer s.Close()
		must(r.Submit(r.ctx, "f", leased("other", 0), 0))
		must(r.Submit(r.ctx, "f", leased("old", 0), 0))
		pass(29 * time.Second)
		must(s.Follow(r.ctx, "old"))
		must(s.Submit(r.ctx, leased("t", 2)))
		if calls, want := r.callsDuring(65*time.Second), slices.Repeat([]string{"POST /v1/frameworks/f/heartbeat"}, 6); !slices.Equal(calls, want) {
			r.Fatalf("got the calls %q, want %q", calls, want)
		}
		r.wantNews(s, "old STAGING, t-0 STAGING, t-1 STAGING")
		if other := must(r.Task(r.ctx, "f", "other")); other.Reason != "lease_expired" {
			r.Fatalf("a task that is not the session's is %s", other.State)
		}

		s.Close()
		pass(31 * time.Second)
		if lost := must(r.Tasks(r.ctx, client.TaskFilter{States: []api.TaskState{api.TaskLost}})); len(lost) != 4 {
			r.Fatalf("%d tasks are lost after the close, want 4", len(lost))
		}
		if _, err := s.Next(r.ctx); !errors.Is(err, client.ErrClosed) {
			r.Fatalf("got %v, want ErrClosed", err)
		}
	})
}

func TestAWaitingSessionMakesNoCallsAndSeesAPlacement(t *testing.T) {
	play(t, "", func(r *rig) {
		both := gpuTask("first")
		both.Count = 2
		must(r.Submit(r.ctx, "f", both, time.Minute))
		s := r.NewSession("f", client.SessionOptions{})
		defer s.Close()
		must(s.Submit(r.ctx, gpuTask("t")))
		r.wantNews(s, "t PENDING")
		if calls := r.callsDuring(5 * time.Minute); len(calls) > 0 {
			r.Fatalf("a waiting session called %q", calls)
		}
		r.finish("first-0")
		must(r.Submit(r.ctx, "f", gpuTask("t"), time.Minute))
		r.wantNews(s, "t STAGING")

		// A second task is beyond the stream that was opened for the first.
		must(s.Submit(r.ctx, gpuTask("u")))
		r.wantNews(s, "u PENDING")
		r.finish("t")
		pass(time.Second)
		r.wantNews(s, "t FINISHED, u STAGING")
	})
}

func TestASessionCatchesUpAfterARestart(t *testing.T) {
	play(t, "--max_completed_tasks_per_framework=1", func(r *rig) {
		contacts := make(chan error, 10)
		s := r.NewSession("f", client.SessionOptions{OnContact: func(lost error) { contacts <- lost }})
		defer s.Close()
		must(s.Submit(r.ctx, leased("t", 3)))
		pass(time.Second)
		r.wantNews(s, "t-0 STAGING, t-1 STAGING, t-2 STAGING")

		r.halt()
		pass(5 * time.Minute)
		r.intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			if req.Method == http.MethodGet {
				panic(http.ErrAbortHandler)
			}
			next.ServeHTTP(w, req)
		})
		r.start()
		r.finish("t-0")
		r.finish("t-1")
		r.intercept(nil)
		pass(time.Minute)
		r.wantNews(s, "t-0 unknown, t-1 FINISHED")
		if len(contacts) != 2 || <-contacts == nil || <-contacts != nil {
			r.Fatal("want one report of lost contact, and then one of its return")
		}

		check(r.RemoveFramework(r.ctx, "f"))
		pass(time.Minute)
		r.wantNews(s, "t-2 KILLED")
	})
}

func TestASessionNeverGoesBack(t *testing.T) {
	play(t, "", func(r *rig) {
		s := r.NewSession("f", client.SessionOptions{})
		defer s.Close()
		must(s.Submit(r.ctx, leased("t", 2)))
		pass(time.Second)
		r.news(s)
		// Each reply is overtaken by the event of the placement.
		r.intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			held := httptest.NewRecorder()
			next.ServeHTTP(held, req)
			time.Sleep(2 * time.Second)
			_, _ = held.Body.WriteTo(w)
		})
		if reply := must(s.Submit(r.ctx, gpuTask("u"))); reply[0].State != api.TaskPending {
			r.Fatalf("the reply is not the older one: %s", reply[0].State)
		}
		r.intercept(nil)
		r.wantNews(s, "u STAGING")
	})
}

func TestATaskThatARestoreHasSetBackIsGone(t *testing.T) {
	play(t, "", func(r *rig) {
		s := r.NewSession("f", client.SessionOptions{})
		defer s.Close()
		must(s.Submit(r.ctx, gpuTask("t")))
		pass(time.Second)
		r.wantNews(s, "t STAGING")
		r.intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			if !strings.HasSuffix(req.URL.Path, "/tasks/t") {
				next.ServeHTTP(w, req)
				return
			}
			now := httptest.NewRecorder()
			next.ServeHTTP(now, req)
			_, _ = io.WriteString(w, strings.NewReplacer(`"version":2`, `"version":1`, "STAGING", "PENDING").Replace(now.Body.String()))
		})
		r.halt()
		r.start()
		pass(time.Minute)
		r.wantNews(s, "t unknown")
	})
}

func TestASessionSeesAnAgentLeaveAndReturn(t *testing.T) {
	play(t, "", func(r *rig) {
		s := r.NewSession("f", client.SessionOptions{})
		defer s.Close()
		must(s.Submit(r.ctx, gpuTask("t")))
		must(r.UpdateAgent(r.ctx, "a", api.AgentPatch{HeartbeatTimeout: new(api.Seconds(10))}))
		pass(11 * time.Second)
		r.wantNews(s, "t UNREACHABLE")
		r.halt()
		r.start()
		must(r.AgentHeartbeat(r.ctx, "a"))
		pass(2 * time.Second)
		r.wantNews(s, "t STAGING")
	})
}

func TestARefusalEndsASession(t *testing.T) {
	play(t, "", func(r *rig) {
		s := r.NewSession("f", client.SessionOptions{})
		defer s.Close()
		must(s.Submit(r.ctx, gpuTask("t")))
		pass(time.Second)
		r.news(s)
		r.guard.SetCredentials(must(access.ParseCredentials([]byte(`{"credentials": [{"principal": "ops", "secret": "hush-ops"}]}`))))
		_, err := s.Next(r.ctx)
		r.wantCode(err, api.CodeUnauthenticated)
	})
}
