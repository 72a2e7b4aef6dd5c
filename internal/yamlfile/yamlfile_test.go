package yamlfile

import (
	"regexp"
	"strings"
	"testing"
)

var refusals = map[string]string{
	"a: 1\n\tb: 2":                      "line 2: there is a tab",
	"\ta: 1":                            "line 1: there is a tab",
	"# x\r\na:\r\n- b: 1\r\n\tc: 2":     "line 4: there is a tab",
	"a:\n\t- b":                         "line 2: there is a tab",
	"a:\u00a01":                         "line 1: there is a no-break space (U+00A0)",
	"# é\u00a0!\na: 1\nb:\u00a02\nc: 3": "line 3: there is a no-break space",
	"a:\u00a0\n- b: 1":                  "line 1: there is a no-break space",
	"a:\n\u00a0\u00a0b: 1":              "line 2: there is a no-break space",
	"a:\n-\u00a0b: 1":                   "line 2: there is a no-break space",
	"a:\n- {b: 1,\u202fc: 2}":           "line 2: there is a no-break space (U+202F)",
	"a: /data\u00a0# the disk":          "line 1: there is a no-break space",
	"a: 1\n\u200bb: 2":                  "line 2: there is an unusual space (U+200B)",
	"a: 8\u00a0GB\nb: [1\nc: 2":         `line 2: a list that starts here`,
	"a: 1\nb: {c: 1\n\n":                `line 2: a mapping that starts here`,
	"a: 1\nb: 'x\nc: 2\n":               "line 2: a quote that opens here",
	"a: 1\nb:2\nc: 3":                   `line 2: this is not "name: value"`,
	"a:\n  - b: 1\n c: 2":               "line 3: this does not line up",
	"a: 1\n  b: 2":                      "line 2: a colon is out of place",
	"a: 1\nrole: *\n":                   `line 2: a value that starts with "*"`,
	"a: 1\nb: @x":                       "line 2: a value starts with a character",
	`a: "C:\data"`:                      "line 1: a backslash",
	"a: 1\nb: *c":                       "line 2: this is not valid YAML: unknown anchor",
	"a: 1\nb: caf\xe9":                  "line 2: this is not UTF-8",
	"a: 1\nb: \x1b[0m":                  "line 2: there is an invisible control character (U+001B)",
}

func TestRefusalsGiveTheLineAndTheCause(t *testing.T) {
	for text, want := range refusals {
		if _, err := Parse([]byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestHarmlessSpacesPass(t *testing.T) {
	for text, want := range map[string]string{
		"a:\tb\t# c\u00a0d":            "b",
		"a: \u00a0b\u00a0":             "b",
		"a: 8\u00a0GB":                 "8\u00a0GB",
		"a: 'b:\u00a0c'":               "b:\u00a0c",
		"\xff\xfea\x00:\x00 \x00b\x00": "b",
	} {
		tops, err := Parse([]byte(text))
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := tops[0].Content[1].Value; got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for seed := range refusals {
		f.Add(seed)
	}
	namesItsLine := regexp.MustCompile(`^line [1-9]\d*: `)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse([]byte(text)); err != nil && !namesItsLine.MatchString(err.Error()) {
			t.Fatal(err)
		}
	})
}
