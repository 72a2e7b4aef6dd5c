package handlers

import (
	"net/http"

	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/metricsx"
	"github.com/allot/allot/store"
)

const prometheusText = "text/plain; version=0.0.4; charset=utf-8"

func (a *api) snapshot(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	// A snapshot never waits for anything, so there is nothing to time out.
	if _, err := config.ParseDuration(query.Get("timeout")); err != nil && query.Has("timeout") {
		return problem.Invalid("timeout", err.Error())
	}
	w.Header().Set("Content-Type", "application/json")
	// If this fails the client has gone, and there is nobody to tell.
	_ = a.Metrics.WriteSnapshot(w, query.Get("prefix"))
	return nil
}

// rendered returns a handler that serves one of the exporter's outputs.
func (a *api) rendered(contentType string, render func(*metricsx.Exporter) []byte) handler {
	return func(w http.ResponseWriter, _ *http.Request) error {
		respond.Send(w, http.StatusOK, contentType, render(a.Metrics))
		return nil
	}
}

func (a *api) frameworkMetrics(w http.ResponseWriter, r *http.Request) error {
	census, err := call(r, a.Store.View, func(s *store.State) (store.FrameworkCensus, error) { return s.FrameworkCensus(idOf(r)) })
	if err == nil {
		respond.Send(w, http.StatusOK, "application/json", metricsx.Framework(&census))
	}
	return err
}
