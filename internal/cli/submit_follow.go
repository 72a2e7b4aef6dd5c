package cli

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

// stayWith is --follow. Of several copies it prints the first one's log, which is a gang's rank 0: lines of all would be mixed past reading.
func (s *submitter) stayWith(ctx context.Context, c *client.Client, t target) error {
	signals := catchSignals()
	if len(t.tasks) > 1 {
		s.say(fmt.Sprintf("submitted %s, with %d copies; this is the log of %s", t.id, len(t.tasks), t.tasks[0].ID))
	} else {
		s.say("submitted " + t.id)
	}
	w := &waiter{app: s.app, c: c}
	interrupt, err := untilSignal(ctx, signals, func(ctx context.Context) error { return s.logAndWait(ctx, w, t) })
	switch {
	case interrupt != 0:
		s.leave(ctx, c, t)
		dieOf(interrupt)
		return exitWith(statusOf(interrupt))
	case errors.Is(err, syscall.EPIPE):
		s.leave(ctx, c, t)
		return exitWith(statusOf(syscall.SIGPIPE))
	case errors.Is(err, errNoGrant):
		s.say(fmt.Sprintf("no start within %.0f seconds", s.timeout.Seconds()))
		s.withdraw(ctx, c, t)
		return exitWith(statusTimedOut)
	}
	return err
}

func (s *submitter) logAndWait(ctx context.Context, w *waiter, t target) error {
	if s.timeout.Duration > 0 {
		if err := s.awaitStart(ctx, w, t); err != nil {
			return err
		}
	}
	logErr := w.followLog(ctx, t, nil)
	if ctx.Err() != nil || errors.Is(logErr, syscall.EPIPE) {
		return logErr
	}
	if logErr != nil {
		// The outcome will say why a command that never started has no log.
		task, err := w.c.Task(ctx, t.framework, t.tasks[0].ID)
		if err != nil || !task.State.Ended() || task.ExitCode != nil {
			s.say("cannot print the log: " + s.words(nil, logErr))
		}
	}
	return w.await(ctx, t)
}

// awaitStart returns errNoGrant if the first task still waits after --timeout.
func (s *submitter) awaitStart(ctx context.Context, w *waiter, t target) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout.Duration, errNoGrant)
	defer cancel()
	defer w.tellWhy(ctx, t)()
	session := w.c.NewSession(t.framework, client.SessionOptions{})
	defer session.Close()
	task, err := insist(ctx, w, func() (api.Task, error) { return session.Follow(ctx, t.tasks[0].ID) })
	for err == nil && task.State == api.TaskPending {
		task, err = session.Next(ctx)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// leave parts from a task that has not ended. One with a lease would be lost soon anyway, and without a grace.
func (s *submitter) leave(ctx context.Context, c *client.Client, t target) {
	if s.lease.Duration > 0 {
		s.withdraw(ctx, c, t)
		return
	}
	s.say(fmt.Sprintf("%s goes on: allot logs -f %s follows it again, and allot cancel %s ends it", t.id, t.tasks[0].ID, t.id))
}

func (s *submitter) withdraw(ctx context.Context, c *client.Client, t target) {
	ctx, cancel := context.WithTimeout(ctx, lastCall)
	defer cancel()
	if _, err := cancelTarget(ctx, c, t, usualGrace); err != nil {
		s.say("cannot cancel " + t.id + ": " + s.words(nil, err))
		return
	}
	s.say("cancelled " + t.id)
}
