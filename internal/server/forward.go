package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/allot/allot/handlers"
)

const dialTimeout = 2 * time.Second

// followLeader returns a function that says where to forward to, which is nowhere while etcd names this very server.
func (c *candidate) followLeader(ctx context.Context) handlers.Leader {
	var mu sync.Mutex
	var known <-chan struct{}
	var term context.Context
	return func() (string, context.Context) {
		mu.Lock()
		defer mu.Unlock()
		url, changed := c.etcd.Leader()
		if changed != known {
			var end context.CancelFunc
			term, end = context.WithCancel(ctx)
			known = changed
			go func() {
				defer end()
				select {
				case <-changed:
				case <-ctx.Done():
				}
			}()
		}
		if url == c.url {
			url = ""
		}
		return url, term
	}
}

// transportToLeader trusts the system's authorities, and the certificates in this server's own tls_cert.
func (s *server) transportToLeader() http.RoundTripper {
	dialer := &net.Dialer{Timeout: dialTimeout}
	return &http.Transport{
		DialContext: dialer.DialContext, MaxIdleConnsPerHost: 256, IdleConnTimeout: idleTimeout / 2, DisableCompression: true,
		// The trust is worked out for each connection, since a reload can change the certificate.
		DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			return (&tls.Dialer{NetDialer: dialer, Config: &tls.Config{RootCAs: s.trusted(), MinVersion: tls.VersionTLS12}}).DialContext(ctx, network, address)
		},
	}
}

func (s *server) trusted() *x509.CertPool {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if own := s.certificate.Load(); own != nil {
		for _, der := range own.Certificate {
			if certificate, err := x509.ParseCertificate(der); err == nil {
				roots.AddCert(certificate)
			}
		}
	}
	return roots
}
