// Package api has the bodies of Allot's HTTP API, as the server writes them and package client sends them.
//
// openapi.yaml is the contract, and says what each field means. In a type that ends in Spec, a field that is left
// at its zero value gets the server's default. In one that ends in Patch, a nil field stays as it is.
// Later releases add fields, so name the fields in literals.
package api
