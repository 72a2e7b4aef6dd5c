package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A command's resources are freed only when its agent says that all its processes are gone. Where a task has to end
// without that, the agent is clearing: it takes no grants until it has seen the end and has nothing left of it.

const maxMessageBytes = 1024

// Work is the tasks with commands that are placed on an agent.
type Work struct {
	// Version changes when a task comes, goes or is to be killed.
	Version string
	Tasks   []*Task
	Now     time.Time
}

// WorkReport is what an agent knows of its commands.
type WorkReport struct {
	Instance string
	// Seen is the version that it has acted on, and Strays counts its commands that were not in that and still have processes.
	Seen     string
	Strays   int
	Attempts []AttemptReport
}

// AttemptReport says that a command runs, or how it has ended.
type AttemptReport struct {
	Key    string
	State  TaskState
	Reason Reason
	Exit   Exit
}

// AttemptKey names a placement for good. The time tells it from that of another task with the same Seq, after a restore.
func (t *Task) AttemptKey() string {
	return fmt.Sprintf("%d-%d-%d", t.Seq, t.Attempt(), t.PlacedAt.UnixMicro())
}

// touchWork gives an agent's work a new version, and wakes whoever waits for it.
func (s *State) touchWork(a *agent) {
	s.workSeq++
	a.workSeq = s.workSeq
	if s.workListener != nil {
		s.workListener(a.record.ID)
	}
}

func (s *State) workVersion(a *agent) string { return fmt.Sprintf("%d-%d", s.epoch, a.workSeq) }

// runner returns an agent that runs commands on the given machine.
func (s *State) runner(id, instance string) (*agent, error) {
	a, err := s.agent(id)
	if err == nil && (a.record.Runner == nil || a.record.Instance != instance) {
		err = conflict(fmt.Sprintf("the agent %q does not run commands on this machine; another may have taken its name", id))
	}
	return a, err
}

// Work returns what a machine has to run.
func (s *State) Work(id, instance string) (Work, error) {
	a, err := s.runner(id, instance)
	if err != nil {
		return Work{}, err
	}
	work := Work{Version: s.workVersion(a), Now: s.stamp()}
	for _, t := range a.tasks {
		if t.record.Command != nil {
			work.Tasks = append(work.Tasks, t.record)
		}
	}
	return work, nil
}

// AwaitWork returns when an agent's work is no longer of the version seen, or patience ends.
func (s *Store) AwaitWork(patience context.Context, id, seen string) error {
	return s.await(patience, topic{agent: id}, func(st *State) bool {
		a, err := st.agent(id)
		return err != nil || st.workVersion(a) != seen
	})
}

// ReportWork takes in an agent's report, which is a heartbeat too. It passes over attempts that are not placed there,
// since a report is repeated until the agent has seen its effect.
func (s *State) ReportWork(id string, report WorkReport) error {
	a, err := s.runner(id, report.Instance)
	if err != nil {
		return err
	}
	byKey := make(map[string]*AttemptReport, len(report.Attempts))
	for i := range report.Attempts {
		r := &report.Attempts[i]
		if err := r.check(fmt.Sprintf("attempts[%d]", i)); err != nil {
			return err
		}
		byKey[r.Key] = r
	}
	if report.Seen == s.workVersion(a) {
		s.setClearing(a, report.Strays > 0)
	}
	s.heardFromAgent(a)
	if len(byKey) == 0 {
		return nil
	}
	reported := slices.DeleteFunc(slices.Clone(a.tasks), func(t *task) bool { return t.record.Command == nil || byKey[t.record.AttemptKey()] == nil })
	for _, t := range reported {
		s.takeReport(t, byKey[t.record.AttemptKey()])
	}
	return nil
}

func (r *AttemptReport) check(field string) error {
	switch {
	case r.State != TaskRunning && !r.State.Ended():
		return invalid(field+".state", fmt.Sprintf("must be %s or an end", TaskRunning))
	case r.Reason != "" && r.Reason != ReasonMemoryLimit:
		return invalid(field+".reason", fmt.Sprintf("must be %s or empty", ReasonMemoryLimit))
	}
	return nil
}

func (s *State) takeReport(t *task, r *AttemptReport) {
	next := *t.record
	if r.State == TaskRunning {
		if next.State == TaskStaging {
			s.counters.Reports++
			next.State, next.Peers = TaskRunning, next.Peers.withoutHosts()
			s.replaceTask(t, next)
		}
		return
	}
	s.counters.Reports++
	next.Exit, next.Peers = &Exit{r.Exit.Code, strings.ToValidUTF8(r.Exit.Message[:min(len(r.Exit.Message), maxMessageBytes)], "")}, nil
	t.record = &next
	reason := r.Reason
	if r.State == TaskLost {
		reason = cmp.Or(reason, ReasonAgentLost)
	}
	s.finish(t, r.State, reason)
}
