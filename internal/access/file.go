package access

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var entryPointer = regexp.MustCompile(`^/(?:credentials|limits)/(\d+)`)

// parseFile decodes a JSON object. The decoder's own errors quote the text, which may be a secret,
// so they are replaced by a position and an example of the right form.
func parseFile[T any](text []byte, example string) (*T, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, fmt.Errorf("save the file as UTF-8: %w", err)
	}
	file := new(T)
	err = json.Unmarshal(text, file, json.RejectUnknownMembers(true))
	if err == nil {
		return file, nil
	}
	offset, pointer, fault := describe(err)
	place := fmt.Sprintf("line %d", 1+bytes.Count(text[:min(int(offset), len(text))], []byte("\n")))
	if match := entryPointer.FindStringSubmatch(string(pointer)); match != nil {
		index, _ := strconv.Atoi(match[1])
		place += fmt.Sprintf(", entry %d", index+1)
	}
	return nil, fmt.Errorf("%s: %s; the form is %s", place, fault, example)
}

func describe(err error) (offset int64, pointer jsontext.Pointer, fault string) {
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(e, jsontext.ErrDuplicateName) {
			return e.ByteOffset, e.JSONPointer, "a field is given twice"
		}
		return e.ByteOffset, e.JSONPointer, "this is not valid JSON in UTF-8"
	}
	if e, ok := errors.AsType[*json.SemanticError](err); ok {
		if errors.Is(e, json.ErrUnknownName) {
			return e.ByteOffset, e.JSONPointer, "a field has an unknown name"
		}
		return e.ByteOffset, e.JSONPointer, "a value has the wrong type"
	}
	return 0, "", "this is not valid JSON"
}

func inEntry(index int, principal string, err error) error {
	// What follows a colon may be the secret of a pair written as curl takes it.
	principal, _, _ = strings.Cut(principal, ":")
	return fmt.Errorf("entry %d (principal %.64q): %w", index+1, principal, err)
}
