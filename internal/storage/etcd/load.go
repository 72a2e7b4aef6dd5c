package etcd

import (
	"context"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/allot/allot/internal/storage"
)

// pageChunks holds a reply to 32 MiB.
const pageChunks = 64

// extent says which chunks count.
type extent struct{ base, snapshotChunks, end int64 }

// openWriter shuts out every earlier writer, loads what they committed and deletes what they left unfinished.
func openWriter(ctx context.Context, t *Term) (*writer, error) {
	c := t.client
	claim, err := t.fenced(ctx, clientv3.OpPut(c.key(writerKey), ""))
	if err != nil {
		return nil, err
	}
	w := &writer{term: t, claimed: claim.Header.Revision}
	stored, err := w.readExtent(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := w.replay(ctx, snapshotFolder(stored.base), 0, stored.snapshotChunks); err != nil {
		return nil, err
	}
	if w.logWeight, err = w.replay(ctx, logFolder, stored.base, stored.end); err != nil {
		return nil, err
	}
	w.end = stored.end
	return w, w.discardUnfinished(ctx, stored)
}

func (w *writer) discardUnfinished(ctx context.Context, stored extent) error {
	c := w.term.client
	reply, err := w.do(ctx, c.deleteFrom(logFolder, stored.end), c.deleteFrom(snapshotRoot, stored.base+1))
	if err != nil || reply.Responses[0].GetResponseDeleteRange().Deleted+reply.Responses[1].GetResponseDeleteRange().Deleted == 0 {
		return err
	}
	// A large batch that fails again and again would otherwise fill etcd with its history.
	if err := c.compact(ctx, reply.Header.Revision); err != nil {
		c.config.Log.Warn().Err(err).Msg("cannot free space in etcd")
	}
	return nil
}

// readExtent sets up a prefix that holds no data.
func (w *writer) readExtent(ctx context.Context) (stored extent, err error) {
	c := w.term.client
	reply, err := w.do(ctx, clientv3.OpGet(c.key(formatKey)), clientv3.OpGet(c.key(baseKey)), clientv3.OpGet(c.key(endKey)),
		clientv3.OpGet(c.key(logFolder), clientv3.WithPrefix(), clientv3.WithCountOnly()),
		clientv3.OpGet(c.key(snapshotRoot), clientv3.WithPrefix(), clientv3.WithCountOnly()))
	if err != nil {
		return stored, err
	}
	values, keys := make([][]byte, len(reply.Responses)), int64(0)
	for i, response := range reply.Responses {
		found := response.GetResponseRange()
		if keys += found.Count; len(found.Kvs) > 0 {
			values[i] = found.Kvs[0].Value
		}
	}
	if keys == 0 {
		_, err = w.do(ctx, clientv3.OpPut(c.key(formatKey), fmt.Sprint(storage.Format)), clientv3.OpPut(c.key(baseKey), "0 0"), clientv3.OpPut(c.key(endKey), "0"))
		return stored, err
	}
	if err := storage.CheckFormat(values[0]); err != nil {
		return stored, err
	}
	_, err = fmt.Sscan(string(values[1])+" "+string(values[2]), &stored.base, &stored.snapshotChunks, &stored.end)
	if err != nil || stored.base < 0 || stored.end < stored.base || stored.base > 0 && stored.snapshotChunks < 1 {
		return stored, fmt.Errorf("%w: the key %q or %q is missing or wrong", storage.ErrDamaged, baseKey, endKey)
	}
	return stored, nil
}

// replay applies the entries in a run of chunks, and returns its weight.
func (w *writer) replay(ctx context.Context, folder string, first, end int64) (weight int, err error) {
	var pending []byte
	for n := first; n < end; n += pageChunks {
		page, err := w.readChunks(ctx, folder, n, min(n+pageChunks, end))
		if err != nil {
			return 0, err
		}
		for _, data := range page {
			weight += chunkWeight + len(data)
			pending = w.applyWhole(append(pending, data...))
		}
	}
	if len(pending) > 0 {
		return 0, fmt.Errorf("%w: %s ends within a record", storage.ErrDamaged, folder)
	}
	return weight, nil
}

// applyWhole applies the whole entries in data, and returns the start of one that runs on.
func (w *writer) applyWhole(data []byte) []byte {
	for {
		e, rest, err := storage.CutEntry(data)
		if err != nil {
			return data
		}
		w.apply(e)
		data = rest
	}
}

func (w *writer) readChunks(ctx context.Context, folder string, first, end int64) ([][]byte, error) {
	c := w.term.client
	reply, err := w.do(ctx, clientv3.OpGet(c.key(numbered(folder, first)), clientv3.WithRange(c.key(numbered(folder, end)))))
	if err != nil {
		return nil, err
	}
	found, page := reply.Responses[0].GetResponseRange().Kvs, make([][]byte, end-first)
	for i := range page {
		name, sound := numbered(folder, first+int64(i)), false
		if i < len(found) && string(found[i].Key) == c.key(name) {
			page[i], sound = openChunk(found[i].Value)
		}
		if !sound {
			return nil, fmt.Errorf("%w: the key %s is missing or does not match its checksum", storage.ErrDamaged, name)
		}
	}
	return page, nil
}
