package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Window is a time in which an agent takes no new grants.
type Window struct {
	Start time.Time `json:"start"`
	// Duration is zero for a window that lasts until it is deleted.
	Duration time.Duration `json:"duration_ns,omitzero"`
}

// InverseOffer asks a framework to move its tasks off an agent before its window. Nothing forces it to.
type InverseOffer struct {
	ID    string
	Agent *Agent
}

// notice is what one framework with tasks on an agent has been asked about its window.
type notice struct {
	framework *framework
	agent     *agent
	tasks     int
	// open is nil from an answer until the framework is asked again.
	open     *InverseOffer
	accepted *bool
	timer    timer
}

// SetMaintenance gives an agent a window in place of any other, or with nil takes it away. It never ends a task.
func (s *State) SetMaintenance(id string, window *Window) (AgentStatus, error) {
	return s.SetMaintenanceFor(id, window, nil)
}

// SetMaintenanceFor is [State.SetMaintenance] that also sets the agent's reason, unless that is nil.
func (s *State) SetMaintenanceFor(id string, window *Window, reason *string) (AgentStatus, error) {
	a, err := s.agent(id)
	if err != nil {
		return AgentStatus{}, err
	}
	next, err := a.withWindow(window, reason)
	switch old := a.window(); {
	case err != nil:
		return AgentStatus{}, err
	case window == nil && old == nil:
		return AgentStatus{}, notFound("maintenance window for the agent", id)
	case window != nil && window.Duration > 0 && !window.Start.Add(window.Duration).After(s.now):
		return AgentStatus{}, invalid("start", fmt.Sprintf("the window is over already: it ended at %s", window.Start.Add(window.Duration).UTC().Format(time.RFC3339)))
	case window == nil || old == nil || !window.Start.Equal(old.Start) || window.Duration != old.Duration:
		s.replaceWindow(a, next)
	case next.Reason != a.record.Reason:
		// The window is the same, so the frameworks' answers to it stand.
		return s.UpdateAgent(id, AgentPatch{Reason: &next.Reason})
	}
	return a.status(), nil
}

func (a *agent) window() *Window {
	return a.record.Maintenance
}

func (a *agent) withWindow(window *Window, reason *string) (Agent, error) {
	next := *a.record
	next.Maintenance = window
	err := next.explain(a.record, reason)
	return next, err
}

func (s *State) replaceWindow(a *agent, next Agent) {
	// Offers show the window, so the open ones are out of date.
	s.rescindAll(a.offers)
	s.releaseHolds(a)
	for _, t := range a.tasks {
		s.countNotice(t, remove)
	}
	s.replaceAgent(a, next)
	s.followWindow(a)
	for _, t := range a.tasks {
		s.countNotice(t, add)
	}
}

// followWindow closes an agent when its window starts, and takes the window away when it ends.
func (s *State) followWindow(a *agent) {
	w := a.window()
	s.disarm(&a.windowTimer)
	a.inWindow = w != nil && !s.stamp().Before(w.Start)
	switch {
	case w == nil:
	case !a.inWindow:
		s.arm(&a.windowTimer, s.fromStamp(w.Start), func() {
			s.rescindAll(a.offers)
			s.releaseHolds(a)
			s.changes.agents.touch(a.record.slot)
			s.changes.loosened++
			s.followWindow(a)
		})
	case w.Duration > 0:
		s.arm(&a.windowTimer, s.fromStamp(w.Start.Add(w.Duration)), func() {
			next, _ := a.withWindow(nil, nil)
			s.replaceWindow(a, next)
		})
	}
}

// countNotice counts a task that starts or ends on an agent with a maintenance window. A framework's
// first task there gets it an inverse offer, and the end of its last one rescinds that.
func (s *State) countNotice(t *task, sign sign) {
	a, f := t.agent, t.framework
	if a.window() == nil {
		return
	}
	n := a.notices[f]
	if n == nil {
		n = &notice{framework: f, agent: a}
		if a.notices == nil {
			a.notices = map[*framework]*notice{}
		}
		a.notices[f] = n
		if f.notices == nil {
			f.notices = map[*notice]struct{}{}
		}
		f.notices[n] = struct{}{}
		s.ask(n)
	}
	n.tasks += int(sign)
	if n.tasks == 0 {
		if n.open != nil {
			s.emit(f, Event{Kind: EventRescindInverseOffer, InverseOffer: n.open})
		}
		s.disarm(&n.timer)
		delete(a.notices, f)
		delete(f.notices, n)
	}
}

func (s *State) ask(n *notice) {
	s.disarm(&n.timer)
	s.inverseSeq++
	n.open = &InverseOffer{fmt.Sprintf("i-%011x-%011x", s.epoch, s.inverseSeq), n.agent.record}
	s.emit(n.framework, Event{Kind: EventInverseOffer, InverseOffer: n.open})
}

// askAgain repeats the inverse offers that a framework has answered.
func (s *State) askAgain(f *framework) {
	byAgent := func(a, b *notice) int { return cmp.Compare(a.agent.record.ID, b.agent.record.ID) }
	for _, n := range slices.SortedFunc(maps.Keys(f.notices), byAgent) {
		if n.open == nil {
			s.ask(n)
		}
	}
}

// InverseOffers returns a framework's open inverse offers, oldest first.
func (s *State) InverseOffers(frameworkID string) (offers []*InverseOffer, err error) {
	f, err := s.framework(frameworkID)
	if err != nil {
		return nil, err
	}
	for n := range f.notices {
		if n.open != nil {
			offers = append(offers, n.open)
		}
	}
	slices.SortFunc(offers, func(a, b *InverseOffer) int { return cmp.Compare(a.ID, b.ID) })
	return offers, nil
}

// AnswerInverseOffer records whether a framework means to leave an agent in time.
// If it still has tasks there after the time of refusal, or a second if that is longer, it is asked again.
func (s *State) AnswerInverseOffer(frameworkID, id string, accept bool, refusal time.Duration) (*InverseOffer, error) {
	f, err := s.framework(frameworkID)
	if err != nil {
		return nil, err
	}
	for n := range f.notices {
		if answered := n.open; answered != nil && answered.ID == id {
			n.open, n.accepted = nil, &accept
			s.arm(&n.timer, s.now.Add(max(refusal, time.Second)), func() { s.ask(n) })
			if accept {
				s.countCall(f, CallAcceptInverseOffers)
			} else {
				s.countCall(f, CallDeclineInverseOffers)
			}
			return answered, nil
		}
	}
	return nil, refuse(ErrOfferGone, fmt.Sprintf("the inverse offer %.80q is not open for the framework %q; fetch the inverse offers again", id, frameworkID))
}

// answers returns whether each framework that has answered about the agent's window accepted.
func (a *agent) answers() (answers map[string]bool) {
	for f, n := range a.notices {
		if n.accepted != nil {
			if answers == nil {
				answers = map[string]bool{}
			}
			answers[f.record.ID] = *n.accepted
		}
	}
	return answers
}
