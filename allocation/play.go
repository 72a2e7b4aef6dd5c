package allocation

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/allot/allot/allocation/internal/ends"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/store"
)

// play runs the planner through the future of a copy of the books, in which nothing arrives, nobody
// accepts an offer, and each task ends when it is expected to. The books end those that have limits.
type play struct {
	state    *store.State
	planner  *Planner
	result   *Queue
	schedule schedule
	// waiting has the tasks that have not started yet, and running those that have and are listed in ending, by Seq.
	waiting map[uint64]store.TaskStatus
	running map[uint64]end
	ending  *btree.BTreeG[end]
	// basis is that of the next start. It is empty once a task of which nothing is known has had to end.
	basis Basis
	// guessedOn has the agents on which a task has ended on a guess.
	guessedOn map[string]bool
	// idleSteps counts the waits on an empty cluster since the last start.
	idleSteps int
}

// maxIdleSteps bounds the waiting for holds to time out, since a unit that can never start holds again and again.
const maxIdleSteps = 8

// end is when a task is expected to end.
type end struct {
	at    time.Time
	basis ends.Basis
	task  *store.Task
}

func (a end) before(b end) bool {
	return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.task.Seq, b.task.Seq)) < 0
}

// playForward uses up a state that was built from a snapshot. It stops early when told to.
func playForward(s *store.State, options Options, stop func() bool) *Queue {
	p := &play{
		state: s, planner: NewPlanner(options), result: &Queue{AsOf: s.Now().UTC(), positions: map[uint64]int{}},
		waiting: map[uint64]store.TaskStatus{}, running: map[uint64]end{}, basis: BasisLimits, guessedOn: map[string]bool{},
		ending: btree.NewBTreeGOptions(end.before, btree.Options{NoLocks: true}),
	}
	p.planner.enough, p.planner.withoutOffers = func(int) bool { return stop() }, true
	p.result.Stays = map[string][]*Stay{}
	p.schedule = schedule{p.result.Stays, map[uint64]*Stay{}}
	// Without a framework in the filter this cannot fail.
	live, _, _ := s.Tasks(store.TaskFilter{Active: true}, store.Page{})
	for _, t := range live {
		if t.HoldsResources() {
			p.schedule.begin(t.Task, Stay{Task: t.Task, StartAt: t.PlacedAt})
		} else {
			p.waiting[t.Seq] = t
		}
	}
	s.Listen(p.follow)
	for more := true; more && len(p.waiting) > 0 && !stop(); {
		more = p.step()
	}
	if len(p.waiting) > 0 && stop() {
		p.result.KnownUntil = s.Now().UTC()
	}
	// This notes the ends of the tasks that no step has seen.
	p.sync()
	p.listTheRest()
	return p.result
}

// step makes a run and goes on to whatever happens next. It reports whether anything does.
func (p *play) step() bool {
	p.sync()
	due := earliest(earliest(ends.Unknown, p.planner.Run(p.state).Again), p.state.NextDue())
	c := p.sync()
	switch next, running := p.ending.Min(); {
	case p.state.Wakeups().Count > 0:
	case running && ends.Known(next.at):
		p.advance(earliest(next.at, due))
	case ends.Known(due) && c.mayReopen():
		p.advance(due)
	case !running && ends.Known(due) && len(c.holds.All()) > 0 && p.idleSteps < maxIdleSteps:
		p.idleSteps++
		p.advance(due)
	case running:
		// What follows the end of a task of which nothing is known has an order, but no times.
		p.basis = ""
		p.finish(next.task)
	default:
		return false
	}
	return true
}

// mayReopen reports whether room could come free with no task ending: from an offer, or at the end of a maintenance window.
func (c *cluster) mayReopen() bool {
	// The offers of a framework that stays silent can soon be rescinded.
	awaited := func(o *store.Offer) bool { return !c.mirror.Members[o.Member.Slot()].Idle }
	return slices.ContainsFunc(c.index.Agents(), func(a *fit.Agent) bool {
		return a.Record != nil && a.Record.Maintenance != nil && a.Record.Maintenance.Duration > 0 || slices.ContainsFunc(a.Offers, awaited)
	})
}

// sync brings the planner's view up to date, and lists the ends of the tasks that it has not seen with a guess or a limit.
func (p *play) sync() *cluster {
	m := p.planner.begin()
	p.state.Sync(m)
	c := p.planner.view()
	p.planner.end()
	for _, slot := range m.ChangedAgents {
		for i := range m.Agents[slot].Tasks {
			t := &m.Agents[slot].Tasks[i]
			if old, listed := p.running[t.Record.Seq]; !listed || old.basis == ends.None || t.Record.State == store.TaskKilling {
				r := ends.Of(m, t)
				p.schedule.expect(&r, p.basis)
				p.unlist(t.Record)
				p.running[t.Record.Seq] = end{r.At, r.Basis, t.Record}
				p.ending.Set(p.running[t.Record.Seq])
			}
		}
	}
	return c
}

func (p *play) unlist(t *store.Task) {
	if old, listed := p.running[t.Seq]; listed {
		p.ending.Delete(old)
		delete(p.running, t.Seq)
	}
}

// follow notes the tasks that start and end.
func (p *play) follow(e store.Event) {
	if e.Kind != store.EventUpdate {
		return
	}
	p.schedule.follow(e.Task.Task, p.state.Now().UTC(), p.basis)
	if !e.Task.HoldsResources() {
		p.unlist(e.Task.Task)
	}
	t, waiting := p.waiting[e.Task.Seq]
	if !waiting || !e.Task.HoldsResources() {
		return
	}
	// All that start later might have had to wait for this one.
	if p.guessedOn[e.Task.AgentID] {
		p.restOnGuesses()
	}
	estimate := Estimate{Basis: p.basis}
	if p.basis != "" {
		estimate.StartAt = e.Task.PlacedAt
	}
	p.result.add(t, estimate)
	p.schedule.begin(e.Task.Task, Stay{Task: t.Task, Held: t.HoldAgentID == e.Task.AgentID, StartAt: estimate.StartAt, StartBasis: estimate.Basis})
	if t.HoldAgentID != e.Task.AgentID {
		p.noteHold(t)
	}
	delete(p.waiting, t.Seq)
	p.idleSteps = 0
}

// noteHold shows the hold of a task that is not expected to start where it holds.
func (p *play) noteHold(t store.TaskStatus) {
	if t.HoldAgentID != "" {
		p.schedule.add(t.HoldAgentID, &Stay{Task: t.Task, Held: true})
	}
}

func (p *play) restOnGuesses() {
	if p.basis == BasisLimits {
		p.basis = BasisGuesses
	}
}

// advance moves the clock, and ends the tasks whose guesses have run out.
func (p *play) advance(to time.Time) {
	p.state.Advance(p.state.Now().Add(to.Sub(p.state.Now().UTC())))
	for e, ok := p.ending.Min(); ok && !e.at.After(to); e, ok = p.ending.Min() {
		if e.basis != ends.Limit {
			p.guessedOn[e.task.AgentID] = true
			// Quota that it frees is of use on any agent.
			if p.planner.cluster.quota.InUse() {
				p.restOnGuesses()
			}
		}
		p.finish(e.task)
	}
}

func (p *play) finish(t *store.Task) {
	p.unlist(t)
	p.state.SupposeEnd(t)
}

// listTheRest adds the tasks that never started: the first of each member, then the second, and so on.
func (p *play) listTheRest() {
	type ranked struct {
		store.TaskStatus
		place int
	}
	var rest []ranked
	for _, t := range p.waiting {
		rest = append(rest, ranked{TaskStatus: t})
	}
	slices.SortFunc(rest, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Seq, b.Seq)) })
	type member struct{ framework, role string }
	units := map[member]int{}
	for i, t := range rest {
		m := member{t.FrameworkID, t.Role}
		if i == 0 || t.Gang == 0 || t.Gang != rest[i-1].Gang {
			units[m]++
		}
		rest[i].place = units[m]
	}
	slices.SortStableFunc(rest, func(a, b ranked) int { return cmp.Compare(a.place, b.place) })
	for _, t := range rest {
		p.result.add(t.TaskStatus, Estimate{})
		p.noteHold(t.TaskStatus)
	}
}
