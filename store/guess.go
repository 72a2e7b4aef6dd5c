package store

import (
	"cmp"
	"slices"
	"time"
)

// guess returns how long a member's next task is expected to run, or zero if nothing is known.
func (m *member) guess() time.Duration { return cmp.Or(m.past.guess(), m.role.past.guess()) }

func (p *past) guess() time.Duration {
	if p == nil {
		return 0
	}
	return p.RunTimes.Guess()
}

// guessRunTime gives a task that starts its guess. That is not revised, or every end would change what is expected everywhere.
func (t *task) guessRunTime() {
	t.guess = t.member.guess()
	if t.guess != 0 {
		return
	}
	own := t.member.role
	if len(own.unguessed) == cap(own.unguessed) {
		own.unguessed = slices.DeleteFunc(own.unguessed, func(other *task) bool { return other.agent == nil })
		own.unguessed = slices.Grow(own.unguessed, len(own.unguessed))
	}
	own.unguessed = append(own.unguessed, t)
}

// learn notes how long a task ran that ends now. One that others cut short says nothing about its kind.
// Nor does a crash, unless it came later than was guessed.
func (s *State) learn(t *task, state TaskState, reason Reason) {
	m, gang, ran := t.member, t.record.Gang, s.stamp().Sub(t.record.PlacedAt)
	cutShort := state == TaskLost || reason != "" && reason != ReasonDeleted && reason != ReasonTimeLimit
	if cutShort || state == TaskFailed && (m.guess() == 0 || ran < m.guess()) {
		return
	}
	for _, p := range []*past{s.pastOfMember(m), s.pastOfRole(m.role)} {
		p.RunTimes = p.RunTimes.With(ran, gang != 0 && gang == p.lastGang)
		p.lastGang = gang
	}
	for _, other := range m.role.unguessed {
		if other.agent != nil {
			other.guess, other.noHoldUntil = other.member.guess(), time.Time{}
		}
		// A run looks at the guess only where there is no limit.
		if other.agent != nil && other.record.TimeLimit == 0 {
			s.changes.agents.touch(other.agent.record.slot)
		}
	}
	m.role.unguessed = nil
}
