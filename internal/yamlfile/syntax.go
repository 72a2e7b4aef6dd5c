package yamlfile

import (
	"errors"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

var (
	// lineEnd is all that the library counts as one.
	lineEnd   = regexp.MustCompile(`\r\n|[\n\r\x{85}\x{2028}\x{2029}]`)
	tabIndent = regexp.MustCompile(`^[ -]*\t`)
)

const misaligned = "this does not line up with the lines above it; check its indentation"

// causes words the library's commonest messages. Where something is left open, the place to look is where it starts.
var causes = []struct {
	message, cause string
	atStart        bool
}{
	{"did not find expected ',' or ']'", `a list that starts here with "[" lacks a comma or its "]"`, true},
	{"did not find expected ',' or '}'", `a mapping that starts here with "{" lacks a comma or its "}"`, true},
	{"found unexpected end of stream", "a quote that opens here is never closed", true},
	{"could not find expected ':'", `this is not "name: value", with a space after the colon`, true},
	{"did not find expected key", misaligned, false},
	{"did not find expected '-' indicator", misaligned, false},
	{"mapping values are not allowed", "a colon is out of place; check the indentation and the colon of the line above, or quote the value", false},
	{"found character that cannot start any token", "a value starts with a character that YAML reserves; quote it", false},
	{"found unknown escape character", "a backslash in double quotes starts an escape; use single quotes", false},
	{"did not find expected alphabetic or numeric character", `a value that starts with "*" or "&" must be quoted`, false},
}

// explain words an error of the library.
func explain(text []byte, lines []string, err error) error {
	fault, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return at(1, err.Error())
	}
	// An odd space often fails only on a later line. It is the cause if plain ones get further.
	_, plainErr := load(oddSpace.ReplaceAllLiteral(text, []byte(" ")))
	if plain, _ := errors.AsType[*yaml.LoadError](plainErr); plain == nil || plain.Mark.Line > fault.Mark.Line {
		if err := firstOddSpace(lines, 1); err != nil {
			return err
		}
	}
	line := min(max(fault.Mark.Line, 1), len(lines))
	if tabIndent.MatchString(lines[line-1]) && (strings.Contains(fault.Message, "tab character") || strings.Contains(fault.Message, "cannot start")) {
		return at(line, "there is a tab in the indentation, where YAML allows only spaces")
	}
	for _, c := range causes {
		if strings.HasPrefix(fault.Message, c.message) {
			if c.atStart {
				line = max(fault.ContextMark.Line, 1)
			}
			return at(line, c.cause)
		}
	}
	return at(line, "this is not valid YAML: "+fault.Message)
}
