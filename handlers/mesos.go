package handlers

import (
	"fmt"
	"math"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/store"
)

// The files named mesos* translate Mesos's operator endpoints onto the same calls on the store.

// everything is the one page of a list that Mesos serves whole.
var everything = store.Page{Limit: math.MaxInt}

func (a *api) mesosRoutes() (routes []route) {
	for _, r := range []route{
		{http.MethodGet, "/quota", mesosRead(a.mesosQuotas), withQuery, readers},
		{http.MethodPost, "/quota", a.setMesosQuota, noQuery, admins},
		{http.MethodDelete, "/quota/*", a.removeMesosQuota, noQuery, admins},
		{http.MethodGet, "/weights", mesosRead(a.mesosWeights), withQuery, readers},
		{http.MethodPut, "/weights", a.putMesosWeights, noQuery, admins},
		{http.MethodGet, "/roles", mesosRead(a.mesosRoles), withQuery, readers},
		{http.MethodGet, "/state", compressed(inPlainText(mesosRead(a.mesosState))), withQuery, readers},
		{http.MethodGet, "/flags", mesosRead(a.mesosFlags), withQuery, readers},
		{http.MethodPost, "/api/v1", a.mesosCall, noQuery, readers},
	} {
		r.handle = inPlainText(r.handle)
		routes = append(routes, r)
		r.pattern = "/master" + r.pattern
		routes = append(routes, r)
	}
	return routes
}

func mesosRead[T any](read func(*http.Request) (T, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		reply, err := read(r)
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, reply)
	}
}

// inPlainText answers an error as Mesos does.
func inPlainText(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := next(w, r); err != nil {
			visitOf(r).err = err
			p := problemFor(err)
			p.adviseRetry(w)
			send(w, p.Status, plainText, []byte(strings.ReplaceAll(p.Detail, "?force=true", `"force": true`)+"\n"))
		}
		return nil
	}
}

// asBadRequest gives a refusal by the store the status that Mesos has for nearly all of them.
func asBadRequest(err error) error {
	if p := problemFor(err); p.Status == http.StatusNotFound || p.Status == http.StatusConflict {
		return &problem{Status: http.StatusBadRequest, Detail: p.Detail}
	}
	return err
}

// decodeMesos reads a body in which, as in Mesos, unknown fields are ignored.
func decodeMesos[T any](w http.ResponseWriter, r *http.Request) (request T, err error) {
	body, err := readBody(w, r)
	if err != nil {
		return request, err
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return request, jsonProblem(body, err)
	}
	return request, nil
}

type mesosFlags struct {
	Flags map[string]string `json:"flags"`
}

func (a *api) mesosFlags(*http.Request) (mesosFlags, error) {
	flags := map[string]string{}
	for _, entry := range a.Settings.InForce() {
		if text := entry.MesosText(); text != "" {
			flags[entry.Name] = text
		}
	}
	return mesosFlags{flags}, nil
}

// mesosValue is how Mesos wraps an id or an amount.
type mesosValue[T any] struct {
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
