// Package storage keeps keyed records durable. It knows nothing of what they mean.
package storage

import (
	"context"
	"errors"
	"fmt"
	"strconv"
)

// Format is the version of the stored data. It rises when a release stores
// something that an earlier one would misread.
//
// Format 2 only adds records and fields, so data of format 1 is read as it is.
// It gets the new mark in the same write as its first commit: until then an
// earlier release can still open it, and from then on never misreads it.
const Format = 2

// Mark is [Format] as it is stored.
func Mark() string { return strconv.Itoa(Format) }

// The reasons for which stored data cannot be opened.
var (
	ErrLocked  = errors.New("locked")
	ErrDamaged = errors.New("damaged")
	ErrNewer   = errors.New("from a newer format")
)

// Entry is one record. In a batch, a nil Value deletes the key.
type Entry struct {
	Key   string
	Value []byte
}

// Storage is a durable set of records.
type Storage interface {
	// Load calls visit with every record, in key order. The value is valid only during the call.
	Load(ctx context.Context, visit func(key string, value []byte) error) error
	// Range is Load for the keys from first up to, but not including, end.
	Range(ctx context.Context, first, end string, visit func(key string, value []byte) error) error
	// Commit applies all of a batch or none of it. Keys are sorted and distinct.
	// After an error either may have happened.
	Commit(ctx context.Context, batch []Entry) error
	Close() error
}

// CheckFormat says why this release cannot read data that is marked with the given format.
func CheckFormat(stored []byte) error {
	format, err := strconv.Atoi(string(stored))
	switch {
	case err != nil || format < 1:
		return fmt.Errorf("%w: it has no format version", ErrDamaged)
	case format > Format:
		return fmt.Errorf("%w: it has format %d, and this release reads up to %d; run the release that wrote it, or a later one", ErrNewer, format, Format)
	}
	return nil
}
