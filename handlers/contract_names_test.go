package handlers_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

var notInName = regexp.MustCompile(`[^a-z0-9]`)

// lintNames lists what would keep a generator from making a client of a document. oapi-codegen
// puts all kinds of component in one namespace, with the types that it names after each operation.
func lintNames(doc *openapi3.T) (faults []string) {
	owners := map[string]string{}
	claim := func(owner string, names ...string) {
		for _, name := range names {
			// Generators differ in what they do to case and punctuation.
			key := notInName.ReplaceAllString(strings.ToLower(name), "")
			if other, taken := owners[key]; taken {
				faults = append(faults, fmt.Sprintf("%s is the name of both %s and %s", name, other, owner))
			}
			owners[key] = owner
		}
	}
	claim("a type of every client", "Client", "ClientInterface", "ClientOption", "ClientWithResponses", "HttpRequestDoer", "RequestEditorFn")
	if c := doc.Components; c != nil {
		claim("a schema", slices.Collect(maps.Keys(c.Schemas))...)
		claim("a parameter", slices.Collect(maps.Keys(c.Parameters))...)
		claim("a request body", slices.Collect(maps.Keys(c.RequestBodies))...)
		claim("a response", slices.Collect(maps.Keys(c.Responses))...)
	}
	for path, item := range doc.Paths.Map() {
		for method, operation := range item.Operations() {
			if id := operation.OperationID; id == "" {
				faults = append(faults, method+" "+path+" has no operationId")
			} else {
				claim("a type of "+method+" "+path, id+"Response", id+"Params", id+"JSONBody", id+"JSONRequestBody")
			}
		}
	}
	return faults
}

func TestContractNamesSuitAGenerator(t *testing.T) {
	c, err := loadContract()
	must(t, err)
	for _, fault := range lintNames(c.T) {
		t.Error(fault)
	}
}

func TestNameLinterFindsEachFault(t *testing.T) {
	for text, want := range map[string]string{
		`paths: {/a: {get: {}}}`: "GET /a has no operationId",
		`paths: {/a: {get: {operationId: get_a}, put: {operationId: getA}}}`:            "Response is the name of both",
		`paths: {/a: {get: {operationId: a}}, /b: {$ref: "#/paths/~1a"}}`:               "aResponse is the name of both",
		`{paths: {}, components: {schemas: {A: {}}, responses: {A: {description: x}}}}`: "both a schema and a response",
		`{paths: {/a: {get: {operationId: a}}}, components: {schemas: {AParams: {}}}}`:  "both a schema and a type of GET /a",
	} {
		doc, err := openapi3.NewLoader().LoadFromData([]byte(text))
		must(t, err)
		if got := strings.Join(lintNames(doc), "\n"); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
