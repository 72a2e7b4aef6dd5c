// Package mesos translates Mesos's operator endpoints onto the same calls on the store that Allot's own routes make.
//
// It has Mesos's paths, wire types and statuses. Routing, credentials and limits are left to package mesos.
package mesos

import (
	"fmt"
	"math"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/metricsx"
	"github.com/allot/allot/store"
)

// Parts is what the endpoints are served from.
type Parts struct {
	Store    *store.Store
	Metrics  *metricsx.Exporter
	Settings *config.Live
	// ReadBody returns the body of a request, within the server's limits.
	ReadBody func(http.ResponseWriter, *http.Request) ([]byte, error)
	// RequireAdmin refuses a request that is not an admin's. /api/v1 needs it, since only the body says whether a call writes.
	RequireAdmin func(*http.Request) error
}

// Route is one endpoint. An error that Handle returns is to be answered with [WriteError].
type Route struct {
	Method, Pattern string
	Handle          func(http.ResponseWriter, *http.Request) error
	// Admin routes are for admins only, and the others for anyone who may read.
	Admin bool
}

type api struct{ Parts }

// Routes returns each endpoint twice, as Mesos serves it: at the root, and under /master.
func Routes(parts Parts) (routes []Route) {
	a := &api{parts}
	for _, r := range []Route{
		{Method: http.MethodGet, Pattern: "/quota", Handle: serveRead(a.getQuotas)},
		{Method: http.MethodPost, Pattern: "/quota", Handle: a.setQuota, Admin: true},
		{Method: http.MethodDelete, Pattern: "/quota/*", Handle: a.removeQuota, Admin: true},
		{Method: http.MethodGet, Pattern: "/weights", Handle: serveRead(a.getWeights)},
		{Method: http.MethodPut, Pattern: "/weights", Handle: a.putWeights, Admin: true},
		{Method: http.MethodGet, Pattern: "/roles", Handle: serveRead(a.getRoles)},
		{Method: http.MethodGet, Pattern: "/state", Handle: serveRead(a.getState)},
		{Method: http.MethodGet, Pattern: "/state-summary", Handle: serveRead(a.getStateSummary)},
		{Method: http.MethodGet, Pattern: "/slaves", Handle: serveRead(a.getAgents)},
		{Method: http.MethodGet, Pattern: "/frameworks", Handle: serveRead(a.getFrameworks)},
		{Method: http.MethodGet, Pattern: "/tasks", Handle: serveRead(a.getTasks)},
		{Method: http.MethodGet, Pattern: "/flags", Handle: serveRead(a.getFlags)},
		{Method: http.MethodPost, Pattern: "/api/v1", Handle: a.serveCall},
	} {
		routes = append(routes, r)
		r.Pattern = "/master" + r.Pattern
		routes = append(routes, r)
	}
	return routes
}

// force is how a client of Mesos forces a change of quota.
const force = `"force": true`

// WriteError answers an error as Mesos does, in plain text.
func WriteError(w http.ResponseWriter, err error) {
	p := problem.Worded(err, force)
	p.AdviseRetry(w)
	respond.Send(w, p.Status, respond.PlainText, []byte(p.Detail+"\n"))
}

// everything is the one page of a list that Mesos serves whole.
var everything = store.Page{Limit: math.MaxInt}

func serveRead[T any](read func(*http.Request) (T, error)) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		reply, err := read(r)
		if err != nil {
			return err
		}
		return respond.JSON(w, http.StatusOK, reply)
	}
}

// asBadRequest gives a refusal by the store the status that Mesos has for nearly all of them.
func asBadRequest(err error) error {
	if p := problem.Worded(err, force); p.Status == http.StatusNotFound || p.Status == http.StatusConflict {
		return &problem.Details{Status: http.StatusBadRequest, Detail: p.Detail}
	}
	return err
}

// decode reads a body in which, as in Mesos, unknown fields are ignored.
func decode[T any](a *api, w http.ResponseWriter, r *http.Request) (request T, err error) {
	body, err := a.ReadBody(w, r)
	if err != nil {
		return request, err
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return request, problem.FromJSON(body, err)
	}
	return request, nil
}

// viewAll reads the whole of one of the store's lists.
func viewAll[T any](r *http.Request, from *store.Store, list func(*store.State, store.Page) ([]T, string)) (items []T, err error) {
	err = from.View(r.Context(), func(s *store.State) error {
		items, _ = list(s, everything)
		return nil
	})
	return items, err
}

// convert applies to to each member of a list.
func convert[From, To any](list []From, to func(From) To) []To {
	out := make([]To, len(list))
	for i, member := range list {
		out[i] = to(member)
	}
	return out
}

type flagList struct {
	Flags map[string]string `json:"flags"`
}

func (a *api) getFlags(*http.Request) (flagList, error) {
	flags := map[string]string{}
	for _, entry := range a.Settings.InForce() {
		if text := entry.MesosText(); text != "" {
			flags[entry.Name] = text
		}
	}
	return flagList{flags}, nil
}

// wrapped is how Mesos wraps an id or an amount.
type wrapped[T any] struct {
	Value T `json:"value"`
}

// quotable is a number that may be written in quotes.
type quotable float64

func (q *quotable) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, (*float64)(q), json.StringifyNumbers(text[0] == '"')) != nil {
		return fmt.Errorf("%.40s is not a number", text)
	}
	return nil
}
