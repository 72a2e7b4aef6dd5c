package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/rs/zerolog"

	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/internal/access"
	"github.com/allot/allot/store"
)

// visit is what is known of a request while it is served.
type visit struct {
	caller access.Principal
	// owns, if set, refuses a change to something that is not the caller's.
	owns func(*store.State) error
	// err goes into the request's line in the log.
	err error

	body        io.Reader
	readTimeout time.Duration
	// bodyBytes have been read, and heldBytes of them count against the pool.
	bodyBytes, heldBytes int64
}

// privately is an error whose words are for the caller, and must stay out of the server's log.
type privately struct{ error }

// forLog returns what the log may have of an error.
func forLog(err error) error {
	if _, ok := errors.AsType[privately](err); ok {
		return errors.New("a refusal that names a part of a command")
	}
	return err
}

func (p privately) Unwrap() error { return p.error }

type visitKey struct{}

func visitIn(ctx context.Context) *visit { return ctx.Value(visitKey{}).(*visit) }

func visitOf(r *http.Request) *visit { return visitIn(r.Context()) }

// observe logs and times each request, and turns a panic into a 500.
func (a *api) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		started, result := time.Now(), &visit{}
		reply := middleware.NewWrapResponseWriter(w, r.ProtoMajor)
		r = r.WithContext(context.WithValue(r.Context(), visitKey{}, result))
		reply.Header().Set("X-Content-Type-Options", "nosniff")
		defer func() {
			if fault := recover(); fault == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so too.
				// A reply that was cut short must not end as if it were whole.
				defer panic(fault)
				result.err = cmp.Or(result.err, http.ErrAbortHandler)
			} else if fault != nil {
				writeProblem(reply, r, fmt.Errorf("panic: %v\n%s", fault, debug.Stack()))
			}
			method, route := labelsOf(r)
			a.Metrics.Recorder().Served(method, route, cmp.Or(reply.Status(), http.StatusOK), time.Since(started))
			line := a.logLine(r, reply.Status())
			if result.caller.Name != "" {
				line.Str("principal", result.caller.Name)
			}
			line.Str("method", r.Method).Str("path", r.URL.EscapedPath()).Int("status", reply.Status()).
				Int("bytes", reply.BytesWritten()).Dur("duration_ms", time.Since(started)).Str("remote", r.RemoteAddr).
				Err(forLog(result.err)).Msg("request")
		}()
		next.ServeHTTP(reply, r)
	})
}

// logLine starts the line of a request that has ended, at its level.
func (a *api) logLine(r *http.Request, status int) *zerolog.Event {
	switch v := visitOf(r); {
	// A client that leaves is no fault of the server's, and neither is being a standby.
	case status >= http.StatusInternalServerError && !errors.Is(v.err, context.Canceled) && !slices.Contains(readyRoutes, r.URL.Path):
		return a.Log.Error()
	// An admin's writes are on record whatever log_level is, since an admin can change that.
	case v.caller.Name != "" && v.caller.Level == access.Admin && r.Method != http.MethodGet && r.Method != http.MethodHead:
		return a.Log.Log().Stringer(zerolog.LevelFieldName, zerolog.InfoLevel)
	}
	return a.Log.Info()
}

var methods = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// labelsOf names a request from a fixed set, so that no client can add series.
func labelsOf(r *http.Request) (method, route string) {
	method = r.Method
	if !slices.Contains(methods, method) {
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

func noRoute(_ http.ResponseWriter, r *http.Request) error {
	return &problem.Details{Status: http.StatusNotFound, Code: "not_found", Detail: fmt.Sprintf("there is no route %.200q; /openapi.yaml lists them", r.URL.Path)}
}

func wrongMethod(router chi.Routes) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		var allowed []string
		for _, method := range methods {
			routed := method
			if method == http.MethodHead {
				routed = http.MethodGet
			}
			if router.Match(chi.NewRouteContext(), routed, r.URL.EscapedPath()) {
				allowed = append(allowed, method)
			}
		}
		if len(allowed) == 0 {
			return noRoute(w, r)
		}
		list := strings.Join(allowed, ", ")
		w.Header().Set("Allow", list)
		return &problem.Details{Status: http.StatusMethodNotAllowed, Code: "method_not_allowed", Detail: fmt.Sprintf("this route takes %s, not %.20s", list, r.Method)}
	}
}
