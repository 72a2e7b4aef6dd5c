package access

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// SetAllowedHosts replaces the names that the server answers to. They are in lower case, without a final dot.
func (g *Guard) SetAllowedHosts(names []string) { g.hosts.Store(&names) }

// AnswersTo reports whether a request may have this Host. Someone else's DNS can point
// any name at this server, which would give their page its origin. An address cannot be pointed anywhere.
func (g *Guard) AnswersTo(host string) bool {
	var allowed []string
	if names := g.hosts.Load(); names != nil {
		allowed = *names
	}
	// A browser keeps credentials by host name, so with them a foreign name gains nothing.
	// Beyond loopback, only the operator knows which names are the server's own.
	if len(allowed) == 0 && (g.HasCredentials() || !g.Loopback) {
		return true
	}
	name := strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
	_, err := netip.ParseAddr(name)
	return err == nil || name == "" || name == "localhost" || strings.HasSuffix(name, ".localhost") || slices.Contains(allowed, name)
}
