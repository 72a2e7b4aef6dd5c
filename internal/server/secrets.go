package server

import (
	"crypto/tls"
	"errors"
	"os"
	"strings"

	"github.com/allot/allot/internal/access"
	"github.com/allot/allot/internal/config"
)

func (s *server) prepareCredentials(next *config.Settings) (func(), error) {
	if next.Credentials == "" {
		// A file that is read while it is being saved must not open the server.
		if s.guard.HasCredentials() {
			return nil, errors.New("taking them away takes a restart")
		}
		return func() {}, nil
	}
	text, err := os.ReadFile(next.Credentials)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(next.Credentials); err == nil && info.Mode().Perm()&0o004 != 0 {
		s.log.Warn().Str("file", next.Credentials).Msg("every user of this machine can read the credentials")
	}
	credentials, err := access.ParseCredentials(text)
	return func() {
		s.guard.SetCredentials(credentials)
		select {
		case s.newCredentials <- struct{}{}:
		default:
		}
	}, err
}

func (s *server) prepareRateLimits(next *config.Settings) (apply func(), err error) {
	text := []byte(next.RateLimits)
	if len(text) == 0 {
		return func() { s.guard.SetRateLimits(nil) }, nil
	}
	if !strings.HasPrefix(next.RateLimits, "{") {
		text, err = os.ReadFile(next.RateLimits)
		if err != nil {
			return nil, err
		}
	}
	limits, err := access.ParseRateLimits(text)
	return func() { s.guard.SetRateLimits(limits) }, err
}

func (s *server) prepareCertificate(next *config.Settings) (func(), error) {
	if (next.TLSCert == "") != (s.settings.TLSCert == "") {
		return nil, errors.New("switching TLS on or off takes a restart")
	}
	if next.TLSCert == "" {
		return func() {}, nil
	}
	certificate, err := tls.LoadX509KeyPair(next.TLSCert, next.TLSKey)
	return func() { s.certificate.Store(&certificate) }, err
}
