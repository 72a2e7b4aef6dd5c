// Package allot carries the HTTP contract of the Allot server, which is built from cmd/allot.
package allot

import _ "embed"

// OpenAPI is the contract, as served at /openapi.yaml.
//
//go:embed openapi.yaml
var OpenAPI string
