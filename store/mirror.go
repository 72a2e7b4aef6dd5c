package store

import (
	"time"

	"github.com/allot/allot/internal/resources"
)

// RootSlot is the slot of the nameless role at the root of the tree. It is for package allocation only.
const RootSlot = 0

// Mirror is a copy of the books, on which a run plans outside the lock. Agents,
// roles and members are found by slot; an empty slot has a nil record.
//
// Its owner books each offer that it plans. The state books the same when it
// opens the offer, or else has the next sync copy those slots again.
type Mirror struct {
	// ReadOnly says that no plan is made on it. A state follows one such beside one that plans.
	ReadOnly bool

	Agents  []AgentBooks
	Roles   []RoleBooks
	Members []MemberBooks
	Users   []UserBooks

	Now   time.Time
	Total resources.Scalars
	Mix   *Mix
	// Models is the sorted names under which quotas count GPUs a second time, and ModelTotal the GPUs of each.
	Models     []string
	ModelTotal resources.Scalars
	// HalfLife and Grace are the state's UsageHalfLife and TimeLimitGrace.
	HalfLife, Grace time.Duration
	// Offers counts the offers made so far, and OpenOffers those that were open at the last sync.
	Offers     uint64
	OpenOffers int
	// Loosened rises with each change that could let some member have more of an agent that has
	// not itself changed. Released rises when resources are freed, which does the same under a quota.
	Loosened, Released uint64

	// The rest is what the last sync changed. After a Reset that is everything,
	// and whatever was derived from the mirror before is void.
	Reset                                                     bool
	ChangedAgents, ChangedRoles, ChangedMembers, ChangedUsers []int
	ChangedTasks                                              []TaskBooks

	source *State
	rules  uint64
}

// AgentBooks is what a run knows of an agent.
type AgentBooks struct {
	Record *Agent
	// Open says that the agent takes new grants, and Closed why not. Nothing is free on one that is unreachable.
	Open   bool
	Closed Closure
	// InWindow and Unlisted hold whatever else closes it.
	InWindow, Unlisted bool
	Free               resources.Pool
	Offers             []*Offer
	Filters            Filters
	// Model is the one of [Mirror.Models] that its GPUs count under, or "".
	Model string
	// Tasks lists the placed tasks, and Yielding those of them that are preemptible or are being killed.
	Tasks, Yielding []TaskBooks
}

// RoleBooks is what a run knows of a role.
type RoleBooks struct {
	Record *RoleSettings
	Parent int
	// Held is the tasks and offers of the subtree, and OwnHeld those of the role's own members.
	Held, OwnHeld resources.Scalars
	// OwnDemand is what the tasks of its own members have or wait for.
	OwnDemand resources.Scalars
	// Consumed is the subtree's reservations and the unreserved resources that it holds.
	// Lent is the part of that in preemptible tasks.
	Consumed, Lent resources.Scalars
	Reserved       resources.Scalars
	// Stranded is what it has on unreachable agents, which counts against limits only.
	Stranded          resources.Scalars
	Grants, OwnGrants uint64
	HasReservations   bool
	// Past and OwnPast are the averages of what the same tasks have held, or nil.
	Past, OwnPast *resources.Average
	// Guess is how long the tasks of its own members are expected to run, or zero.
	Guess time.Duration
}

// MemberBooks is what a run knows of a member.
type MemberBooks struct {
	Record *Member
	Role   int
	// User is the slot of its user, if its framework has one.
	User int
	Held resources.Scalars
	// Consumed is what counts against limits per user. The owner of the mirror books offers here only under such a limit.
	Consumed resources.Scalars
	Grants   uint64
	// IdleSince is when Idle last changed.
	Idle      bool
	IdleSince time.Time
	Past      *resources.Average
	// Guess is how long its own tasks are expected to run, or zero.
	Guess time.Duration
	First First
}

// UserBooks is what a run knows of a user in one role. Name is empty in an empty slot.
type UserBooks struct {
	Name   string
	Role   int
	Held   resources.Scalars
	Grants uint64
	Past   *resources.Average
}

// TaskBooks is what a run knows of a task. Only Record is set once the task has ended.
type TaskBooks struct {
	Record *Task
	Member int
	Hold   *Hold
	// Before NoHoldUntil a waiting task may not hold, and no hold may count on the end of a placed one.
	NoHoldUntil time.Time
	// Guess is how long a placed task was expected to run, or zero.
	Guess time.Duration

	entry *task
}

// Sync brings a mirror up to date. That is quick for the one of its kind that was synced last, and copies everything for another.
// It writes only what no reader looks at, so a read lock is enough for it. It is for package allocation only.
func (s *State) Sync(m *Mirror) {
	c, f := &s.changes, planning
	if m.ReadOnly {
		f = asking
	}
	s.fill(m, f, m.source != s || c.mirrors[f] != m)
	c.mirrors[f], c.tasks[f] = m, nil
	for i := 0; f == planning && i < len(m.ChangedTasks); i++ {
		t := &m.ChangedTasks[i]
		t.entry.mirrored = t.Record.TakesTurn()
	}
}

func (s *State) fill(m *Mirror, f follower, all bool) {
	if all {
		*m = Mirror{source: s, ReadOnly: m.ReadOnly}
	}
	c := &s.changes
	m.Reset, m.Now, m.Total, m.Mix, m.Offers = all, s.now, s.total, s.shapes.mix.sizes, s.offerSeq
	m.OpenOffers, m.Loosened, m.Released, m.rules = s.offers, c.loosened, c.released, c.rules
	m.Models, m.ModelTotal = s.models.counted, s.models.total
	m.HalfLife, m.Grace = s.options.UsageHalfLife, s.options.TimeLimitGrace
	m.ChangedAgents = mirrorTable(&c.agents, f, all, &m.Agents, m.ChangedAgents, (*agent).copyBooks)
	m.ChangedRoles = mirrorTable(&c.roles, f, all, &m.Roles, m.ChangedRoles, (*role).copyBooks)
	m.ChangedMembers = mirrorTable(&c.members, f, all, &m.Members, m.ChangedMembers, (*member).copyBooks)
	m.ChangedUsers = mirrorTable(&c.users, f, all, &m.Users, m.ChangedUsers, (*user).copyBooks)
	if !all {
		m.ChangedTasks = make([]TaskBooks, 0, len(c.tasks[f]))
		for t := range c.tasks[f] {
			m.ChangedTasks = append(m.ChangedTasks, t.books())
		}
	} else if s.root.PendingTasks > 0 {
		s.tasks.from("", func(t *task) bool {
			if t.record.TakesTurn() {
				m.ChangedTasks = append(m.ChangedTasks, t.books())
			}
			return true
		})
	}
}

func (a *agent) copyBooks(b *AgentBooks) {
	b.Record, b.Closed, b.Free, b.Offers, b.Filters, b.Yielding = a.record, a.closure(), a.free, a.offers, a.filters, nil
	b.Open, b.Model, b.InWindow, b.Unlisted = b.Closed == 0, a.model, a.inWindow, a.unlisted
	b.Tasks = b.Tasks[:0]
	if a.record.Unreachable {
		b.Free = resources.Pool{}
		return
	}
	for _, t := range a.tasks {
		b.Tasks = append(b.Tasks, t.books())
		if t.record.yields() {
			b.Yielding = append(b.Yielding, t.books())
		}
	}
}

func (r *role) copyBooks(b *RoleBooks) {
	*b = RoleBooks{
		Record: r.settings, Held: r.Held(), OwnHeld: r.ownHeld, OwnDemand: r.ownPending.Minus(r.ownBlocked),
		Consumed: r.consumed().Plus(r.unreservedOffered), Lent: r.lent, Reserved: r.reserved, Stranded: r.stranded,
		Grants: r.grants, OwnGrants: r.ownGrants, HasReservations: r.reservations > 0, Guess: r.past.guess(),
	}
	for i := range r.ownByType {
		b.OwnDemand.Add(&r.ownByType[i])
	}
	b.OwnPast, b.Past = r.past.averages()
	if r.parent != nil {
		b.Parent = r.parent.slot
	}
}

func (m *member) copyBooks(b *MemberBooks) {
	*b = MemberBooks{Record: m.record, Role: m.role.slot, Held: m.Held(), Grants: m.grants, Guess: m.past.guess(), First: m.first}
	b.Idle, b.IdleSince = m.framework.idle, m.framework.idleSince
	b.Consumed = m.granted.Plus(m.onOffer)
	b.Past, _ = m.past.averages()
	if m.user != nil {
		b.User = m.user.slot
	}
}

func (u *user) copyBooks(b *UserBooks) {
	*b = UserBooks{Name: u.name, Role: u.role.slot, Held: u.held, Grants: u.grants}
	b.Past, _ = u.past.averages()
}

func (t *task) books() TaskBooks {
	b := TaskBooks{Record: t.record, Hold: t.hold, NoHoldUntil: t.noHoldUntil, Guess: t.guess, entry: t}
	if t.member != nil {
		b.Member = t.member.record.slot
	}
	return b
}
