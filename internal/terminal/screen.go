package terminal

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf16"

	"golang.org/x/term"
)

// Screen is where output goes, which may or may not be a terminal.
type Screen struct {
	io.Writer
	// Width and Height are 0 where there is no limit.
	Width, Height      int
	IsTerminal, Colour bool
}

// ScreenOf measures w as it is now. COLUMNS goes over a terminal's own width, and a pipe is never cut.
func ScreenOf(w io.Writer) Screen {
	s := Screen{Writer: w}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		s.IsTerminal, s.Colour = true, os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		s.Width, s.Height, _ = term.GetSize(int(file.Fd()))
		if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
			s.Width = columns
		}
	}
	return s
}

// Colour is a parameter of the terminal's SGR sequence.
type Colour string

// The colours in use.
const (
	Plain  Colour = ""
	Bold   Colour = "1"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
)

func (s Screen) paint(text string, colour Colour) string {
	if !s.Colour || colour == Plain {
		return text
	}
	return "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
}

// SafeJSON escapes the characters that JSON allows in a string but a terminal obeys. The value stays the same.
func SafeJSON(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r >= 0x7f && steers(r) && utf16.RuneLen(r) == 1 {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
