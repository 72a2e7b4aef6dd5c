package policy

import "time"

const (
	// A framework that leaves an offer unanswered for idleAfter counts as idle, for up to idleLapse.
	idleAfter = time.Second
	idleLapse = time.Minute
)

// Conduct is what a framework has done about offers.
type Conduct int

// The kinds of conduct.
const (
	// Wanting is to launch, to revive, or to be made an offer while no judgement is pending.
	Wanting Conduct = iota
	// Declining is to answer an offer and launch nothing.
	Declining
	// Silent is to do neither until the last judgement is due for review.
	Silent
)

// Idle judges whether a framework seems to want nothing, so that waiting tasks go before it.
// The judgement is due for review after the given time, unless that is zero.
func Idle(conduct Conduct, hasOffers bool) (idle bool, review time.Duration) {
	switch {
	case conduct == Declining, conduct == Silent && hasOffers:
		return true, idleLapse
	case hasOffers:
		return false, idleAfter
	}
	return false, 0
}
