package client_test

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

func TestALostReplyDoesNothingTwice(t *testing.T) {
	play(t, "", func(r *rig) {
		r.loseNextReply()
		task := must(r.Submit(r.ctx, "f", gpuTask(""), time.Minute))[0]
		if all := must(r.Tasks(r.ctx, client.TaskFilter{})); len(all) != 1 {
			r.Fatalf("one submission made %d tasks", len(all))
		}

		start := api.TaskPatch{State: api.TaskRunning, IfState: api.TaskStaging}
		r.loseNextReply()
		if got, err := r.UpdateTask(r.ctx, "f", task.ID, start); err != nil || got.State != api.TaskRunning {
			r.Fatalf("a patch that took effect returned %s, %v", got.State, err)
		}
		_, err := r.UpdateTask(r.ctx, "f", task.ID, start)
		r.wantCode(err, api.CodeConflict)

		r.loseNextReply()
		if _, err := r.CancelTasks(r.ctx, client.TaskFilter{Active: true}, 0); err == nil || !strings.Contains(err.Error(), "may have taken effect") {
			r.Fatalf("a delete by filter whose reply was lost returned %v", err)
		}

		r.loseNextReply()
		check(r.RemoveAgent(r.ctx, "a"))
		r.wantCode(r.RemoveAgent(r.ctx, "a"), api.CodeNotFound)
	})
}

func TestACallOutlastsARestartButNotAnOutage(t *testing.T) {
	play(t, "", func(r *rig) {
		must(r.Submit(r.ctx, "f", gpuTask("t"), 0))
		r.halt()
		if _, err := r.Agents(r.ctx); !errors.Is(err, net.ErrClosed) {
			r.Fatalf("got %v, want the cause of the last attempt", err)
		}
		time.AfterFunc(20*time.Second, r.start)
		if n, err := r.CancelTasks(r.ctx, client.TaskFilter{Active: true}, 0); n != 1 || err != nil {
			r.Fatalf("got %d, %v, want 1", n, err)
		}
	})
}

func TestRetryAfterIsObeyed(t *testing.T) {
	play(t, "", func(r *rig) {
		attempts := 0
		r.intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			attempts++
			w.Header().Set("Retry-After", "20")
			http.Error(w, "slow down", http.StatusTooManyRequests)
		})
		err := r.Ready(r.ctx)
		if attempts != 2 || err == nil || !strings.Contains(err.Error(), "did not answer as Allot does") {
			r.Fatalf("got %v after %d attempts, want the 2 that fit into 30 s", err, attempts)
		}
	})
}

func TestAnUntrustedCertificateIsFinal(t *testing.T) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { connections.Add(1); return nil, nil }}
	server.StartTLS()
	defer server.Close()
	err := must(client.New(client.Config{URL: server.URL})).Ready(t.Context())
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); !ok || connections.Load() != 1 {
		t.Fatalf("got %v after %d connections", err, connections.Load())
	}
	trusting := must(client.New(client.Config{URL: server.URL, TLS: server.Client().Transport.(*http.Transport).TLSClientConfig}))
	defer trusting.Close()
	check(trusting.Ready(t.Context()))
}

func TestBadConfigsAreRefusedWithoutTheirSecrets(t *testing.T) {
	for _, config := range []client.Config{{}, {URL: "localhost:5050"}, {URL: "ftp://u:hush@localhost"}, {URL: "http://localhost", Token: "hush\n"}} {
		if _, err := client.New(config); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%+v: got %v", config, err)
		}
	}
}
