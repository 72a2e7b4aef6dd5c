package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/allot/allot/internal/terminal"
)

const watchInterval = 2 * time.Second

// watch draws until it is interrupted. Once it has drawn, it outlasts a server that is away.
func (a *app) watch(ctx context.Context, draw func(terminal.Screen) error) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	for first := true; ; first = false {
		var frame strings.Builder
		screen := terminal.ScreenOf(a.stdout)
		screen.Writer = &frame
		switch err := draw(screen); {
		case ctx.Err() != nil:
			return nil
		case err != nil && first:
			return err
		case err != nil:
			a.say(a.words(nil, err))
		default:
			if _, err := io.WriteString(a.stdout, framed(frame.String(), screen)); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(watchInterval):
		}
	}
}

// framed returns text that takes the place of what a terminal shows, and fits it. Elsewhere a blank line ends each frame.
func framed(text string, screen terminal.Screen) string {
	if !screen.IsTerminal {
		return text + "\n"
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if room := screen.Height - 2; room > 0 && len(lines) > room+1 {
		lines = append(lines[:room], fmt.Sprintf("and %d more", len(lines)-room))
	}
	const home, clear = "\x1b[H", "\x1b[J"
	return home + clear + strings.Join(lines, "\n") + "\n"
}
