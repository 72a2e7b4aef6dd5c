package problem

import (
	"errors"
	"fmt"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/store"
)

// List says where a request's list stands in its body, so that an error can point at one of its members.
// It is a format for the member's index, or empty if the body was one member alone.
type List string

// The places that several routes have their lists in.
const (
	Alone     List = ""
	BareArray List = "[%d]."
	TaskArray List = "tasks[%d]."
)

// At returns the path of a field of member i.
func (l List) At(i int, field string) string {
	if l == Alone {
		return field
	}
	return fmt.Sprintf(string(l), i) + field
}

// Locate makes the field of an error from the store a path in the body.
func (l List) Locate(err error) error {
	if e, ok := errors.AsType[*store.Error](err); ok && e.Field != "" && e.Item >= 0 {
		located := *e
		located.Field, located.Item = l.At(e.Item, e.Field), -1
		return &located
	}
	return err
}

// Within makes the fields of an error about member i alone into paths in the body.
func (l List) Within(i int, err error) error {
	p := For(err)
	if p.Code != wire.CodeInvalid || len(p.Errors) == 0 {
		return err
	}
	faults := make([]wire.FieldError, len(p.Errors))
	for j, fault := range p.Errors {
		faults[j] = wire.FieldError{Field: l.At(i, fault.Field), Message: fault.Message}
	}
	return invalidFields(faults)
}
