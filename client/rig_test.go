package client_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/handlers"
	"github.com/allot/allot/internal/access"
	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/storage"
	"github.com/allot/allot/metricsx"
	"github.com/allot/allot/store"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// openAllot returns the real API on the data in dir.
func openAllot(dir string, guard *access.Guard, flags ...string) (handler http.Handler, stop func()) {
	settings, recorder := must(config.Load(flags)), metricsx.NewRecorder()
	serving, drain := context.WithCancel(context.Background())
	disk := must(storage.OpenBolt(dir))
	books := must(store.Open(serving, disk, settings.Store, recorder))
	ticker := allocation.NewTicker(books, settings.Policy, recorder)
	var loop sync.WaitGroup
	loop.Go(func() { ticker.Loop(serving) })
	return handlers.New(serving, handlers.Parts{
			Store: books, Ticker: ticker, Metrics: metricsx.NewExporter(books, ticker.Options(), recorder),
			Settings: config.NewLive(settings), Log: zerolog.Nop(), Guard: guard,
		}), func() {
			drain()
			loop.Wait()
			check(books.Close())
			check(disk.Close())
		}
}

// rig is a server on synctest's clock and a network of pipes, with the agent a of two GPUs and the framework f.
type rig struct {
	*testing.T
	*client.Client
	ctx   context.Context
	dir   string
	flags []string
	guard access.Guard
	stop  func()

	mu      sync.Mutex
	handler http.Handler
	// meddle, if set, stands between the network and the API.
	meddle func(w http.ResponseWriter, r *http.Request, next http.Handler)
	calls  []string
}

func play(t *testing.T, flags string, test func(r *rig)) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, ctx: t.Context(), dir: dir, flags: strings.Fields(flags)}
		network := &pipes{conns: make(chan net.Conn), closed: make(chan struct{})}
		server := &http.Server{Handler: r}
		go func() { _ = server.Serve(network) }()
		r.Client = must(client.New(client.Config{URL: "http://localhost", Transport: &http.Transport{
			DialContext: func(context.Context, string, string) (net.Conn, error) { return r.dial(network) },
		}}))
		r.start()
		defer func() {
			r.Close()
			check(server.Close())
			r.halt()
		}()
		must(r.AddAgents(r.ctx, api.AgentSpec{ID: "a", Resources: api.Resources{"cpus": "8", "gpus": "2"}}))
		must(r.AddFramework(r.ctx, api.FrameworkSpec{ID: "f", Name: "f", Mode: api.ModeTasks, Roles: []string{"eng/ml"}}))
		test(r)
	})
}

func (r *rig) start() {
	handler, stop := openAllot(r.dir, &r.guard, r.flags...)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handler, r.stop = handler, stop
}

func (r *rig) halt() {
	r.mu.Lock()
	r.handler = nil
	r.mu.Unlock()
	r.stop()
	r.Close()
	synctest.Wait()
}

func (r *rig) dial(network *pipes) (net.Conn, error) {
	r.mu.Lock()
	down := r.handler == nil
	r.mu.Unlock()
	if down {
		return nil, &net.OpError{Op: "dial", Err: net.ErrClosed}
	}
	near, far := net.Pipe()
	select {
	case network.conns <- far:
		return near, nil
	case <-network.closed:
		return nil, net.ErrClosed
	}
}

func (r *rig) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	handler, meddle := r.handler, r.meddle
	r.calls = append(r.calls, req.Method+" "+req.URL.RequestURI())
	r.mu.Unlock()
	switch {
	case handler == nil:
		panic(http.ErrAbortHandler)
	case meddle != nil:
		meddle(w, req, handler)
	default:
		handler.ServeHTTP(w, req)
	}
}

func (r *rig) intercept(meddle func(http.ResponseWriter, *http.Request, http.Handler)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.meddle = meddle
}

// loseNextReply lets the next call take effect, and then breaks its connection.
func (r *rig) loseNextReply() {
	r.intercept(func(_ http.ResponseWriter, req *http.Request, next http.Handler) {
		r.intercept(nil)
		next.ServeHTTP(httptest.NewRecorder(), req)
		panic(http.ErrAbortHandler)
	})
}

// callsDuring returns the calls that arrive while the fake clock moves on.
func (r *rig) callsDuring(span time.Duration) []string {
	synctest.Wait()
	r.mu.Lock()
	r.calls = nil
	r.mu.Unlock()
	pass(span)
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.calls
}

// pass moves the fake clock on.
func pass(span time.Duration) {
	time.Sleep(span)
	synctest.Wait()
}

func (r *rig) wantCode(err error, code string) {
	r.Helper()
	if client.Code(err) != code {
		r.Fatalf("got the error %v with the code %q, want %q", err, client.Code(err), code)
	}
}

func gpuTask(id string) api.Submission {
	return api.Submission{TaskSpec: api.TaskSpec{ID: id, Resources: api.Resources{"gpus": "1"}}}
}

type pipes struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipes) Close() error { close(p.closed); return nil }
func (*pipes) Addr() net.Addr { return &net.TCPAddr{} }
