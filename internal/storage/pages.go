package storage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	bolt "go.etcd.io/bbolt"
)

// The layout of a bbolt page: a header, one element for each key, then the keys and values.
const (
	pageHeaderBytes = 16
	elementBytes    = 16
	firstDataPage   = 2
)

// pageFile reads the pages of a bbolt file.
type pageFile struct {
	tx          *bolt.Tx
	file        *os.File
	size, count int
}

// verifyPages looks for damage that leaves the records readable, but that the next commit would spread to them.
func verifyPages(tx *bolt.Tx) error {
	file, err := os.Open(tx.DB().Path())
	if err != nil {
		return err
	}
	size := tx.DB().Info().PageSize
	pages := pageFile{tx, file, size, int(tx.Size()) / size}
	// bbolt's own check trusts the lengths and the places of keys in each page, so those are verified first.
	err = pages.verify()
	if err == nil {
		for fault := range tx.Check() {
			err = cmp.Or(err, fault)
		}
	}
	if err != nil {
		err = fmt.Errorf("%w: %s: %w", ErrDamaged, fileName, err)
	}
	return errors.Join(err, file.Close())
}

func (p pageFile) verify() error {
	for id := firstDataPage; id < p.count; id++ {
		page, err := p.tx.Page(id)
		if err != nil {
			return err
		}
		if page.Type == "free" {
			continue
		}
		for range page.OverflowCount {
			id++
			if next, err := p.tx.Page(id); err != nil || next == nil || next.Type == "free" {
				return fmt.Errorf("page %d runs into space that is not in use", page.ID)
			}
		}
		for i := 0; page.Type == "branch" && i < page.Count; i++ {
			if err := p.verifyBranch(page.ID, i); err != nil {
				return err
			}
		}
	}
	return nil
}

// verifyBranch checks that one key of the index is the first key of the page that it leads to.
func (p pageFile) verifyBranch(id, i int) error {
	key, below, err := p.element(id, i, "branch")
	if err != nil {
		return err
	}
	child, err := p.tx.Page(below)
	if err != nil || child == nil {
		return fmt.Errorf("page %d leads nowhere", id)
	}
	first, _, err := p.element(below, 0, child.Type)
	if err == nil && !bytes.Equal(key, first) {
		err = fmt.Errorf("page %d does not match page %d below it", id, below)
	}
	return err
}

// element returns one key of a page and, for a branch, the page below it.
func (p pageFile) element(id, i int, pageType string) (key []byte, below int, err error) {
	at := int64(id)*int64(p.size) + pageHeaderBytes + int64(i)*elementBytes
	fields := make([]byte, elementBytes)
	if _, err := p.file.ReadAt(fields, at); err != nil {
		return nil, 0, err
	}
	if pageType == "leaf" {
		fields = fields[4:] // past the flags
	}
	offset, length := binary.NativeEndian.Uint32(fields), binary.NativeEndian.Uint32(fields[4:])
	if length > bolt.MaxKeySize {
		return nil, 0, fmt.Errorf("page %d has a key of %d bytes", id, length)
	}
	if pageType == "branch" {
		below = int(binary.NativeEndian.Uint64(fields[8:]))
	}
	key = make([]byte, length)
	_, err = p.file.ReadAt(key, at+int64(offset))
	return key, below, err
}
