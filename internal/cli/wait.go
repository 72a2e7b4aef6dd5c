package cli

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

// longPoll is how long the server holds each request for an outcome. A proxy may cut one off at a minute.
const longPoll = 50 * time.Second

// mostFollowed bounds the requests that one wait keeps open.
const mostFollowed = 64

// waiter stays with submitted tasks, through restarts and failovers.
type waiter struct {
	*app
	c *client.Client
	// away is set while the person knows that the server does not answer.
	away atomic.Bool
	// told has the codes of the causes that the person has heard. Only one [waiter.tellWhy] runs at a time.
	told []string
}

func (a *app) waitCommand() *cobra.Command {
	return &cobra.Command{
		Use: "wait TASK...", Short: "Wait for tasks to end, and exit with their status", Args: takes(1, math.MaxInt),
		ValidArgsFunction: a.completing(taskNames),
		Long: `Waits until the tasks and all their copies have ended, through restarts of the server. Ctrl-C ends only the wait.

The exit status is 0 if all finished, and else that of the first failure: the command's own, or
122 if it was lost, 123 if a task that it waited for failed, 126 if it could not start, and
143 if it was cancelled or stopped. It is 125 if Allot failed.`,
		Example:     "  allot wait k3x7q2mf\n  allot wait \"$sweep\" && ./report.sh",
		Annotations: map[string]string{ownStatus: strconv.Itoa(statusRunFailed)},
		RunE: a.calling(func(ctx context.Context, c *client.Client, names []string) error {
			return (&waiter{app: a, c: c}).awaitAll(ctx, names)
		}),
	}
}

func (w *waiter) awaitAll(ctx context.Context, names []string) (firstFailure error) {
	// A mistake in the last name should not take hours to show.
	targets := make([]target, len(names))
	for i, name := range names {
		var err error
		if targets[i], err = insist(ctx, w, func() (target, error) { return findTarget(ctx, w.c, name) }); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for i, known := range w.follow(ctx, targets) {
		err := w.tell(ctx, targets[i], known)
		if _, failed := errors.AsType[exitWith](err); err != nil && !failed {
			return err
		}
		if firstFailure == nil {
			firstFailure = err
		}
	}
	return firstFailure
}

// ended is the outcome of a target of which nothing is left, or why it is not known.
type ended struct {
	api.Outcome
	err error
}

// follow waits for several targets at once, so that one does not leave the history while an earlier one runs.
func (w *waiter) follow(ctx context.Context, targets []target) (known []chan ended) {
	next := make(chan int, len(targets))
	for i := range targets {
		known = append(known, make(chan ended, 1))
		next <- i
	}
	close(next)
	for range min(len(targets), mostFollowed) {
		go func() {
			for i := range next {
				known[i] <- w.outcome(ctx, targets[i])
			}
		}()
	}
	return known
}

// await returns once all of a target has ended. It tells of a failure, and returns its status as an [exitWith].
func (w *waiter) await(ctx context.Context, t target) error {
	return w.tell(ctx, t, w.follow(ctx, []target{t})[0])
}

func (w *waiter) tell(ctx context.Context, t target, known <-chan ended) error {
	stop := w.tellWhy(ctx, t)
	result := <-known
	stop()
	if result.err != nil || result.Failure == nil {
		return result.err
	}
	w.say(result.Failure.ID + " " + ending(result.Failure))
	w.sayTally(ctx, t, result.Tasks)
	return exitWith(statusOfFailure(result.Failure))
}

func (w *waiter) outcome(ctx context.Context, t target) ended {
	// In an outage the call does not wait, so that its end is seen when it comes.
	ask := func() (api.Outcome, error) {
		if w.away.Load() {
			return w.c.Outcome(ctx, t.framework, t.id, 0)
		}
		return w.c.Outcome(ctx, t.framework, t.id, longPoll)
	}
	for {
		if result, err := insist(ctx, w, ask); err != nil || result.Left == 0 {
			return ended{result, err}
		}
		w.sayContact(nil)
	}
}

// sayTally tells one failed copy from a thousand. The status is known by now, so an error here does not count.
func (w *waiter) sayTally(ctx context.Context, t target, copies int) {
	if copies < 2 {
		return
	}
	if now, err := findTarget(ctx, w.c, t.fullName()); err == nil {
		w.say("the copies of " + t.id + " are " + now.tallyOf(copies) + "; see allot history " + t.id)
	}
}

func (w *waiter) sayContact(lost error) {
	switch wasAway := w.away.Swap(lost != nil); {
	case lost == nil && wasAway:
		w.say("the server is back")
	case lost != nil && !wasAway:
		w.say("trying again: " + w.words(nil, lost))
	}
}

// tellWhy says why a target waits, once for each cause, until the function that it returns is called.
// Some causes never pass by themselves, such as that no agent runs commands.
func (w *waiter) tellWhy(ctx context.Context, t target) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		task := t.foremost()
		// Half a quiet wait is over before the shortest --timeout.
		for gap := quietWait / 2; restFor(ctx, gap); gap = min(max(2*gap, firstExplainGap), lastExplainGap) {
			why, err := insist(ctx, w, func() (api.Explanation, error) { return explain(ctx, w.c, &task) })
			if err == nil && len(why.Reasons) > 0 && !slices.Contains(w.told, why.Reasons[0].Code) {
				w.told = append(w.told, why.Reasons[0].Code)
				w.say(task.ID + " is waiting (" + why.Reasons[0].Code + "): " + plainly(why.Reasons[0].Detail))
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}
