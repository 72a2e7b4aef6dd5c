package handlers

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// This file keeps web pages from using a visitor's access.

var sameOrigin = http.NewCrossOriginProtection()

// refuseOtherOrigin judges a request as a write, whatever its method.
func refuseOtherOrigin(r *http.Request) error {
	if sameOrigin.Check(&http.Request{Method: http.MethodPost, Host: r.Host, URL: r.URL, Header: r.Header}) != nil {
		return forbidden("a page from another origin may not call this server")
	}
	return nil
}

// refuseOtherOrigins is needed because bodies are read as JSON whatever their type, so a plain form could post one.
func refuseOtherOrigins(next http.Handler) http.Handler {
	return handler(func(w http.ResponseWriter, r *http.Request) error {
		// A GET that a script makes has an Origin, and a followed link has none.
		followed := (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.Header.Get("Origin") == ""
		if !followed {
			if err := refuseOtherOrigin(r); err != nil {
				return err
			}
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

// isForeignHost reports whether a Host is a name that someone else's DNS could point at
// loopback, which would give their page this server's origin. An address cannot be pointed anywhere.
func isForeignHost(host string) bool {
	name := strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
	_, err := netip.ParseAddr(name)
	return err != nil && name != "" && name != "localhost" && !strings.HasSuffix(name, ".localhost")
}

func errForeignHost(host string) error {
	return forbidden(fmt.Sprintf("without credentials this server answers only to localhost or an IP address, not to the Host %.100q", host))
}
