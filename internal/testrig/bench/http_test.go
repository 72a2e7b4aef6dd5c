package bench

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/allot/allot/handlers"
	"github.com/allot/allot/metricsx"
	"github.com/allot/allot/store"
)

// commitTimes keeps how long each commit took.
type commitTimes struct {
	*metricsx.Recorder
	mu    sync.Mutex
	spans []time.Duration
}

func (c *commitTimes) Committed(took time.Duration, err error) {
	c.Recorder.Committed(took, err)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spans = append(c.spans, took)
}

func (c *commitTimes) median() float64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return ms(slices.Sorted(slices.Values(c.spans))[len(c.spans)/2])
}

// serve listens on loopback with the ticker running and each request logged to a file.
func (s *server) serve() (address string, stop func()) {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	s.must(err)
	ctx, cancel := context.WithCancel(s.Context())
	var ticking sync.WaitGroup
	ticking.Go(func() { s.ticker.Loop(ctx) })
	parts := handlers.Parts{Store: s.store, Ticker: s.ticker, Metrics: s.exporter, Log: zerolog.New(log).With().Timestamp().Logger()}
	listener := httptest.NewServer(handlers.New(ctx, parts))
	return listener.Listener.Addr().String(), func() {
		cancel()
		listener.Close()
		ticking.Wait()
		s.close()
		s.must(log.Close())
	}
}

// connection is a client on one connection, with none of the goroutines of an http.Client.
type connection struct {
	net.Conn
	replies *bufio.Reader
}

func (s *server) connect(address string) *connection {
	conn, err := new(net.Dialer).DialContext(s.Context(), "tcp", address)
	s.must(err)
	s.Cleanup(func() { _ = conn.Close() })
	return &connection{conn, bufio.NewReader(conn)}
}

// submit submits one task, and checks that the reply has it in the given state.
func (c *connection) submit(framework int, query string, state store.TaskState) error {
	const task = `{"resources": {"cpus": 0.5, "mem": 512}}`
	return c.post("/v1/frameworks/"+frameworkID(framework)+"/tasks"+query, task, http.StatusCreated, string(state))
}

// post makes a call, and checks that the reply has a status and a text.
func (c *connection) post(path, request string, status int, text string) error {
	if _, err := fmt.Fprintf(c, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n%s", path, c.RemoteAddr(), len(request), request); err != nil {
		return err
	}
	reply, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(reply.Body)
	if err == nil && (reply.StatusCode != status || !bytes.Contains(body, []byte(text))) {
		err = fmt.Errorf("%s: %s", reply.Status, body)
	}
	return err
}

func submitAndWait(tb testing.TB, shrink int) figures {
	s := newServer(tb)
	s.addFrameworks(1, store.ModeTasks, flat)
	s.addAgents(1000 / shrink)
	address, stop := s.serve()
	defer stop()
	c := s.connect(address)
	took := median(500/shrink, func() time.Duration {
		return timed(func() { s.must(c.submit(0, "?wait=10s", store.TaskStaging)) })
	})
	commit := s.commits.median()
	return figures{"placed-ms": took, "commit-ms": commit, "beyond-commits-ms": took - 2*commit}
}

// submitFromMany submits from 64 connections to a cluster with room, so the tasks are placed meanwhile too.
func submitFromMany(tb testing.TB, shrink int) figures {
	const connections = 64
	s, each := newServer(tb), 500/shrink
	s.addFrameworks(connections, store.ModeTasks, flat)
	s.addAgents(1000 / shrink)
	address, stop := s.serve()
	defer stop()
	var clients sync.WaitGroup
	took := timedAlone(func() {
		for i := range connections {
			c := s.connect(address)
			clients.Go(func() {
				for range each {
					if err := c.submit(i, "", store.TaskPending); err != nil {
						tb.Error(err)
						return
					}
				}
			})
		}
		clients.Wait()
	})
	s.store.Peek(func(state *store.State) {
		census := state.Census()
		s.want("tasks stored", census.Cluster.PendingTasks+census.Tasks.Holding(), connections*each)
	})
	return figures{"tasks/s": float64(connections*each) / took * 1000}
}
