package yamlfile

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// odd is the spaces that come with text copied from a web page. They look like any other, but to YAML they are letters.
const odd = `[\x{a0}\x{2000}-\x{200b}\x{202f}\x{205f}\x{2060}\x{3000}]`

var (
	oddSpace = regexp.MustCompile(odd)
	// asSyntax is an odd space where a plain one would have ended the value.
	asSyntax = regexp.MustCompile(`:` + odd + `|^-` + odd + `|` + odd + `#`)
	atEnds   = regexp.MustCompile(`^(` + odd + `| )+|(` + odd + `| )+$`)
	// freeText is what is quoted, and comments.
	freeText = regexp.MustCompile(`"(\\.|[^"\\])*"|'[^']*'|(^|[ \t])#.*`)
)

// checkSpaces refuses the odd spaces that parse, but as something else than they look. It drops those around a value.
func checkSpaces(node *yaml.Node, isKey bool, lines []string) error {
	if node.Kind == yaml.ScalarNode && node.Style == 0 && oddSpace.MatchString(node.Value) {
		trimmed := atEnds.ReplaceAllString(node.Value, "")
		if isKey || trimmed == "" || asSyntax.MatchString(node.Value) {
			return firstOddSpace(lines, node.Line)
		}
		node.Value = trimmed
	}
	for i, child := range node.Content {
		if err := checkSpaces(child, node.Kind == yaml.MappingNode && i%2 == 0, lines); err != nil {
			return err
		}
	}
	return nil
}

// firstOddSpace blames the first odd space from a line on that is not in free text. It returns nil if there is none.
func firstOddSpace(lines []string, from int) error {
	for n := max(from, 1); n <= len(lines); n++ {
		if space := oddSpace.FindString(freeText.ReplaceAllString(lines[n-1], "")); space != "" {
			kind := "an unusual space"
			if strings.ContainsAny(space, "\u00a0\u2007\u202f") {
				kind = "a no-break space"
			}
			return at(n, fmt.Sprintf("there is %s (%U), which YAML takes for a letter; type a plain space in its place", kind, []rune(space)[0]))
		}
	}
	return nil
}
