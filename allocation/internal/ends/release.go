// Package ends says when the tasks on each agent are expected to end, and so when room will be free there.
package ends

import (
	"cmp"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Basis is what an expected end rests on.
type Basis int

// The bases of an end, the surest first.
const (
	// Limit is a time by which the store will have ended the task.
	Limit Basis = iota
	// Guess is how long tasks like it have run.
	Guess
	// Overrun is the guess, made longer by half as often as the task has outlived it.
	Overrun
	// None is for a task of which nothing is known.
	None
)

// Two times that come after every real one. The zero time stands for now.
var (
	// Unknown is when a task ends of which nothing is known.
	Unknown = time.Date(9000, time.January, 1, 0, 0, 0, 0, time.UTC)
	// Never is when room is free that cannot be counted on at all.
	Never = Unknown.Add(time.Hour)
)

// Known reports whether a time is a real one, or now.
func Known(at time.Time) bool { return at.Before(Unknown) }

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Release is the expected end of a placed task.
type Release struct {
	At    time.Time
	Basis Basis
	Start time.Time
	Grant *resources.Grant
	Task  *store.TaskBooks
	// Agent is the slot of the task's agent.
	Agent int
}

// Compare orders releases by time.
func Compare(a, b Release) int {
	return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Task.Record.Seq, b.Task.Record.Seq))
}

// IfStarted returns when a task of a member would be expected to end if it started now. A limit of zero is none.
func IfStarted(m *store.Mirror, member int, limit time.Duration) (time.Time, Basis) {
	return expect(m, m.Now.UTC(), limit, Guessed(m, member))
}

// Guessed returns how long a task of a member is expected to run if it has no limit, or zero.
func Guessed(m *store.Mirror, member int) time.Duration {
	books := &m.Members[member]
	return cmp.Or(books.Guess, m.Roles[books.Role].Guess)
}

// Of returns the expected end of a placed task.
func Of(m *store.Mirror, t *store.TaskBooks) Release {
	r := Release{Start: t.Record.PlacedAt, Grant: &t.Record.Grant, Task: t}
	r.At, r.Basis = expect(m, r.Start, t.Record.TimeLimit, t.Guess)
	// A deletion's grace does not lift the limit. One that a lowered limit began runs its course.
	if t.Record.State == store.TaskKilling && (r.Basis != Limit || t.Record.KillAt.Before(r.At) || !t.Record.Deadline().After(m.Now)) {
		r.At, r.Basis = t.Record.KillAt, Limit
	}
	return r
}

func expect(m *store.Mirror, start time.Time, limit, guess time.Duration) (time.Time, Basis) {
	switch {
	case limit > 0:
		return start.Add(limit).Add(m.Grace), Limit
	case guess == 0:
		return Unknown, None
	}
	basis := Guess
	for ran := m.Now.Sub(start); guess <= ran; guess += guess / 2 {
		basis = Overrun
	}
	return start.Add(guess), basis
}
