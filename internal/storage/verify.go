package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"runtime/debug"

	bolt "go.etcd.io/bbolt"
)

// verify reads a whole bbolt file without writing to it, and says why it cannot be trusted.
func verify(path string) (err error) {
	// bbolt meets damage with a panic, or with a fault in its memory map.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%w: %s cannot be read: %v", ErrDamaged, fileName, fault)
		}
	}()
	if file, err := os.Stat(path); err == nil && file.Size() == 0 {
		return fmt.Errorf("%w: %s is empty", ErrDamaged, fileName)
	}
	db, err := openFile(path, bolt.Options{ReadOnly: true})
	if errors.Is(err, ErrLocked) || errors.Is(err, fs.ErrPermission) {
		return err
	}
	if err != nil {
		return fmt.Errorf("%w: %s is not a whole bbolt file: %w", ErrDamaged, fileName, err)
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := db.View(func(tx *bolt.Tx) error { return verifyContent(path, tx) }); err != nil {
		return err
	}
	// Opening for writing reads the list of free pages, so that has to be tried here too.
	again, err := openFile(path, bolt.Options{ReadOnly: true, PreLoadFreelist: true})
	if err != nil {
		return err
	}
	return errors.Join(again.View(verifyPages), again.Close())
}

func verifyContent(path string, tx *bolt.Tx) error {
	if err := verifyFile(path, tx); err != nil {
		return err
	}
	meta, records := tx.Bucket(metaBucket), tx.Bucket(recordsBucket)
	if meta == nil {
		return fmt.Errorf("%w: %s is not Allot's", ErrDamaged, fileName)
	}
	if err := CheckFormat(meta.Get(formatKey)); err != nil {
		return err
	}
	var sum uint64
	if records != nil {
		cursor := records.Cursor()
		for key, value := cursor.First(); key != nil; key, value = cursor.Next() {
			sum += checksum(key, value)
		}
	}
	if records == nil || sum != records.Sequence() {
		return fmt.Errorf("%w: the records in %s do not match their checksum", ErrDamaged, fileName)
	}
	return nil
}

// verifyFile checks the file's length and both of its header pages. bbolt
// would fall back on the older header in silence, and so lose the last commit.
func verifyFile(path string, tx *bolt.Tx) (err error) {
	// A header is 56 bytes and their FNV-1a hash, behind the 16 bytes that start every page.
	const start, length = 16, 56
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if _, err := f.ReadAt(make([]byte, 1), tx.Size()-1); err != nil {
		return fmt.Errorf("%w: %s is cut short", ErrDamaged, fileName)
	}
	for page := range 2 {
		header := make([]byte, length+8)
		if _, err := f.ReadAt(header, int64(page*tx.DB().Info().PageSize+start)); err != nil {
			return err
		}
		hash := fnv.New64a()
		hash.Write(header[:length])
		if hash.Sum64() != binary.NativeEndian.Uint64(header[length:]) {
			return fmt.Errorf("%w: header %d of %s does not match its checksum", ErrDamaged, page, fileName)
		}
	}
	return nil
}
