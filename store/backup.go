package store

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/allot/allot/internal/storage"
)

// Backup writes a consistent copy of all that is stored, which has every write acknowledged so far.
// The copy is complete before its first byte is written, so a slow reader holds nothing up.
func (s *Store) Backup(ctx context.Context, to io.Writer) error {
	file, err := storage.Backup(ctx, s.storage)
	if err != nil {
		return fmt.Errorf("%w: %w", refuse(ErrUnavailable, "the backup cannot be made, and the server's log has the cause; retry"), err)
	}
	_, err = io.Copy(to, file)
	return errors.Join(err, file.Close())
}
