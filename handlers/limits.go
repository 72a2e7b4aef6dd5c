package handlers

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/allot/allot/handlers/internal/problem"
)

// This file bounds what clients can hold open. docs/limits.md lists every limit.

// limits are the bounds that a test cannot afford to reach, and so lowers.
type limits struct {
	// readTimeout is how long a client has to send a body.
	readTimeout time.Duration
	// writeTimeout is how long a client has to take each write of a reply.
	writeTimeout time.Duration

	waits, streams, logReaders, backups, bodyBytes int64
}

var usualLimits = limits{
	readTimeout: 30 * time.Second, writeTimeout: 30 * time.Second,
	waits: 50_000, streams: 10_000, logReaders: 1000, backups: 2, bodyBytes: 128 << 20,
}

// pool is an amount that requests share.
type pool struct {
	size int64
	what string
	used atomic.Int64
}

func (p *pool) take(n int64) error {
	if p.used.Add(n) > p.size {
		p.give(n)
		return &problem.Details{Status: http.StatusTooManyRequests, Code: "rate_limited", Detail: fmt.Sprintf("the server is at its limit of %d %s; retry", p.size, p.what)}
	}
	return nil
}

func (p *pool) give(n int64) { p.used.Add(-n) }

// smallBodyBytes of each body are not counted, so that large bodies cannot crowd out heartbeats and the like.
const smallBodyBytes = 64 << 10

// meteredBody counts a body as it arrives, so a slow sender holds only what it has sent.
type meteredBody struct {
	io.Reader
	pool  *pool
	visit *visit
}

func (b meteredBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.visit.bodyBytes += int64(n)
	if due := b.visit.bodyBytes - smallBodyBytes - b.visit.heldBytes; due > 0 {
		if err := b.pool.take(due); err != nil {
			return n, err
		}
		b.visit.heldBytes += due
	}
	return n, err
}

func (a *api) releaseBody(v *visit) {
	a.bodies.give(v.heldBytes)
	v.heldBytes = 0
}

// paced cuts off a client that does not take what is written to it.
type paced struct {
	http.ResponseWriter
	timeout time.Duration
}

func (p paced) Write(b []byte) (int, error) {
	// A connection that has no deadlines is one in a test.
	_ = http.NewResponseController(p.ResponseWriter).SetWriteDeadline(time.Now().Add(p.timeout))
	return p.ResponseWriter.Write(b)
}

func (p paced) Unwrap() http.ResponseWriter { return p.ResponseWriter }

// pace sets a request's deadlines. It covers bodies that no handler reads, since net/http drains those.
func (a *api) pace(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := visitOf(r)
		if r.ContentLength != 0 {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(a.limits.readTimeout))
		}
		v.body, v.readTimeout = meteredBody{http.MaxBytesReader(w, r.Body, maxBodyBytes), &a.bodies, v}, a.limits.readTimeout
		defer a.releaseBody(v)
		next.ServeHTTP(paced{w, a.limits.writeTimeout}, r)
	})
}

// holding counts a request against a pool for as long as it runs.
func holding(p *pool, next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := p.take(1); err != nil {
			return err
		}
		defer p.give(1)
		return next(w, r)
	}
}

// waiting counts a request with ?wait= from its start, so that a refusal comes before any change.
func (a *api) waiting(next handler) handler {
	counted := holding(&a.waits, next)
	return func(w http.ResponseWriter, r *http.Request) error {
		if queryOf(r).span("wait", maxWait) == 0 {
			return next(w, r)
		}
		r, err := a.lingering(r)
		if err != nil {
			return err
		}
		return counted(w, r)
	}
}
