package etcd

import (
	"bytes"
	"context"
	"fmt"

	"github.com/tidwall/btree"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/allot/allot/internal/storage"
)

// pageChunks holds a reply to 32 MiB.
const pageChunks = 64

// records is cheap to copy, and its values are never changed in place.
type records = btree.Map[string, []byte]

// contents is a copy of what is committed.
type contents struct {
	records     records
	recordBytes int
	end         int64
	logWeight   int
	// These are as the load found them. blank says that there was nothing under the prefix.
	base, snapshotChunks int64
	blank                bool
	// older says that the data is still marked with an earlier format.
	older bool
}

func (all *contents) apply(e storage.Entry) {
	if old, had := all.records.Get(e.Key); had {
		all.recordBytes -= len(e.Key) + len(old)
	}
	if e.Value == nil {
		all.records.Delete(e.Key)
		return
	}
	all.records.Set(e.Key, bytes.Clone(e.Value))
	all.recordBytes += len(e.Key) + len(e.Value)
}

// load uses plain reads, since etcd 3.4 refuses every transaction once it is past its quota.
func (all *contents) load(ctx context.Context, c *Client) (err error) {
	if err := all.readExtent(ctx, c); err != nil {
		return err
	}
	if _, err := all.replay(ctx, c, snapshotFolder(all.base), 0, all.snapshotChunks); err != nil {
		return err
	}
	all.logWeight, err = all.replay(ctx, c, logFolder, all.base, all.end)
	return err
}

// readExtent finds out which chunks count.
func (all *contents) readExtent(ctx context.Context, c *Client) error {
	values := map[string][]byte{}
	for _, name := range []string{formatKey, baseKey, endKey, logFolder, snapshotRoot} {
		var options []clientv3.OpOption
		if name == logFolder || name == snapshotRoot {
			options = append(options, clientv3.WithPrefix(), clientv3.WithKeysOnly(), clientv3.WithLimit(1))
		}
		found, err := c.get(ctx, name, options...)
		if err != nil {
			return err
		}
		if len(found.Kvs) > 0 {
			values[name] = found.Kvs[0].Value
		}
	}
	all.blank = len(values) == 0
	if all.blank {
		return nil
	}
	if err := storage.CheckFormat(values[formatKey]); err != nil {
		return err
	}
	all.older = string(values[formatKey]) != storage.Mark()
	_, err := fmt.Sscan(string(values[baseKey])+" "+string(values[endKey]), &all.base, &all.snapshotChunks, &all.end)
	if err != nil || all.base < 0 || all.end < all.base || all.base > 0 && all.snapshotChunks < 1 {
		return fmt.Errorf("%w: the key %q or %q is missing or wrong", storage.ErrDamaged, baseKey, endKey)
	}
	return nil
}

// replay applies the entries in a run of chunks, and returns its weight.
func (all *contents) replay(ctx context.Context, c *Client, folder string, first, end int64) (weight int, err error) {
	var pending []byte
	for n := first; n < end; n += pageChunks {
		page, err := c.readChunks(ctx, folder, n, min(n+pageChunks, end))
		if err != nil {
			return 0, err
		}
		for _, data := range page {
			weight += chunkWeight + len(data)
			pending = all.applyWhole(append(pending, data...))
		}
	}
	if len(pending) > 0 {
		return 0, fmt.Errorf("%w: %s ends within a record", storage.ErrDamaged, folder)
	}
	return weight, nil
}

// applyWhole applies the whole entries in data, and returns the start of one that runs on.
func (all *contents) applyWhole(data []byte) []byte {
	for {
		e, rest, err := storage.CutEntry(data)
		if err != nil {
			return data
		}
		all.apply(e)
		data = rest
	}
}

func (c *Client) readChunks(ctx context.Context, folder string, first, end int64) ([][]byte, error) {
	reply, err := c.get(ctx, numbered(folder, first), clientv3.WithRange(c.key(numbered(folder, end))))
	if err != nil {
		return nil, err
	}
	found, page := reply.Kvs, make([][]byte, end-first)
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
