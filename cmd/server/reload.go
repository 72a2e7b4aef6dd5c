package main

import (
	"context"
	"errors"
	"os"

	"github.com/rs/zerolog"

	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/metricsx"
)

// follow puts in force the settings that can change while the server runs.
func follow(live *config.Live, exporter *metricsx.Exporter, whitelist *whitelistFile) error {
	return errors.Join(
		live.Follow(config.Applying(func(s *config.Settings) { zerolog.SetGlobalLevel(s.LogLevel) }), "log_level"),
		live.Follow(config.Applying(func(s *config.Settings) { exporter.PublishFrameworks(s.PerFrameworkMetrics) }), "publish_per_framework_metrics"),
		live.Follow(whitelist.prepare, "whitelist"),
	)
}

// reloadOn reloads the settings at each signal, until ctx ends.
func reloadOn(ctx context.Context, signals <-chan os.Signal, live *config.Live, log zerolog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		if changed, ignored, err := live.Reload(); err != nil {
			log.Error().Err(err).Msg("the reload failed, and changed nothing")
		} else {
			log.Info().Strs("changed", changed).Strs("ignored", ignored).Msg("reloaded the settings")
		}
	}
}
