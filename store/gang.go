package store

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
)

const (
	maxGangTasks = 10_000
	maxSame      = 8
)

// gang is the tasks that were submitted to start together.
type gang struct {
	// tasks has those that have not ended, by rank, and live counts them.
	tasks []*task
	live  int
	// placed counts those that hold resources.
	placed int
	// stopping says that the placed ones have been told to end, and regrouping that some wait for that to be queued again.
	stopping, regrouping bool
}

// GangRank returns the position of a gang's task in its submission, from 0.
func (t *Task) GangRank() int { return int(t.Seq - t.Gang) }

func (s *State) joinGang(t *task) {
	g := s.gangs[t.record.Gang]
	if g == nil {
		g = &gang{}
		s.gangs[t.record.Gang] = g
	}
	rank := t.record.GangRank()
	g.tasks = append(g.tasks, make([]*task, max(rank+1-len(g.tasks), 0))...)
	g.tasks[rank] = t
	g.live++
	g.regrouping = g.regrouping || t.record.Blocked && !t.record.awaitsOthers()
}

func (s *State) leaveGang(t *task) {
	g := s.gangs[t.record.Gang]
	g.tasks[t.record.GangRank()] = nil
	g.live--
	if g.live == 0 {
		delete(s.gangs, t.record.Gang)
	}
}

// withMates yields a task and the others of its gang, as far as they have not ended.
func (s *State) withMates(t *task) iter.Seq[*task] {
	return func(yield func(*task) bool) {
		all := []*task{t}
		if g := s.gangs[t.record.Gang]; g != nil {
			all = g.tasks
		}
		for _, mate := range all {
			if mate != nil && mate.member != nil && !yield(mate) {
				return
			}
		}
	}
}

// stopsGang reports whether the others of a gang cannot go on after this end of a task's attempt.
func (t *Task) stopsGang() bool {
	return t.Blocked || t.EndTogether && (t.State == TaskFailed || t.State == TaskLost || t.State == TaskKilled && t.Command != nil)
}

// stopMates follows the end of a task's attempt, and gives the others of its gang the grace to end, if they must.
func (s *State) stopMates(ended *task) {
	t, g := ended.record, s.gangs[ended.record.Gang]
	if g == nil || g.stopping || !t.stopsGang() {
		return
	}
	g.stopping = true
	for mate := range s.withMates(ended) {
		// One that is queued again waits for the others, and one on an agent that is being removed is about to be lost itself.
		if mate.agent == nil && !g.regrouping || mate.agent != nil && !mate.agent.record.Removing {
			s.kill(mate, ReasonGangMemberEnded, s.options.TimeLimitGrace)
		}
	}
}

// sizeGangs fills in the sizes that format 1 did not store, from the tasks that are left. They are sorted by Seq.
func sizeGangs(tasks []*Task) {
	var last *Task
	for _, t := range slices.Backward(tasks) {
		if last == nil || last.Gang != t.Gang {
			last = t
		}
		if t.Gang != 0 {
			t.GangSize = cmp.Or(t.GangSize, last.GangSize, last.GangRank()+1)
		}
	}
}

// checkGangTerms checks what a task says about its gang.
func (spec *TaskSpec) checkGangTerms(gang bool) error {
	switch {
	case !gang && len(spec.Same) > 0:
		return invalid("same", `is for a gang; set "gang" too`)
	case !gang && spec.EndTogether:
		return invalid("end_together", `is for a gang; set "gang" too`)
	case len(spec.Same) > maxSame:
		return invalid("same", fmt.Sprintf("has %d attributes, and the limit is %d", len(spec.Same), maxSame))
	}
	return checkList("same", spec.Same, func(attribute string) error {
		if attribute == "" {
			return errors.New("must name an attribute")
		}
		return checkName(attribute)
	})
}

func (spec *TaskSpec) hasGangTermsOf(o *TaskSpec) bool {
	return spec.EndTogether == o.EndTogether && slices.Equal(spec.Same, o.Same) && spec.Requeue == o.Requeue && slices.Equal(spec.After, o.After)
}

// checkGang makes sure that a gang takes one turn in the fair order, and that a retry means the same gang.
func (f *framework) checkGang(specs []TaskSpec, existing []*task, gang bool) error {
	if gang && len(specs) > maxGangTasks {
		return invalid("gang", fmt.Sprintf("has %d tasks, and the limit is %d", len(specs), maxGangTasks))
	}
	if gang && len(specs) > maxCommandGang && slices.ContainsFunc(specs, func(spec TaskSpec) bool { return spec.Command != nil }) {
		return invalid("gang", fmt.Sprintf("has %d tasks, and the limit with commands is %d", len(specs), maxCommandGang))
	}
	gangOf := func(t *task) uint64 {
		if t == nil {
			return 0
		}
		return t.record.Gang
	}
	for i, t := range existing {
		if t != nil && (gangOf(t) != 0) != gang || gang && gangOf(t) != gangOf(existing[0]) {
			return conflict(fmt.Sprintf("the framework %q already has some of these tasks, but not all grouped like this (see %q); look them up if this is a retry, or else choose other ids",
				f.record.ID, specs[i].ID))
		}
		first, spec := &specs[0], &specs[i]
		if err := spec.checkGangTerms(gang); err != nil {
			return err
		}
		if gang && t == nil && (f.roleOf(spec) != f.roleOf(first) || spec.Priority != first.Priority || spec.Preemptible != first.Preemptible || !spec.hasGangTermsOf(first)) {
			return invalid("gang", fmt.Sprintf("the tasks of a gang must agree in role, priority, preemptible, after and requeue, but %q differs from %q", spec.ID, first.ID))
		}
	}
	return nil
}
