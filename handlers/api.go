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
	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/metricsx"
	"github.com/allot/allot/store"
)

// Parts is what the API serves.
type Parts struct {
	Store    *store.Store
	Ticker   *allocation.Ticker
	Metrics  *metricsx.Exporter
	Settings *config.Live
	Log      zerolog.Logger
}

type api struct {
	Parts
	// serving ends when the server starts to shut down, and takes waits and streams with it.
	serving   context.Context
	forecasts forecastQueue
}

// handler is an [http.HandlerFunc] that leaves the reply to an error to its caller.
type handler func(http.ResponseWriter, *http.Request) error

type route struct {
	method, pattern string
	handle          handler
	// query says that the parameters are left to the handler. Otherwise any is refused.
	query bool
}

const withQuery, noQuery = true, false

func (a *api) routes() []route {
	const framework, task = "/v1/frameworks/{id}", "/v1/frameworks/{id}/tasks/{task}"
	return []route{
		{http.MethodPost, "/v1/agents", a.addAgents, noQuery},
		{http.MethodGet, "/v1/agents", a.listAgents, withQuery},
		{http.MethodGet, "/v1/agents/{id}", a.getAgent, noQuery},
		{http.MethodPatch, "/v1/agents/{id}", a.patchAgent, noQuery},
		{http.MethodDelete, "/v1/agents/{id}", a.remove(idParam, (*store.State).RemoveAgent), noQuery},
		{http.MethodPost, "/v1/agents/{id}/reserve", a.reservation((*store.State).Reserve), noQuery},
		{http.MethodPost, "/v1/agents/{id}/unreserve", a.reservation((*store.State).Unreserve), noQuery},
		{http.MethodPost, "/v1/agents/{id}/heartbeat", a.agentHeartbeat, noQuery},
		{http.MethodPut, "/v1/agents/{id}/maintenance", a.putMaintenance, noQuery},
		{http.MethodDelete, "/v1/agents/{id}/maintenance", a.remove(idParam, removeMaintenance), noQuery},

		{http.MethodPost, "/v1/quotas", a.setQuotas, withQuery},
		{http.MethodGet, "/v1/quotas", a.listQuotas, withQuery},
		{http.MethodGet, "/v1/quotas/*", a.getQuota, noQuery},
		{http.MethodDelete, "/v1/quotas/*", a.remove(roleParam, (*store.State).RemoveQuota), noQuery},
		{http.MethodPost, "/v1/weights", a.setWeights, noQuery},
		{http.MethodGet, "/v1/weights", a.listWeights, withQuery},
		{http.MethodGet, "/v1/weights/*", a.getWeight, noQuery},
		{http.MethodDelete, "/v1/weights/*", a.remove(roleParam, (*store.State).RemoveWeight), noQuery},
		{http.MethodGet, "/v1/roles", a.listRoles, withQuery},
		{http.MethodGet, "/v1/roles/*", a.getRole, noQuery},

		{http.MethodPost, "/v1/frameworks", a.addFramework, noQuery},
		{http.MethodGet, "/v1/frameworks", a.listFrameworks, withQuery},
		{http.MethodGet, framework, a.getFramework, noQuery},
		{http.MethodPatch, framework, a.patchFramework, noQuery},
		{http.MethodDelete, framework, a.remove(idParam, (*store.State).RemoveFramework), noQuery},
		{http.MethodPost, framework + "/suppress", a.suppression((*store.State).Suppress), noQuery},
		{http.MethodPost, framework + "/revive", a.suppression((*store.State).Revive), noQuery},
		{http.MethodGet, framework + "/offers", a.listOffers, withQuery},
		{http.MethodPost, framework + "/accept", a.accept, noQuery},
		{http.MethodPost, framework + "/decline", a.decline, noQuery},
		{http.MethodGet, framework + "/inverse-offers", a.listInverseOffers, noQuery},
		{http.MethodPost, framework + "/inverse-offers/{offer}", a.answerInverseOffer, noQuery},
		{http.MethodPost, framework + "/heartbeat", a.frameworkHeartbeat, noQuery},
		{http.MethodGet, framework + "/events", a.streamEvents, noQuery},
		{http.MethodGet, framework + "/metrics", a.frameworkMetrics, noQuery},
		{http.MethodGet, framework + "/explain", a.explainFramework, noQuery},

		{http.MethodGet, "/v1/tasks", a.listTasks, withQuery},
		{http.MethodGet, framework + "/tasks", a.listTasks, withQuery},
		{http.MethodPost, framework + "/tasks", a.submitTasks, withQuery},
		{http.MethodGet, task, a.getTask, withQuery},
		{http.MethodPatch, task, a.patchTask, noQuery},
		{http.MethodDelete, task, a.deleteTask, withQuery},
		{http.MethodGet, task + "/explain", a.explainTask, noQuery},

		{http.MethodGet, "/v1/usage", a.currentUsage, withQuery},
		{http.MethodGet, "/v1/usage/history", a.usageHistory, withQuery},
		{http.MethodPost, "/v1/what-if", a.whatIf, withQuery},

		{http.MethodPost, "/v1/allocator/run", a.runAllocator, noQuery},
		{http.MethodGet, "/v1/config", a.getConfig, noQuery},
		{http.MethodPatch, "/v1/config", a.patchConfig, noQuery},
		{http.MethodPost, "/v1/config/reload", a.reloadConfig, noQuery},
		{http.MethodGet, "/metrics/snapshot", compressed(a.snapshot), withQuery},
		{http.MethodGet, "/metrics", a.rendered(prometheusText, (*metricsx.Exporter).Prometheus), withQuery},
		{http.MethodGet, "/metrics/yarn", a.rendered("application/json", (*metricsx.Exporter).YARN), withQuery},
		{http.MethodGet, "/vars", a.rendered(plainText, (*metricsx.Exporter).Vars), withQuery},
		{http.MethodGet, "/vars.json", a.rendered("application/json", (*metricsx.Exporter).VarsJSON), withQuery},
		{http.MethodGet, "/health", a.health, withQuery},
		{http.MethodGet, "/ready", a.ready, withQuery},
		{http.MethodGet, "/version", a.version, withQuery},
		{http.MethodGet, "/openapi.yaml", a.contract, withQuery},
		{http.MethodGet, "/", dashboard, withQuery},
		{http.MethodGet, "/assets/*", dashboard, withQuery},
	}
}

// New returns the API. When serving ends, open waits answer with what they have and event streams close.
func New(serving context.Context, parts Parts) http.Handler {
	a := &api{Parts: parts, serving: serving, forecasts: newForecastQueue()}
	router := chi.NewRouter()
	router.Use(a.observe, routeEscaped, refuseOtherOrigins, middleware.GetHead)
	for _, r := range append(a.routes(), a.mesosRoutes()...) {
		if !r.query {
			r.handle = refuseQuery(r.handle)
		}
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
