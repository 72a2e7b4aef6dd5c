package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// isTransient reports whether the same call may well succeed later.
func isTransient(err error) bool {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status == http.StatusTooManyRequests || e.Status >= http.StatusBadGateway && e.Status <= http.StatusGatewayTimeout
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return !untrusted && !notTLS && !errors.Is(err, http.ErrSchemeMismatch) && !errors.Is(err, errNoID)
}

// hadNoEffect reports whether a call that failed is known not to have reached the server's state.
func hadNoEffect(err error) bool {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status < http.StatusInternalServerError
	}
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}

// pacer spaces out attempts. Its jitter keeps all the clients of a server from coming back at once.
type pacer struct{ backoff.ExponentialBackOff }

func newPacer() *pacer {
	p := &pacer{backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Second}}
	p.Reset()
	return p
}

// after returns the pause that follows a failure.
func (p *pacer) after(err error) time.Duration {
	if e, ok := errors.AsType[*Error](err); ok && e.Status == http.StatusTooManyRequests {
		return e.retryAfter + p.NextBackOff()
	}
	return p.NextBackOff()
}

// pause reports whether the time has passed before ctx ended.
func pause(ctx context.Context, span time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(span):
		return true
	}
}

// do makes a call, and repeats it while that is safe and may help.
func (c *Client) do(ctx context.Context, r request) ([]byte, error) {
	var giveUp time.Time
	inDoubt := false
	for pace := newPacer(); ; {
		body, err := c.attempt(ctx, r)
		switch {
		case err == nil || ctx.Err() != nil:
			return body, err
		case inDoubt && r.recognise != nil && !isTransient(err):
			return r.recognise(err)
		case !isTransient(err):
			return nil, err
		case r.once && !hadNoEffect(err):
			return nil, fmt.Errorf("the call may have taken effect, in whole or in part: %w", err)
		}
		inDoubt = inDoubt || !hadNoEffect(err)
		// The time counts from the first failure, which may come at the end of a long wait.
		if giveUp.IsZero() {
			giveUp = time.Now().Add(c.retryFor)
		}
		span := pace.after(err)
		if time.Until(giveUp) < span {
			return nil, err
		}
		if !pause(ctx, span) {
			return nil, fmt.Errorf("%w, after: %w", ctx.Err(), err)
		}
	}
}
