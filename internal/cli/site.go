package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/access"
	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/labdir"
	"github.com/allot/allot/internal/login"
)

// site is a server on this machine, as its settings describe it.
type site struct {
	*config.Settings
	// certificate is nil without TLS.
	certificate *x509.Certificate
}

func findSite(file string) (*site, error) {
	file = cmp.Or(file, os.Getenv("ALLOT_CONFIG"))
	for _, usual := range []string{labdir.SettingsFile, "/etc/allot/allot.yaml"} {
		if _, err := os.Stat(usual); file == "" && err == nil {
			file = usual
		}
	}
	settings, err := config.Load([]string{"--config=" + file})
	switch {
	case err != nil:
		return nil, err
	case settings.Credentials == "" && file == "":
		return nil, wrongUse("name the server's settings with --config or ALLOT_CONFIG; allot init writes them")
	case settings.Credentials == "":
		return nil, fmt.Errorf("%s sets no credentials; allot init writes settings that do", file)
	case settings.TLSCert == "":
		return &site{Settings: settings}, nil
	}
	text, err := readCertificates(settings.TLSCert)
	if err != nil {
		return nil, err
	}
	first, _ := pem.Decode([]byte(text))
	certificate, err := x509.ParseCertificate(first.Bytes)
	return &site{settings, certificate}, err
}

func (s *site) urlAt(host string) string {
	scheme := "http://"
	if s.certificate != nil {
		scheme = "https://"
	}
	return scheme + net.JoinHostPort(host, strconv.Itoa(s.Port))
}

// publicURL returns the address that others are told.
func (s *site) publicURL() string {
	if s.AdvertiseURL != "" {
		return s.AdvertiseURL
	}
	hostname, _ := os.Hostname()
	var names []string
	if !s.IP.IsUnspecified() {
		names = append(names, s.IP.String())
	}
	if s.certificate == nil {
		return s.urlAt(append(names, cmp.Or(hostname, "localhost"))[0])
	}
	// An address is in the certificate because someone chose it, and is sure to resolve.
	for _, ip := range s.certificate.IPAddresses {
		if !ip.IsLoopback() {
			names = append(names, ip.String())
		}
	}
	for _, name := range append(names, s.certificate.DNSNames...) {
		if s.certificate.VerifyHostname(name) == nil && name[0] != '*' {
			return s.urlAt(name)
		}
	}
	return s.urlAt(cmp.Or(hostname, "localhost"))
}

// isSelfSigned reports whether clients have to be given the certificate. Another is renewed, and so must not be pinned.
func (s *site) isSelfSigned() bool {
	return s.certificate != nil && bytes.Equal(s.certificate.RawIssuer, s.certificate.RawSubject)
}

// reload has the server read its credentials again, with an admin's secret from the entries that it had.
func (a *app) reload(ctx context.Context, s *site, entries []access.Entry) error {
	// A server that is just starting may have read the old file, and not listen yet.
	local := client.Config{URL: s.urlAt(s.IP.String()), RetryFor: time.Second}
	if s.IP.IsUnspecified() {
		local.URL = s.urlAt("127.0.0.1")
	}
	if s.certificate != nil {
		local.TLS = login.Pinned(login.Fingerprint(s.certificate), nil)
	}
	a.url = local.URL
	err := errors.New("the file has no admin that it knows")
	for _, entry := range entries {
		if entry.Access != access.Admin {
			continue
		}
		local.Token = entry.Secret
		if failed := reloadWith(ctx, local); client.Code(failed) != api.CodeUnauthenticated {
			err = failed
			break
		}
	}
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		a.say("no server listens at " + local.URL + ", so this counts from its next start")
	case err != nil:
		return fmt.Errorf("%s is changed, but the server has not read it, so send it SIGHUP: %w", s.Credentials, err)
	}
	return nil
}

func reloadWith(ctx context.Context, config client.Config) error {
	c, err := client.New(config)
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = c.ReloadConfig(ctx)
	return err
}
