package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

// The exit statuses of a command that does not succeed.
const (
	statusFailed   = 1
	statusWrongUse = 2
)

// ownStatus is the annotation of a command that has one exit status for all its own failures and wrong uses, as run has 125.
const ownStatus = "status"

// exitWith ends a command that has said all that there is to say, with that status.
type exitWith int

func (e exitWith) Error() string { return "exit status " + strconv.Itoa(int(e)) }

// wrongUse is a fault in the command line that cobra cannot see.
type wrongUse string

func (e wrongUse) Error() string { return string(e) }

// failure is an error from a command's own work. Any other comes from cobra, and is about the command line.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func markFailures(cmd *cobra.Command) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if err := run(cmd, args); err != nil {
				return failure{err}
			}
			return nil
		}
	}
	for _, below := range cmd.Commands() {
		markFailures(below)
	}
}

// report prints an error, and returns the exit status.
func (a *app) report(cmd *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitWith](err); ok {
		return int(status)
	}
	status := statusFailed
	_, failed := errors.AsType[failure](err)
	if _, wrong := errors.AsType[wrongUse](err); wrong || !failed {
		status = statusWrongUse
		a.say(usageWords(err))
		_, _ = fmt.Fprintf(a.stderr, "Run %s --help for how to use it.\n", cmd.CommandPath())
	} else {
		a.say(a.words(cmd, err))
	}
	if own, err := strconv.Atoi(cmd.Annotations[ownStatus]); err == nil {
		return own
	}
	return status
}

// takes checks the number of arguments, and names those that the command's first line of help has.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch _, wanted, _ := strings.Cut(cmd.Use, " "); {
		case len(args) < least:
			return fmt.Errorf("%s needs %s", cmd.Name(), wanted)
		case len(args) > most:
			return fmt.Errorf("%s has no use for the argument %q", cmd.Name(), args[most])
		}
		return nil
	}
}
