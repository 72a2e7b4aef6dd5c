package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/api"
)

const (
	// maxSilence is more than two of a stream's heartbeats.
	maxSilence = 40 * time.Second
	// maxEventBytes is above the offers of the largest cluster, which come as one line.
	maxEventBytes = 256 << 20
)

var (
	errWiden  = errors.New("the stream does not cover a new task")
	errSilent = fmt.Errorf("the server has sent nothing for %v", maxSilence)
	errEnded  = errors.New("the server has closed the connection")
)

// isRefusal reports whether Allot itself has said no for good. A session outlasts all else, such as a proxy's 404.
func isRefusal(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code != "" && e.Status < http.StatusInternalServerError && !isTransient(err)
}

// follow keeps a stream of events open while the session has tasks.
func (s *Session) follow() {
	pace, inTouch := newPacer(), true
	contact := func(lost error) {
		if inTouch != (lost == nil) && s.options.OnContact != nil {
			s.options.OnContact(lost)
		}
		inTouch = lost == nil
	}
	for s.life.Err() == nil {
		live, _ := s.tasks.ids()
		if len(live) == 0 {
			select {
			case <-s.life.Done():
			case <-s.joined:
			}
			continue
		}
		// A person's commands share a framework, and each would otherwise wake for the tasks of all the others.
		only := ""
		if len(live) == 1 {
			only = live[0]
		}
		err := s.stream(only, func() { pace.Reset(); contact(nil) })
		if Code(err) == api.CodeNotFound {
			// The framework is gone, but its history may still say how the tasks ended.
			err = s.catchUp(s.life)
			for _, id := range live {
				if err == nil {
					s.tasks.lose(id)
				}
			}
		}
		switch {
		case err == nil || errors.Is(err, errWiden) || s.life.Err() != nil:
		case isRefusal(err):
			s.end(err)
		default:
			contact(err)
			pause(s.life, pace.after(err))
		}
	}
}

// stream follows one connection to its end: for one task, or for all if only is empty.
func (s *Session) stream(only string, caughtUp func()) error {
	ctx, cancel := context.WithCancelCause(s.life)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(errSilent) })
	defer silence.Stop()
	if only != "" {
		s.workers.Go(func() { s.awaitOthers(ctx, only, cancel) })
	}
	response, err := s.client.open(ctx, request{method: http.MethodGet, path: frameworkPath(s.framework) + "/events", query: queryOf("task", only)})
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer func() { _ = response.Body.Close() }()
	// The stream is open before the tasks are read, so no change falls between the two.
	if err := s.catchUp(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	caughtUp()
	err = s.read(response.Body, func() { silence.Reset(maxSilence) })
	return cmp.Or(context.Cause(ctx), err)
}

// awaitOthers ends the stream of one task when the session gets another.
func (s *Session) awaitOthers(ctx context.Context, only string, cancel context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.joined:
		}
		if live, _ := s.tasks.ids(); slices.ContainsFunc(live, func(id string) bool { return id != only }) {
			cancel(errWiden)
			// If this stream had ended already, the signal was meant for the next.
			signal(s.joined)
			return
		}
	}
}

// catchUp reads what has become of the tasks while no stream was open.
func (s *Session) catchUp(ctx context.Context) (err error) {
	before := s.tasks.live()
	live, expected := s.tasks.ids()
	var tasks []api.Task
	if ids := slices.Concat(live, expected); len(ids) == 1 {
		tasks = make([]api.Task, 1)
		tasks[0], err = s.client.Task(ctx, s.framework, ids[0])
	} else {
		tasks, err = s.client.Tasks(ctx, TaskFilter{Framework: s.framework})
	}
	if err != nil && Code(err) != api.CodeNotFound {
		return err
	}
	known := make(map[string]bool, len(tasks))
	for i := range tasks {
		// A server that has been restored from a backup may be behind what it said before this read.
		earlier := before[tasks[i].ID]
		known[tasks[i].ID] = !isNewer(&earlier, &tasks[i])
		s.tasks.see(&tasks[i])
	}
	for _, id := range live {
		if !known[id] {
			s.tasks.lose(id)
		}
	}
	return nil
}

// read takes in the updates of a stream of server-sent events. Allot puts the data of each on one line.
func (s *Session) read(stream io.Reader, heard func()) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxEventBytes)
	for isUpdate := false; lines.Scan(); {
		heard()
		if name, ok := bytes.CutPrefix(lines.Bytes(), []byte("event: ")); ok {
			isUpdate = string(name) == "update"
		} else if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); ok && isUpdate {
			var task api.Task
			if err := json.Unmarshal(data, &task); err != nil {
				return fmt.Errorf("an event was cut short: %w", err)
			}
			s.tasks.see(&task)
		}
	}
	return cmp.Or(lines.Err(), errEnded)
}
