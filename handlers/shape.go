package handlers

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/allot/allot/handlers/internal/problem"
)

// A few bytes of JSON can stand for many of memory, so a body's size alone does not bound its cost.
const (
	maxNesting   = 32
	maxListItems = 100_000
	maxTokens    = 4_000_000
	maxTextBytes = 1 << 20
)

// checkShape measures a body before anything is built from it. Bad syntax is left for the decoder to explain.
func checkShape(body []byte) error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true))
	for range maxTokens + 1 {
		before := dec.InputOffset()
		token, err := dec.ReadToken()
		if err != nil {
			return nil
		}
		kind, members := dec.StackIndex(dec.StackDepth())
		if kind == '{' {
			members /= 2
		}
		switch {
		case dec.StackDepth() > maxNesting:
			return problem.Invalid("body", fmt.Sprintf("is nested past the limit of %d levels", maxNesting))
		case members > maxListItems:
			return problem.Invalid(problem.FieldPath(body, dec.StackPointer().Parent()),
				fmt.Sprintf("is past the limit of %d members in one list; split it into several requests", maxListItems))
		case dec.InputOffset()-before > maxTextBytes && len(token.String()) > maxTextBytes:
			return problem.Invalid(problem.FieldPath(body, dec.StackPointer()), fmt.Sprintf("is past the limit of %d MiB for one value", maxTextBytes>>20))
		case dec.StackDepth() == 0:
			return nil
		}
	}
	return problem.Invalid("body", fmt.Sprintf("is past the limit of %d names, values and brackets; split it into several requests", maxTokens))
}
