package store

// The end of one task can end, release or forget any number of others. Each of those is a chore. The first are
// done in the same change, and the rest as timers, which take the mutex in slices. A load finds again what was left.
type chores struct {
	queue []func()
	timer timer
	// busy says that a chore is under way, so that those which it adds wait their turn.
	busy bool
}

func (s *State) addChore(chore func()) { s.chores.queue = append(s.chores.queue, chore) }

// doChores ends a change that may have added some.
func (s *State) doChores() {
	if !s.chores.busy && !s.chores.timer.isArmed() {
		s.doSomeChores(sliceSize)
	}
}

func (s *State) doSomeChores(budget int) {
	c := &s.chores
	c.busy = true
	for ; len(c.queue) > 0 && budget > 0; budget-- {
		chore := c.queue[0]
		c.queue[0], c.queue = nil, c.queue[1:]
		chore()
	}
	c.busy = false
	if len(c.queue) > 0 {
		s.arm(&c.timer, s.now, func() { s.doSomeChores(1) })
	}
}
