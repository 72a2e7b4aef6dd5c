package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/allot/allot/internal/yamlfile"
)

// parseFile reads a YAML mapping from setting to value.
func (s *Settings) parseFile(r io.Reader, set func(name, value string) error) error {
	text, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	tops, err := yamlfile.Parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", s.File, err)
	}
	s.inFile = map[string]string{}
	seen := map[string]bool{}
	for _, top := range tops {
		if err := s.applyMapping(top, seen, set); err != nil {
			return fmt.Errorf("%s: %w", s.File, err)
		}
	}
	return nil
}

func (s *Settings) applyMapping(mapping *yaml.Node, seen map[string]bool, set func(name, value string) error) error {
	if mapping.Kind != yaml.MappingNode && mapping.Tag != "!!null" {
		return fmt.Errorf(`line %d: settings are written "name: value", one to a line`, mapping.Line)
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		name, given := canonical(pair[0].Value), cmp.Or(pair[1].Alias, pair[1])
		var err error
		switch {
		case seen[name]:
			err = errors.New("is set twice")
		case name == "config" || name == "version" || s.lookup(name) == nil:
			err = errors.New("is not a setting of the file; " + cmp.Or(mesosFlags[name], "see allot --help"))
		case given.Kind != yaml.ScalarNode && given.Kind != s.lookup(name).value.node:
			err = errors.New("takes one value, written as for its flag")
		case given.Tag != "!!null":
			s.inFile[name] = flatten(given)
			err = set(name, s.inFile[name])
			if err != nil {
				err = errors.Unwrap(err)
			}
		}
		if err != nil {
			return fmt.Errorf("line %d: %s: %w", pair[0].Line, pair[0].Value, err)
		}
		seen[name] = true
	}
	return nil
}

// overridden names the settings to which the file gives another value than they have.
func (s *Settings) overridden() (names []string) {
	var asInFile Settings
	for _, entry := range s.entries() {
		text, given := s.inFile[entry.Name]
		if !given {
			continue
		}
		// Reading it as a setting makes 60s the same as 1mins.
		if v := asInFile.lookup(entry.Name).value; v.Set(text) != nil || v.String() != entry.text {
			names = append(names, entry.Name)
		}
	}
	return names
}

func (s *Settings) lookup(name string) *setting {
	for _, section := range s.sections() {
		if i := slices.IndexFunc(section.settings, func(s setting) bool { return s.name == name }); i >= 0 {
			return &section.settings[i]
		}
	}
	return nil
}

// flatten returns a value as it would be given to a flag: a list with commas, and a mapping as JSON.
func flatten(node *yaml.Node) string {
	switch node.Kind {
	case yaml.AliasNode:
		return node.Alias.Value
	case yaml.MappingNode:
		return string(appendJSON(nil, node))
	case yaml.SequenceNode:
		members := make([]string, len(node.Content))
		for i, member := range node.Content {
			members[i] = flatten(member)
		}
		return strings.Join(members, ",")
	default:
		return node.Value
	}
}

func appendJSON(out []byte, node *yaml.Node) []byte {
	if node.Kind != yaml.MappingNode && node.Kind != yaml.SequenceNode {
		if node.Tag == "!!int" || node.Tag == "!!float" {
			return append(out, node.Value...)
		}
		// YAML is valid UTF-8, so quoting cannot fail.
		out, _ = jsontext.AppendQuote(out, flatten(node))
		return out
	}
	brackets, separators := "[]", ",,"
	if node.Kind == yaml.MappingNode {
		brackets, separators = "{}", ",:"
	}
	out = append(out, brackets[0])
	for i, member := range node.Content {
		if i > 0 {
			out = append(out, separators[i%2])
		}
		out = appendJSON(out, member)
	}
	return append(out, brackets[1])
}
