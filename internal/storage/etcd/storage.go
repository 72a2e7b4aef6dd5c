package etcd

import (
	"context"
	"fmt"
	"io"

	"github.com/tidwall/btree"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/allot/allot/internal/storage"
)

// records is the leader's copy of what is committed. Copying it is cheap, and values are never changed in place.
type records = btree.Map[string, []byte]

// Load implements [storage.Storage].
func (t *Term) Load(ctx context.Context, visit func(key string, value []byte) error) error {
	committed, err := t.committed(ctx)
	if err != nil {
		return err
	}
	committed.Scan(func(key string, value []byte) bool {
		err = visit(key, value)
		return err == nil
	})
	return err
}

// Range implements [storage.Storage].
func (t *Term) Range(ctx context.Context, first, end string, visit func(key string, value []byte) error) error {
	committed, err := t.committed(ctx)
	if err != nil {
		return err
	}
	committed.Ascend(first, func(key string, value []byte) bool {
		if key < end {
			err = visit(key, value)
		}
		return key < end && err == nil
	})
	return err
}

func (t *Term) committed(ctx context.Context) (*records, error) {
	// A leader that was deposed without noticing must not pass off old records as current.
	if _, err := t.fenced(ctx, clientv3.OpGet(t.client.key(endKey))); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.settle(ctx); err != nil {
		return nil, err
	}
	return t.writer.records.Copy(), nil
}

// Commit implements [storage.Storage]. A batch of up to 512 KiB takes one round trip.
func (t *Term) Commit(ctx context.Context, batch []storage.Entry) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.settle(ctx); err != nil {
		return err
	}
	return t.writer.commit(ctx, batch)
}

// settle makes sure of a writer that knows what etcd holds.
func (t *Term) settle(ctx context.Context) error {
	if t.writer != nil && !t.writer.failed.Load() {
		return nil
	}
	var err error
	t.writer, err = openWriter(ctx, t)
	return t.client.refusal(err)
}

// Restore is [storage.Restore] into an etcd where nothing has been committed under the prefix.
// It leads while it does so, and resigns after.
func (c *Client) Restore(ctx context.Context, backup io.Reader) error {
	// Asking first refuses at once, where a campaign would wait for the leader.
	reply, err := c.do(ctx, clientv3.OpGet(c.key(endKey)))
	if err != nil {
		return fmt.Errorf("etcd: %w", err)
	}
	if end := reply.Get().Kvs; len(end) > 0 && string(end[0].Value) != "0" {
		return storage.ErrNotEmpty
	}
	// The lease of a restore that was killed has to run out first.
	waiting, cancel := context.WithTimeout(ctx, c.config.Lease+callTimeout)
	defer cancel()
	term, err := c.Campaign(waiting)
	if err != nil {
		return fmt.Errorf("cannot lead in etcd, as a restore must; stop the other servers: %w", err)
	}
	defer term.Close() //nolint:errcheck // It never fails.
	return storage.Restore(ctx, term, backup)
}
