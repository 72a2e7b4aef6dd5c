package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

const (
	hastyRetries = 300 * time.Millisecond
	// quietWait is how long a task may wait before the person is told why.
	quietWait = time.Second
	// lastCall bounds a call that someone is waiting for in order to leave.
	lastCall = 5 * time.Second
)

var errNoGrant = errors.New("the wait has timed out")

// acquire returns the task once it is granted and reported as running.
func (r *runner) acquire(ctx context.Context) (api.Task, error) {
	if r.timeout.Duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.timeout.Duration, errNoGrant)
		defer cancel()
	}
	task, err := r.submit(ctx)
	waited := err == nil && awaitsGrant(task)
	if waited {
		task, err = r.awaitGrant(ctx)
	}
	if err == nil && (task.State.Ended() || task.State == api.TaskKilling) {
		err = fmt.Errorf("the task ended before its command could start (%s)", causeOfEnd(task))
	}
	if err == nil {
		task, err = insist(ctx, r, func() (api.Task, error) {
			return r.hasty.UpdateTask(ctx, r.framework, r.taskID, api.TaskPatch{State: api.TaskRunning})
		})
	}
	switch {
	case err != nil:
		return task, cmp.Or(context.Cause(ctx), err)
	case waited && len(task.GPUIndices) > 0:
		r.say("granted, with GPU " + joinInts(task.GPUIndices))
	case waited:
		r.say("granted")
	}
	return task, nil
}

func causeOfEnd(task api.Task) string { return cmp.Or(task.Reason, string(task.State)) }

func (r *runner) submit(ctx context.Context) (api.Task, error) {
	framework, err := insist(ctx, r, func() (api.FrameworkSpec, error) {
		framework, err := r.ownFramework(ctx)
		if err != nil {
			return framework, err
		}
		err = register(ctx, r.hasty, framework)
		// Those who type allot run never hear of frameworks.
		if r.script == "" && client.Code(err) == api.CodeForbidden {
			err = errors.Unwrap(err)
		}
		return framework, err
	})
	if err != nil {
		return api.Task{}, err
	}
	r.warnOfOtherHost(ctx)
	r.framework, r.taskID = framework.ID, newTaskID()
	spec := r.spec()
	spec.ID, spec.Role, spec.Lease = r.taskID, framework.Roles[0], api.Seconds(r.lease.Seconds())
	spec.Constraints = append(spec.Constraints, onHost(r.host))
	tasks, err := insist(ctx, r, func() ([]api.Task, error) {
		return r.hasty.Submit(ctx, r.framework, api.Submission{TaskSpec: spec}, quietWait)
	})
	if err == nil && len(tasks) != 1 {
		err = fmt.Errorf("the server answered with %d tasks", len(tasks))
	}
	if err != nil {
		return api.Task{}, fmt.Errorf("cannot submit the task: %w", err)
	}
	// The script does not ask who it is, and an earlier server would fail it only once the command had started.
	if r.script != "" && tasks[0].Version == 0 {
		if _, err := r.hasty.WhoAmI(ctx); isOlderServer(err) {
			return api.Task{}, err
		}
	}
	return tasks[0], nil
}

func (r *runner) ownFramework(ctx context.Context) (api.FrameworkSpec, error) {
	if r.script != "" {
		// The script's frameworks are older than a person's, and have history and past use under these ids.
		name, role := r.scriptUser+"@"+string(r.host), cmp.Or(string(r.role), "*")
		if role != "*" {
			name += "-" + role
		}
		return api.FrameworkSpec{ID: asID(name), Name: name, Roles: []string{role}, Mode: api.ModeTasks}, nil
	}
	me, err := whoAmI(ctx, r.hasty)
	if err != nil {
		return api.FrameworkSpec{}, err
	}
	role, err := me.role(string(r.role))
	return me.framework(role), err
}

func (r *runner) withdraw(ctx context.Context) {
	if r.framework == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lastCall)
	defer cancel()
	if err := r.hasty.CancelTask(ctx, r.framework, r.taskID, 0); isOutage(err) {
		r.say("cannot withdraw the task, so it is left to its lease: " + r.words(err))
	}
}

// reportEnd frees the grant. It gives up at a signal, or once the lease has done the same.
func (r *runner) reportEnd(ctx context.Context, status int, signals <-chan os.Signal) {
	ctx, cancel := context.WithTimeout(ctx, r.lease.Duration+lastCall)
	defer cancel()
	first, cancelFirst := context.WithTimeout(ctx, lastCall)
	defer cancelFirst()
	err := r.tryReport(first, status)
	if !isOutage(err) {
		return
	}
	r.say(fmt.Sprintf("trying for %.0f seconds to report the end: %s", r.lease.Seconds(), r.words(err)))
	_, _ = untilSignal(ctx, signals, func(ctx context.Context) error {
		for isOutage(r.tryReport(ctx, status)) && rest(ctx) {
		}
		return nil
	})
}

func (r *runner) tryReport(ctx context.Context, status int) error {
	task, err := r.hasty.Task(ctx, r.framework, r.taskID)
	if err != nil || task.State.Ended() {
		return err
	}
	end := api.TaskFailed
	stopped := []int{statusOf(syscall.SIGHUP), statusOf(syscall.SIGINT), statusOf(syscall.SIGKILL), statusOf(syscall.SIGTERM)}
	if task.State == api.TaskKilling || slices.Contains(stopped, status) {
		end = api.TaskKilled
	} else if status == 0 {
		end = api.TaskFinished
	}
	_, err = r.hasty.UpdateTask(ctx, r.framework, r.taskID, api.TaskPatch{State: end})
	return err
}

// contactTeller tells the person that the server does not answer, or with nil that it does again.
type contactTeller interface{ sayContact(lost error) }

// insist repeats a call for as long as the server is away.
func insist[Reply any](ctx context.Context, r contactTeller, call func() (Reply, error)) (Reply, error) {
	reply, err := call()
	if !isOutage(err) || ctx.Err() != nil {
		return reply, err
	}
	r.sayContact(err)
	for isOutage(err) && rest(ctx) {
		reply, err = call()
	}
	if err == nil {
		r.sayContact(nil)
	}
	return reply, err
}

func (r *runner) sayContact(lost error) {
	if lost == nil {
		r.tell("the server is back")
	} else {
		r.tell("trying again: " + r.words(lost))
	}
}

// isOutage reports whether a call failed for a cause that time may remove.
func isOutage(err error) bool {
	if reply, ok := errors.AsType[*client.Error](err); ok {
		return reply.Status >= http.StatusInternalServerError || reply.Status == http.StatusTooManyRequests
	}
	_, unanswered := errors.AsType[*url.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, cutShort := errors.AsType[*net.OpError](err)
	cutShort = cutShort || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded)
	return cutShort || unanswered && !untrusted && !errors.Is(err, http.ErrSchemeMismatch)
}

// rest spaces out attempts, and reports whether ctx is still live.
func rest(ctx context.Context) bool { return restFor(ctx, time.Second) }

func restFor(ctx context.Context, gap time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(gap):
		return true
	}
}
