package etcd

import (
	"context"
	"errors"
	"fmt"
	"io"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/allot/allot/internal/storage"
)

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
	found, err := t.client.get(ctx, leaderKey)
	if err == nil {
		err = t.checkHeld(found.Kvs)
	}
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	err = t.settle(ctx)
	if err == nil {
		return t.writer.records.Copy(), nil
	}
	// A full etcd refuses the write that makes this server the writer, but reads should go on, so the
	// records are loaded without it. No commit can succeed until etcd has room again.
	if all := new(contents); errors.Is(err, rpctypes.ErrNoSpace) && all.load(ctx, t.client) == nil {
		return &all.records, nil
	}
	return nil, err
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
	reply, err := c.get(ctx, endKey)
	if err != nil {
		return err
	}
	if end := reply.Kvs; len(end) > 0 && string(end[0].Value) != "0" {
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
