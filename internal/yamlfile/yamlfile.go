// Package yamlfile parses the YAML that people write, and says in plain words where and why it cannot.
//
// What the nodes mean is left to the caller.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Parse returns the top node of each document. An error starts with "line N: ".
func Parse(data []byte) ([]*yaml.Node, error) {
	text, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, at(1, "the file is not text; save it as UTF-8")
	}
	lines := lineEnd.Split(string(text), -1)
	if err := checkCharacters(lines); err != nil {
		return nil, err
	}
	tops, err := load(text)
	if err != nil {
		return nil, explain(text, lines, err)
	}
	for _, top := range tops {
		if err := checkSpaces(top, false, lines); err != nil {
			return nil, err
		}
	}
	return tops, nil
}

func load(text []byte) (tops []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return tops, nil
		} else if err != nil {
			return nil, err
		}
		tops = append(tops, document.Content...)
	}
}

func at(line int, cause string) error { return fmt.Errorf("line %d: %s", line, cause) }

// checkCharacters finds what the library refuses without giving a line.
func checkCharacters(lines []string) error {
	for i, line := range lines {
		if !utf8.ValidString(line) {
			return at(i+1, "this is not UTF-8; save the file in that encoding")
		}
		for _, r := range line {
			if unicode.IsControl(r) && r != '\t' {
				return at(i+1, fmt.Sprintf("there is an invisible control character (%U); delete it", r))
			}
		}
	}
	return nil
}
