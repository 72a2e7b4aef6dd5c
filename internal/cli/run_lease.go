package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/allot/allot/api"
	"github.com/allot/allot/internal/supervise"
	"github.com/allot/allot/internal/terminal"
)

const (
	// ownGrace is the time from SIGTERM to SIGKILL while the grant is still ours, and lostGrace once it is not.
	ownGrace  = 5 * time.Second
	lostGrace = time.Second
	// deadlineNotice is how long before its time limit the person is warned.
	deadlineNotice = 10 * time.Minute
	windowNotice   = time.Hour
	// windowGap is the time between looks at the machine, since no event tells a task of a window.
	windowGap = 5 * time.Minute
	tellFor   = 500 * time.Millisecond
)

// serverClock is how far the server's clock is ahead of this machine's.
type serverClock time.Duration

// clockOf reads the server's time from a task whose lease was renewed a moment ago.
func clockOf(renewed api.Task) serverClock {
	return serverClock(time.Until(renewed.LeaseExpiresAt) - renewed.Lease.Duration())
}

func (c serverClock) until(t time.Time) time.Duration { return time.Until(t) - time.Duration(c) }

// keepLease stops the command when the grant is taken away. It returns then, or when ctx ends.
func (r *runner) keepLease(ctx context.Context, command *supervise.Process, o order) {
	session := r.newSession()
	defer session.Close()
	task, err := r.follow(ctx, session)
	var killAt, warnedOf time.Time
	for err == nil && !task.State.Ended() {
		if task.State == api.TaskKilling && !task.KillAt.Equal(killAt) {
			killAt = task.KillAt
			r.giveNotice(ctx, command, task, o.Clock)
		}
		wake := time.Hour
		if left := o.Clock.until(task.DeadlineAt); !task.DeadlineAt.IsZero() && killAt.IsZero() && !task.DeadlineAt.Equal(warnedOf) {
			if wake = left - noticeOf(task, o); wake <= 0 {
				warnedOf = task.DeadlineAt
				r.tell("the time limit is near: the command is stopped in " + terminal.Span(left))
			}
		}
		task, err = nextBefore(ctx, session, task, time.Now().Add(wake))
	}
	switch {
	case ctx.Err() != nil:
	case err != nil:
		r.stop(command, lostGrace, "the grant cannot be renewed, so the command is stopped: "+r.words(err))
	default:
		r.stop(command, lostGrace, fmt.Sprintf("the grant is gone (%s), so the command is stopped", causeOfEnd(task)))
	}
}

// noticeOf spares a short command a warning at its start. A limit that was changed later may be news to the person.
func noticeOf(task api.Task, o order) time.Duration {
	if task.DeadlineAt.Equal(o.Deadline) {
		return min(deadlineNotice, task.TimeLimit.Duration()/10)
	}
	return deadlineNotice
}

// stop says why first, since the guard ends with the command.
func (r *runner) stop(command *supervise.Process, grace time.Duration, why string) {
	r.tell(why)
	command.Stop(grace)
}

// tell is say for the guard, which a full pipe or a Ctrl-S must not keep from its work.
func (r *runner) tell(line string) {
	said := make(chan struct{})
	go func() {
		r.say(line)
		close(said)
	}()
	select {
	case <-said:
	case <-time.After(tellFor):
	}
}

// giveNotice has the command gone just before the server hands its resources on.
func (r *runner) giveNotice(ctx context.Context, command *supervise.Process, task api.Task, clock serverClock) {
	// The clocks may have drifted apart since the grant.
	ctx, cancel := context.WithTimeout(ctx, hastyRetries)
	defer cancel()
	if renewed, err := r.hasty.UpdateTask(ctx, r.framework, r.taskID, api.TaskPatch{}); err == nil && !renewed.LeaseExpiresAt.IsZero() {
		clock = clockOf(renewed)
	}
	left := clock.until(task.KillAt)
	grace, what := max(left-time.Second, left/2, 0), "was "+task.Reason
	if task.Reason == "time_limit" {
		what = "has reached its time limit"
	}
	r.stop(command, grace, fmt.Sprintf("the task %s, so the command has %s to end", what, terminal.Span(grace)))
}

// watchWindows warns once of each maintenance window of the machine that comes near, until ctx ends.
func (r *runner) watchWindows(ctx context.Context, o order) {
	var warnedOf time.Time
	for {
		if agent, err := r.hasty.Agent(ctx, o.Agent); err == nil && agent.Maintenance != nil {
			start := agent.Maintenance.Start
			if left := o.Clock.until(start); left < windowNotice && !start.Equal(warnedOf) && (o.Deadline.IsZero() || o.Deadline.After(start)) {
				warnedOf = start
				r.say(fmt.Sprintf("a maintenance window of %s starts in %s", agent.Hostname, terminal.Span(left)))
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(windowGap):
		}
	}
}
