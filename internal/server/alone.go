package server

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/allot/allot/internal/storage"
)

// serveAlone serves from the data folder. The port opens only when the state is loaded.
func (s *server) serveAlone(ctx context.Context) (err error) {
	file, err := storage.OpenBolt(s.settings.WorkDir)
	if err != nil {
		return s.folderError(err)
	}
	if err := s.withBackup(func(backup *os.File) error { return storage.Restore(ctx, file, backup) }); err != nil {
		return errors.Join(err, file.Close())
	}
	leader, err := s.lead(ctx, file)
	if errors.Is(err, storage.ErrDamaged) {
		err = fmt.Errorf("%w; %s", err, storage.WayOut)
	}
	if err != nil {
		return s.folderError(err)
	}
	defer func() { err = errors.Join(err, leader.stop()) }()
	listener, err := s.listen(ctx)
	if err != nil {
		return err
	}
	return s.serveHTTP(ctx, listener, leader)
}

func (s *server) folderError(err error) error {
	if errors.Is(err, storage.ErrLocked) || errors.Is(err, storage.ErrDamaged) || errors.Is(err, storage.ErrNewer) {
		return fmt.Errorf("the data folder %s is %w. It has been left untouched", s.settings.WorkDir, err)
	}
	return fmt.Errorf("cannot open the data folder %s: %w", s.settings.WorkDir, err)
}
