// Package handlers serves Allot's HTTP API.
//
// A handler decodes, makes one call on the store and encodes. Rules that depend
// on the state of the cluster live in the store.
package handlers

import (
	"cmp"
	"context"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/rs/zerolog"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/access"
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
	// Guard may be nil, and everything is then open.
	Guard *access.Guard

	limits limits
}

type api struct {
	Parts
	// serving ends when the server starts to shut down, and takes waits and streams with it.
	serving   context.Context
	forecasts forecastQueue
	updates   *updateCache
	logs      *logReads

	waits, streams, logReaders, backups, bodies pool
}

// handler is an [http.HandlerFunc] that leaves the reply to an error to its caller.
type handler func(http.ResponseWriter, *http.Request) error

type route struct {
	method, pattern string
	handle          handler
	// query says that the parameters are left to the handler. Otherwise any is refused.
	query bool
	rule  rule
}

const withQuery, noQuery = true, false

func (a *api) routes() []route {
	const framework, task = "/v1/frameworks/{id}", "/v1/frameworks/{id}/tasks/{task}"
	return []route{
		{http.MethodPost, "/v1/agents", a.addAgents, noQuery, agents},
		{http.MethodGet, "/v1/agents", a.listAgents, withQuery, readers},
		{http.MethodGet, "/v1/agents/{id}", a.getAgent, noQuery, readers},
		{http.MethodPatch, "/v1/agents/{id}", a.patchAgent, noQuery, ownAgent},
		{http.MethodDelete, "/v1/agents/{id}", a.removeInSlices((*store.Store).RemoveAgent), noQuery, ownAgent},
		{http.MethodPost, "/v1/agents/{id}/reserve", a.reservation((*store.State).Reserve), noQuery, ownAgent},
		{http.MethodPost, "/v1/agents/{id}/unreserve", a.reservation((*store.State).Unreserve), noQuery, ownAgent},
		{http.MethodPost, "/v1/agents/{id}/heartbeat", a.agentHeartbeat, noQuery, ownAgent},
		{http.MethodPost, "/v1/agents/{id}/work", a.waiting(a.exchangeWork), withQuery, ownAgent},
		{http.MethodPost, "/v1/agents/{id}/log-reads/{read}", a.answerLogRead, noQuery, ownAgent},
		{http.MethodPut, "/v1/agents/{id}/maintenance", a.putMaintenance, noQuery, ownAgent},
		{http.MethodDelete, "/v1/agents/{id}/maintenance", a.remove(idParam, removeMaintenance), noQuery, ownAgent},

		{http.MethodPost, "/v1/quotas", a.setQuotas, withQuery, adminsAndLeads},
		{http.MethodGet, "/v1/quotas", a.listQuotas, withQuery, readers},
		{http.MethodGet, "/v1/quotas/*", a.getQuota, noQuery, readers},
		{http.MethodDelete, "/v1/quotas/*", a.remove(settableRole, (*store.State).RemoveQuota), noQuery, adminsAndLeads},
		{http.MethodPost, "/v1/weights", a.setWeights, noQuery, adminsAndLeads},
		{http.MethodGet, "/v1/weights", a.listWeights, withQuery, readers},
		{http.MethodGet, "/v1/weights/*", a.getWeight, noQuery, readers},
		{http.MethodDelete, "/v1/weights/*", a.remove(settableRole, (*store.State).RemoveWeight), noQuery, adminsAndLeads},
		{http.MethodPost, "/v1/rules", a.setRules, noQuery, adminsAndLeads},
		{http.MethodGet, "/v1/rules", a.listRules, withQuery, readers},
		{http.MethodGet, "/v1/rules/*", a.getRules, noQuery, readers},
		{http.MethodDelete, "/v1/rules/*", a.remove(settableRole, (*store.State).RemoveRules), noQuery, adminsAndLeads},
		{http.MethodGet, "/v1/roles", a.listRoles, withQuery, readers},
		{http.MethodGet, "/v1/roles/*", a.getRole, noQuery, readers},
		{http.MethodPatch, "/v1/roles/*", a.patchRole, withQuery, adminsAndLeads},
		{http.MethodGet, "/v1/shares", a.getShares, withQuery, readers},

		{http.MethodPost, "/v1/frameworks", a.addFramework, noQuery, frameworks},
		{http.MethodGet, "/v1/frameworks", a.listFrameworks, withQuery, readers},
		{http.MethodGet, framework, a.getFramework, noQuery, readers},
		{http.MethodPatch, framework, a.patchFramework, noQuery, ownFramework},
		{http.MethodDelete, framework, a.removeInSlices((*store.Store).RemoveFramework), noQuery, ownFramework},
		{http.MethodPost, framework + "/suppress", a.suppression((*store.State).Suppress), noQuery, ownFramework},
		{http.MethodPost, framework + "/revive", a.suppression((*store.State).Revive), noQuery, ownFramework},
		{http.MethodGet, framework + "/offers", a.waiting(a.listOffers), withQuery, readers},
		{http.MethodPost, framework + "/accept", a.accept, noQuery, ownFramework},
		{http.MethodPost, framework + "/decline", a.decline, noQuery, ownFramework},
		{http.MethodGet, framework + "/inverse-offers", a.listInverseOffers, noQuery, readers},
		{http.MethodPost, framework + "/inverse-offers/{offer}", a.answerInverseOffer, noQuery, ownFramework},
		{http.MethodPost, framework + "/heartbeat", a.frameworkHeartbeat, noQuery, ownFramework},
		{http.MethodGet, framework + "/events", holding(&a.streams, a.streamEvents), withQuery, readers},
		{http.MethodGet, framework + "/metrics", a.frameworkMetrics, noQuery, readers},
		{http.MethodGet, framework + "/explain", a.explainFramework, noQuery, readers},

		{http.MethodGet, "/v1/tasks", a.listTasks, withQuery, readers},
		{http.MethodGet, "/v1/tasks/search", a.searchTasks, withQuery, readers},
		{http.MethodDelete, "/v1/tasks", a.deleteTasks, withQuery, frameworksAndLeads},
		{http.MethodGet, framework + "/tasks", a.listTasks, withQuery, readers},
		{http.MethodPost, framework + "/tasks", a.waiting(a.submitTasks), withQuery, ownFramework},
		{http.MethodGet, task, a.waiting(a.getTask), withQuery, readers},
		{http.MethodPatch, task, a.patchTask, noQuery, ownerAndLeads},
		{http.MethodDelete, task, a.deleteTask, withQuery, ownerAndLeads},
		{http.MethodGet, task + "/explain", a.explainTask, noQuery, readers},
		{http.MethodGet, task + "/outcome", a.waiting(a.getOutcome), withQuery, readers},
		{http.MethodGet, task + "/log", holding(&a.logReaders, a.getLog), withQuery, readers},
		{http.MethodGet, "/v1/queue", a.getQueue, withQuery, readers},
		{http.MethodGet, "/v1/queue/rows", a.getQueueRows, withQuery, readers},
		{http.MethodGet, "/v1/schedule", a.getSchedule, withQuery, readers},

		{http.MethodGet, "/v1/usage", a.currentUsage, withQuery, readers},
		{http.MethodGet, "/v1/usage/history", a.usageHistory, withQuery, readers},
		{http.MethodPost, "/v1/what-if", a.whatIf, withQuery, readers},

		{http.MethodGet, "/v1/whoami", whoAmI, noQuery, readers},
		{http.MethodPost, "/v1/allocator/run", a.runAllocator, noQuery, admins},
		{http.MethodGet, "/v1/config", a.getConfig, noQuery, readers},
		{http.MethodPatch, "/v1/config", a.patchConfig, noQuery, admins},
		{http.MethodPost, "/v1/config/reload", a.reloadConfig, noQuery, admins},
		{http.MethodGet, "/v1/backup", holding(&a.backups, a.backup), noQuery, admins},
		{http.MethodGet, "/metrics/snapshot", a.snapshot, withQuery, readers},
		{http.MethodGet, "/metrics", a.rendered(prometheusText, (*metricsx.Exporter).Prometheus), withQuery, readers},
		{http.MethodGet, "/metrics/yarn", a.rendered("application/json", (*metricsx.Exporter).YARN), withQuery, readers},
		{http.MethodGet, "/vars", a.rendered(respond.PlainText, (*metricsx.Exporter).Vars), withQuery, readers},
		{http.MethodGet, "/vars.json", a.rendered("application/json", (*metricsx.Exporter).VarsJSON), withQuery, readers},
		{http.MethodGet, "/health", a.health, withQuery, anyone},
		{http.MethodGet, "/master/health", a.health, withQuery, anyone},
		{http.MethodGet, "/leaderhealth", a.ready, withQuery, anyone},
		{http.MethodGet, "/ready", a.ready, withQuery, anyone},
		{http.MethodGet, "/version", a.version, withQuery, readers},
		{http.MethodGet, "/openapi.yaml", a.contract, withQuery, readers},
		// The page's files need credentials but count against no rate limit, or a low one would blank it.
		{http.MethodGet, "/", a.signedIn(dashboard), withQuery, anyone},
		{http.MethodGet, "/assets/*", a.signedIn(dashboard), withQuery, anyone},
	}
}

// New returns the API. When serving ends, open waits answer with what they have and event streams close.
func New(serving context.Context, parts Parts) http.Handler {
	a := newAPI(serving, parts)
	router := a.router(append(a.routes(), a.mesosRoutes()...))
	router.NotFound(a.guarded(readers, noRoute).ServeHTTP)
	router.MethodNotAllowed(a.guarded(readers, wrongMethod(router)).ServeHTTP)
	return router
}

func newAPI(serving context.Context, parts Parts) *api {
	parts.Guard = cmp.Or(parts.Guard, &access.Guard{})
	parts.limits = cmp.Or(parts.limits, usualLimits)
	return &api{
		Parts: parts, serving: serving, forecasts: newForecastQueue(), updates: newUpdateCache(), logs: newLogReads(),
		waits:      pool{size: parts.limits.waits, what: "open waits"},
		streams:    pool{size: parts.limits.streams, what: "open event streams"},
		logReaders: pool{size: parts.limits.logReaders, what: "readers of logs"},
		backups:    pool{size: parts.limits.backups, what: "backups at a time"},
		bodies:     pool{size: parts.limits.bodyBytes, what: "bytes of large bodies at a time"},
	}
}

func (a *api) router(routes []route) *chi.Mux {
	router := chi.NewRouter()
	router.Use(a.observe, compress, a.pace, routeEscaped, refuseOtherOrigins, middleware.GetHead)
	for _, r := range routes {
		if !r.query {
			r.handle = refuseQuery(r.handle)
		}
		router.Method(r.method, r.pattern, a.guarded(r.rule, r.handle))
	}
	return router
}

// remove returns a handler that deletes the one thing that its path names.
func (a *api) remove(param func(*http.Request) (string, error), del func(*store.State, string) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		name, err := param(r)
		if err != nil {
			return err
		}
		return noContent(w, a.update(r.Context(), func(s *store.State) error { return del(s, name) }))
	}
}

// removeInSlices is remove for what may have many tasks.
func (a *api) removeInSlices(del func(*store.Store, context.Context, string, func(*store.State) error) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		return noContent(w, del(a.Store, r.Context(), idOf(r), visitOf(r).mayChange))
	}
}
