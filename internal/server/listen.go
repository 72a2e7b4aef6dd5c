package server

import (
	"context"
	"crypto/tls"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/allot/allot/internal/version"
)

const (
	headerTimeout  = 10 * time.Second
	maxHeaderBytes = 64 << 10
	idleTimeout    = 2 * time.Minute
	// drainTimeout is how long requests have to finish after a signal.
	drainTimeout = 15 * time.Second
)

func (s *server) listen(ctx context.Context) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(s.settings.IP.String(), strconv.Itoa(s.settings.Port)))
	if err != nil {
		return nil, fmt.Errorf("%w; see --ip and --port", err)
	}
	if s.settings.TLSCert == "" {
		return listener, nil
	}
	current := func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.certificate.Load(), nil }
	return tls.NewListener(listener, &tls.Config{GetCertificate: current, MinVersion: tls.VersionTLS12}), nil
}

func (s *server) urlOf(listener net.Listener) string {
	if s.settings.TLSCert != "" {
		return "https://" + listener.Addr().String()
	}
	return "http://" + listener.Addr().String()
}

// serveHTTP serves until ctx ends, and then lets the requests in flight finish.
func (s *server) serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	web := &http.Server{
		Handler: handler, ReadHeaderTimeout: headerTimeout, MaxHeaderBytes: maxHeaderBytes, IdleTimeout: idleTimeout, ErrorLog: stdlog.New(warnings{s.log}, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	if !s.guard.Loopback && s.settings.Credentials != "" && s.settings.TLSCert == "" {
		s.log.Warn().Msg("secrets cross the network in the clear; set tls_cert and tls_key, unless a proxy in front does that")
	}
	line := s.log.Info().Str("url", s.urlOf(listener))
	if len(s.settings.Etcd.Endpoints) == 0 {
		line = line.Str("work_dir", s.settings.WorkDir)
	}
	line.Str("version", version.Number).Str("help", "allot --help").Msg("listening")
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.log.Info().Msg("shutting down")
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if web.Shutdown(draining) != nil {
		s.log.Warn().Msg("closing the connections that did not finish in time")
		return web.Close()
	}
	return nil
}
