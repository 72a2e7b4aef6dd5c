package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/rs/zerolog"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/handlers"
	"github.com/allot/allot/internal/access"
	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/storage"
	"github.com/allot/allot/metricsx"
	"github.com/allot/allot/store"
)

// server is the parts that last as long as the process, whether it leads or not.
type server struct {
	// settings are those of the start, and live has the ones that can change.
	settings    *config.Settings
	live        *config.Live
	log         zerolog.Logger
	exporter    *metricsx.Exporter
	guard       *access.Guard
	whitelist   *whitelistFile
	certificate atomic.Pointer[tls.Certificate]
	// newCredentials is signalled when the guard has been given some.
	newCredentials chan struct{}
}

// serve runs the server until ctx ends.
func serve(ctx context.Context, settings *config.Settings, log zerolog.Logger) error {
	for _, warning := range settings.Warnings {
		log.Warn().Msg(warning)
	}
	// Unless it is caught from the start, a SIGHUP during a long load ends the process.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	s := &server{
		settings: settings, live: config.NewLive(settings), log: log, whitelist: &whitelistFile{log: log},
		exporter: metricsx.NewExporter(nil, &settings.Policy, metricsx.NewRecorder()), guard: &access.Guard{Loopback: settings.IP.IsLoopback()},
		newCredentials: make(chan struct{}, 1),
	}
	if err := s.followSettings(); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()
	background.Go(func() { s.whitelist.poll(ctx) })
	background.Go(func() { reloadOn(ctx, hangups, s.live, log) })
	if len(settings.Etcd.Endpoints) > 0 {
		return s.serveWithFailover(ctx)
	}
	return s.serveAlone(ctx)
}

// leadership is a store in service, with its ticker and its API.
type leadership struct {
	http.Handler
	stop func() error
}

// lead puts what is stored in service, and takes charge of closing the storage. Waits and streams end with ctx.
func (s *server) lead(ctx context.Context, from storage.Storage) (*leadership, error) {
	recorder := s.exporter.Recorder()
	books, err := store.Open(ctx, from, s.settings.Store, &commitLog{Recorder: recorder, log: s.log})
	if err != nil {
		return nil, err
	}
	s.whitelist.follow(books)
	s.exporter.Follow(books)
	ctx, cancel := context.WithCancel(ctx)
	ticker := allocation.NewTicker(books, s.settings.Policy, recorder)
	var ticking sync.WaitGroup
	// The credentials may have changed while no server led, and no run may place those commands.
	failed := s.endOrphans(ctx, books)
	ticking.Go(func() { s.followPrincipals(ctx, books, failed) })
	ticking.Go(func() { ticker.Loop(ctx) })
	ticking.Go(func() { logIncidents(ctx, books, s.log) })
	parts := handlers.Parts{Store: books, Ticker: ticker, Metrics: s.exporter, Settings: s.live, Guard: s.guard, Log: s.log}
	return &leadership{handlers.New(ctx, parts), func() error {
		s.exporter.Follow(nil)
		s.whitelist.follow(nil)
		// The store goes first, so that waits which are still open fail and do not answer from memory.
		err := books.Close()
		cancel()
		ticking.Wait()
		return err
	}}, nil
}

// withBackup calls restore with the backup that the settings name, if any.
func (s *server) withBackup(restore func(backup *os.File) error) error {
	if s.settings.Restore == "" {
		return nil
	}
	backup, err := os.Open(s.settings.Restore)
	if err == nil {
		err = errors.Join(restore(backup), backup.Close())
	}
	switch {
	case errors.Is(err, storage.ErrNotEmpty):
		return fmt.Errorf("cannot restore %s: %w. Nothing was changed; to serve that data, start without restore", s.settings.Restore, err)
	case err != nil:
		return fmt.Errorf("cannot restore %s: %w", s.settings.Restore, err)
	}
	s.log.Info().Str("backup", s.settings.Restore).Msg("restored")
	return nil
}
