package handlers

import (
	"fmt"
	"net/http"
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

func errForeignHost(host string) error {
	return forbidden(fmt.Sprintf("this server answers only to localhost, IP addresses and the names in its setting allowed_hosts, not to the Host %.100q", host))
}
