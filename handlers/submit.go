package handlers

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/store"
)

// maxCopiedBytes bounds a body times its count, since each copy is stored and returned in full, but for its command.
const maxCopiedBytes = 64 << 20

// submission is one task, copies of one, or a list.
type submission struct {
	taskRequest `validate:"-"`
	Count       *int          `json:"count" validate:"omitnil,gte=1,lte=100000"`
	Tasks       []taskRequest `json:"tasks" validate:"omitnil,min=1"`
	gangTerms
}

// gangTerms is what a submission says about its tasks as a whole.
type gangTerms struct {
	Gang        bool     `json:"gang"`
	Same        []string `json:"same"`
	EndTogether bool     `json:"end_together"`
}

func (req *submission) specs() ([]store.TaskSpec, problem.List, error) {
	specs, l, err := req.tasks()
	for i := range specs {
		specs[i].Same, specs[i].EndTogether = req.Same, req.EndTogether
	}
	return specs, l, err
}

func (req *submission) tasks() ([]store.TaskSpec, problem.List, error) {
	if req.Tasks != nil {
		if req.Count != nil || !reflect.ValueOf(req.taskRequest).IsZero() {
			return nil, problem.TaskArray, problem.Invalid("tasks", `beside a list only "gang", "same" and "end_together" can be given; put the other fields in each task`)
		}
		specs, err := taskSpecs(req.Tasks, problem.TaskArray)
		return specs, problem.TaskArray, err
	}
	specs, err := taskSpecs([]taskRequest{req.taskRequest}, problem.Alone)
	if err != nil || req.Count == nil {
		return specs, problem.Alone, err
	}
	// The store sees only the copies' ids, which the suffix would make valid.
	if strings.Trim(specs[0].ID, ".") == "" {
		return nil, problem.Alone, problem.Invalid("id", "an id has 1 to 255 characters, and cannot be dots alone")
	}
	return copies(specs[0], *req.Count), problem.Alone, nil
}

// commandBytes is no more than the part of the body that the command has.
func (req *submission) commandBytes() int64 {
	if req.Command == nil {
		return 0
	}
	n := len(req.Command.Cwd) + len(req.Command.Output)
	for _, word := range req.Command.Argv {
		n += len(word) + len(`""`)
	}
	for name, value := range req.Command.Env {
		n += len(name) + len(value) + len(`"":""`)
	}
	return int64(n)
}

func copies(spec store.TaskSpec, count int) []store.TaskSpec {
	specs := make([]store.TaskSpec, count)
	spec.Copies = &store.Copies{ID: spec.ID, Count: count}
	for i := range specs {
		specs[i] = spec
		specs[i].Index = i
		specs[i].ID += "-" + strconv.Itoa(i)
	}
	return specs
}

func (a *api) submitTasks(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	framework, span := idOf(r), q.span("wait", maxWait)
	if err := q.err(); err != nil {
		return err
	}
	req, err := decode[submission](w, r)
	if err != nil {
		return err
	}
	if size := visitOf(r).bodyBytes - req.commandBytes(); req.Count != nil && int64(*req.Count)*size > maxCopiedBytes {
		return problem.Invalid("count", fmt.Sprintf("%d copies of %d bytes are past the limit of %d MiB; submit fewer at a time", *req.Count, size, maxCopiedBytes>>20))
	}
	specs, l, err := req.specs()
	if err != nil {
		return err
	}
	var tasks []store.TaskStatus
	var created bool
	if err := a.update(r.Context(), func(s *store.State) (err error) {
		if err := a.signCommands(s, visitOf(r).caller, framework, specs); err != nil {
			return err
		}
		tasks, created, err = s.Submit(framework, specs, req.Gang)
		return err
	}); err != nil {
		return l.Locate(err)
	}
	if err := a.wait(r, span, func(patience context.Context) error { return a.awaitPlacement(patience, r, framework, tasks) }); err != nil {
		return err
	}
	return respond.JSON(w, createdStatus(created), viewerOf(r).list(tasks))
}

// awaitPlacement waits for tasks to be placed, and brings them up to date.
func (a *api) awaitPlacement(patience context.Context, r *http.Request, framework string, tasks []store.TaskStatus) error {
	ids := convert(tasks, func(t store.TaskStatus) string { return t.ID })
	if err := a.Store.AwaitTasks(patience, framework, ids, store.TaskPending); err != nil {
		return err
	}
	return a.Store.View(r.Context(), func(s *store.State) error {
		for i, id := range ids {
			// One that has ended and left the history meanwhile stays as it was last seen.
			if now, err := s.Task(framework, id); err == nil {
				tasks[i] = now
			}
		}
		return nil
	})
}
