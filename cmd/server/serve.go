package main

import (
	"context"
	"errors"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/handlers"
	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/storage"
	"github.com/allot/allot/internal/version"
	"github.com/allot/allot/metricsx"
	"github.com/allot/allot/store"
)

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	// drainTimeout is how long requests have to finish after a signal.
	drainTimeout = 15 * time.Second
)

// serve runs the server until ctx ends.
func serve(ctx context.Context, settings *config.Settings, log zerolog.Logger) (err error) {
	for _, warning := range settings.Warnings {
		log.Warn().Msg(warning)
	}
	// Unless it is caught from the start, a SIGHUP during a long load ends the process.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	recorder := metricsx.NewRecorder()
	books, err := openStore(ctx, settings, &commitLog{Recorder: recorder, log: log})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, books.Close()) }()

	ticker := allocation.NewTicker(books, settings.Policy, recorder)
	exporter := metricsx.NewExporter(books, ticker.Options(), recorder)
	live, whitelist := config.NewLive(settings), &whitelistFile{set: books.SetWhitelist, log: log}
	if err := follow(live, exporter, whitelist); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()
	background.Go(func() { ticker.Loop(ctx) })
	background.Go(func() { whitelist.poll(ctx) })
	background.Go(func() { reloadOn(ctx, hangups, live, log) })
	return listen(ctx, settings, log, handlers.New(ctx, handlers.Parts{Store: books, Ticker: ticker, Metrics: exporter, Settings: live, Log: log}))
}

func openStore(ctx context.Context, settings *config.Settings, observer store.Observer) (books *store.Store, err error) {
	file, err := storage.OpenBolt(settings.WorkDir)
	if err == nil {
		books, err = store.Open(ctx, file, settings.Store, observer)
	}
	switch {
	case errors.Is(err, storage.ErrLocked), errors.Is(err, storage.ErrDamaged), errors.Is(err, storage.ErrNewer):
		return nil, fmt.Errorf("the data folder %s is %w. It has been left untouched", settings.WorkDir, err)
	case err != nil:
		return nil, fmt.Errorf("cannot open the data folder %s: %w", settings.WorkDir, err)
	}
	return books, nil
}

// listen serves HTTP until ctx ends, and then lets the requests in flight finish.
func listen(ctx context.Context, settings *config.Settings, log zerolog.Logger, handler http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(settings.IP.String(), strconv.Itoa(settings.Port)))
	if err != nil {
		return fmt.Errorf("%w; see --ip and --port", err)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, ErrorLog: stdlog.New(log, "", 0)}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	log.Info().Str("url", "http://"+listener.Addr().String()).Str("work_dir", settings.WorkDir).Str("version", version.Number).Msg("listening")
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	log.Info().Msg("shutting down")
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if server.Shutdown(draining) != nil {
		log.Warn().Msg("closing the connections that did not finish in time")
		return server.Close()
	}
	return nil
}
