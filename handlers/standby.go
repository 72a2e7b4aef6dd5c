package handlers

import (
	"context"
	"fmt"
	"io"
	stdlog "log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/internal/access"
	"github.com/allot/allot/metricsx"
)

// forwardedHeader marks a request that a standby has passed on, so that two standbys cannot pass it round.
const forwardedHeader = "Allot-Forwarded"

// standbyRoutes are the routes of the table that are about the server and not the cluster.
var standbyRoutes = []string{"/health", "/master/health", "/version", "/metrics", "/metrics/snapshot", "/metrics/yarn", "/vars", "/vars.json"}

// readyRoutes answer 200 on the leader alone. The second is Aurora's name for it.
var readyRoutes = []string{"/ready", "/leaderhealth"}

// Leader returns the URL of the leading server, or "" while there is none.
// changed ends when that no longer holds.
type Leader func() (url string, changed context.Context)

// Standby returns the API of a server that does not lead. It answers what is about
// itself, and forwards the rest to the leader. Forwarded waits and streams end with serving.
// A nil guard is open, and a nil transport is the default one.
func Standby(serving context.Context, metrics *metricsx.Exporter, guard *access.Guard, log zerolog.Logger, leader Leader, transport http.RoundTripper) http.Handler {
	a := newAPI(serving, Parts{Metrics: metrics, Guard: guard, Log: log})
	own := slices.DeleteFunc(a.routes(), func(r route) bool { return !slices.Contains(standbyRoutes, r.pattern) })
	f := forwarder{serving, leader, transport, stdlog.New(log, "", 0)}
	for _, path := range readyRoutes {
		own = append(own, route{http.MethodGet, path, f.notReady, withQuery, anyone})
	}
	router := a.router(own)
	// The leader applies the route's rule and the rate limits.
	forward := a.identified(f.forward)
	router.NotFound(forward.ServeHTTP)
	router.MethodNotAllowed(forward.ServeHTTP)
	return router
}

func unavailable(detail string) *problem.Details {
	return &problem.Details{Status: http.StatusServiceUnavailable, Code: "unavailable", Detail: detail}
}

type forwarder struct {
	serving   context.Context
	leader    Leader
	transport http.RoundTripper
	log       *stdlog.Logger
}

func (f forwarder) notReady(http.ResponseWriter, *http.Request) error {
	if address, _ := f.leader(); address == "" {
		return unavailable("this server is a standby, and no server leads at present; if that lasts, look at etcd")
	}
	return unavailable("this server is a standby; it forwards calls to the leader")
}

func (f forwarder) forward(w http.ResponseWriter, r *http.Request) error {
	address, changed := f.leader()
	switch {
	case r.Header.Get(forwardedHeader) != "":
		return unavailable("the call was forwarded to a server that does not lead; retry")
	case address == "" || changed.Err() != nil:
		return unavailable("no server leads at present; retry")
	case r.ContentLength > maxBodyBytes:
		return errTooLarge
	}
	target, err := url.Parse(address)
	if err != nil {
		return fmt.Errorf("the leader's advertise_url: %w", err)
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(changed, cancel)()
	if r.URL.Query().Has("wait") || r.URL.Query().Has("follow") || strings.HasSuffix(r.URL.Path, "/events") {
		defer context.AfterFunc(f.serving, cancel)()
	}
	proxy := &httputil.ReverseProxy{
		Rewrite: func(hop *httputil.ProxyRequest) { rewrite(hop, target) }, ModifyResponse: adapt,
		Transport: f.transport, FlushInterval: -1, ErrorLog: f.log,
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, cause error) {
			// The cause names peers, so only the log gets it.
			err = fmt.Errorf("%w: %w", unavailable("the leader has changed or did not answer, so the outcome is unknown; retry"), cause)
		},
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
	return err
}

func rewrite(hop *httputil.ProxyRequest, leader *url.URL) {
	hop.SetURL(leader)
	// The leader compares the Origin with the Host that the client used.
	hop.Out.Host = hop.In.Host
	// The proxy drops parameters that it cannot parse, and a dropped filter would select everything.
	hop.Out.URL.RawQuery = hop.In.URL.RawQuery
	hop.Out.Header.Set(forwardedHeader, "1")
}

func adapt(reply *http.Response) error {
	// This server has set them already.
	reply.Header.Del("Vary")
	reply.Header.Del("X-Content-Type-Options")
	if reply.Header.Get("Content-Type") == "text/event-stream" {
		reply.Body = quietEnd{reply.Body}
	}
	return nil
}

// quietEnd ends a broken event stream as a shutdown does. Any other reply that is cut short must look so.
type quietEnd struct{ io.ReadCloser }

func (q quietEnd) Read(p []byte) (int, error) {
	n, err := q.ReadCloser.Read(p)
	if err != nil {
		err = io.EOF
	}
	return n, err
}
