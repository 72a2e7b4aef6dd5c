package store

import (
	"errors"
	"fmt"

	"github.com/allot/allot/internal/resources"
)

// The kinds of [Error], for use with [errors.Is].
var (
	ErrInvalid      = errors.New("invalid")
	ErrNotFound     = errors.New("not found")
	ErrConflict     = errors.New("conflict")
	ErrForbidden    = errors.New("forbidden")
	ErrOfferGone    = errors.New("offer gone")
	ErrOverCapacity = errors.New("over capacity")
	ErrUnavailable  = errors.New("unavailable")
)

// Remedy is a way out of a refusal whose words depend on how the caller reaches
// the store: by a route, a flag or a file. The zero value is none.
type Remedy int

// The remedies of an [Error].
const (
	// RemedyUpdate is to update the agent or framework that has the id, or to remove it first.
	RemedyUpdate Remedy = iota + 1
	// RemedyTasksMode is to change the framework's mode to [ModeTasks].
	RemedyTasksMode
	// RemedyAddAgents is to add agents until the guarantees fit, or to force the quota.
	RemedyAddAgents
	// RemedyEndTasks is to end tasks until the role is within the limit, or to force the quota, which ends none.
	RemedyEndTasks
)

// Error is a refusal, in words for the caller.
type Error struct {
	kind   error
	Detail string
	// Field names the input at fault, which an ErrInvalid always has, and Item is its position in the call's list, or -1.
	Field string
	Item  int
	// Remedy is not part of the text. It is for the caller to word.
	Remedy Remedy
}

func (e *Error) Error() string {
	if e.Field != "" && errors.Is(e, ErrInvalid) {
		return e.Field + ": " + e.Detail
	}
	return e.Detail
}

func (e *Error) Unwrap() error { return e.kind }

func refuse(kind error, detail string) error { return &Error{kind: kind, Detail: detail, Item: -1} }

func refuseWith(remedy Remedy, kind error, detail string) error {
	return &Error{kind: kind, Detail: detail, Item: -1, Remedy: remedy}
}

// alreadyRegistered refuses to register an id again with other content.
func alreadyRegistered(what, id, field string) error {
	return refuseWith(RemedyUpdate, ErrConflict, fmt.Sprintf("the %s %q is already registered with other content in %q", what, id, field))
}

// unless returns the name of a field that is not the same in two specs, or else "".
func unless(same bool, field string) string {
	if same {
		return ""
	}
	return field
}

func conflict(detail string) error { return refuse(ErrConflict, detail) }

func notFound(what, id string) error {
	return refuse(ErrNotFound, fmt.Sprintf("there is no %s %.255q", what, id))
}

func invalid(field, detail string) error {
	return &Error{kind: ErrInvalid, Field: field, Detail: detail, Item: -1}
}

// inField turns the result of a check into a refusal that names the field.
func inField(field string, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*resources.Error](err); ok {
		return invalid(field+"."+e.Name, e.Reason.Error())
	}
	return invalid(field, err.Error())
}

// atField records which input a refusal is about, although that is valid in itself.
func atField(field string, err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		e.Field = field
	}
	return err
}

// atItem records which member of a list err is about.
func atItem(i int, err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		e.Item = i
	}
	return err
}
