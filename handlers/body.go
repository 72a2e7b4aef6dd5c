package handlers

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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
		return nil, jsonProblem(body, err)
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
		return nil, bareArray, jsonProblem(body, err)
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
