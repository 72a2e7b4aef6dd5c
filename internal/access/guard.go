// Package access knows who a caller is and how fast it may call.
//
// Which route needs which level is left to the handlers.
package access

import (
	"net/http"
	"strings"
	"sync/atomic"
)

// Guard holds the credentials and rate limits in force. The zero value is open and unlimited.
// Its methods may be called while it serves.
type Guard struct {
	// Loopback says that the server listens on loopback only. Set it before serving.
	Loopback bool

	credentials atomic.Pointer[Credentials]
	limits      atomic.Pointer[RateLimits]
	hosts       atomic.Pointer[[]string]
}

// SetCredentials replaces the credentials. With nil, everything is open.
func (g *Guard) SetCredentials(c *Credentials) { g.credentials.Store(c) }

// HasCredentials reports whether callers have to say who they are.
func (g *Guard) HasCredentials() bool { return g.credentials.Load() != nil }

// IsPerson reports whether a principal is still the given user. A server without credentials cannot tell, and says so of all.
func (g *Guard) IsPerson(principal, user string) bool {
	c := g.credentials.Load()
	return c == nil || c.has(func(p Principal) bool {
		return p.Name == principal && p.User == user && (p.Level == Framework || p.Level == Admin)
	})
}

// IsBound reports whether an agent has a principal of its own.
func (g *Guard) IsBound(agent string) bool {
	c := g.credentials.Load()
	return c != nil && agent != "" && c.has(func(p Principal) bool { return p.Agent == agent })
}

// SetRateLimits replaces the rate limits. With nil, there are none.
func (g *Guard) SetRateLimits(l *RateLimits) { g.limits.Store(l) }

// Identify returns the caller of a request, from HTTP Basic or a bearer token.
func (g *Guard) Identify(r *http.Request) (Principal, bool) {
	credentials := g.credentials.Load()
	if credentials == nil {
		return Principal{Level: Admin}, true
	}
	if name, secret, ok := r.BasicAuth(); ok {
		if holder, ok := credentials.holderOf(secret); ok && holder.Name == name {
			return holder, true
		}
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return credentials.holderOf(strings.TrimSpace(token))
	}
	return Principal{}, false
}

// Admit counts one call against a principal's rate limit, and returns nil if it may go ahead.
// A call that is refused is not counted.
func (g *Guard) Admit(principal string) *Refusal {
	if limits := g.limits.Load(); limits != nil {
		return limits.admit(principal)
	}
	return nil
}
