// Package client calls an Allot server.
//
// A call is repeated while the server restarts, fails over or limits its rate, but only where a repeat cannot take
// effect twice. To that end the client gives an id to whatever is created without one. Lists follow their pages to
// the end. A refusal is an [*Error], and a [Session] keeps leases and follows tasks.
package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/allot/allot/api"
)

// Config says how to reach a server.
type Config struct {
	// URL is the server's address, such as https://allot.example:5050.
	URL string
	// Token is the principal's secret. A server without credentials needs none.
	Token string
	// TLS is for a certificate that the system does not trust.
	TLS *tls.Config
	// Transport replaces the client's own, which obeys HTTPS_PROXY and the like. TLS is then not used.
	Transport http.RoundTripper
	// RetryFor is how long a call is repeated: 30 seconds if it is zero, and not at all if it is negative.
	RetryFor time.Duration
}

// Client is safe for concurrent use.
type Client struct {
	http       *http.Client
	url, token string
	retryFor   time.Duration
}

// New checks the address, and makes no call.
func New(config Config) (*Client, error) {
	address, err := url.Parse(config.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || strings.ContainsAny(config.URL, "?#") {
		// The text is left out, since it may hold a password.
		return nil, errors.New("the server's address must be a URL such as http://localhost:5050")
	}
	if strings.ContainsFunc(config.Token, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return nil, errors.New("the secret has a line break or another control character")
	}
	if config.Transport == nil {
		config.Transport = newTransport(config.TLS)
	}
	return &Client{
		url: strings.TrimRight(config.URL, "/"), token: config.Token, retryFor: cmp.Or(config.RetryFor, 30*time.Second),
		// Allot never redirects, and the secret is for this address alone.
		http: &http.Client{Transport: config.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}, nil
}

func newTransport(config *tls.Config) *http.Transport {
	const connectTimeout = 10 * time.Second
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig: config.Clone(), TLSHandshakeTimeout: connectTimeout, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute,
		// All calls share one connection over HTTP/2, so a dead one has to be found, or every retry would use it too.
		ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{SendPingTimeout: 20 * time.Second, PingTimeout: 5 * time.Second},
	}
}

// Close closes the connections that are not in use.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Ready returns nil if the server leads and takes changes.
func (c *Client) Ready(ctx context.Context) error {
	_, err := c.do(ctx, request{method: http.MethodGet, path: "/ready"})
	return err
}

// WhoAmI returns who the server takes the client for.
func (c *Client) WhoAmI(ctx context.Context) (api.Caller, error) {
	return get[api.Caller](ctx, c, "/v1/whoami", nil)
}

// ReloadConfig has the server read its settings and credentials again.
func (c *Client) ReloadConfig(ctx context.Context) (api.Reload, error) {
	return fetch[api.Reload](ctx, c, request{method: http.MethodPost, path: "/v1/config/reload"})
}
