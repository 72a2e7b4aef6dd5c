package allocation

import (
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// A grant is taken from the free resources, or given back.
const (
	take = resources.Enter
	give = resources.Leave
)

// booking is a grant that a run makes, or thinks of taking back.
type booking struct {
	agent       *fit.Agent
	member      int
	grant       *resources.Grant
	preemptible bool

	// One of these two is set on a grant that can be taken back.
	offer *store.Offer
	task  *store.TaskBooks
	// gang lists the bookings that go together with this one, itself included.
	gang      []*booking
	givenBack bool
	rank      victimRank
}

func offerBooking(a *fit.Agent, o *store.Offer) *booking {
	return &booking{agent: a, member: o.Member.Slot(), grant: &o.Grant, offer: o}
}

func taskBooking(a *fit.Agent, t *store.TaskBooks) booking {
	return booking{agent: a, member: t.Member, grant: &t.Record.Grant, preemptible: t.Record.Preemptible, task: t, rank: rankOf(t.Record)}
}

// book enters a grant in the mirror and in every part, or takes it out.
func (c *cluster) book(b *booking, sign resources.Sign) {
	b.givenBack = sign == give
	if b.givenBack {
		b.agent.Free.Return(b.grant)
	} else {
		b.agent.Free.Take(b.grant)
	}
	c.shares.Charge(b.member, new(b.grant.Resources.Scalars()), sign)
	c.quota.Book(b.agent.Slot, b.member, b.grant, b.preemptible, sign)
	c.agentChanged(b.agent)
}

type journalEntry struct {
	booking *booking
	sign    resources.Sign
}

// mark is a point in the journal. What is booked on trial after it is then kept or undone as one.
type mark int

func (c *cluster) mark() mark { return mark(len(c.journal)) }

// try books a grant on trial.
func (c *cluster) try(b *booking, sign resources.Sign) {
	c.book(b, sign)
	c.journal = append(c.journal, journalEntry{b, sign})
}

func (c *cluster) keep(since mark) { c.journal = c.journal[:since] }

func (c *cluster) undo(since mark) {
	for i := c.mark() - 1; i >= since; i-- {
		c.book(c.journal[i].booking, -c.journal[i].sign)
	}
	c.journal = c.journal[:since]
}
