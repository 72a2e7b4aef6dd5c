package allocation

import (
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/store"
)

// offerMemo is what making offers keeps about each agent, by slot.
type offerMemo struct {
	// spent says that an agent had nothing to offer. Runs pass it over until it changes
	// or something loosens, since grants elsewhere only shrink what it could offer.
	spent []bool
	// touched says that an agent has changed in this run, and made counts this run's offers of it.
	touched []bool
	made    []int32
	// loosened says that something has loosened in this run.
	loosened bool
	// linedUp says that the order of takers is good. Members at their quota drop out of it, so loosening has it filled again.
	linedUp bool
	// allowance is scratch space.
	allowance quota.Allowance
}

func (m *offerMemo) grow(agents int) {
	added := agents - len(m.spent)
	m.spent = append(m.spent, make([]bool, added)...)
	m.touched = append(m.touched, make([]bool, added)...)
	m.made = append(m.made, make([]int32, added)...)
}

func (m *offerMemo) startRun() {
	clear(m.touched)
	m.loosened = false
}

func (m *offerMemo) changed(a *fit.Agent) { m.spent[a.Slot], m.touched[a.Slot] = false, true }

// loosen is called when an agent that has not changed may have something to offer again.
func (m *offerMemo) loosen() {
	// Agents become spent only at the end of a run in which nothing loosened.
	if !m.loosened {
		clear(m.spent)
	}
	m.loosened, m.linedUp = true, false
}

// earlier returns the open offers of an agent that earlier runs made.
func (m *offerMemo) earlier(a *fit.Agent) []*store.Offer {
	return a.Offers[:len(a.Offers)-int(m.made[a.Slot])]
}
