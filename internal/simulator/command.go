// Package simulator is the allot-simulate command, which shows what a workload would do on a cluster under a policy.
//
// It has the flags and the terminal output. The work is done in the packages below it: trace reads
// the inputs, replay plays them, report writes the results, and load drives a real server.
package simulator

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/version"
)

const usage = `allot-simulate shows what a workload would do on a cluster under a policy.

Usage:
  allot-simulate replay --trace FILE [--nodes FILE] [--roles FILE] [--out DIR]
      Play a trace against the server's own allocation code: who waits, and why?
  allot-simulate pack --trace FILE --nodes FILE [--demand 1.3] [--seed 42]
      Measure how much of the GPUs placement can fill.
  allot-simulate load --url URL [--agents N] [--frameworks N] [--duration 30s]
      Measure a running server.

Run allot-simulate COMMAND --help for a command's flags.
`

// A command declares its flags, and returns what to do once they are parsed.
type command func(*flag.FlagSet) func(context.Context, *console) error

var commands = map[string]command{"replay": replayCommand, "pack": packCommand, "load": loadCommand}

// Main runs the command with the arguments that follow its name, and returns the exit status.
// SIGINT or SIGTERM interrupts it.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	return run(ctx, args, stdout, stderr)
}

// run is [Main] without the signals.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	c := newConsole(stdout, stderr)
	err := dispatch(ctx, args, c)
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if err != nil {
		c.say(err.Error())
		return 1
	}
	return 0
}

func dispatch(ctx context.Context, args []string, c *console) error {
	if len(args) == 0 {
		return errors.New("a command is needed\n\n" + strings.TrimSpace(usage))
	}
	switch name := strings.TrimLeft(args[0], "-"); {
	case name == "help" || name == "h":
		return c.print(usage)
	case name == "version":
		return c.print("allot-simulate " + version.Number + "\n")
	case commands[args[0]] == nil:
		return fmt.Errorf("%q is not a command; use replay, pack or load", args[0])
	}
	flags := flag.NewFlagSet("allot-simulate "+args[0], flag.ContinueOnError)
	flags.BoolVar(&c.json, "json", false, "print one JSON object in place of the table")
	do := commands[args[0]](flags)
	if err := config.Parse(flags, args[1:]); errors.Is(err, flag.ErrHelp) {
		return c.print(help(flags))
	} else if err != nil {
		return fmt.Errorf("%w\nRun %s --help for the flags", err, flags.Name())
	}
	return do(ctx, c)
}

func help(flags *flag.FlagSet) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage: %s [flags]\n\nDashes work like underscores.\n\n", flags.Name())
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	flags.VisitAll(func(f *flag.Flag) {
		if f.DefValue != "" && f.DefValue != "false" {
			f.Usage += " (default " + f.DefValue + ")"
		}
		_, _ = fmt.Fprintf(table, "  --%s\t%s\n", strings.ReplaceAll(f.Name, "_", "-"), f.Usage)
	})
	_ = table.Flush()
	return text.String()
}
