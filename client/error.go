package client

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/api"
)

// Error is a reply that is no success. Its Code is empty if something other than Allot sent it, such as a proxy.
type Error struct {
	api.Problem

	retryAfter time.Duration
}

func (e *Error) Error() string { return e.Detail }

// Code returns the code of the [*Error] in err, such as [api.CodeNotFound], or "" if there is none.
func Code(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}

func newError(response *http.Response, body []byte) *Error {
	e := &Error{}
	if json.Unmarshal(body, &e.Problem) != nil || e.Code == "" || e.Detail == "" {
		e.Problem = api.Problem{
			Title:  http.StatusText(response.StatusCode),
			Detail: fmt.Sprintf("%s did not answer as Allot does, but with %q: %.100q", response.Request.URL.Host, response.Status, body),
		}
	}
	e.Status = response.StatusCode
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16); err == nil {
		e.retryAfter = time.Duration(seconds) * time.Second
	}
	return e
}

func errForgotten(id string) *Error {
	return &Error{Problem: api.Problem{
		Title: http.StatusText(http.StatusNotFound), Status: http.StatusNotFound, Code: api.CodeNotFound,
		Detail: fmt.Sprintf("the server no longer knows the task %q", id),
	}}
}
