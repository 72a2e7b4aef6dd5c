package handlers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/access"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// This file hands commands to the agents that run them.

// mayRun refuses a caller that is not the machine itself. A server without credentials cannot tell, so there the runner has to be insecure.
func mayRun(caller access.Principal, id string, runner *store.Runner) error {
	switch {
	case caller.Name == "" && runner != nil && !runner.Insecure:
		return forbidden("this server has no credentials, so only an agent with --insecure takes commands from it")
	case caller.Name != "" && caller.Agent != id:
		return forbidden(fmt.Sprintf(`only the principal that has "agent": %.255q in the credentials file gets that machine's commands, and %q does not`, id, caller.Name))
	}
	return nil
}

// isMachine is [mayRun] for an agent that is registered.
func isMachine(s *store.State, caller access.Principal, id string) error {
	agent, err := s.Agent(id)
	if err != nil {
		return cmp.Or(mayRun(caller, id, nil), err)
	}
	return mayRun(caller, id, agent.Runner)
}

func reportOf(req *wire.WorkReport) store.WorkReport {
	attempts := convert(req.Attempts, func(a wire.AttemptReport) store.AttemptReport {
		return store.AttemptReport{Key: a.Key, State: store.TaskState(a.State), Reason: store.Reason(a.Reason), Exit: store.Exit{Code: a.ExitCode, Message: a.Message}}
	})
	return store.WorkReport{Instance: req.Instance, Seen: req.Seen, Strays: req.Strays, Attempts: attempts}
}

func (a *api) exchangeWork(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	caller, id, span := visitOf(r).caller, idOf(r), q.span("wait", maxWait)
	if err := q.err(); err != nil {
		return err
	}
	if err := mayRun(caller, id, nil); err != nil {
		return err
	}
	req, err := decode[wire.WorkReport](w, r)
	if err != nil {
		return err
	}
	if err := a.update(r.Context(), func(s *store.State) error {
		if err := isMachine(s, caller, id); err != nil {
			return err
		}
		return s.ReportWork(id, reportOf(req))
	}); err != nil {
		return err
	}
	if err := a.wait(r, span, func(patience context.Context) error {
		patience, stop := a.logs.untilAsked(patience, id, req.Reading)
		defer stop()
		return a.Store.AwaitWork(patience, id, req.Seen)
	}); err != nil {
		return err
	}
	work, err := call(r, a.Store.View, func(s *store.State) (store.Work, error) { return s.Work(id, req.Instance) })
	if err := cmp.Or(a.stillKnown(r), err); err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, wire.Work{Version: work.Version, Assignments: assignmentsOf(work, req.Starting), Reads: a.logs.readsOf(id, req.Reading)})
}

// maxLaunches bounds a reply. Copies share their command in memory, but not on the wire.
const maxLaunches = 32

func assignmentsOf(work store.Work, starting []string) []wire.Assignment {
	has, room := make(map[string]bool, len(starting)), maxLaunches
	for _, key := range starting {
		has[key] = true
	}
	return convert(work.Tasks, func(t *store.Task) wire.Assignment {
		reply := wire.Assignment{Key: t.AttemptKey(), FrameworkID: t.FrameworkID, TaskID: t.ID, State: wire.TaskState(t.State)}
		switch {
		case t.State == store.TaskKilling:
			reply.Grace = secondsOf(max(t.KillAt.Sub(work.Now), 0))
		case t.State == store.TaskStaging && !has[reply.Key] && room > 0:
			reply.Launch, room = launchOf(t), room-1
		}
		return reply
	})
}

func launchOf(t *store.Task) *wire.Launch {
	who, granted := t.Shape.Submitter, t.Grant.Resources.Scalars()
	return &wire.Launch{
		Command: wire.Command{Argv: t.Command.Argv, Cwd: t.Command.Cwd, Env: environmentOf(t), Output: outputOf(t)},
		User:    who.User, Insecure: who.Principal == "", MemoryBytes: int64(granted.Get(resources.Mem).Float() * (1 << 20)),
	}
}

func outputOf(t *store.Task) string {
	return strings.NewReplacer("{id}", t.ID, "{index}", strconv.Itoa(t.Index)).Replace(cmp.Or(t.Command.Output, "allot-{id}.log"))
}

// environmentOf returns a command's variables, with those that tell it about its task.
func environmentOf(t *store.Task) map[string]string {
	env := map[string]string{}
	maps.Copy(env, t.Command.Env)
	// A command that was submitted from within another must not take that one's place for its own.
	for _, name := range []string{"ALLOT_INDEX", "ALLOT_RANK", "ALLOT_SIZE", "ALLOT_HOSTS"} {
		delete(env, name)
	}
	env["ALLOT_TASK_ID"], env["ALLOT_ATTEMPT"] = t.ID, strconv.Itoa(t.Attempt())
	// By default CUDA numbers the fastest device first, and not as nvidia-smi does.
	env["CUDA_VISIBLE_DEVICES"], env["CUDA_DEVICE_ORDER"] = strings.Join(convert(t.Grant.GPUIndices, strconv.Itoa), ","), "PCI_BUS_ID"
	if t.Copies != nil {
		env["ALLOT_INDEX"] = strconv.Itoa(t.Index)
	}
	if p := t.Peers; p != nil {
		env["ALLOT_RANK"], env["ALLOT_SIZE"], env["ALLOT_HOSTS"] = strconv.Itoa(t.GangRank()), strconv.Itoa(t.GangSize), strings.Join(p.Hosts, ",")
		env["MASTER_ADDR"], env["MASTER_PORT"] = p.Hosts[0], strconv.Itoa(p.Port)
	}
	return env
}
