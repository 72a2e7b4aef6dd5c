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

	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/store"
)

const maxBodyBytes = 32 << 20

var errTooLarge = &problem.Details{
	Status: http.StatusRequestEntityTooLarge, Code: "too_large",
	Detail: fmt.Sprintf("the body is larger than the limit of %d MiB; split it into several requests", maxBodyBytes>>20),
}

// readBody returns the body of a request. An empty one counts as {}.
func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > maxBodyBytes {
		return nil, errTooLarge
	}
	v := visitOf(r)
	body, err := io.ReadAll(v.body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, errTooLarge
	}
	if refusal, ok := errors.AsType[*problem.Details](err); ok {
		return nil, refusal
	}
	if err != nil {
		return nil, problem.Invalid("body", fmt.Sprintf("was cut short, or did not arrive within %v", v.readTimeout))
	}
	// Left in place, the deadline would end a wait that follows.
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	if len(bytes.TrimSpace(body)) == 0 {
		body = []byte("{}")
	}
	return body, checkShape(body)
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
	if err := json.Unmarshal(body, request, decodeOptions(body)); err != nil {
		return nil, problem.FromJSON(body, err)
	}
	return request, problem.Validate(request, problem.Alone, 0)
}

// decodeList reads a body that is one object or an array of them.
func decodeList[T any](w http.ResponseWriter, r *http.Request) ([]T, problem.List, error) {
	body, err := readBody(w, r)
	if err != nil {
		return nil, problem.Alone, err
	}
	if bytes.TrimSpace(body)[0] != '[' {
		request, err := parse[T](body)
		if err != nil {
			return nil, problem.Alone, err
		}
		return []T{*request}, problem.Alone, nil
	}
	var requests []T
	if err := json.Unmarshal(body, &requests, decodeOptions(body)); err != nil {
		return nil, problem.BareArray, problem.FromJSON(body, err)
	}
	for i := range requests {
		if err := problem.Validate(&requests[i], problem.BareArray, i); err != nil {
			return nil, problem.BareArray, err
		}
	}
	return requests, problem.BareArray, nil
}

// maxPatterns bounds the different regular expressions of one body, since each takes far more memory than its text.
const maxPatterns = 1000

func decodeOptions(body []byte) json.Options {
	// Counting slows decoding down, and a short body cannot have that many.
	if len(body) < maxPatterns*len(`{"attribute":"a","op":"matches"}`) {
		return json.RejectUnknownMembers(true)
	}
	patterns := map[string]bool{"": true}
	count := json.UnmarshalFromFunc(func(dec *jsontext.Decoder, c *store.Constraint) error {
		if err := c.UnmarshalJSONFrom(dec); err != nil {
			return err
		}
		patterns[c.Pattern()] = true
		if len(patterns)-1 > maxPatterns {
			return fmt.Errorf("is past the limit of %d different regular expressions in one request", maxPatterns)
		}
		return nil
	})
	return json.JoinOptions(json.RejectUnknownMembers(true), json.WithUnmarshalers(count))
}
