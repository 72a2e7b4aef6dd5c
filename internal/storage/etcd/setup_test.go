package etcd

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/allot/allot/internal/storage"
	"github.com/allot/allot/internal/testrig/etcdtest"
)

// patience ends a test that would hang.
const patience = time.Minute

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func await(t *testing.T, done <-chan struct{}) {
	t.Helper()
	select {
	case <-done:
	case <-time.After(patience):
		t.Fatal("it never happened")
	}
}

func dial(t *testing.T, server *etcdtest.Server, config Config) *Client {
	t.Helper()
	config.Log = zerolog.New(t.Output())
	if config.Endpoints == nil {
		config.Endpoints = []string{server.URL}
	}
	c, err := Dial(t.Context(), config)
	check(t, err)
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}

func lead(t *testing.T, c *Client) *Term {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	term, err := c.Campaign(ctx)
	check(t, err)
	t.Cleanup(func() { check(t, term.Close()) })
	return term
}

// model is what a storage should hold, with a digest for each value.
type model map[string]string

func digest(value []byte) string { return fmt.Sprint(len(value), "/", crc32.ChecksumIEEE(value)) }

func (m model) with(batch []storage.Entry) model {
	next := model{}
	maps.Copy(next, m)
	for _, e := range batch {
		next[e.Key] = digest(e.Value)
		if e.Value == nil {
			delete(next, e.Key)
		}
	}
	return next
}

func (m model) commit(t *testing.T, s storage.Storage, batch []storage.Entry) model {
	t.Helper()
	check(t, s.Commit(t.Context(), batch))
	return m.with(batch)
}

func (m model) want(t *testing.T, s storage.Storage) {
	t.Helper()
	got := model{}
	check(t, s.Load(t.Context(), func(key string, value []byte) error {
		got[key] = digest(value)
		return nil
	}))
	if !maps.Equal(got, m) {
		t.Fatalf("got %d records, want %d:\n%.300s\n%.300s", len(got), len(m), fmt.Sprint(got), fmt.Sprint(m))
	}
}

// noise returns a batch whose values depend on the seed.
func noise(seed byte, count, size int) (batch []storage.Entry) {
	values := make([]byte, count*size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(values)
	for value := range slices.Chunk(values, size) {
		batch = append(batch, storage.Entry{Key: fmt.Sprintf("task/%06d", len(batch)), Value: value})
	}
	return batch
}

var errCut = errors.New("the connection was cut")

// wire lies between a client and the real etcd. It counts calls, and can hold transactions back.
type wire struct {
	clientv3.KV
	mu       sync.Mutex
	sent     int
	cut      bool
	passing  int
	heldBack []clientv3.Op
}

func tap(c *Client) *wire {
	w := &wire{KV: c.kv}
	c.kv = w
	return w
}

// cutAfter lets n more transactions through.
func (w *wire) cutAfter(n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cut, w.passing = true, n
}

func (w *wire) mend() (heldBack []clientv3.Op) {
	w.mu.Lock()
	defer w.mu.Unlock()
	heldBack, w.heldBack, w.cut = w.heldBack, nil, false
	return heldBack
}

func (w *wire) Do(ctx context.Context, op clientv3.Op) (clientv3.OpResponse, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sent++
	if op.IsGet() {
		return w.KV.Do(ctx, op)
	}
	if w.cut && w.passing == 0 {
		w.heldBack = append(w.heldBack, op)
		return clientv3.OpResponse{}, errCut
	}
	w.passing--
	return w.KV.Do(ctx, op)
}

func (w *wire) deliver(t *testing.T, ops []clientv3.Op) {
	t.Helper()
	for _, op := range ops {
		_, err := w.KV.Do(t.Context(), op)
		check(t, err)
	}
}

func mentions(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a mention of %q", err, words)
	}
}
