// Package problem turns errors into what a client is told: a status, a code, and words that name
// the field at fault and the remedy. It has the one table of statuses.
package problem

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/store"
)

// Details is an error that a client is told of.
type Details struct {
	Status       int
	Code, Detail string
	Errors       []wire.FieldError
	Forceable    bool
	// RetryAfter is a second unless it is set.
	RetryAfter time.Duration
}

// Body returns the problem as it is sent.
func (p *Details) Body() wire.Problem {
	return wire.Problem{Title: http.StatusText(p.Status), Status: p.Status, Code: p.Code, Detail: p.Detail, Errors: p.Errors, Forceable: p.Forceable}
}

func (p *Details) Error() string { return p.Detail }

// Invalid refuses one field of a request.
func Invalid(field, message string) *Details {
	return invalidFields([]wire.FieldError{{Field: field, Message: message}})
}

func invalidFields(faults []wire.FieldError) *Details {
	details := make([]string, len(faults))
	for i, fault := range faults {
		details[i] = fault.Field + ": " + fault.Message
	}
	return &Details{Status: http.StatusBadRequest, Code: wire.CodeInvalid, Detail: strings.Join(details, "; "), Errors: faults}
}

var statuses = []struct {
	kind   error
	status int
	code   string
}{
	{store.ErrForbidden, http.StatusForbidden, wire.CodeForbidden},
	{store.ErrNotFound, http.StatusNotFound, wire.CodeNotFound},
	{store.ErrConflict, http.StatusConflict, wire.CodeConflict},
	{store.ErrOfferGone, http.StatusConflict, wire.CodeOfferGone},
	{store.ErrOverCapacity, http.StatusConflict, wire.CodeOverCapacity},
	{store.ErrUnavailable, http.StatusServiceUnavailable, wire.CodeUnavailable},
	{context.Canceled, http.StatusServiceUnavailable, wire.CodeUnavailable},
}

// For returns what a client of Allot's own routes is told about err.
func For(err error) *Details { return Worded(err, "?force=true") }

// Worded is [For] with force as the words by which a client forces a change.
func Worded(err error, force string) *Details {
	var remedy store.Remedy
	var faults []wire.FieldError
	if p, ok := errors.AsType[*Details](err); ok {
		return p
	}
	if e, ok := errors.AsType[*store.Error](err); ok {
		if errors.Is(e, store.ErrInvalid) {
			return Invalid(e.Field, e.Detail)
		}
		// A cause that is wrapped beside the refusal is for the log.
		err, remedy = e, e.Remedy
		if e.Field != "" {
			faults = []wire.FieldError{{Field: e.Field, Message: e.Detail}}
		}
	}
	for _, s := range statuses {
		if errors.Is(err, s.kind) {
			// The code already says what a wrapped kind puts in front.
			detail := strings.TrimPrefix(err.Error(), s.kind.Error()+": ")
			forceable := remedy == store.RemedyAddAgents || remedy == store.RemedyEndTasks
			return &Details{Status: s.status, Code: s.code, Detail: detail + advice(remedy, force), Errors: faults, Forceable: forceable}
		}
	}
	// The text of an unexpected error may name files or peers, so only the log gets it.
	return &Details{Status: http.StatusInternalServerError, Code: "internal", Detail: "an internal error; the server's log has the cause"}
}

// advice words a remedy in the terms of HTTP, to follow the detail of a refusal.
func advice(remedy store.Remedy, force string) string {
	switch remedy {
	case store.RemedyUpdate:
		return "; change it with PATCH, or delete it first"
	case store.RemedyTasksMode:
		return `; to submit them instead, PATCH it with {"mode": "tasks"}`
	case store.RemedyAddAgents:
		return "; add agents first, or add " + force
	case store.RemedyEndTasks:
		return "; end some tasks, or add " + force + ", which ends none"
	default:
		return ""
	}
}

// AdviseRetry sets Retry-After, if the status is one that a client should retry.
func (p *Details) AdviseRetry(w http.ResponseWriter) {
	if p.Status == http.StatusServiceUnavailable || p.Status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", strconv.Itoa(max(1, int(p.RetryAfter.Seconds()))))
	}
}
