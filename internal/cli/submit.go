package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/terminal"
)

// submitter is one "allot submit".
type submitter struct {
	submitFlags
	*app
}

func (a *app) submitCommand() *cobra.Command {
	s := &submitter{app: a}
	cmd := &cobra.Command{
		Use:   "submit [FLAGS] -- COMMAND [ARGUMENT ...]",
		Short: "Queue a command, to run on any machine that has room",
		Long: `Queues the command and prints its id. An agent runs it in this folder, with this environment
less Allot's secret, and writes its output to allot-ID.log there. No file is copied.

The id names all its copies to allot wait, allot cancel and --after. The copies are ID-0, ID-1 and so on.

With --follow it prints the log, of the first copy if there are several, and exits as allot wait does,
or with 124 after --timeout. Ctrl-C leaves the task running, unless it has a --lease.
The exit status is 125 if Allot failed.`,
		Example: `  allot submit --gpus 1 --time 2h -- python train.py
  allot submit --gpus 1 --follow -- nvidia-smi
  sweep=$(allot submit --gpus 1 --count 20 -- sh -c 'python train.py --seed $ALLOT_INDEX')
  allot submit --after "$sweep" -- python report.py
  allot submit --gpus 8 --count 2 --gang --same rack -- ./train.sh`,
		Annotations:           map[string]string{ownStatus: strconv.Itoa(statusRunFailed)},
		DisableFlagsInUseLine: true,
		PreRunE:               func(cmd *cobra.Command, argv []string) error { return s.checkUse(cmd.Flags(), argv) },
		RunE:                  a.calling(s.run),
	}
	s.declare(cmd.Flags())
	cmd.SetFlagErrorFunc(suggestForSbatch)
	// The only error is an unknown flag.
	_ = cmd.RegisterFlagCompletionFunc("after", a.completing(taskNames))
	return cmd
}

func (s *submitter) run(ctx context.Context, c *client.Client, argv []string) error {
	command, err := s.command(argv)
	if err != nil {
		return err
	}
	s.warnOfMistakes(argv[0])
	me, err := whoAmI(ctx, c)
	if err != nil {
		return err
	}
	role, err := me.role(string(s.role))
	if err != nil {
		return err
	}
	framework := me.framework(role)
	submission := s.submission(framework, command)
	send := func() ([]api.Task, error) { return c.Submit(ctx, framework.ID, submission, 0) }
	if s.lease.Duration > 0 {
		session := c.NewSession(framework.ID, client.SessionOptions{})
		defer session.Close()
		send = func() ([]api.Task, error) { return session.Submit(ctx, submission) }
	}
	tasks, err := registering(ctx, c, framework, send)
	switch {
	case isOutage(err):
		return fmt.Errorf("cannot tell whether %s was submitted: %w", submission.ID, err)
	case err != nil:
		return explainAfter(ctx, c, framework, submission.After, err)
	case len(tasks) == 0:
		return errors.New("the server answered with no task")
	case s.follow:
		return s.stayWith(ctx, c, target{framework.ID, submission.ID, tasks})
	}
	if err := s.print(submission.ID); err != nil {
		return err
	}
	switch {
	case tasks[0].State == api.TaskKilled:
		s.say("warning: " + submission.ID + " will not run: it " + ending(&tasks[0]))
	// An explanation costs the server more than a submission, so scripts are spared it.
	case terminal.ScreenOf(s.stderr).IsTerminal:
		s.warnIfStuck(ctx, c, target{framework.ID, submission.ID, tasks})
	}
	return nil
}

// registering makes the framework only if the submission finds none, which saves a call on all but the first.
func registering(ctx context.Context, c *client.Client, framework api.FrameworkSpec, send func() ([]api.Task, error)) ([]api.Task, error) {
	tasks, err := send()
	if client.Code(err) != api.CodeNotFound {
		return tasks, err
	}
	switch err := register(ctx, c, framework); {
	case client.Code(err) == api.CodeForbidden:
		// Those who type allot submit never hear of frameworks.
		return nil, errors.Unwrap(err)
	case err != nil:
		return nil, err
	}
	return send()
}
