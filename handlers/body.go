package handlers

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-playground/validator/v10"

	"github.com/allot/allot/internal/resources"
)

const (
	maxBodyBytes = 32 << 20
	maxListItems = 100_000
	// readTimeout is how long a client has to send a body.
	readTimeout = 30 * time.Second
)

var errTooLarge = &problem{
	Status: http.StatusRequestEntityTooLarge, Code: "too_large",
	Detail: fmt.Sprintf("the body is larger than the limit of %d MiB; split it into several requests", maxBodyBytes>>20),
}

// readBody returns the body of a request. An empty one counts as {}.
func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > maxBodyBytes {
		return nil, errTooLarge
	}
	// A connection that has no deadlines is one in a test.
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(readTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, errTooLarge
	}
	if err != nil {
		return nil, invalid("body", fmt.Sprintf("was cut short, or did not arrive within %v", readTimeout))
	}
	// Left in place, the deadline would end a wait that follows.
	_ = connection.SetReadDeadline(time.Time{})
	if body = bytes.TrimPrefix(body, []byte("\uFEFF")); len(bytes.TrimSpace(body)) == 0 {
		body = []byte("{}")
	}
	return body, nil
}

// decode reads a body that is one object.
func decode[T any](w http.ResponseWriter, r *http.Request) (*T, error) {
	body, err := readBody(w, r)
	if err != nil {
		return nil, err
	}
	return parse[T](body)
}

func parse[T any](body []byte) (*T, error) {
	request := new(T)
	if err := json.Unmarshal(body, request, json.RejectUnknownMembers(true)); err != nil {
		return nil, jsonProblem(err)
	}
	return request, validationProblem(validate.Struct(request), alone, 0)
}

// decodeList reads a body that is one object or an array of them.
func decodeList[T any](w http.ResponseWriter, r *http.Request) ([]T, list, error) {
	body, err := readBody(w, r)
	if err != nil {
		return nil, alone, err
	}
	if bytes.TrimSpace(body)[0] != '[' {
		request, err := parse[T](body)
		if err != nil {
			return nil, alone, err
		}
		return []T{*request}, alone, nil
	}
	var requests bounded[T]
	if err := json.Unmarshal(body, &requests, json.RejectUnknownMembers(true)); err != nil {
		return nil, bareArray, jsonProblem(err)
	}
	for i := range requests {
		if err := validationProblem(validate.Struct(&requests[i]), bareArray, i); err != nil {
			return nil, bareArray, err
		}
	}
	return requests, bareArray, nil
}

// bounded is an array that is refused as soon as it passes maxListItems, before its members fill the memory.
type bounded[T any] []T

func (b *bounded[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch token, err := dec.ReadToken(); {
	case err != nil || token.Kind() == 'n':
		return err
	case token.Kind() != '[':
		return errors.New("must be an array")
	}
	for *b = (bounded[T]{}); dec.PeekKind() != ']'; {
		if len(*b) == maxListItems {
			return fmt.Errorf("is past the limit of %d members in one list; split it into several requests", maxListItems)
		}
		*b = append(*b, *new(T))
		if err := json.UnmarshalDecode(dec, &(*b)[len(*b)-1]); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

func jsonProblem(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return invalid(fieldPath(syntax.JSONPointer), "is given twice")
		}
		return invalid("body", fmt.Sprintf("is not valid JSON at byte %d: %.200v", syntax.ByteOffset, syntax.Err))
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return invalid("body", "is not valid JSON")
	}
	field := fieldPath(semantic.JSONPointer)
	switch _, aboutResource := errors.AsType[*resources.Error](err); {
	case aboutResource:
		return resourceProblem(field, semantic.Err)
	case errors.Is(err, json.ErrUnknownName):
		return invalid(field, "is not a field here; the fields are "+strings.Join(fieldNames(semantic.GoType), ", "))
	case semantic.Err == nil || errors.Is(err, strconv.ErrSyntax):
		return invalid(field, "must be "+describe(semantic.GoType))
	case errors.Is(err, strconv.ErrRange):
		return invalid(field, "is too large a number")
	}
	return invalid(field, fmt.Sprintf("%.500v", semantic.Err))
}

// resourceProblem points at the one resource that err is about, if it is.
func resourceProblem(field string, err error) error {
	if e, ok := errors.AsType[*resources.Error](err); ok {
		name := fmt.Sprintf(".%.128s", e.Name)
		return invalid(strings.TrimSuffix(field, name)+name, e.Reason.Error())
	}
	return invalid(field, err.Error())
}

// fieldPath turns /tasks/0/id into tasks[0].id.
func fieldPath(pointer jsontext.Pointer) string {
	var path strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.ParseUint(token, 10, 32); err == nil {
			path.WriteString("[" + token + "]")
		} else {
			fmt.Fprintf(&path, ".%.128s", token)
		}
	}
	return cmp.Or(fmt.Sprintf("%.500s", strings.TrimPrefix(path.String(), ".")), "body")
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

// validationProblem reports the faults that the tags found in member i of a list.
func validationProblem(err error, l list, i int) error {
	const maxReported = 20
	failures, ok := errors.AsType[validator.ValidationErrors](err)
	if !ok {
		return err
	}
	faults := convert(failures[:min(len(failures), maxReported)], func(f validator.FieldError) fieldError {
		// The path starts with the name of the Go type.
		_, path, _ := strings.Cut(f.Namespace(), ".")
		return fieldError{l.at(i, path), ruleMessage(f)}
	})
	slices.SortFunc(faults, func(a, b fieldError) int { return cmp.Compare(a.Field, b.Field) })
	return invalidFields(faults)
}

func ruleMessage(f validator.FieldError) string {
	switch f.Tag() {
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
