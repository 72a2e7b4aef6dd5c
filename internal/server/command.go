// Package server is the allot command. It reads the settings, wires storage, the store,
// the allocator and the API together, and serves them, alone or with failover.
package server

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/version"
)

// Main runs the command with the arguments that follow its name, and returns the exit status.
// It serves until SIGINT or SIGTERM, reloads at SIGHUP, and logs to stderr.
func Main(args []string, stdout, stderr io.Writer) int {
	// A panic would exit with 2, which tells a supervisor that the settings are bad and a restart is of no use.
	debug.SetTraceback("crash")
	settings, err := config.Load(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		_, _ = io.WriteString(stdout, config.Usage())
	case err != nil:
		_, _ = fmt.Fprintf(stderr, "allot: %v\nRun allot --help for the settings.\n", err)
		return 2
	case settings.Version:
		_, _ = fmt.Fprintln(stdout, "allot", version.Number)
	default:
		if err := serveUntilSignal(settings, stderr); err != nil {
			_, _ = fmt.Fprintln(stderr, "allot:", err)
			return 1
		}
	}
	return 0
}

func serveUntilSignal(settings *config.Settings, stderr io.Writer) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	return serve(ctx, settings, newLogger(settings, stderr))
}
