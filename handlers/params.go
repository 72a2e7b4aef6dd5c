package handlers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/store"
)

const (
	defaultPageSize = 1000
	maxPageSize     = 10_000
	maxWait         = 5 * time.Minute
)

func pathParam(r *http.Request, name string) string {
	// The server has refused any path whose escapes are bad.
	value, _ := url.PathUnescape(chi.URLParam(r, name))
	return value
}

func idOf(r *http.Request) string { return pathParam(r, "id") }

func idParam(r *http.Request) (string, error) { return idOf(r), nil }

func roleParam(r *http.Request) (string, error) {
	role := pathParam(r, "*")
	if err := store.CheckRole(role); err != nil {
		return "", problem.Invalid("role", err.Error())
	}
	return role, nil
}

// query reads the parameters of a request, and remembers the first that is bad.
type query struct {
	values url.Values
	known  []string
	fault  error
}

func queryOf(r *http.Request) *query {
	values, err := url.ParseQuery(r.URL.RawQuery)
	q := &query{values: values}
	if err != nil {
		q.fail("query", err.Error())
	}
	return q
}

func (q *query) fail(name, message string) {
	if q.fault == nil {
		q.fault = problem.Invalid(fmt.Sprintf("%.128s", cmp.Or(name, "query")), message)
	}
}

// err returns the first fault. A parameter that was never asked for is one,
// since a misspelt filter would otherwise select everything.
func (q *query) err() error {
	for _, name := range slices.Sorted(maps.Keys(q.values)) {
		if !slices.Contains(q.known, name) {
			q.fail(name, "is not a parameter here; this call takes "+cmp.Or(strings.Join(q.known, ", "), "none"))
		}
	}
	return q.fault
}

// refuseQuery keeps a call such as ?dry_run=true from taking effect as if the parameter were not there.
func refuseQuery(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := queryOf(r).err(); err != nil {
			return err
		}
		return next(w, r)
	}
}

// all returns each value of a parameter that may be repeated.
func (q *query) all(name string) []string {
	q.known = append(q.known, name)
	return q.values[name]
}

func (q *query) text(name string) string {
	if len(q.all(name)) > 1 {
		q.fail(name, "is given twice")
	}
	return q.values.Get(name)
}

// flag reads a boolean, which is true if it is given without a value.
func (q *query) flag(name string) bool {
	text := q.text(name)
	if text == "" {
		return q.values.Has(name)
	}
	on, err := strconv.ParseBool(text)
	if err != nil {
		q.fail(name, "must be true or false")
	}
	return on
}

// oneOf reads one of some words. The first is the default.
func (q *query) oneOf(name string, words ...string) string {
	word := cmp.Or(q.text(name), words[0])
	if !slices.Contains(words, word) {
		q.fail(name, "must be "+strings.Join(words, " or "))
	}
	return word
}

// span reads a length of time, with a unit or in seconds.
func (q *query) span(name string, most time.Duration) time.Duration {
	text := q.text(name)
	if text == "" {
		return 0
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !(number >= 0) {
		span, err := config.ParseDuration(text)
		if err != nil {
			q.fail(name, err.Error())
		}
		number = span.Seconds()
	}
	if number > most.Seconds() {
		q.fail(name, fmt.Sprintf("must be at most %.0f seconds", most.Seconds()))
	}
	return seconds(number).duration()
}

func (q *query) limit(usual int) int {
	text := q.text("limit")
	if text == "" {
		return usual
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 || limit > maxPageSize {
		q.fail("limit", fmt.Sprintf("must be a whole number from 1 to %d", maxPageSize))
	}
	return limit
}

// whole reads a whole number from 0 up. It returns nil if there is none.
func (q *query) whole(name string) *int {
	text := q.text(name)
	if text == "" {
		return nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		q.fail(name, "must be a whole number, 0 or more")
	}
	return &n
}

func (q *query) page() store.Page {
	return store.Page{Limit: q.limit(defaultPageSize), After: q.text("after")}
}

// pageOf reads the parameters of a list that has no filters.
func pageOf(r *http.Request) (store.Page, error) {
	q := queryOf(r)
	page := q.page()
	return page, q.err()
}

// wait calls await, unless the client has asked for no wait. Its context ends
// after the given time, when the client leaves, or when the server shuts down.
func (a *api) wait(r *http.Request, span time.Duration, await func(patience context.Context) error) error {
	if span == 0 {
		return nil
	}
	// The body has been dealt with, and must not keep others out for the length of a wait.
	a.releaseBody(visitOf(r))
	patience, cancel := context.WithTimeout(r.Context(), span)
	defer cancel()
	defer context.AfterFunc(a.serving, cancel)()
	return await(patience)
}

// window is the part of a list that a call asks for by position.
type window struct{ offset, limit int }

func (q *query) window() window {
	return window{*cmp.Or(q.whole("offset"), new(0)), q.limit(defaultPageSize)}
}

func through[E any](w window, list []E) []E {
	list = list[min(w.offset, len(list)):]
	return list[:min(w.limit, len(list))]
}
