package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/allot/allot/internal/storage"
)

const (
	// A snapshot is due when the log outweighs both the records and minLogWeight.
	minLogWeight = 4 << 20
	// chunkWeight is added for each chunk, since many small ones are slow to load too.
	chunkWeight = 4 << 10
)

var errReplaced = errors.New("etcd does not hold what this server last wrote: it was restored from a snapshot, or an earlier write has landed late")

// writer appends to the log until one of its writes fails. Since that write may
// still land, the next writer shuts this one out before it reads what is stored.
type writer struct {
	term   *Term
	failed atomic.Bool

	mu      sync.Mutex // held during a write
	written int64      // the revision of its last write

	contents
	snapshot sync.WaitGroup
}

// openWriter shuts out every earlier writer, loads what they committed and deletes what they left unfinished.
func openWriter(ctx context.Context, t *Term) (*writer, error) {
	c := t.client
	claim, err := t.fenced(ctx, nil, clientv3.OpPut(c.key(writerKey), ""))
	if err != nil {
		return nil, err
	}
	w := &writer{term: t, written: claim.Header.Revision}
	t.written.Store(w.written)
	err = w.load(ctx, c)
	// What the load found, damage included, counts only if no other writer came meanwhile.
	if _, replaced := w.do(ctx); replaced != nil || err != nil {
		return nil, cmp.Or(replaced, err)
	}
	if w.blank {
		_, err = w.do(ctx, clientv3.OpPut(c.key(formatKey), storage.Mark()), clientv3.OpPut(c.key(baseKey), "0 0"), clientv3.OpPut(c.key(endKey), "0"))
	} else {
		err = w.discardUnfinished(ctx)
	}
	return w, err
}

func (w *writer) discardUnfinished(ctx context.Context) error {
	c := w.term.client
	reply, err := w.do(ctx, c.deleteFrom(logFolder, w.end), c.deleteFrom(snapshotRoot, w.base+1))
	if err != nil || reply.Responses[0].GetResponseDeleteRange().Deleted+reply.Responses[1].GetResponseDeleteRange().Deleted == 0 {
		return err
	}
	// A large batch that fails again and again would otherwise fill etcd with its history.
	if err := c.compact(ctx, reply.Header.Revision); err != nil {
		c.config.Log.Warn().Err(err).Msg("cannot free space in etcd")
	}
	return nil
}

// do runs ops as one transaction, and only if the term is current and etcd has this writer's last write as the latest.
// Each write marks the writer key for that, so none can build on what a restore of etcd has taken away.
func (w *writer) do(ctx context.Context, ops ...clientv3.Op) (*clientv3.TxnResponse, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	key := w.term.client.key(writerKey)
	current := clientv3.Compare(clientv3.ModRevision(key), "=", w.written)
	reply, err := w.term.fenced(ctx, []clientv3.Cmp{current}, append(ops, clientv3.OpPut(key, ""))...)
	if err != nil {
		w.failed.Store(true)
		return nil, err
	}
	w.written = reply.Header.Revision
	w.term.written.Store(w.written)
	return reply, nil
}

func (w *writer) commit(ctx context.Context, batch []storage.Entry) error {
	c, log := w.term.client, chunks{writer: w, folder: logFolder, next: w.end}
	for _, e := range batch {
		if err := log.add(ctx, e); err != nil {
			return err
		}
	}
	last := []clientv3.Op{clientv3.OpPut(c.key(endKey), fmt.Sprint(log.next+1))}
	if w.older {
		last = append(last, clientv3.OpPut(c.key(formatKey), storage.Mark()))
	}
	if _, err := log.finish(ctx, last...); err != nil {
		return err
	}
	w.older = false
	for _, e := range batch {
		w.apply(e)
	}
	w.end = log.next
	w.logWeight += log.weight
	if w.logWeight > max(w.recordBytes, minLogWeight) {
		w.startSnapshot()
	}
	return nil
}

// startSnapshot replaces the log so far, while commits go on.
func (w *writer) startSnapshot() {
	// Waiting for the last one keeps commits from outrunning snapshots.
	w.snapshot.Wait()
	t := w.term
	all := w.records.Copy()
	base := w.end
	w.logWeight = 0
	w.snapshot.Add(1)
	t.workers.Go(func() {
		defer w.snapshot.Done()
		if err := w.writeSnapshot(t.ctx, all, base); err != nil && t.ctx.Err() == nil {
			t.client.config.Log.Warn().Err(err).Msg("cannot free space in etcd")
		}
	})
}

func (w *writer) writeSnapshot(ctx context.Context, all *records, base int64) (err error) {
	c, snapshot := w.term.client, chunks{writer: w, folder: snapshotFolder(base)}
	all.Scan(func(key string, value []byte) bool {
		err = snapshot.add(ctx, storage.Entry{Key: key, Value: value})
		return err == nil
	})
	if err != nil {
		return err
	}
	revision, err := snapshot.finish(ctx, clientv3.OpPut(c.key(baseKey), fmt.Sprint(base, snapshot.next+1)),
		c.deleteBefore(logFolder, base), c.deleteBefore(snapshotRoot, base))
	if err != nil {
		return err
	}
	return c.compact(ctx, revision)
}

// compact drops etcd's history, without which nothing that is deleted frees any space.
func (c *Client) compact(ctx context.Context, revision int64) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := c.kv.Compact(ctx, revision)
	switch {
	case errors.Is(err, rpctypes.ErrCompacted):
		return nil
	case errors.Is(err, rpctypes.ErrPermissionDenied):
		return fmt.Errorf("this user may not compact, so etcd must run with --auto-compaction-retention: %w", err)
	}
	return err
}

// chunks writes entries as a run of numbered chunks. An entry may span several.
type chunks struct {
	writer  *writer
	folder  string
	next    int64
	pending []byte
	weight  int
}

func (c *chunks) add(ctx context.Context, e storage.Entry) error {
	for c.pending = e.Append(c.pending); len(c.pending) > chunkBytes; c.pending = c.pending[chunkBytes:] {
		if _, err := c.put(ctx, c.pending[:chunkBytes]); err != nil {
			return err
		}
	}
	return nil
}

// finish writes the last chunk, together with the ops that make all of them count.
func (c *chunks) finish(ctx context.Context, ops ...clientv3.Op) (revision int64, err error) {
	return c.put(ctx, c.pending, ops...)
}

func (c *chunks) put(ctx context.Context, data []byte, ops ...clientv3.Op) (revision int64, err error) {
	reply, err := c.writer.do(ctx, append(ops, c.writer.term.client.putChunk(c.folder, c.next, data))...)
	if err != nil {
		return 0, err
	}
	c.next++
	c.weight += chunkWeight + len(data)
	return reply.Header.Revision, nil
}
