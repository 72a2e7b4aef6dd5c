package server

import (
	"errors"
	"io"
	"net/http"
	"syscall"
	"testing"
)

type reply struct {
	body []byte
	err  error
}

// inBackground starts a call, and returns a function that waits for it to succeed.
func inBackground(t *testing.T, call func() ([]byte, error)) func() []byte {
	done := make(chan reply, 1)
	go func() {
		body, err := call()
		done <- reply{body, err}
	}()
	return func() []byte {
		t.Helper()
		r := <-done
		check(t, r.err)
		return r.body
	}
}

// startUpload returns once a handler is reading the body of a POST of weights. The function sends that body and waits for the reply.
func startUpload(c *client) func(body string) {
	reader, writer := io.Pipe()
	req, err := http.NewRequestWithContext(c.t.Context(), http.MethodPost, c.url+"/v1/weights", reader)
	check(c.t, err)
	req.Header.Set("Expect", "100-continue")
	replied := inBackground(c.t, func() ([]byte, error) { return c.send(req) })
	_, err = io.WriteString(writer, " ")
	check(c.t, err)
	return func(body string) {
		_, err := io.WriteString(writer, body)
		check(c.t, errors.Join(err, writer.Close()))
		replied()
	}
}

func TestSignalDrainsRequests(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			folder := "--work_dir=" + t.TempDir()
			server := startProcess(t, folder)
			server.do("POST /v1/agents", `{"id": "a1", "resources": "cpus:1"}`)
			server.do("POST /v1/frameworks", `{"id": "f", "name": "f", "mode": "tasks"}`)
			stream := server.subscribe("f")
			waited := inBackground(t, func() ([]byte, error) {
				return server.try("POST /v1/frameworks/f/tasks?wait=5m", `{"id": "t", "count": 2, "resources": "cpus:1"}`)
			})
			// Only one of the two fits, so once it is placed the wait is open and stays so.
			for decode[task](t, stream.await("update")).State != "TASK_STAGING" {
				continue
			}
			upload := startUpload(server.client)

			server.signal(signal)
			server.log.await(t, "shutting down")
			upload(`{"role": "late", "weight": 2}`)
			tasks := decode[taskList](t, waited()).Tasks
			equal(t, "the states in the wait's reply", tasks[0].State+" "+tasks[1].State, "TASK_STAGING TASK_PENDING")
			if _, err := io.ReadAll(stream.body); err != nil {
				t.Errorf("the stream was cut off: %v", err)
			}
			equal(t, "exit code", server.exitCode(), 0)

			again := startProcess(t, folder)
			mentions(t, string(again.do("GET /v1/weights", "")), `"late"`)
			equal(t, "the waiting task's state", get[task](again.client, "/v1/frameworks/f/tasks/t-1").State, "TASK_PENDING")
		})
	}
}

func TestSecondSignalEndsTheDrain(t *testing.T) {
	t.Parallel()
	server := startProcess(t)
	startUpload(server.client)
	server.signal(syscall.SIGTERM)
	server.log.await(t, "shutting down")
	// The first signal's handler is removed a moment after it fires, so one more may be swallowed.
	for server.cmd.Process.Signal(syscall.SIGTERM) == nil {
		continue
	}
	equal(t, "exit code", server.exitCode(), -1)
}

func TestOfferIDsAreNotReused(t *testing.T) {
	t.Parallel()
	folder, last := "--work_dir="+t.TempDir(), ""
	for _, end := range []func(*process){(*process).kill, (*process).stop, (*process).kill} {
		server := startProcess(t, folder, byHand)
		server.do("POST /v1/agents", `{"id": "a1", "resources": "cpus:1"}`)
		server.do("POST /v1/frameworks", `{"id": "f", "name": "f"}`)
		server.run()
		offers := get[offerList](server.client, "/v1/frameworks/f/offers?after="+last).Offers
		if len(offers) != 1 || offers[0].ID <= last {
			t.Fatalf("the offers are %+v, want one with an id after %q", offers, last)
		}
		if last != "" {
			_, err := server.try("POST /v1/frameworks/f/accept", encode(answer{[]string{last}, []task{{ID: "t", grant: offers[0].grant}}, 0}))
			if refused, ok := errors.AsType[*refusal](err); !ok || refused.Code != "offer_gone" {
				t.Errorf("accepting an offer from before the restart gave %v, want offer_gone", err)
			}
		}
		last = offers[0].ID
		end(server)
	}
}
