// Command server is the Allot server. It builds as allot.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/version"
)

func main() {
	settings, err := config.Load(os.Args[1:])
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(config.Usage())
	case err != nil:
		fmt.Fprintf(os.Stderr, "allot: %v\nRun allot --help for the settings.\n", err)
		os.Exit(2)
	case settings.Version:
		fmt.Println("allot", version.Number)
	default:
		if err := run(settings); err != nil {
			fmt.Fprintln(os.Stderr, "allot:", err)
			os.Exit(1)
		}
	}
}

func run(settings *config.Settings) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	return serve(ctx, settings, newLogger(settings))
}
