package simulator

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/mattn/go-isatty"
)

// console is where a command's results, notes and progress go.
type console struct {
	stdout, stderr io.Writer
	json           bool
	// drawn says that a line of progress is showing, and due is when to draw the next.
	drawn bool
	due   time.Time
}

func newConsole(stdout, stderr io.Writer) *console { return &console{stdout: stdout, stderr: stderr} }

func (c *console) print(text string) error {
	_, err := io.WriteString(c.stdout, text)
	return err
}

// say writes notes and errors. They may quote a file, whose text must not steer the terminal.
func (c *console) say(messages ...string) {
	c.clear()
	for _, message := range messages {
		_, _ = fmt.Fprintln(c.stderr, "allot-simulate:", strings.Map(func(r rune) rune {
			if r != '\n' && unicode.IsControl(r) {
				return unicode.ReplacementChar
			}
			return r
		}, message))
	}
}

func (c *console) table(rows ...[]string) error {
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

// progress returns a function that shows how far some work is, or nil if there is no terminal to show it on.
func (c *console) progress(doing string) func(done, total int) {
	if file, ok := c.stderr.(*os.File); !ok || !isatty.IsTerminal(file.Fd()) {
		return nil
	}
	const pace = 250 * time.Millisecond
	c.due = time.Now().Add(pace)
	return func(done, total int) {
		if now := time.Now(); now.After(c.due) {
			c.drawn, c.due = true, now.Add(pace)
			_, _ = fmt.Fprintf(c.stderr, "\r%s: %d%%", doing, min(100*done/max(total, 1), 100))
		}
	}
}

func (c *console) clear() {
	if c.drawn {
		c.drawn = false
		_, _ = io.WriteString(c.stderr, "\r\x1b[K")
	}
}
