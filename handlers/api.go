// Package handlers serves Allot's HTTP API.
//
// A handler decodes, makes one call on the store and encodes. Rules that depend
// on the state of the cluster live in the store.
package handlers

import (
	"context"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/rs/zerolog"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/metricsx"
	"github.com/allot/allot/store"
)

// Parts is what the API serves.
type Parts struct {
	Store   *store.Store
	Ticker  *allocation.Ticker
	Metrics *metricsx.Exporter
	Log     zerolog.Logger
}

type api struct {
	Parts
	// serving ends when the server starts to shut down, and takes waits and streams with it.
	serving context.Context
}

// handler is an [http.HandlerFunc] that leaves the reply to an error to its caller.
type handler func(http.ResponseWriter, *http.Request) error

type route struct {
	method, pattern string
	handle          handler
}

func (a *api) routes() []route {
	const framework, task = "/v1/frameworks/{id}", "/v1/frameworks/{id}/tasks/{task}"
	return []route{
		{http.MethodPost, "/v1/agents", a.addAgents},
		{http.MethodGet, "/v1/agents", a.listAgents},
		{http.MethodGet, "/v1/agents/{id}", a.getAgent},
		{http.MethodPatch, "/v1/agents/{id}", a.patchAgent},
		{http.MethodDelete, "/v1/agents/{id}", a.remove(idParam, (*store.State).RemoveAgent)},
		{http.MethodPost, "/v1/agents/{id}/reserve", a.reservation((*store.State).Reserve)},
		{http.MethodPost, "/v1/agents/{id}/unreserve", a.reservation((*store.State).Unreserve)},

		{http.MethodPost, "/v1/quotas", a.setQuotas},
		{http.MethodGet, "/v1/quotas", a.listQuotas},
		{http.MethodGet, "/v1/quotas/*", a.getQuota},
		{http.MethodDelete, "/v1/quotas/*", a.remove(roleParam, (*store.State).RemoveQuota)},
		{http.MethodPost, "/v1/weights", a.setWeights},
		{http.MethodGet, "/v1/weights", a.listWeights},
		{http.MethodDelete, "/v1/weights/*", a.remove(roleParam, (*store.State).RemoveWeight)},
		{http.MethodGet, "/v1/roles", a.listRoles},
		{http.MethodGet, "/v1/roles/*", a.getRole},

		{http.MethodPost, "/v1/frameworks", a.addFramework},
		{http.MethodGet, "/v1/frameworks", a.listFrameworks},
		{http.MethodGet, framework, a.getFramework},
		{http.MethodPatch, framework, a.patchFramework},
		{http.MethodDelete, framework, a.remove(idParam, (*store.State).RemoveFramework)},
		{http.MethodPost, framework + "/suppress", a.suppression((*store.State).Suppress)},
		{http.MethodPost, framework + "/revive", a.suppression((*store.State).Revive)},
		{http.MethodGet, framework + "/offers", a.listOffers},
		{http.MethodPost, framework + "/accept", a.accept},
		{http.MethodPost, framework + "/decline", a.decline},
		{http.MethodGet, framework + "/events", a.streamEvents},
		{http.MethodGet, framework + "/explain", a.explainFramework},

		{http.MethodGet, "/v1/tasks", a.listTasks},
		{http.MethodGet, framework + "/tasks", a.listTasks},
		{http.MethodPost, framework + "/tasks", a.submitTasks},
		{http.MethodGet, task, a.getTask},
		{http.MethodPatch, task, a.patchTask},
		{http.MethodDelete, task, a.deleteTask},
		{http.MethodGet, task + "/explain", a.explainTask},

		{http.MethodPost, "/v1/allocator/run", a.runAllocator},
		{http.MethodGet, "/metrics/snapshot", compressed(a.snapshot)},
		{http.MethodGet, "/health", a.health},
		{http.MethodGet, "/ready", a.ready},
		{http.MethodGet, "/version", a.version},
		{http.MethodGet, "/openapi.yaml", a.contract},
	}
}

// New returns the API. When serving ends, open waits answer with what they have and event streams close.
func New(serving context.Context, parts Parts) http.Handler {
	a := &api{parts, serving}
	router := chi.NewRouter()
	router.Use(a.observe, routeEscaped, refuseOtherOrigins, middleware.GetHead)
	for _, r := range a.routes() {
		router.Method(r.method, r.pattern, r.handle)
	}
	router.NotFound(handler(noRoute).ServeHTTP)
	router.MethodNotAllowed(wrongMethod(router).ServeHTTP)
	return router
}

// remove returns a handler that deletes the one thing that its path names.
func (a *api) remove(param func(*http.Request) (string, error), del func(*store.State, string) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		name, err := param(r)
		if err != nil {
			return err
		}
		return noContent(w, a.Store.Update(r.Context(), func(s *store.State) error { return del(s, name) }))
	}
}
