package store

import (
	"slices"
	"time"

	"github.com/allot/allot/internal/resources"
)

// Plan is what a run proposes, in order. It was made on a mirror while the
// state moved on, so each step is checked again before it takes effect.
type Plan struct {
	Steps []Step
	// Offers and Placed count what has taken effect.
	Offers, Placed int
	// Waits has how long each placed task had waited.
	Waits []time.Duration

	source *State
	mirror *Mirror
	rules  uint64
	next   int
	// number tells plans apart, once one is being applied.
	number uint64
	// uncleared has the slots of the agents on which an eviction has not come about. Later claims there may count on it.
	uncleared map[int]bool
}

// NewPlan returns an empty plan that rests on the mirror as it is now.
func (m *Mirror) NewPlan() *Plan {
	return &Plan{source: m.source, mirror: m, rules: m.rules, uncleared: map[int]bool{}}
}

// Step is an [*Offer], a [*Placement], a [*HoldChange] or a [*FirstChange].
type Step interface {
	// apply carries the step out if it still can be, and returns a measure of the work that took.
	apply(s *State, p *Plan) int
}

// Apply carries out the next steps of a plan, up to about the given number of
// grants, and reports whether the plan is done.
func (s *State) Apply(p *Plan, budget int) (done bool) {
	if p.source != s {
		return true
	}
	if s.changes.mirrors[planning] != p.mirror {
		// Offers are not marked as changes, since the mirror that planned them has them already.
		s.changes.mirrors[planning] = nil
	}
	if p.next == 0 {
		s.changes.plans++
		p.number = s.changes.plans
	}
	for ; p.next < len(p.Steps) && budget > 0; p.next++ {
		budget -= p.Steps[p.next].apply(s, p)
	}
	return p.next == len(p.Steps)
}

// current returns the agent of a record, or nil if it has changed since or takes no grants.
func (s *State) current(record *Agent) *agent {
	if a := s.changes.agents.entries[record.slot]; a != nil && a.record == record && a.closure() == 0 {
		return a
	}
	return nil
}

// eligible reports whether a member may still be granted what was planned for it.
func (s *State) eligible(record *Member) bool {
	m := s.changes.members.entries[record.slot]
	return m != nil && m.record == record
}

// allows reports whether a member may still have the unreserved amount that was planned for it, whatever has changed in quotas since.
func (p *Plan) allows(s *State, member int, amount func() resources.Scalars) bool {
	if p.rules == s.changes.rules {
		return true
	}
	for r := s.changes.members.entries[member].role; r != nil; r = r.parent {
		if r.changedAt > p.rules {
			return false
		}
	}
	return s.changes.tightened <= p.rules || !new(amount()).Overlaps(&s.root.childGuarantees)
}

// reject has the next sync undo what the mirror booked for a member, and asks for another run.
func (s *State) reject(record *Member) {
	s.changes.members.touch(record.slot)
	if r, ok := s.roles.Get(record.Role); ok && r.users[record.Framework.User] != nil {
		s.changes.users.touch(r.users[record.Framework.User].slot)
	}
	for name := record.Role; name != ""; name = resources.ParentOf(name) {
		if r, ok := s.roles.Get(name); ok {
			s.changes.roles.touch(r.slot)
		}
	}
	s.changes.roles.touch(RootSlot)
	s.changes.loosened++
	s.wake()
}

func (o *Offer) apply(s *State, p *Plan) int {
	a := s.current(o.Agent)
	cost := func() resources.Scalars { return o.Resources.Unreserved.Scalars.OnModel(a.model) }
	if a != nil && s.eligible(o.Member) && a.free.Has(&o.Grant) && p.allows(s, o.Member.slot, cost) {
		s.openOffer(o)
		s.changes.showOffer(o, s.changes.members.entries[o.Member.slot])
		p.Offers++
		if f := s.changes.members.entries[o.Member.slot].framework; f.offeredBy != p.number {
			f.offeredBy = p.number
			f.counters.Events[EventOffer]++
		}
	} else {
		s.changes.agents.touch(o.Agent.slot)
		s.reject(o.Member)
	}
	return 1
}

// Placement places one task, or all the tasks of a gang, after rescinding the offers in their way.
type Placement struct {
	Member  *Member
	Rescind []*Offer
	Tasks   []Assignment
}

// Assignment is where one task goes.
type Assignment struct {
	Task  *TaskBooks
	Agent *Agent
	Grant resources.Grant
}

func (b *TaskBooks) unchanged() bool { return b.entry.record == b.Record }

func (pl *Placement) apply(s *State, p *Plan) int {
	cost := func() (sum resources.Scalars) {
		for _, as := range pl.Tasks {
			sum = sum.Plus(as.Grant.Resources.Unreserved.Scalars.OnModel(s.current(as.Agent).model))
		}
		return sum
	}
	if pl.possible(s) && p.allows(s, pl.Member.slot, cost) {
		s.rescindAll(pl.Rescind)
		if len(pl.Rescind) > 0 {
			s.wakeSoon()
		}
		peers := s.peersOf(pl.Tasks)
		for i := range pl.Tasks {
			s.place(&pl.Tasks[i], peers)
			p.Waits = append(p.Waits, s.now.Sub(pl.Tasks[i].Task.Record.SubmittedAt))
		}
		if first := pl.Tasks[0].Task; first.Record.Gang != 0 {
			first.entry.framework.counters.GangLaunches++
		}
		p.Placed += len(pl.Tasks)
		return len(pl.Tasks)
	}
	for _, o := range pl.Rescind {
		// Later steps may count on the quota that it was to give back.
		if r, exists := s.roles.Get(o.Member.Role); exists {
			s.changes.bearOn(r)
		}
		s.changes.tighten()
		s.changes.agents.touch(o.Agent.slot)
		s.reject(o.Member)
	}
	for _, as := range pl.Tasks {
		s.changes.agents.touch(as.Agent.slot)
		s.changes.touchTask(as.Task.entry)
	}
	s.reject(pl.Member)
	return len(pl.Tasks)
}

func (pl *Placement) possible(s *State) bool {
	if !s.eligible(pl.Member) || slices.ContainsFunc(pl.Rescind, isClosed) {
		return false
	}
	if as := &pl.Tasks[0]; len(pl.Tasks) == 1 && len(pl.Rescind) == 0 {
		a := s.current(as.Agent)
		return a != nil && as.Task.unchanged() && a.free.Has(&as.Grant)
	}
	trial := map[int]*resources.Pool{}
	pool := func(slot int) *resources.Pool {
		if trial[slot] == nil {
			trial[slot] = new(s.changes.agents.entries[slot].free)
		}
		return trial[slot]
	}
	for _, o := range pl.Rescind {
		pool(o.Agent.slot).Return(&o.Grant)
	}
	for _, as := range pl.Tasks {
		if s.current(as.Agent) == nil || !as.Task.unchanged() || !pool(as.Agent.slot).Has(&as.Grant) {
			return false
		}
		pool(as.Agent.slot).Take(&as.Grant)
	}
	return true
}

func (s *State) place(as *Assignment, peers *Peers) {
	t := as.Task.entry
	s.countTask(t, remove)
	s.dequeue(t)
	next := *t.record
	next.place(as.Agent, as.Grant, s.stamp())
	next.Peers = peers
	t.record = &next
	s.occupy(t, s.changes.agents.entries[as.Agent.slot])
	s.countTask(t, add)
	t.member.countGrant()
	t.framework.counters.Launches++
	s.publish(t)
}

// HoldChange sets or releases the holds of one task or gang, and evicts the tasks that a claim needs gone.
type HoldChange struct {
	// Tasks has the new Hold and NoHoldUntil of each task.
	Tasks []TaskBooks
	// Late has the new NoHoldUntil of placed tasks that a hold has waited for in vain.
	Late  []TaskBooks
	Evict []*TaskBooks
	Grace time.Duration
}

func (h *HoldChange) apply(s *State, p *Plan) int {
	stale := func(b TaskBooks) bool {
		return !b.unchanged() || b.Hold != nil && b.Hold.Agent != nil && (s.current(b.Hold.Agent) == nil || b.Hold.Claim && p.uncleared[b.Hold.Agent.slot])
	}
	// A victim that has ended meanwhile may have made room, so that fewer need to go.
	ended := func(b *TaskBooks) bool { return !b.entry.record.HoldsResources() }
	possible := !slices.ContainsFunc(h.Tasks, stale) && !slices.ContainsFunc(h.Evict, ended) &&
		(len(h.Evict) == 0 || p.allows(s, h.Tasks[0].Member, func() resources.Scalars { return resources.Scalars{} }))
	for _, b := range h.Tasks {
		s.changes.touchTask(b.entry)
		if possible {
			b.entry.noHoldUntil = b.NoHoldUntil
			s.setHold(b.entry, b.Hold)
		}
	}
	for _, victim := range h.Evict {
		// The mirror has counted it as evicted.
		if a := victim.entry.agent; a != nil {
			s.changes.agents.touch(a.record.slot)
			p.uncleared[a.record.slot] = p.uncleared[a.record.slot] || !possible
		}
	}
	for _, b := range h.Late {
		if a := b.entry.agent; a != nil {
			b.entry.noHoldUntil = b.NoHoldUntil
			s.changes.agents.touch(a.record.slot)
		}
	}
	if !possible {
		s.wake()
		return len(h.Tasks)
	}
	for _, victim := range s.withStrandedMates(h.Evict) {
		if victim.record.State != TaskKilling {
			s.counters.Evictions++
		}
		s.kill(victim, ReasonPreempted, h.Grace)
	}
	return len(h.Tasks) + len(h.Evict)
}

// withStrandedMates adds the members of the victims' gangs that are on unreachable agents, which a run does not see.
func (s *State) withStrandedMates(victims []*TaskBooks) (all []*task) {
	seen := map[uint64]bool{}
	for _, victim := range victims {
		all = append(all, victim.entry)
		if gang := victim.Record.Gang; gang != 0 && !seen[gang] {
			seen[gang] = true
			for mate := range s.withMates(victim.entry) {
				if mate.state() == TaskUnreachable {
					all = append(all, mate)
				}
			}
		}
	}
	return all
}

// FirstChange notes that another task or gang leads a member's queue.
type FirstChange struct {
	Member *Member
	First  First
}

func (c *FirstChange) apply(s *State, _ *Plan) int {
	if s.eligible(c.Member) {
		s.changes.members.entries[c.Member.slot].first = c.First
	}
	s.changes.members.touch(c.Member.slot)
	return 1
}
