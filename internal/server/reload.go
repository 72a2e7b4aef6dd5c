package server

import (
	"context"
	"errors"
	"os"

	"github.com/rs/zerolog"

	"github.com/allot/allot/internal/config"
)

// followSettings puts in force the settings that can change while the server runs.
func (s *server) followSettings() error {
	return errors.Join(
		s.live.Follow(config.Applying(func(next *config.Settings) { zerolog.SetGlobalLevel(next.LogLevel) }), "log_level"),
		s.live.Follow(config.Applying(func(next *config.Settings) { s.exporter.PublishFrameworks(next.PerFrameworkMetrics) }), "publish_per_framework_metrics"),
		s.live.Follow(config.Applying(func(next *config.Settings) { s.guard.SetAllowedHosts(next.AllowedHosts) }), "allowed_hosts"),
		s.live.Follow(s.whitelist.prepare, "whitelist"),
		s.live.Follow(s.prepareCredentials, "credentials"),
		s.live.Follow(s.prepareRateLimits, "rate_limits"),
		s.live.Follow(s.prepareCertificate, "tls_cert", "tls_key"),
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
		if result, err := live.Reload(); err != nil {
			log.Error().Err(err).Msg("the reload failed, and changed nothing")
		} else {
			log.Info().Strs("changed", result.Changed).Strs("ignored", result.Ignored).Strs("overridden", result.Overridden).Msg("reloaded the settings")
		}
	}
}
