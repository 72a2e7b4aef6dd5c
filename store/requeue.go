package store

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const maxRequeue = 100

// Attempt is a placement after which a task was queued again.
type Attempt struct {
	AgentID  string    `json:"agent_id"`
	PlacedAt time.Time `json:"placed_at"`
	EndedAt  time.Time `json:"ended_at"`
	Reason   Reason    `json:"reason"`
}

// Attempt returns the number of the task's present attempt, from 1.
func (t *Task) Attempt() int { return len(t.Earlier) + 1 }

func checkRequeue(times int) error {
	if times < 0 || times > maxRequeue {
		return invalid("requeue", fmt.Sprintf("must be from 0 to %d", maxRequeue))
	}
	return nil
}

// requeues reports whether an end for this reason is no fault of the task's, and nobody's wish.
func (r Reason) requeues() bool {
	return r == ReasonPreempted || r == ReasonAgentRemoved || r == ReasonAgentLost || r == ReasonGangMemberEnded
}

// finish ends a task's attempt, and has its gang follow.
func (s *State) finish(t *task, state TaskState, reason Reason) {
	s.endAttempt(t, state, reason)
	s.stopMates(t)
}

// lose ends the attempts of tasks on one agent. Gangs follow afterwards, so that each of the tasks has the same reason.
func (s *State) lose(tasks []*task, reason Reason) {
	for _, t := range tasks {
		s.endAttempt(t, TaskLost, reason)
	}
	for _, t := range tasks {
		s.stopMates(t)
	}
}

// endAttempt ends a task, unless it is to be queued again.
func (s *State) endAttempt(t *task, state TaskState, reason Reason) {
	if why := cmp.Or(t.record.Reason, reason); state != TaskFinished && why.requeues() && s.mayRequeue(t) {
		s.requeue(t, why)
	} else {
		s.endTask(t, state, reason)
	}
}

// mayRequeue reports whether a task has attempts left, and could be placed again. A gang starts again whole or not at all.
func (s *State) mayRequeue(t *task) bool {
	f, g := t.framework.record, s.gangs[t.record.Gang]
	return t.agent != nil && len(t.record.Earlier) < t.record.Requeue &&
		t.member.record.Subscribed && f.Mode == ModeTasks && !f.Removing && (g == nil || g.live == t.record.GangSize)
}

// requeue has a placed task wait again, with its age. In a gang it is blocked until all have left their agents.
func (s *State) requeue(t *task, why Reason) {
	old, g := t.record, s.gangs[t.record.Gang]
	s.countTask(t, remove)
	s.vacate(t)
	t.record = old.unplaced()
	t.record.Earlier = append(slices.Clip(old.Earlier), Attempt{old.AgentID, old.PlacedAt, s.stamp(), why})
	t.record.Blocked = g != nil
	s.countTask(t, add)
	s.enqueue(t)
	s.counters.Requeues++
	s.publish(t)
	s.wake()
	if g != nil {
		g.regrouping = true
		s.regroup(g, old.GangSize)
	}
}

// unplaced returns the record that a task would have if it were waiting.
func (t *Task) unplaced() *Task {
	return &Task{
		TaskSpec: t.TaskSpec, Seq: t.Seq, FrameworkID: t.FrameworkID, Version: t.Version, User: t.User, Gang: t.Gang, GangSize: t.GangSize,
		State: TaskPending, SubmittedAt: t.SubmittedAt, Original: t.Original, CommandSeq: t.CommandSeq, Earlier: t.Earlier,
	}
}

// regroup lets a gang take its turn again once none of it is placed, or ends it if one of it has ended for good.
func (s *State) regroup(g *gang, size int) {
	if !g.regrouping || g.placed > 0 {
		return
	}
	g.regrouping, g.stopping = false, false
	whole := g.live == size
	for _, t := range g.tasks {
		switch {
		case t == nil:
		case whole:
			s.unblock(t)
		default:
			s.endTask(t, TaskKilled, ReasonGangMemberEnded)
		}
	}
}
