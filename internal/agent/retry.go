package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/allot/allot/client"
)

const retryInterval = time.Second

// insist repeats an attempt for as long as it may yet succeed.
func (a *agent) insist(ctx context.Context, attempt func(context.Context) error) error {
	for warned := false; ; warned = true {
		err := attempt(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil && warned:
			a.Log.Info().Msg("the server is back")
			return nil
		case !a.mayPass(err):
			return err
		case !warned:
			a.Log.Warn().Msgf("no answer from %s, and trying again: %v", a.URL, err)
		}
		if err := pause(ctx, retryInterval); err != nil {
			return err
		}
	}
}

// mayPass reports whether an error may go away without a change on this machine.
// A wrong secret or certificate is taken for a mistake here until it has once been right.
func (a *agent) mayPass(err error) bool {
	if a.Once {
		return false
	}
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		// Without a code it comes from a proxy, which may say anything while the server is away.
		doubted := refusal.Status == http.StatusUnauthorized || refusal.Code == ""
		return refusal.Status == http.StatusTooManyRequests || refusal.Status >= http.StatusInternalServerError || doubted && a.registered && a.Runner != nil
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return a.registered || a.Runner == nil
	}
	// Once the address has proved right, a reply that was cut short or garbled is an outage too.
	_, unreached := errors.AsType[*url.Error](err)
	return unreached || err != nil && a.registered
}

func pause(ctx context.Context, span time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(span):
		return nil
	}
}
