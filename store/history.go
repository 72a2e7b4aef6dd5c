package store

// A framework keeps its latest ended tasks, and as many older failures of commands, which are what people look for.
// An older task is parked, and not forgotten, while its outcome matters.

// trimTasks takes a framework's oldest ended tasks out of its history until keep are left.
func (s *State) trimTasks(f *framework, keep int) {
	for len(f.ended) > keep {
		t := f.ended[0]
		f.ended[0], f.ended = nil, f.ended[1:]
		if t.record.commandFailed() {
			f.failed = append(f.failed, t)
		} else {
			s.parkOrForget(t)
		}
	}
	for len(f.failed) > keep {
		t := f.failed[0]
		f.failed[0], f.failed = nil, f.failed[1:]
		s.parkOrForget(t)
	}
}

// commandFailed reports whether an ended task's command was tried, and neither finished nor was cancelled.
func (t *Task) commandFailed() bool {
	return t.Command != nil && (t.State == TaskFailed || t.State == TaskLost || t.Reason == ReasonTimeLimit || t.Reason == ReasonPreempted)
}

// endedTasks counts all that a framework keeps of those.
func (f *framework) endedTasks() int { return len(f.ended) + len(f.failed) + f.parked }

func (s *State) parkOrForget(t *task) {
	o := t.keeper()
	s.setParked(t, o != nil)
	if o == nil {
		s.forgetTask(t)
	} else {
		o.parked = append(o.parked, t)
	}
}

// keeper returns the outcome for which an ended task is still needed, or nil.
func (t *task) keeper() *outcome {
	switch o := t.copies; {
	case t.awaited != nil && t.awaited.keepsAll():
		return t.awaited
	// The first failure goes last, so the copies that are left always tell how the submission ended.
	case o != nil && (o.keepsAll() || o.commands && o.failure == t && o.kept > 1):
		return o
	}
	return nil
}

func (o *outcome) keepsAll() bool { return o.waiters > 0 || o.commands && o.live > 0 }

// unpark looks again at the tasks that an outcome keeps.
func (s *State) unpark(o *outcome) {
	if o.keepsAll() {
		return
	}
	for _, t := range o.parked {
		s.addChore(func() {
			if t.parked {
				s.parkOrForget(t)
			}
		})
	}
	o.parked = nil
}

// setParked counts a parked task against its client's bounds, since the size of the history does not bound those.
func (s *State) setParked(t *task, parked bool) {
	if t.parked == parked {
		return
	}
	sign := remove
	if parked {
		sign = add
	}
	t.parked = parked
	t.framework.parked += int(sign)
	tallyParked(s.book(t.framework.holding, sign), t.record)
}

func tallyParked[T tally](to T, t *Task) {
	to.count(stockTasks, 1)
	tallyCommand(to, t.Command)
}

func (s *State) forgetTask(t *task) {
	s.setParked(t, false)
	t.framework.tasks.Delete(t.record.ID)
	s.tasks.Delete(t.indexed())
	s.leaveCopies(t)
	s.countCommand(t.record, remove)
	s.erase(t.record)
}
