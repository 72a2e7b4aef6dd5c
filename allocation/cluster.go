package allocation

import (
	"cmp"
	"slices"

	"github.com/allot/allot/allocation/internal/ends"
	"github.com/allot/allot/allocation/internal/fair"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/holds"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/store"
)

// cluster is the planner's view: a mirror of the books, and the parts that are derived
// from it. It lasts from run to run, and its one job is to keep those parts in step.
type cluster struct {
	mirror     *store.Mirror
	options    *Options
	exhaustive bool

	members members
	shares  fair.Tree
	quota   quota.Ledger
	index   *fit.Index
	waiting *queue.Backlog
	ends    *ends.Timeline
	holds   *holds.Table
	offered offerMemo

	// The orders belong to a run, and are here only so that their memory is reused.
	submitters                      *fair.Line
	takers, offerHolders, borrowers *fair.Order
	// journal has the bookings that are on trial.
	journal []journalEntry
	// loosened and released are the mirror's counts as of the last sync.
	loosened, released uint64
}

func newCluster(m *store.Mirror, options *Options, exhaustive bool) *cluster {
	c := &cluster{mirror: m, options: options, exhaustive: exhaustive}
	c.shares.Exhaustive = exhaustive
	c.takers, c.submitters = c.shares.NewOrder(), c.shares.NewLine()
	c.offerHolders, c.borrowers = c.shares.NewOrder(), c.shares.NewOrder()
	c.index = fit.NewIndex(m, fit.Options{
		Among:      func(a *fit.Agent) bool { return c.holds.Open(a) },
		Spread:     options.Placement == Spread,
		Exhaustive: exhaustive,
	})
	c.waiting = queue.NewBacklog(func(slot int) *fit.Terms { return &c.member(slot).terms })
	c.ends = ends.NewTimeline(m, !options.KeepPerFreeGPU.IsZero())
	c.holds = holds.NewTable(holds.Parts{
		Mirror: m, Index: c.index, Ends: c.ends, Shares: &c.shares, Quota: &c.quota, Waiting: c.waiting,
		OverdueAfter: options.OverdueAfter, Changed: c.holdChanged,
	})
	return c
}

func (c *cluster) member(slot int) *member { return &c.members.bySlot[slot] }

// sync takes in what the last sync of the mirror changed.
func (c *cluster) sync() {
	m := c.mirror
	rebuilt := c.exhaustive || c.members.outdated(m)
	if rebuilt {
		c.members.rebuild(m, c.options)
		c.shares.Rebuild(m)
		c.quota.Rebuild(m, c.members.takerRoles)
	} else {
		c.quota.Sync()
	}
	c.shares.Sync(c.options.Shareable(m.Total))
	c.syncAgents()
	c.syncTasks(rebuilt)
	if m.Loosened != c.loosened || c.quota.InUse() && m.Released != c.released || c.holds.HoldsQuota() {
		c.offered.loosen()
	}
	c.loosened, c.released = m.Loosened, m.Released
}

func (c *cluster) syncAgents() {
	c.index.Sync()
	c.quota.SyncAgents()
	c.ends.Sync()
	c.holds.SyncAgents()
	c.offered.grow(len(c.mirror.Agents))
	for _, slot := range c.mirror.ChangedAgents {
		c.agentChanged(c.index.Agents()[slot])
	}
}

func (c *cluster) syncTasks(termsChanged bool) {
	pending := c.mirror.ChangedTasks[:0]
	for _, books := range c.mirror.ChangedTasks {
		// Removals go first, so that the queue of a member that has gone is empty before its slot is used again.
		if t := c.waiting.Task(books.Record.Seq); t != nil && t.Record != books.Record {
			c.removeTask(t)
		}
		if books.Record.TakesTurn() {
			pending = append(pending, books)
		}
	}
	c.mirror.ChangedTasks = nil
	if termsChanged && c.waiting.TermsChanged() {
		c.holds.TermsChanged()
	}
	slices.SortFunc(pending, func(a, b store.TaskBooks) int { return cmp.Compare(a.Record.Seq, b.Record.Seq) })
	c.waiting.Add(pending)
	for _, books := range pending {
		t := c.waiting.Task(books.Record.Seq)
		t.NoHoldUntil = books.NoHoldUntil
		c.holds.Set(t, books.Hold)
	}
}

func (c *cluster) removeTask(t *queue.Task) {
	c.holds.Forget(t)
	c.waiting.Remove(t)
}

// agentChanged tells every part of a change in what is free on an agent.
func (c *cluster) agentChanged(a *fit.Agent) {
	c.index.Changed(a)
	c.quota.AgentChanged(a.Slot, c.holds.AgentChanged(a))
	c.offered.changed(a)
}

func (c *cluster) holdChanged(a *fit.Agent) {
	c.agentChanged(a)
	// What is withheld or claimed bears on everyone's headroom.
	if c.quota.InUse() {
		c.offered.loosen()
	}
}

// roleOf returns the role of the member in a slot.
func (c *cluster) roleOf(member int) *quota.Role { return c.quota.Role(c.mirror.Members[member].Role) }

// isEntitled reports whether a unit is served from a guarantee.
func (c *cluster) isEntitled(u *queue.Unit) bool {
	return c.quota.Entitled(c.roleOf(u.Member()), u.Kind, &u.Ask)
}
