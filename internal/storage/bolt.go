package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	fileName = "allot.db"
	// lockWait lets a server that is just exiting finish.
	lockWait = time.Second
	// initialMmap spares the first gigabyte of growth from remapping, which has to wait for readers.
	initialMmap = 1 << 30
)

var (
	metaBucket    = []byte("meta")
	formatKey     = []byte("format")
	recordsBucket = []byte("records")

	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// WayOut tells an operator what to do about a damaged data folder.
const WayOut = "restore a backup into an empty folder, or move this folder aside to start empty"

// Bolt is storage in one bbolt file.
//
// bbolt does not notice a changed byte or a lost record, so the bucket's
// sequence number holds the sum of the checksums of all records.
type Bolt struct {
	db   *bolt.DB
	file fs.FileInfo
}

// OpenBolt opens the data in dir, or creates it. Data that it refuses is left untouched.
func OpenBolt(dir string) (*Bolt, error) {
	path := filepath.Join(dir, fileName)
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = create(path)
	}
	if err != nil {
		return nil, err
	}
	err = verify(path)
	if errors.Is(err, ErrDamaged) {
		err = fmt.Errorf("%w; %s", err, WayOut)
	}
	if err != nil {
		return nil, err
	}
	db, err := openFile(path, bolt.Options{InitialMmapSize: initialMmap, FreelistType: bolt.FreelistMapType})
	if err != nil {
		return nil, err
	}
	file, err := os.Stat(path)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Bolt{db, file}, nil
}

func openFile(path string, options bolt.Options) (*bolt.DB, error) {
	options.Timeout = lockWait
	db, err := bolt.Open(path, 0o600, &options)
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("%w: another process has it open; stop that one, or choose another work_dir", ErrLocked)
	}
	return db, err
}

// create makes the file under another name first, so that a file that lacks
// its format is always damage and never an interrupted first start.
func create(path string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, fileName+".new-*")
	if err != nil {
		return err
	}
	err = draft.Close()
	if err == nil {
		err = initialise(draft.Name())
	}
	if err == nil {
		// Unlike a rename, a link cannot replace the file of a server that started at the same moment.
		err = os.Link(draft.Name(), path)
		if errors.Is(err, fs.ErrExist) {
			err = nil
		}
	}
	return cmp.Or(err, os.Remove(draft.Name()), syncDir(dir), syncParent(dir))
}

// syncParent makes a new folder's own name durable. A parent that may be passed through but not read,
// as with mode 0711, cannot be synced. The folder is then nearly always someone else's making.
func syncParent(dir string) error {
	if err := syncDir(filepath.Dir(dir)); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

func initialise(path string) error {
	db, err := openFile(path, bolt.Options{})
	if err != nil {
		return err
	}
	return errors.Join(db.Update(func(tx *bolt.Tx) error {
		meta, err := tx.CreateBucket(metaBucket)
		if err != nil {
			return err
		}
		_, err = tx.CreateBucket(recordsBucket)
		return cmp.Or(err, meta.Put(formatKey, []byte(Mark())))
	}), db.Close())
}

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// checksum is never zero for a record, and zero for none.
func checksum(key, value []byte) uint64 {
	if value == nil {
		return 0
	}
	return 1<<32 | uint64(crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value))
}

// Load implements [Storage].
func (b *Bolt) Load(_ context.Context, visit func(key string, value []byte) error) error {
	return b.db.View(func(tx *bolt.Tx) error {
		return tx.Bucket(recordsBucket).ForEach(func(key, value []byte) error { return visit(string(key), value) })
	})
}

// Range implements [Storage].
func (b *Bolt) Range(_ context.Context, first, end string, visit func(key string, value []byte) error) error {
	return b.db.View(func(tx *bolt.Tx) (err error) {
		cursor := tx.Bucket(recordsBucket).Cursor()
		for key, value := cursor.Seek([]byte(first)); err == nil && key != nil && string(key) < end; key, value = cursor.Next() {
			err = visit(string(key), value)
		}
		return err
	})
}

// Commit implements [Storage].
func (b *Bolt) Commit(_ context.Context, batch []Entry) error {
	// A file that was deleted or replaced still takes writes, which would be lost at exit.
	if now, err := os.Stat(b.db.Path()); err != nil || !os.SameFile(now, b.file) {
		return fmt.Errorf("%s has been removed or replaced while in use", b.db.Path())
	}
	return b.db.Update(func(tx *bolt.Tx) error {
		records := tx.Bucket(recordsBucket)
		// Most new keys come last, so pages need little room to spare.
		records.FillPercent = 0.8
		sum := records.Sequence()
		for _, e := range batch {
			key := []byte(e.Key)
			sum += checksum(key, e.Value) - checksum(key, records.Get(key))
			var err error
			if e.Value == nil {
				err = records.Delete(key)
			} else {
				err = records.Put(key, e.Value)
			}
			if err != nil {
				return err
			}
		}
		return cmp.Or(records.SetSequence(sum), raiseFormat(tx.Bucket(metaBucket)))
	})
}

func raiseFormat(meta *bolt.Bucket) error {
	if string(meta.Get(formatKey)) == Mark() {
		return nil
	}
	return meta.Put(formatKey, []byte(Mark()))
}

// Close implements [Storage].
func (b *Bolt) Close() error { return b.db.Close() }
