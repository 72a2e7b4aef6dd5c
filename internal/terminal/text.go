// Package terminal writes for people: text that cannot steer their terminal, tables that fit it, and amounts with units.
package terminal

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Safe returns text as one line that a terminal only shows. Control characters, invalid bytes
// and the marks that reorder text become U+FFFD, and any other white space a plain space.
func Safe(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case steers(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func steers(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

func runeWidth(r rune) int {
	if r <= unicode.MaxLatin1 {
		return 1
	}
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

func textWidth(text string) (columns int) {
	for _, r := range text {
		columns += runeWidth(r)
	}
	return columns
}

// shorten cuts text to so many columns, and marks the cut.
func shorten(text string, columns int) string {
	if textWidth(text) <= columns {
		return text
	}
	for i, r := range text {
		if columns -= runeWidth(r); columns < 1 {
			return text[:i] + "…"
		}
	}
	return text
}
