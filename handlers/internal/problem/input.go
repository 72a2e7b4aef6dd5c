package problem

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-playground/validator/v10"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/internal/resources"
)

// This file puts the errors of the decoder and the validator in a client's words.

// FromJSON explains why a body could not be decoded, and names the field.
func FromJSON(body []byte, err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return Invalid(FieldPath(body, syntax.JSONPointer), "is given twice")
		}
		return Invalid("body", fmt.Sprintf("is not valid JSON at byte %d: %.200v", syntax.ByteOffset, syntax.Err))
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return Invalid("body", "is not valid JSON")
	}
	field := FieldPath(body, semantic.JSONPointer)
	_, aboutResource := errors.AsType[*resources.Error](err)
	switch {
	case aboutResource:
		return FromResource(field, semantic.Err)
	case errors.Is(err, json.ErrUnknownName):
		return Invalid(field, "is not a field here; the fields are "+strings.Join(fieldNames(semantic.GoType), ", "))
	case semantic.Err == nil || errors.Is(err, strconv.ErrSyntax):
		return Invalid(field, "must be "+describe(semantic.GoType))
	case errors.Is(err, strconv.ErrRange):
		return Invalid(field, "is too large a number")
	}
	return Invalid(field, fmt.Sprintf("%.500v", semantic.Err))
}

// FromResource points at the one resource that err is about, if it is.
func FromResource(field string, err error) error {
	if e, ok := errors.AsType[*resources.Error](err); ok {
		name := fmt.Sprintf(".%.128s", e.Name)
		return Invalid(strings.TrimSuffix(field, name)+name, e.Reason.Error())
	}
	return Invalid(field, err.Error())
}

// FieldPath turns /tasks/0/id into tasks[0].id. Only the body can tell an index from a name such as "2024".
func FieldPath(body []byte, pointer jsontext.Pointer) string {
	var path strings.Builder
	dec := jsontext.NewDecoder(bytes.NewBuffer(body))
	for token := range pointer.Tokens() {
		if descend(dec, token) == '[' {
			path.WriteString("[" + token + "]")
		} else {
			fmt.Fprintf(&path, ".%.128s", token)
		}
	}
	return cmp.Or(fmt.Sprintf("%.500s", strings.TrimPrefix(path.String(), ".")), "body")
}

// descend moves dec to one member of the array or object that comes next, and says which of the two that is.
func descend(dec *jsontext.Decoder, member string) jsontext.Kind {
	kind := dec.PeekKind()
	_, err := dec.ReadToken()
	for i := 0; err == nil; i++ {
		name := strconv.Itoa(i)
		if kind != '[' {
			// After an error here, skipping fails too.
			token, _ := dec.ReadToken()
			name = token.String()
		}
		if name == member {
			break
		}
		err = dec.SkipValue()
	}
	return kind
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

func fieldNames(t reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(t) {
		if name := jsonName(field); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "an array"
	case reflect.Map, reflect.Struct:
		return "an object"
	default:
		return "a whole number"
	}
}

var validate = func() *validator.Validate {
	v := validator.New(validator.WithRequiredStructEnabled())
	v.RegisterTagNameFunc(jsonName)
	return v
}()

// Validate checks a request against its validate tags. The request is member i of the list l.
func Validate[T any](request *T, l List, i int) error {
	const maxReported = 20
	err := validate.Struct(request)
	failures, ok := errors.AsType[validator.ValidationErrors](err)
	if !ok {
		return err
	}
	var faults []wire.FieldError
	for _, f := range failures[:min(len(failures), maxReported)] {
		// The path starts with the name of the Go type.
		_, path, _ := strings.Cut(f.Namespace(), ".")
		faults = append(faults, wire.FieldError{Field: l.At(i, path), Message: ruleMessage(f)})
	}
	slices.SortFunc(faults, func(a, b wire.FieldError) int { return cmp.Compare(a.Field, b.Field) })
	return invalidFields(faults)
}

func ruleMessage(f validator.FieldError) string {
	switch f.Tag() {
	case "gt":
		return "must be above " + f.Param()
	case "gte":
		return "must be at least " + f.Param()
	case "lte":
		return "must be at most " + f.Param()
	case "min":
		return "must list at least " + f.Param()
	case "oneof":
		return "must be one of " + strings.ReplaceAll(f.Param(), " ", ", ")
	default:
		return "is required"
	}
}
