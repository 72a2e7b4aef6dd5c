package handlers_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// reply is what came back from a call. Its checks can be chained.
type reply struct {
	t       *testing.T
	call    string
	status  int
	header  http.Header
	body    []byte
	elapsed time.Duration
}

func unzipped(t *testing.T, w *httptest.ResponseRecorder) []byte {
	if w.Header().Get("Content-Encoding") != "gzip" {
		return w.Body.Bytes()
	}
	reader, err := gzip.NewReader(w.Body)
	must(t, err)
	body, err := io.ReadAll(reader)
	must(t, err)
	return body
}

func (r *reply) expect(holds bool, fault string) *reply {
	r.t.Helper()
	if !holds {
		r.t.Errorf("%s: %s\ngot %d %.1500s", r.call, fault, r.status, r.body)
	}
	return r
}

func (r *reply) is(status int) *reply {
	r.t.Helper()
	return r.expect(r.status == status, fmt.Sprint("want the status ", status))
}

// has checks the body against a pattern; see [mismatch].
func (r *reply) has(pattern string) *reply {
	r.t.Helper()
	fault := mismatch("", r.body, jsontext.Value(pattern))
	return r.expect(fault == "", fault)
}

func (r *reply) ok(pattern string) *reply {
	r.t.Helper()
	return r.is(http.StatusOK).has(pattern)
}

func (r *reply) created(pattern string) *reply {
	r.t.Helper()
	return r.is(http.StatusCreated).has(pattern)
}

func (r *reply) withHeader(name, value string) *reply {
	r.t.Helper()
	return r.expect(r.header.Get(name) == value, fmt.Sprintf("%s is %q, want %q", name, r.header.Get(name), value))
}

// took checks how long the reply was held.
func (r *reply) took(span time.Duration) *reply {
	r.t.Helper()
	return r.expect(r.elapsed == span, fmt.Sprintf("took %v, want %v", r.elapsed, span))
}

var goWords = regexp.MustCompile(`\bGo\b|unmarshal|json:|jsontext|strconv|(handlers|store|resources)\.[A-Z][a-z]|[a-z]Request|int32|float64|%!`)

// fails checks for a problem whose detail has each of the words, and none of Go's.
func (r *reply) fails(status int, code string, words ...string) *reply {
	r.t.Helper()
	r.is(status).has(fmt.Sprintf(`{"status": %d, "code": %q}`, status, code))
	detail := read[struct {
		Detail string `json:"detail"`
	}](r).Detail
	for _, word := range words {
		r.expect(strings.Contains(detail, word), fmt.Sprintf("want %q in the detail", word))
	}
	return r.expect(!goWords.MatchString(detail), "the detail speaks of Go").expect(len(detail) < 2000, "the detail is too long")
}

// invalid checks for a 400 that names just this field.
func (r *reply) invalid(field string, words ...string) {
	r.t.Helper()
	r.fails(http.StatusBadRequest, "invalid", words...).has(fmt.Sprintf(`{"errors": [{"field": %q}]}`, field))
}

func read[T any](r *reply) (value T) {
	r.t.Helper()
	if err := json.Unmarshal(r.body, &value); err != nil {
		r.expect(false, err.Error())
	}
	return value
}

type object = map[string]jsontext.Value

// lists checks the ids, or failing those the roles, of the members of a list.
func (r *reply) lists(field string, want ...string) *reply {
	r.t.Helper()
	got := r.ids(field)
	return r.expect(slices.Equal(got, want), fmt.Sprintf("%s are %q, want %q", field, got, want))
}

func (r *reply) ids(field string) (ids []string) {
	r.t.Helper()
	var members []object
	if err := json.Unmarshal(read[object](r)[field], &members); err != nil {
		r.expect(false, "want a list of "+field)
	}
	for _, member := range members {
		id, ok := member["id"]
		if !ok {
			id = member["role"]
		}
		ids = append(ids, strings.Trim(string(id), `"`))
	}
	return ids
}

// text returns a field that is a string, or "" if it is absent.
func (r *reply) text(field string) string {
	r.t.Helper()
	return strings.Trim(string(read[object](r)[field]), `"`)
}

// wholeFields are the maps in which an extra key is a wrong answer.
var wholeFields = regexp.MustCompile(`\.(resources|reserved|allocated|offered|available|pending|guarantees|limits|limits_per_user|due|disabled|labels|attributes)(\.|$)`)

// mismatch says how a value differs from a pattern, or returns "". A pattern is JSON that leaves out
// the fields that do not matter, and has null for one that must be absent. Arrays and amounts are given whole.
func mismatch(path string, got, want jsontext.Value) string {
	var gotFields, wantFields object
	var gotItems, wantItems []jsontext.Value
	switch {
	case want.Kind() == '{' && !wholeFields.MatchString(path) && got.Kind() == '{' &&
		json.Unmarshal(got, &gotFields) == nil && json.Unmarshal(want, &wantFields) == nil:
		for _, name := range slices.Sorted(maps.Keys(wantFields)) {
			if fault := mismatch(path+"."+name, gotFields[name], wantFields[name]); fault != "" {
				return fault
			}
		}
	case want.Kind() == '[' && got.Kind() == '[' &&
		json.Unmarshal(got, &gotItems) == nil && json.Unmarshal(want, &wantItems) == nil && len(gotItems) == len(wantItems):
		for i := range wantItems {
			if fault := mismatch(fmt.Sprintf("%s[%d]", path, i), gotItems[i], wantItems[i]); fault != "" {
				return fault
			}
		}
	case canonical(got) != canonical(want):
		return fmt.Sprintf("%s is %.500s, want %s", path, canonical(got), canonical(want))
	}
	return ""
}

func canonical(value jsontext.Value) string {
	value = value.Clone()
	if len(value) == 0 {
		return "null"
	}
	if err := value.Canonicalize(); err != nil {
		return fmt.Sprintf("%s (%v)", value, err)
	}
	return string(value)
}

func TestPatterns(t *testing.T) {
	const got = `{"id": "a", "tasks": [{"id": "t", "resources": {"cpus": 1, "mem": 2}}]}`
	for pattern, matches := range map[string]bool{
		`{"id": "a", "next": null}`:                           true,
		`{"tasks": [{"resources": {"mem": 2.0, "cpus": 1}}]}`: true,
		`{"tasks": [{"resources": {"cpus": 1}}]}`:             false,
		`{"tasks": [{"id": "u"}]}`:                            false,
		`{"tasks": []}`:                                       false,
		`{"id": null}`:                                        false,
		`{"next": "a"}`:                                       false,
		`{"id": "a"`:                                          false,
	} {
		if fault := mismatch("", jsontext.Value(got), jsontext.Value(pattern)); (fault == "") != matches {
			t.Errorf("%s: want a match to be %v; the fault is %q", pattern, matches, fault)
		}
	}
}
