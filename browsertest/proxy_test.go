package browsertest

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
)

// proxy stands between the browser and a server, so that a test can spoil some calls.
type proxy struct {
	url     string
	forward http.Handler
	handler atomic.Pointer[http.HandlerFunc]
}

func (s *server) behindProxy() *proxy {
	target, err := url.Parse(s.url)
	check(s.t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	p := &proxy{forward: forward}
	p.restore()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*p.handler.Load())(w, r) }))
	s.t.Cleanup(front.Close)
	p.url = front.URL
	return p
}

// intercept replaces what the proxy does with the calls that start as "GET /v1/shares" does.
func (p *proxy) intercept(call string, instead http.HandlerFunc) {
	p.handler.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Method+" "+r.URL.Path, call) {
			instead(w, r)
		} else {
			p.forward.ServeHTTP(w, r)
		}
	})))
}

func (p *proxy) restore() { p.intercept("", p.forward.ServeHTTP) }

// hang never answers a GET, even after the proxy is restored.
func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func fail(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }
