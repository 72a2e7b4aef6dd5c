package etcd

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// The keys under the prefix, which the package comment describes.
const (
	leaderKey    = "leader"
	writerKey    = "writer"
	formatKey    = "format"
	baseKey      = "base"
	endKey       = "end"
	logFolder    = "log/"
	snapshotRoot = "snapshot/"
)

// chunkBytes is well below etcd's default limit of 1.5 MiB for a request.
const chunkBytes = 512 << 10

// numbered returns a key that sorts by its number.
func numbered(folder string, n int64) string { return fmt.Sprintf("%s%016x", folder, n) }

func snapshotFolder(base int64) string { return numbered(snapshotRoot, base) + "/" }

// deleteBefore deletes what is numbered below n in a folder.
func (c *Client) deleteBefore(folder string, n int64) clientv3.Op {
	return clientv3.OpDelete(c.key(folder), clientv3.WithRange(c.key(numbered(folder, n))))
}

// deleteFrom deletes what is numbered n or above in a folder.
func (c *Client) deleteFrom(folder string, n int64) clientv3.Op {
	return clientv3.OpDelete(c.key(numbered(folder, n)), clientv3.WithRange(clientv3.GetPrefixRangeEnd(c.key(folder))))
}

// putChunk stores data behind its checksum.
func (c *Client) putChunk(folder string, n int64, data []byte) clientv3.Op {
	sum := binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data))
	return clientv3.OpPut(c.key(numbered(folder, n)), string(sum)+string(data))
}

// openChunk returns the data of a chunk, and whether it matches its checksum.
func openChunk(chunk []byte) (data []byte, sound bool) {
	if len(chunk) < crc32.Size {
		return nil, false
	}
	data = chunk[crc32.Size:]
	return data, binary.BigEndian.Uint32(chunk) == crc32.ChecksumIEEE(data)
}
