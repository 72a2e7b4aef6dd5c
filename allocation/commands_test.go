package allocation

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/allot/allot/store"
)

var (
	someRunners    = []*store.Runner{nil, {}, {}, {Insecure: true}, {User: "u"}}
	someSubmitters = []*store.Submitter{{}, {Principal: "p", User: "u"}, {Principal: "q", User: "v"}}
)

func TestShortcutsChangeNoPlanWithCommands(t *testing.T) {
	var seen coverage
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, false)
		w.commands = true
		for range 8 {
			w.addAgent()
		}
		agents, _ := w.state.Agents(everything)
		for _, a := range agents {
			w.claim(a)
		}
		for _, role := range someRoles[:3] {
			f, err := w.state.Framework(w.queue(role, someShapes[0], 1, false)[0].FrameworkID)
			w.must(err)
			for range 4 {
				w.submit(f)
			}
		}
		w.compareWithExhaustive(&seen)
	})
	if seen.commands < 20 {
		t.Errorf("the clusters were too tame to prove much: %+v", seen)
	}
}

// claim changes which commands an agent runs, as a new start of "allot agent" would.
func (w *world) claim(a store.AgentStatus) {
	_, _ = w.state.UpdateAgent(a.ID, store.AgentPatch{HeartbeatTimeout: new(pick(w.rt, []time.Duration{time.Hour, time.Hour, 10 * time.Second}))})
	_, _ = w.state.UpdateAgent(a.ID, store.AgentPatch{Claim: &store.Claim{Instance: "i", Runner: pick(w.rt, someRunners)}})
	w.report(a)
}

// report has an agent catch up with its work, and perhaps end a command.
func (w *world) report(a store.AgentStatus) {
	work, _ := w.state.Work(a.ID, "i")
	report := store.WorkReport{Instance: "i", Seen: work.Version}
	withOne(w, work.Tasks, func(t *store.Task) {
		report.Attempts = []store.AttemptReport{{Key: t.AttemptKey(), State: pick(w.rt, []store.TaskState{store.TaskRunning, store.TaskFinished, store.TaskFailed})}}
	})
	_ = w.state.ReportWork(a.ID, report)
}

func (w *world) changeRunner() {
	agents, _ := w.state.Agents(everything)
	withOne(w, agents, pick(w.rt, []func(store.AgentStatus){w.claim, w.report, w.report}))
}

// giveWork has a task of a framework carry a command, or wait for another, or both.
func (w *world) giveWork(spec *store.TaskSpec, framework string) {
	spec.Requeue = pick(w.rt, []int{0, 1})
	if !w.oneIn(3) {
		spec.Command, spec.Shape.Submitter = &store.Command{Argv: []string{"true"}}, pick(w.rt, someSubmitters)
	}
	if w.oneIn(3) {
		withOne(w, w.tasks(store.TaskFilter{FrameworkID: framework, Active: true}), func(t store.TaskStatus) { spec.After = []string{t.ID} })
	}
}
