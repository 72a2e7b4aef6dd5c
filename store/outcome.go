package store

import "fmt"

// Copies names a submission of equal tasks, whose ids are ID-0, ID-1 and so on.
type Copies struct {
	ID    string `json:"id"`
	Count int    `json:"count"`
}

// Outcome is how far a task has got, or all the copies of one.
type Outcome struct {
	Tasks, Left int
	// Failure is the first that has ended otherwise than finished, if its Task is set.
	Failure TaskStatus
}

// outcome is what can be waited for: one task, or all the copies of one.
type outcome struct {
	// count is how many tasks there have been, kept how many are in the books, and live how many have not ended.
	count, kept, live int
	failure           *task
	// commands says that it is of copies with a command, which are all kept while one is live.
	commands bool
	// dependents have not heard yet how it ends. waiters counts them, and those that have heard but still have blocked tasks.
	dependents []*dependency
	waiters    int
	// parked has the tasks that it keeps although the history would have let them go.
	parked []*task
}

func (o *outcome) enter(t *task) {
	o.kept++
	o.count = max(o.count, o.kept)
	if t.record.State.Ended() {
		o.noteFailure(t)
	} else {
		o.live++
	}
}

func (o *outcome) noteFailure(t *task) {
	if t.record.State != TaskFinished && (o.failure == nil || t.record.EndedSeq < o.failure.record.EndedSeq) {
		o.failure = t
	}
}

// joinCopies enters a task in the outcome of its submission, if it is a copy.
func (t *task) joinCopies() {
	of, f := t.record.Copies, t.framework
	if of == nil {
		return
	}
	t.copies = f.copies[of.ID]
	if t.copies == nil {
		t.copies = &outcome{commands: t.record.Command != nil}
		f.copies[of.ID] = t.copies
	}
	t.copies.count = max(t.copies.count, of.Count)
	t.copies.enter(t)
}

func (s *State) leaveCopies(t *task) {
	o := t.copies
	if o == nil {
		return
	}
	o.kept--
	if o.kept == 0 {
		delete(t.framework.copies, t.record.Copies.ID)
	}
	if o.kept == 1 {
		s.unpark(o)
	}
}

// findOutcome returns the task with an id, if it is older than before, or else the copies of the submission with that id.
func (f *framework) findOutcome(id string, before uint64) (*task, *outcome) {
	if t, ok := f.tasks.Get(id); ok && t.record.Seq < before {
		return t, nil
	}
	return nil, f.copies[id]
}

// checkOutcome reports why an id cannot be waited for.
func (f *framework) checkOutcome(id string, before uint64) error {
	switch t, o := f.findOutcome(id, before); {
	case t == nil && o == nil:
		return fmt.Errorf("the framework %q has no task or submission %.255q, or it has left the history", f.record.ID, id)
	case o != nil && !o.commands && o.kept < o.count && o.failure == nil:
		return fmt.Errorf("some copies of %q have left the history, so it is not known how they ended", id)
	}
	return nil
}

func outcomeOf(t *task) *outcome {
	o := &outcome{}
	o.enter(t)
	return o
}

// Outcome returns how far a task has got, or all the copies of a submission.
func (s *State) Outcome(frameworkID, id string) (Outcome, error) {
	f, err := s.keptFramework(frameworkID)
	if err != nil {
		return Outcome{}, err
	}
	if err := f.checkOutcome(id, s.seq+1); err != nil {
		return Outcome{}, refuse(ErrNotFound, err.Error())
	}
	t, o := f.findOutcome(id, s.seq+1)
	if t != nil {
		o = outcomeOf(t)
	}
	result := Outcome{Tasks: o.count, Left: o.live}
	if o.failure != nil {
		result.Failure = s.status(o.failure)
	}
	return result, nil
}

// noteOutcome follows the end of a task that is part of an outcome. That may be nil.
func (s *State) noteOutcome(o *outcome, ended *task) {
	if o == nil {
		return
	}
	o.live--
	o.noteFailure(ended)
	if o.live == 0 || o.failure != nil {
		for _, d := range o.dependents {
			s.hear(d, o)
		}
		o.dependents = nil
	}
	s.unpark(o)
}
