package storage

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

// A backup is one gzip stream, whose checksum covers all of this: a line of
// backupTitle and the format, every record in key order, and an empty entry.
const backupTitle = "allot backup "

// ErrNotEmpty refuses a restore over data.
var ErrNotEmpty = errors.New("it holds data already, and a backup is restored only into empty storage")

// Backup returns a consistent copy of all records, for the caller to read and close.
//
// The copy is finished first, so a slow reader holds nothing up. It lies
// in the system's temporary folder, in a file that has no name.
func Backup(ctx context.Context, from Storage) (*os.File, error) {
	file, err := os.CreateTemp("", "allot-backup-*")
	if err != nil {
		return nil, err
	}
	err = os.Remove(file.Name())
	if err == nil {
		err = writeBackup(ctx, file, from)
	}
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func writeBackup(ctx context.Context, w io.Writer, from Storage) error {
	buffered := bufio.NewWriter(w)
	zipped, err := gzip.NewWriterLevel(buffered, gzip.BestSpeed)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(zipped, "%s%d\n", backupTitle, Format); err != nil {
		return err
	}
	var encoded []byte
	write := func(key string, value []byte) error {
		encoded = Entry{key, value}.Append(encoded[:0])
		_, err := zipped.Write(encoded)
		return cmp.Or(err, ctx.Err())
	}
	if err := from.Load(ctx, write); err != nil {
		return err
	}
	return cmp.Or(write("", nil), zipped.Close(), buffered.Flush())
}

// Restore checks a whole backup, and then stores it as one batch, so the storage gets all of it or stays empty.
// Nothing else may be writing. It refuses with [ErrNotEmpty], [ErrDamaged] or [ErrNewer].
func Restore(ctx context.Context, into Storage, backup io.Reader) error {
	if err := into.Load(ctx, func(string, []byte) error { return ErrNotEmpty }); err != nil {
		return err
	}
	records, err := readBackup(backup)
	if errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewer) {
		return fmt.Errorf("the backup is %w", err)
	}
	if err != nil {
		return fmt.Errorf("cannot read the backup: %w", err)
	}
	return into.Commit(ctx, records)
}

func readBackup(r io.Reader) ([]Entry, error) {
	// Reading comes apart from unpacking, so that a failing reader is not taken for damage.
	zipped, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	content, err := unzipBackup(zipped)
	if err != nil {
		return nil, err
	}
	format, content, _ := bytes.Cut(content, []byte("\n"))
	if err := CheckFormat(format); err != nil {
		return nil, err
	}
	return decodeBackup(content)
}

// unzipBackup returns what follows the title.
func unzipBackup(zipped []byte) ([]byte, error) {
	title := make([]byte, len(backupTitle))
	r, err := gzip.NewReader(bytes.NewReader(zipped))
	if err == nil {
		_, err = io.ReadFull(r, title)
	}
	if err != nil || string(title) != backupTitle {
		return nil, fmt.Errorf("%w: it does not start as a backup of Allot does", ErrDamaged)
	}
	content, err := io.ReadAll(r)
	if err != nil {
		return nil, fmt.Errorf("%w: it is cut short or has been changed: %w", ErrDamaged, err)
	}
	return content, nil
}

func decodeBackup(content []byte) (records []Entry, err error) {
	for previous := ""; ; {
		var e Entry
		e, content, err = CutEntry(content)
		switch {
		case err != nil:
			return nil, err
		case e.Key == "" && e.Value == nil && len(content) == 0:
			return records, nil
		case e.Key <= previous || e.Value == nil:
			return nil, fmt.Errorf("%w: the record %.80q is out of place", ErrDamaged, e.Key)
		}
		records = append(records, e)
		previous = e.Key
	}
}
