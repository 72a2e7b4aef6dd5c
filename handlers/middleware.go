package handlers

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/rs/zerolog"
)

// outcome is what a handler adds to the log line of its request.
type outcome struct {
	err error
}

type outcomeKey struct{}

func outcomeOf(r *http.Request) *outcome {
	if o, ok := r.Context().Value(outcomeKey{}).(*outcome); ok {
		return o
	}
	return &outcome{}
}

// observe logs and times each request, and turns a panic into a 500.
func (a *api) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		started, result := time.Now(), &outcome{}
		reply := middleware.NewWrapResponseWriter(w, r.ProtoMajor)
		r = r.WithContext(context.WithValue(r.Context(), outcomeKey{}, result))
		reply.Header().Set("X-Content-Type-Options", "nosniff")
		defer func() {
			if fault := recover(); fault != nil {
				writeProblem(reply, r, fmt.Errorf("panic: %v\n%s", fault, debug.Stack()))
			}
			method, route := labelsOf(r)
			a.Metrics.Recorder().Served(method, route, cmp.Or(reply.Status(), http.StatusOK), time.Since(started))
			level := zerolog.InfoLevel
			// A client that leaves is no fault of the server's.
			if reply.Status() >= http.StatusInternalServerError && !errors.Is(result.err, context.Canceled) {
				level = zerolog.ErrorLevel
			}
			a.Log.WithLevel(level).Str("method", r.Method).Str("path", r.URL.EscapedPath()).Int("status", reply.Status()).
				Int("bytes", reply.BytesWritten()).Dur("duration_ms", time.Since(started)).Str("remote", r.RemoteAddr).
				Err(result.err).Msg("request")
		}()
		next.ServeHTTP(reply, r)
	})
}

var methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// labelsOf names a request from a fixed set, so that no client can add series.
func labelsOf(r *http.Request) (method, route string) {
	if method = r.Method; !slices.Contains(methods, method) && method != http.MethodHead {
		method = "other"
	}
	return method, cmp.Or(chi.RouteContext(r.Context()).RoutePattern(), "other")
}

// routeEscaped has chi route on the path as it was sent. Left alone, it decodes parameters only sometimes.
func routeEscaped(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		chi.RouteContext(r.Context()).RoutePath = r.URL.EscapedPath()
		next.ServeHTTP(w, r)
	})
}

var sameOrigin = http.NewCrossOriginProtection()

// refuseOtherOrigins keeps web pages from using a visitor's access. Bodies are
// read as JSON whatever their type, so a plain form could otherwise post one.
func refuseOtherOrigins(next http.Handler) http.Handler {
	return handler(func(w http.ResponseWriter, r *http.Request) error {
		probe := r
		// The check lets every GET pass. One that a script makes has an Origin, and a followed link has none.
		if r.Header.Get("Origin") != "" {
			probe = &http.Request{Method: http.MethodPost, Host: r.Host, URL: r.URL, Header: r.Header}
		}
		if sameOrigin.Check(probe) != nil {
			return &problem{Status: http.StatusForbidden, Code: "forbidden", Detail: "a page from another origin may not call this server"}
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

var compress = middleware.Compress(gzip.BestSpeed, "application/json", "text/plain")

// compressed gzips the reply for a client that accepts it.
func compressed(h handler) handler {
	wrapped := compress(h)
	return func(w http.ResponseWriter, r *http.Request) error {
		wrapped.ServeHTTP(w, r)
		return nil
	}
}

func noRoute(_ http.ResponseWriter, r *http.Request) error {
	return &problem{Status: http.StatusNotFound, Code: "not_found", Detail: fmt.Sprintf("there is no route %.200q; /openapi.yaml lists them", r.URL.Path)}
}

func wrongMethod(router chi.Routes) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		var allowed []string
		for _, method := range methods {
			if router.Match(chi.NewRouteContext(), method, r.URL.EscapedPath()) {
				allowed = append(allowed, method)
			}
		}
		if len(allowed) == 0 {
			return noRoute(w, r)
		}
		list := strings.Join(allowed, ", ")
		w.Header().Set("Allow", list)
		return &problem{Status: http.StatusMethodNotAllowed, Code: "method_not_allowed", Detail: fmt.Sprintf("this route takes %s, not %.20s", list, r.Method)}
	}
}
