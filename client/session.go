package client

import (
	"context"
	"errors"
	"strconv"
	"sync"

	"github.com/allot/allot/api"
)

// ErrClosed is the error of a session that has been closed.
var ErrClosed = errors.New("the session is closed")

// SessionOptions may be left at their zero value.
type SessionOptions struct {
	// OnContact is called with the cause when the session loses touch with the server, and with nil when it is back.
	// It must not block, nor close the session.
	OnContact func(lost error)
}

// Session keeps the leases of some tasks of one framework, and follows those tasks until they end. It leaves the
// framework's other tasks alone, and tries to reach the server for as long as it is open. It is safe for concurrent use.
type Session struct {
	client    *Client
	framework string
	options   SessionOptions
	// life ends with the error that Next returns from then on.
	life    context.Context
	end     context.CancelCauseFunc
	workers sync.WaitGroup

	tasks *followed
	// joined tells the stream of new tasks, and leased tells the renewals.
	joined, leased chan struct{}
}

// NewSession returns a session of a framework that is registered. It makes no call until it has a task.
func (c *Client) NewSession(framework string, options SessionOptions) *Session {
	s := &Session{client: c, framework: framework, options: options, tasks: newFollowed(), joined: newSignal(), leased: newSignal()}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.workers.Go(s.follow)
	s.workers.Go(s.renew)
	return s
}

// Close stops the renewals. It ends no task: those with a lease are lost when it runs out.
func (s *Session) Close() {
	s.end(ErrClosed)
	s.workers.Wait()
}

// Submit is [Client.Submit] without a wait, for tasks that the session then keeps.
func (s *Session) Submit(ctx context.Context, submission api.Submission) ([]api.Task, error) {
	submission = identified(submission)
	return s.adopt(idsOf(submission), func() ([]api.Task, error) { return s.client.Submit(ctx, s.framework, submission, 0) })
}

// Follow has the session keep a task that exists already, such as one from before the program's restart.
func (s *Session) Follow(ctx context.Context, id string) (api.Task, error) {
	tasks, err := s.adopt([]string{id}, func() ([]api.Task, error) {
		task, err := s.client.Task(ctx, s.framework, id)
		if err == nil && task.Lease > 0 && !task.State.Ended() {
			// Little may be left of its lease.
			err = s.client.Heartbeat(ctx, s.framework, id)
		}
		return []api.Task{task}, err
	})
	if err != nil {
		return api.Task{}, err
	}
	return tasks[0], nil
}

// adopt listens for ids before it makes the call, since a task's next change can overtake the reply.
func (s *Session) adopt(ids []string, call func() ([]api.Task, error)) ([]api.Task, error) {
	if s.life.Err() != nil {
		return nil, context.Cause(s.life)
	}
	s.tasks.expect(ids)
	defer s.tasks.stopExpecting(ids)
	tasks, err := call()
	if err != nil {
		return nil, err
	}
	s.tasks.keep(tasks)
	signal(s.joined)
	signal(s.leased)
	return tasks, nil
}

// maxCopies is the server's limit, which it explains itself.
const maxCopies = 100_000

func idsOf(s api.Submission) (ids []string) {
	for _, spec := range s.Tasks {
		ids = append(ids, spec.ID)
	}
	for i := range min(s.Count, maxCopies) {
		ids = append(ids, s.ID+"-"+strconv.Itoa(i))
	}
	if ids == nil {
		return []string{s.ID}
	}
	return ids
}

// Next waits for a task that is new to the session or has changed, and returns it as it now stands. The versions of
// a task only rise, and some may be skipped. A task that has ended is returned once.
//
// If the server no longer knows a task, Next returns it as last seen with an error of [api.CodeNotFound], and the
// session goes on. Any other error is that of ctx, or else it is final: the session is closed, or has been refused.
func (s *Session) Next(ctx context.Context) (api.Task, error) {
	for {
		switch task, gone, ok := s.tasks.take(); {
		case gone:
			return task, errForgotten(task.ID)
		case ok:
			return task, nil
		case s.life.Err() != nil:
			return api.Task{}, context.Cause(s.life)
		}
		select {
		case <-ctx.Done():
			return api.Task{}, ctx.Err()
		case <-s.life.Done():
		case <-s.tasks.changed:
		}
	}
}

func newSignal() chan struct{} { return make(chan struct{}, 1) }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
