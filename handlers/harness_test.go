package handlers_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/handlers"
	"github.com/allot/allot/internal/access"
	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/storage"
	"github.com/allot/allot/metricsx"
	"github.com/allot/allot/store"
)

// ticking is the flag for a server that runs its allocator unasked.
const ticking = "--allocation_interval=1s"

// server is Allot without its socket and its disk.
type server struct {
	*testing.T
	args    []string
	handler http.Handler
	books   *store.Store
	disk    memory
	log     sharedBuffer
	guard   access.Guard
	parts   handlers.Parts
	// acts tells the race detector the order of what [server.in] runs, which the fake clock does not.
	acts atomic.Int64
	// as is the principal of calls that name none.
	as string
	// drain does to open waits and streams what a signal does.
	drain func()
}

// session plays a test against a new server with the given flags. Unless they say otherwise, the
// allocator runs only on request. The clock is synctest's, which starts at 2000-01-01T00:00:00Z.
func session(t *testing.T, flags string, play func(s *server)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &server{T: t, args: strings.Fields("--allocation_interval=0 " + flags), disk: memory{records: map[string][]byte{}}}
		s.start()
		defer s.stop()
		play(s)
	})
}

func (s *server) start() {
	s.open()
	synctest.Wait()
}

func (s *server) open() {
	settings, err := config.Load(s.args)
	must(s.T, err)
	recorder := metricsx.NewRecorder()
	s.books, err = store.Open(s.Context(), &s.disk, settings.Store, recorder)
	must(s.T, err)
	ticker := allocation.NewTicker(s.books, settings.Policy, recorder)
	exporter := metricsx.NewExporter(s.books, ticker.Options(), recorder)
	live := config.NewLive(settings)
	must(s.T, live.Follow(config.Applying(func(s *config.Settings) { exporter.PublishFrameworks(s.PerFrameworkMetrics) }), "publish_per_framework_metrics"))
	serving, drain := context.WithCancel(s.Context())
	go ticker.Loop(serving)
	s.drain = drain
	s.parts.Store, s.parts.Ticker, s.parts.Metrics, s.parts.Settings = s.books, ticker, exporter, live
	s.parts.Log, s.parts.Guard = zerolog.New(&s.log), &s.guard
	s.handler = handlers.New(serving, s.parts)
}

func (s *server) stop() {
	s.drain()
	synctest.Wait()
	must(s.T, s.books.Close())
}

// restart keeps nothing but the disk.
func (s *server) restart() {
	s.stop()
	s.start()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// request makes what curl would send. Each header is "Name: value".
func (s *server) request(method, target, body string, headers ...string) *http.Request {
	r := httptest.NewRequestWithContext(s.Context(), method, target, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if s.as != "" {
		headers = append([]string{by(s.as)}, headers...)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	return r
}

// unchecked makes a call without the checks of do, for loops in which they would take too long.
func (s *server) unchecked(r *http.Request) *reply {
	w, started := httptest.NewRecorder(), time.Now()
	s.handler.ServeHTTP(w, r)
	return &reply{
		t: s.T, call: fmt.Sprintf("%s %.200s", r.Method, r.URL), status: w.Code, header: w.Header(),
		body: unzipped(s.T, w), elapsed: time.Since(started),
	}
}

// do makes a call, checks it against openapi.yaml, and checks that the books still balance.
func (s *server) do(method, target, body string, headers ...string) *reply {
	s.Helper()
	r := s.unchecked(s.request(method, target, body, headers...))
	if err := checkExchange(s.request(method, target, body), r); err != nil {
		s.Errorf("%s breaks openapi.yaml: %.2000v", r.call, err)
	}
	s.books.Peek(func(state *store.State) {
		if err := state.Check(); err != nil {
			s.Errorf("after %s: %v", r.call, err)
		}
	})
	return r
}

func (s *server) get(target string) *reply {
	s.Helper()
	return s.do(http.MethodGet, target, "")
}

func (s *server) post(target, body string) *reply {
	s.Helper()
	return s.do(http.MethodPost, target, body)
}

func (s *server) patch(target, body string) *reply {
	s.Helper()
	return s.do(http.MethodPatch, target, body)
}

func (s *server) delete(target string) *reply {
	s.Helper()
	return s.do(http.MethodDelete, target, "")
}

// pass moves the clock on, and lets the server do all that falls due.
func (*server) pass(span time.Duration) {
	time.Sleep(span)
	synctest.Wait()
}

// in has another client act later, while this one waits.
func (s *server) in(span time.Duration, act func()) {
	time.AfterFunc(span, func() {
		s.acts.Add(1)
		defer s.acts.Add(1)
		act()
	})
}

// memory is storage that a test can make fail.
type memory struct {
	failing atomic.Bool
	stalled atomic.Pointer[chan struct{}]
	mu      sync.Mutex
	records map[string][]byte
}

func (m *memory) Load(_ context.Context, visit func(string, []byte) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(m.records)) {
		if err := visit(key, m.records[key]); err != nil {
			return err
		}
	}
	return nil
}

func (m *memory) Range(ctx context.Context, first, end string, visit func(string, []byte) error) error {
	if m.failing.Load() {
		return errors.New("/srv/secret/allot.db: input/output error")
	}
	return m.Load(ctx, func(key string, value []byte) error {
		if key < first || key >= end {
			return nil
		}
		return visit(key, value)
	})
}

// stall holds commits back until resume is called.
func (m *memory) stall() (resume func()) {
	gate := make(chan struct{})
	m.stalled.Store(&gate)
	return func() { close(gate) }
}

func (m *memory) Commit(_ context.Context, batch []storage.Entry) error {
	if gate := m.stalled.Load(); gate != nil {
		<-*gate
	}
	if m.failing.Load() {
		return errors.New("/var/lib/allot: no space left on device")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, entry := range batch {
		m.records[entry.Key] = bytes.Clone(entry.Value)
		if entry.Value == nil {
			delete(m.records, entry.Key)
		}
	}
	return nil
}

func (*memory) Close() error { return nil }

// sharedBuffer is written by the server and read by the test.
type sharedBuffer struct {
	mu   sync.Mutex
	text []byte
}

func (b *sharedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text = append(b.text, p...)
	return len(p), nil
}

// take returns what has been written since it was last called, split at each separator.
func (b *sharedBuffer) take(separator string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	parts := strings.Split(string(b.text), separator)
	b.text = []byte(parts[len(parts)-1])
	return parts[:len(parts)-1]
}
