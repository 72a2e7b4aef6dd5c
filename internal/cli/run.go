package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/terminal"
)

// The exit statuses of run that are not the command's. They are those of timeout(1).
const (
	statusTimedOut  = 124
	statusRunFailed = 125
	statusCannotRun = 126
	statusNoCommand = 127
)

// runner is one "allot run", in either of its two processes. The one that was typed asks for the grant and reports
// the end. The other is its [guard].
type runner struct {
	runFlags
	app  *app
	cmd  *cobra.Command
	argv []string
	// hasty gives a call up soon, so that the person hears of an outage. patient is for sessions, which report their own.
	hasty, patient *client.Client
	// framework is set from just before the submission, since one that is cut short may still have arrived.
	framework, taskID string
	// explained is set once the person has been told why the task waits.
	explained bool
}

func (a *app) runCommand() *cobra.Command {
	r := &runner{app: a}
	cmd := &cobra.Command{
		Use:   "run [FLAGS] -- COMMAND [ARGUMENT ...]",
		Short: "Wait for resources on this machine, and run a command with them",
		Long: `Waits until Allot grants the resources on this machine, and runs the command with
its GPUs in CUDA_VISIBLE_DEVICES. Stops the command if the grant is taken away.

The exit status is the command's, or 124 after --timeout, 125 if Allot failed,
126 if the command cannot be started, and 127 if there is no such command.`,
		Example: `  allot run --gpus 1 --time 2h -- python train.py
  allot run --gpus 1 --cpus 4 --mem 16GB -- bash`,
		Annotations:           map[string]string{ownStatus: strconv.Itoa(statusRunFailed)},
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, argv []string) error {
			r.cmd, r.argv = cmd, argv
			return r.main(cmd.Context())
		},
	}
	r.declare(cmd)
	return cmd
}

func (r *runner) main(ctx context.Context) (err error) {
	if len(r.argv) == 0 {
		return wrongUse("there is no command to run")
	}
	if r.hasty, err = r.app.connect(hastyRetries); err != nil {
		return err
	}
	defer r.hasty.Close()
	if r.patient, err = r.app.connect(0); err != nil {
		return err
	}
	defer r.patient.Close()
	if r.guardLine != 0 {
		return exitWith(r.beGuard(ctx))
	}
	if _, err := exec.LookPath(r.argv[0]); err != nil && !errors.Is(err, exec.ErrDot) {
		r.say(r.argv[0] + ": no such command")
		return exitWith(statusNoCommand)
	}
	return r.run(ctx)
}

func (r *runner) run(ctx context.Context) error {
	signals := catchSignals()
	// The guard starts up while the server is being asked.
	g, err := r.startGuard()
	if err != nil {
		return err
	}
	var task api.Task
	interrupt, err := untilSignal(ctx, signals, func(ctx context.Context) (err error) {
		if task, err = r.acquire(ctx); err != nil {
			return err
		}
		return g.awaitReady()
	})
	if interrupt != 0 || err != nil {
		g.dismiss()
		if errors.Is(err, errNoGrant) {
			r.explainTimeout(ctx)
		}
		r.withdraw(ctx)
		return r.gaveUp(interrupt, err)
	}

	exit, ctrlC := g.run(task, signals)
	if exit.Signal != 0 {
		r.say("the process that guards the command was killed, so the command was stopped")
	}
	r.reportEnd(ctx, exit.Status, signals)
	// A shell stops a loop at Ctrl-C only if what it ran died of that signal.
	if ctrlC && exit.Status == statusOf(syscall.SIGINT) {
		dieOf(syscall.SIGINT)
	}
	return exitWith(exit.Status)
}

// gaveUp ends a run whose command never started.
func (r *runner) gaveUp(interrupt syscall.Signal, err error) error {
	if _, wrong := errors.AsType[wrongUse](err); wrong {
		return err
	}
	switch {
	case interrupt != 0:
		dieOf(interrupt)
		return exitWith(statusOf(interrupt))
	case errors.Is(err, errNoGrant):
		r.say(fmt.Sprintf("no grant within %.0f seconds", r.timeout.Seconds()))
		return exitWith(statusTimedOut)
	}
	r.say(r.words(err))
	if r.script != "" && client.Code(err) == api.CodeForbidden && r.framework != "" {
		r.say("if the framework is someone else's, set USER to another name")
	}
	return exitWith(statusRunFailed)
}

// say writes under the name that was typed.
func (r *runner) say(line string) {
	if r.script == "" {
		r.app.say(line)
		return
	}
	_, _ = fmt.Fprintln(os.Stderr, terminal.Safe(r.script+": "+line))
}

func (r *runner) words(err error) string {
	text := r.app.words(r.cmd, err)
	// The script has always named the status of a reply that is not Allot's.
	if reply, ok := errors.AsType[*client.Error](err); ok && reply.Code == "" && r.script != "" {
		text += fmt.Sprintf(": status %d", reply.Status)
	}
	return text
}
