package quota

import (
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Member is what quota knows of a member: its role, and the limits on its user.
type Member struct {
	*Role
	// perUser has a bound for each rule limits_per_user at or above its role, the nearest first.
	perUser []Bound
}

// account is what one user has under one role's limits_per_user. Reserved resources count too.
type account struct {
	members []int
	used    resources.Scalars
}

// Member returns the member in a slot. It is good until the next rebuild.
func (l *Ledger) Member(slot int) Member {
	return Member{&l.roles[l.mirror.Members[slot].Role], l.perUser[slot]}
}

// openAccounts gives each user an account under each rule that binds it. A framework without a user has its own.
func (l *Ledger) openAccounts() {
	type key struct {
		role *Role
		who  string
	}
	accounts := map[key]*account{}
	l.perUser = map[int][]Bound{}
	for slot := range l.mirror.Members {
		books := &l.mirror.Members[slot]
		for r := &l.roles[books.Role]; r != nil && books.Record != nil; r = r.parent {
			if r.Record.Rules.LimitsPerUser.IsZero() {
				continue
			}
			k := key{r, books.Record.Framework.Who()}
			if accounts[k] == nil {
				accounts[k] = &account{}
			}
			a := accounts[k]
			a.members = append(a.members, slot)
			a.used.Add(&books.Consumed)
			l.perUser[slot], l.inUse = append(l.perUser[slot], Bound{r, a}), true
		}
	}
}

func (a *account) recount(m *store.Mirror) {
	a.used = resources.Scalars{}
	for _, slot := range a.members {
		a.used.Add(&m.Members[slot].Consumed)
	}
}

// Charge adds resources on an agent of a model to what a member's roles and user consume, or takes them off.
func (l *Ledger) Charge(member int, amount *resources.Resources, model string, preemptible bool, sign resources.Sign) {
	m, unreserved := l.Member(member), &amount.Unreserved.Scalars
	if model != "" {
		unreserved = new(unreserved.OnModel(model))
	}
	for r := m.Role; r != nil; r = r.parent {
		sign.Apply(&r.Consumed, unreserved)
		if preemptible {
			sign.Apply(&r.Lent, unreserved)
		}
	}
	if m.UnderQuota {
		l.updateDebts(m.Role)
	}
	if m.perUser == nil {
		return
	}
	all := amount.Scalars().OnModel(model)
	sign.Apply(&l.mirror.Members[member].Consumed, &all)
	for _, b := range m.perUser {
		sign.Apply(&b.user.used, &all)
	}
}
