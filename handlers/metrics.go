package handlers

import (
	"net/http"

	"github.com/allot/allot/internal/config"
)

func (a *api) snapshot(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	// A snapshot never waits for anything, so there is nothing to time out.
	if _, err := config.ParseDuration(query.Get("timeout")); err != nil && query.Has("timeout") {
		return invalid("timeout", err.Error())
	}
	send(w, http.StatusOK, "application/json", a.Metrics.Snapshot(query.Get("prefix")))
	return nil
}
