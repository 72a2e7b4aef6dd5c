package store

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allot/allot/internal/policy"
	"github.com/allot/allot/internal/resources"
)

// DefaultRefusal is how long declined resources are kept from a framework that does not say.
const DefaultRefusal = 5 * time.Second

// Offer is free resources of one agent, proposed to one member. A plan fills in
// the exported fields, and the state the rest when it opens the offer.
type Offer struct {
	Agent  *Agent
	Member *Member
	resources.Grant

	epoch, seq uint64
	expiresAt  time.Time
	// closed is the one field that changes, so only the state may read it.
	closed bool
	// alone backs the list that has just this offer.
	alone [1]*Offer
}

// After returns a new list that has o after the given offers. It is for package allocation only.
// Most agents have one offer at a time, and a run that makes many would spend much of its time on lists of one.
func (o *Offer) After(offers []*Offer) []*Offer {
	if len(offers) > 0 {
		return append(slices.Clip(offers), o)
	}
	if o.alone[0] == nil {
		o.alone[0] = o
	}
	return o.alone[:]
}

// ID returns the offer's id. Ids sort by age, and none is ever reused.
func (o *Offer) ID() string { return fmt.Sprintf("o-%011x-%011x", o.epoch, o.seq) }

// ExpiresAt returns when the offer runs out, or the zero time if it never does.
func (o *Offer) ExpiresAt() time.Time { return o.expiresAt }

func parseOfferID(id string) (epoch, seq uint64, ok bool) {
	first, second, _ := strings.Cut(strings.TrimPrefix(id, "o-"), "-")
	epoch, _ = strconv.ParseUint(first, 16, 64)
	seq, _ = strconv.ParseUint(second, 16, 64)
	return epoch, seq, id == (&Offer{epoch: epoch, seq: seq}).ID()
}

// offerList is a framework's offers, oldest first. Closed ones are swept out in
// bulk, which keeps both opening and closing cheap for a list of any length.
type offerList struct {
	all  []*Offer
	open int
}

func (l *offerList) search(seq uint64) (int, bool) {
	return slices.BinarySearchFunc(l.all, seq, func(o *Offer, seq uint64) int { return cmp.Compare(o.seq, seq) })
}

// isClosed is true too of an offer that was planned but never opened.
func isClosed(o *Offer) bool { return o.closed || o.seq == 0 }

// after returns a copy of the open offers that are newer than seq.
func (l *offerList) after(seq uint64) []*Offer {
	i, _ := l.search(seq + 1)
	return slices.DeleteFunc(slices.Clone(l.all[i:]), isClosed)
}

// oldest returns the oldest open offer, or nil.
func (l *offerList) oldest() *Offer {
	for ; len(l.all) > 0; l.all[0], l.all = nil, l.all[1:] {
		if !l.all[0].closed {
			return l.all[0]
		}
	}
	return nil
}

func (l *offerList) close(o *Offer) {
	o.closed = true
	l.open--
	if l.open <= len(l.all)/2 {
		l.all = slices.DeleteFunc(l.all, isClosed)
	}
}

// findOffer returns the framework's open offer with the given id, or nil.
func (s *State) findOffer(f *framework, id string) *Offer {
	epoch, seq, ok := parseOfferID(id)
	if i, found := f.offers.search(seq); ok && found && epoch == s.epoch && !f.offers.all[i].closed {
		return f.offers.all[i]
	}
	return nil
}

// Offers returns a framework's open offers, oldest first. With after, the id of
// an offer that may be gone by now, it returns only newer ones.
func (s *State) Offers(frameworkID, after string) ([]*Offer, error) {
	f, err := s.framework(frameworkID)
	if err != nil {
		return nil, err
	}
	epoch, seq, ok := parseOfferID(after)
	if !ok && after != "" {
		return nil, invalid("after", fmt.Sprintf("%.40q is not the id of an offer", after))
	}
	if epoch != s.epoch {
		seq = 0
	}
	return f.offers.after(seq), nil
}

// openOffers returns every open offer, agent by agent.
func (s *State) openOffers() []*Offer {
	var offers []*Offer
	for _, a := range s.changes.agents.entries {
		if a != nil {
			offers = append(offers, a.offers...)
		}
	}
	return offers
}

// parties returns the agent and the member of an open offer.
func (s *State) parties(o *Offer) (*agent, *member) {
	return s.changes.agents.entries[o.Agent.slot], s.changes.members.entries[o.Member.slot]
}

// openOffer books an offer. The mirror that planned it has done the same, so nothing is marked as changed.
func (s *State) openOffer(o *Offer) {
	a, m := s.parties(o)
	f := m.framework
	s.offerSeq++
	s.offers++
	o.epoch, o.seq = s.epoch, s.offerSeq
	a.free.Take(&o.Grant)
	a.offers = o.After(a.offers)
	m.countOffer(&o.Resources, a.model, add)
	m.countGrant()
	f.offers.all = append(f.offers.all, o)
	f.offers.open++
	if s.options.OfferTimeout > 0 {
		o.expiresAt = s.now.Add(s.options.OfferTimeout)
		if !f.offerTimer.isArmed() {
			s.expireOffers(f)
		}
	}
	if !f.idleTimer.isArmed() {
		s.judge(f, policy.Wanting)
	}
	f.counters.OffersSent++
	s.emit(f, Event{Kind: EventOffer, Offer: o})
}

// closeOffer frees an offer's resources.
func (s *State) closeOffer(o *Offer) {
	a, m := s.parties(o)
	a.free.Return(&o.Grant)
	a.offers = slices.DeleteFunc(slices.Clone(a.offers), func(other *Offer) bool { return other == o })
	m.countOffer(&o.Resources, a.model, remove)
	m.framework.offers.close(o)
	if m.framework.offers.open == 0 {
		s.disarm(&m.framework.offerTimer)
	}
	s.changes.agents.touch(o.Agent.slot)
	s.offers--
	s.changes.released++
	s.touch(m)
}

// rescind closes an offer and tells its framework.
func (s *State) rescind(o *Offer) {
	_, m := s.parties(o)
	s.closeOffer(o)
	s.emit(m.framework, Event{Kind: EventRescind, Offer: o})
}

func (s *State) rescindAll(offers []*Offer) {
	for _, o := range offers {
		s.rescind(o)
	}
}

// rescindFor rescinds an offer as though it had been declined, so that someone else gets the next turn.
func (s *State) rescindFor(o *Offer, refusal time.Duration) {
	s.rescind(o)
	s.addFilter(o, o.Resources, refusal)
}

// expireOffers rescinds the offers that have run out, and waits for the next. One
// timer serves a whole framework, since its offers run out in the order they were made.
func (s *State) expireOffers(f *framework) {
	for o := f.offers.oldest(); o != nil; o = f.offers.oldest() {
		if o.expiresAt.After(s.now) {
			s.arm(&f.offerTimer, o.expiresAt, func() { s.expireOffers(f) })
			return
		}
		s.rescindFor(o, DefaultRefusal)
	}
}

// Decline closes those of the offers that are still open, and keeps their resources
// from the framework for the time of refusal. It returns how many there were.
func (s *State) Decline(frameworkID string, offerIDs []string, refusal time.Duration) (int, error) {
	f, err := s.framework(frameworkID)
	if err != nil {
		return 0, err
	}
	declined := 0
	for _, id := range offerIDs {
		if o := s.findOffer(f, id); o != nil {
			s.closeOffer(o)
			s.addFilter(o, o.Resources, refusal)
			declined++
		}
	}
	if declined > 0 {
		s.judge(f, policy.Declining)
	}
	f.counters.OffersDeclined += declined
	s.countCall(f, CallDecline)
	return declined, nil
}
