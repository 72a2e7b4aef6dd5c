package handlers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/allot/allot/store"
)

// problem is an error as RFC 9457 has it.
type problem struct {
	Title  string       `json:"title"`
	Status int          `json:"status"`
	Code   string       `json:"code"`
	Detail string       `json:"detail"`
	Errors []fieldError `json:"errors,omitempty"`
	// retryAfter is a second unless it is set.
	retryAfter time.Duration
}

type fieldError struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

func (p *problem) Error() string { return p.Detail }

func invalid(field, message string) *problem { return invalidFields([]fieldError{{field, message}}) }

func invalidFields(faults []fieldError) *problem {
	details := make([]string, len(faults))
	for i, fault := range faults {
		details[i] = fault.Field + ": " + fault.Message
	}
	return &problem{Status: http.StatusBadRequest, Code: "invalid", Detail: strings.Join(details, "; "), Errors: faults}
}

var statuses = []struct {
	kind   error
	status int
	code   string
}{
	{store.ErrNotFound, http.StatusNotFound, "not_found"},
	{store.ErrConflict, http.StatusConflict, "conflict"},
	{store.ErrOfferGone, http.StatusConflict, "offer_gone"},
	{store.ErrOverCapacity, http.StatusConflict, "over_capacity"},
	{store.ErrUnavailable, http.StatusServiceUnavailable, "unavailable"},
	{context.Canceled, http.StatusServiceUnavailable, "unavailable"},
}

func problemFor(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if e, ok := errors.AsType[*store.Error](err); ok {
		if errors.Is(e, store.ErrInvalid) {
			return invalid(e.Field, e.Detail)
		}
		// A cause that is wrapped beside the refusal is for the log.
		err = e
	}
	for _, s := range statuses {
		if errors.Is(err, s.kind) {
			return &problem{Status: s.status, Code: s.code, Detail: err.Error()}
		}
	}
	// The text of an unexpected error may name files or peers, so only the log gets it.
	return &problem{Status: http.StatusInternalServerError, Code: "internal", Detail: "an internal error; the server's log has the cause"}
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		writeProblem(w, r, err)
	}
}

func writeProblem(w http.ResponseWriter, r *http.Request, err error) {
	visitOf(r).err = err
	p := *problemFor(err)
	p.Title = http.StatusText(p.Status)
	p.adviseRetry(w)
	// A problem always encodes.
	body, _ := marshal(&p)
	send(w, p.Status, "application/problem+json", body)
}

func (p *problem) adviseRetry(w http.ResponseWriter) {
	if p.Status == http.StatusServiceUnavailable || p.Status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", strconv.Itoa(max(1, int(p.retryAfter.Seconds()))))
	}
}

// list is where the members of a call's list stood in its body, so that an error can point at one.
// It is a format for the member's index, or empty if the body was one member alone.
type list string

const (
	alone     list = ""
	bareArray list = "[%d]."
	taskArray list = "tasks[%d]."
)

// at returns the path of a field of member i.
func (l list) at(i int, field string) string {
	if l == alone {
		return field
	}
	return fmt.Sprintf(string(l), i) + field
}

// locate makes the field of an error from the store a path in the body.
func (l list) locate(err error) error {
	if e, ok := errors.AsType[*store.Error](err); ok && errors.Is(e, store.ErrInvalid) && e.Item >= 0 {
		return invalid(l.at(e.Item, e.Field), e.Detail)
	}
	return err
}

// within makes the fields of an error about member i alone into paths in the body.
func (l list) within(i int, err error) error {
	p := problemFor(err)
	if len(p.Errors) == 0 {
		return err
	}
	return invalidFields(convert(p.Errors, func(f fieldError) fieldError { return fieldError{l.at(i, f.Field), f.Message} }))
}
