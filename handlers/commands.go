package handlers

import (
	"context"
	"fmt"
	"net/http"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/internal/access"
	"github.com/allot/allot/store"
)

// This file says who may submit a command, and who may see one.

// signCommands makes the caller the submitter of the commands among specs, or refuses them. It runs under the
// store's lock, so that a principal which is being removed cannot add a command after its others were ended.
func (a *api) signCommands(s *store.State, caller access.Principal, frameworkID string, specs []store.TaskSpec) error {
	var who *store.Submitter
	for i := range specs {
		if specs[i].Command == nil {
			continue
		}
		if who == nil {
			framework, err := s.Framework(frameworkID)
			if err != nil {
				return err
			}
			if who, err = a.submitter(caller, framework.Framework); err != nil {
				return err
			}
		}
		specs[i].Shape.Submitter = who
	}
	return nil
}

func (a *api) submitter(caller access.Principal, framework *store.Framework) (*store.Submitter, error) {
	switch {
	case caller.Name == "":
		return &store.Submitter{User: framework.User}, nil
	case caller.User == "" || !a.Guard.IsPerson(caller.Name, caller.User):
		return nil, forbidden(fmt.Sprintf(`only a principal with a "user" in the credentials file may run commands, and %q has none`, caller.Name))
	case framework.User != "" && framework.User != caller.User:
		return nil, forbidden(fmt.Sprintf("a command runs as the user who submits it, which is %q, and the framework %q is of the user %q; submit it to one of your own",
			caller.User, framework.ID, framework.User))
	}
	return &store.Submitter{Principal: caller.Name, User: caller.User}, nil
}

// viewer is a caller that tasks are shown to.
type viewer struct{ access.Principal }

func viewerOf(r *http.Request) viewer { return viewer{visitOf(r).caller} }

// owns reports whether the viewer may see a task's command, message and log.
func (v viewer) owns(t *store.Task) bool {
	return t.Command != nil && v.Owns(t.Shape.Submitter.Principal)
}

// task is [newTaskReply] with what only the task's owner and admins may see.
func (v viewer) task(t store.TaskStatus) wire.Task {
	reply := newTaskReply(t)
	if !v.owns(t.Task) {
		return reply
	}
	reply.Command = &wire.Command{Argv: t.Command.Argv, Cwd: t.Command.Cwd, Env: t.Command.Env, Output: t.Command.Output}
	if t.Exit != nil {
		reply.Message = t.Exit.Message
	}
	return reply
}

// maxListedCommandBytes bounds the commands of one reply. Copies share theirs in memory, but not on the wire.
const maxListedCommandBytes = 16 << 20

// list leaves environments out unless there is one task, since each may be far larger than the rest of its task.
func (v viewer) list(tasks []store.TaskStatus) wire.TaskList {
	list, room := wire.TaskList{Tasks: convert(tasks, v.task)}, maxListedCommandBytes
	for i := 0; i < len(tasks) && len(tasks) > 1; i++ {
		c := list.Tasks[i].Command
		if c == nil {
			continue
		}
		c.Env, room = nil, room-len(c.Cwd)-len(c.Output)
		for j := 0; j < len(c.Argv) && room >= 0; j++ {
			room -= len(c.Argv[j]) + len(`"",`)
		}
		if room < 0 {
			list.Tasks[i].Command = nil
		}
	}
	return list
}

func (a *api) getOutcome(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	framework, id, span := idOf(r), pathParam(r, "task"), q.span("wait", maxWait)
	if err := q.err(); err != nil {
		return err
	}
	if err := a.wait(r, span, func(patience context.Context) error { return a.Store.AwaitOutcome(patience, framework, id) }); err != nil {
		return err
	}
	reply := func(o store.Outcome) wire.Outcome {
		reply := wire.Outcome{Tasks: o.Tasks, Left: o.Left}
		if o.Failure.Task != nil {
			reply.Failure = new(viewerOf(r).task(o.Failure))
		}
		return reply
	}
	return answer(w, r, a.Store.View, reply, func(s *store.State) (store.Outcome, error) { return s.Outcome(framework, id) })
}
