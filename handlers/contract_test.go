package handlers_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/go-chi/chi/v5"

	"github.com/allot/allot"
	"github.com/allot/allot/internal/version"
)

type contract struct {
	*openapi3.T
	router routers.Router
}

var loadContract = sync.OnceValues(func() (*contract, error) {
	doc, err := openapi3.NewLoader().LoadFromData([]byte(allot.OpenAPI))
	if err != nil {
		return nil, err
	}
	// With a server listed, only requests to its address would match.
	doc.Servers = nil
	router, err := gorillamux.NewRouter(doc)
	return &contract{doc, router}, err
})

// OpenAPI has no parameter that spans slashes, so a role in a path is checked in its escaped form.
var roleInPath = regexp.MustCompile(`^(/v1/(?:quotas|weights|rules|roles)/|(?:/master)?/quota/)(.+)$`)

// anyCallStatuses are those that an operation may leave to its default response.
var anyCallStatuses = []int{400, 401, 403, 413, 429, 500, 503}

// checkExchange holds a reply to openapi.yaml, and its request too unless the server refused that as bad.
func checkExchange(request *http.Request, r *reply) error {
	c, err := loadContract()
	if err != nil {
		return err
	}
	if request.Method == http.MethodHead {
		request.Method = http.MethodGet
	}
	if parts := roleInPath.FindStringSubmatch(request.URL.EscapedPath()); parts != nil {
		request.URL.RawPath = parts[1] + strings.ReplaceAll(parts[2], "/", "%2F")
	}
	route, params, err := c.router.FindRoute(request)
	switch {
	case err != nil && r.status >= 400 && r.status <= 405:
		return checkSchema("Problem", r.body)
	case err != nil:
		return err
	case route.Operation.Responses.Status(r.status) == nil && !slices.Contains(anyCallStatuses, r.status):
		return fmt.Errorf("the status %d is not listed", r.status)
	}
	request.Header.Set("Content-Type", "application/json")
	options := &openapi3filter.Options{SkipSettingDefaults: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}
	input := &openapi3filter.RequestValidationInput{Request: request, PathParams: params, Route: route, Options: options}
	if r.status != http.StatusBadRequest && r.status != http.StatusRequestEntityTooLarge {
		if err := checkRequest(input); err != nil {
			return err
		}
	}
	return openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: r.status, Header: r.header, Body: io.NopCloser(bytes.NewReader(r.body)), Options: options,
	})
}

func checkRequest(input *openapi3filter.RequestValidationInput) error {
	// The library lets parameters pass that the operation does not list.
	for name := range input.Request.URL.Query() {
		// OpenAPI cannot list label:KEY for every key.
		name, _, _ = strings.Cut(name, ":")
		if input.Route.Operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			return fmt.Errorf("the parameter %q is not listed", name)
		}
	}
	return openapi3filter.ValidateRequest(context.Background(), input)
}

func checkSchema(name string, body []byte) error {
	c, err := loadContract()
	if err != nil {
		return err
	}
	value, err := openapi3filter.JSONBodyDecoder(bytes.NewReader(body), nil, nil, nil)
	if err != nil {
		return err
	}
	return c.Components.Schemas[name].Value.VisitJSON(value)
}

func TestContractIsValidWithItsExamples(t *testing.T) {
	c, err := loadContract()
	must(t, err)
	must(t, c.Validate(t.Context(), openapi3.EnableExamplesValidation()))
	if c.Info.Version != version.Number {
		t.Errorf("openapi.yaml has the version %s, want %s", c.Info.Version, version.Number)
	}
}

func TestContractListsExactlyTheRoutes(t *testing.T) {
	c, err := loadContract()
	must(t, err)
	listed := map[string]bool{}
	for path, item := range c.Paths.Map() {
		for method := range item.Operations() {
			listed[method+" "+path] = true
		}
	}
	session(t, "", func(s *server) {
		must(s.T, chi.Walk(s.handler.(chi.Routes), func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
			route := method + " " + strings.NewReplacer("/assets/*", "/assets/{file}", "*", "{role}").Replace(pattern)
			if !listed[route] {
				s.Errorf("%s is served but not in openapi.yaml", route)
			}
			delete(listed, route)
			return nil
		}))
	})
	for route := range listed {
		t.Errorf("%s is in openapi.yaml but not served", route)
	}
}

func TestContractCheckCatchesDrift(t *testing.T) {
	session(t, "", func(s *server) {
		const weight = `{"role": "a", "weight": 2}`
		for _, c := range []struct {
			drift, target, request string
			status                 int
			reply                  string
		}{
			{"", "/v1/weights", weight, 200, weight},
			{"a route", "/v1/heights", weight, 200, weight},
			{"a parameter", "/v1/weights?force=true", weight, 200, weight},
			{"a request's field", "/v1/weights", `{"role": "a", "weight": 2, "more": 1}`, 200, weight},
			{"a status", "/v1/weights", weight, 201, weight},
			{"a reply's field", "/v1/weights", weight, 200, `{"role": "a", "weight": 2, "more": 1}`},
		} {
			r := &reply{status: c.status, header: http.Header{"Content-Type": {"application/json"}}, body: []byte(c.reply)}
			if err := checkExchange(s.request(http.MethodPost, c.target, c.request), r); (err == nil) != (c.drift == "") {
				s.Errorf("with drift in %q: got %v", c.drift, err)
			}
		}
	})
}

func TestEveryCallRefusesAnUnknownParameter(t *testing.T) {
	c, err := loadContract()
	must(t, err)
	session(t, "", func(s *server) {
		s.unchanged(func() {
			s.post("/v1/weights?dry_run=true", `{"role": "a", "weight": 2}`).invalid("dry_run", "takes none")
			for path, item := range c.Paths.Map() {
				for method := range item.Operations() {
					if strings.HasPrefix(path, "/v1/") {
						s.do(method, strings.NewReplacer("{", "", "}", "").Replace(path)+"?dry_run=true", "").invalid("dry_run")
					}
				}
			}
		})
	})
}
