package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot/allot/internal/policy"
)

// Snapshot is all that a run depends on, at one moment. Taking one only copies
// pointers to records, so it is quick; building a State from it is not, but needs no lock.
type Snapshot struct {
	options              Options
	now                  time.Time
	epoch, offerSeq, seq uint64
	whitelist            Whitelist
	mix                  countedMix

	agents      []agentCopy // by slot
	vacantSlots []int
	roles       []roleCopy
	frameworks  []frameworkCopy
	members     []memberCopy // by slot
	tasks       []taskCopy
	pasts       []*pastRecord
}

type agentCopy struct {
	record  *Agent
	offers  []*Offer
	filters Filters
}

type roleCopy struct {
	settings          *RoleSettings
	grants, ownGrants uint64
}

type frameworkCopy struct {
	record    *Framework
	idle      bool
	idleSince time.Time
}

type memberCopy struct {
	record             *Member
	grants, userGrants uint64
	first              First
}

type taskCopy struct {
	record      *Task
	hold        *Hold
	noHoldUntil time.Time
	guess       time.Duration
}

// Snapshot returns the state as it is now.
func (s *State) Snapshot() *Snapshot {
	c := &s.changes
	snap := &Snapshot{
		options: s.options, now: s.now, epoch: s.epoch, offerSeq: s.offerSeq, seq: s.seq, whitelist: s.whitelist, mix: s.shapes.mix,
		agents: make([]agentCopy, len(c.agents.entries)), vacantSlots: slices.Clone(c.agents.vacant),
		members: make([]memberCopy, len(c.members.entries)), tasks: make([]taskCopy, 0, s.tasks.Len()),
	}
	for slot, a := range c.agents.entries {
		if a != nil {
			snap.agents[slot] = agentCopy{a.record, a.offers, a.filters}
		}
	}
	for slot, m := range c.members.entries {
		if m != nil {
			snap.members[slot] = memberCopy{record: m.record, grants: m.grants, first: m.first}
		}
		if m != nil && m.user != nil {
			snap.members[slot].userGrants = m.user.grants
		}
	}
	for _, r := range s.roles.Values() {
		snap.roles = append(snap.roles, roleCopy{r.settings, r.grants, r.ownGrants})
	}
	for _, f := range s.frameworks.Values() {
		snap.frameworks = append(snap.frameworks, frameworkCopy{f.record, f.idle, f.idleSince})
	}
	s.tasks.from("", func(t *task) bool {
		snap.tasks = append(snap.tasks, taskCopy{t.record, t.hold, t.noHoldUntil, t.guess})
		return true
	})
	for _, p := range s.pasts.byKey {
		snap.pasts = append(snap.pasts, new(p.pastRecord))
	}
	return snap
}

// State builds a state on which a run does just what it would do on the original.
func (snap *Snapshot) State() *State {
	s := snap.cluster()
	for _, fc := range snap.frameworks {
		f := s.linkFramework(fc.record)
		if fc.idle {
			s.judge(f, policy.Declining)
		}
		f.idleSince = fc.idleSince
	}
	for _, tc := range snap.tasks {
		f, _ := s.frameworks.Get(tc.record.FrameworkID)
		t := s.linkTask(f, tc.record)
		t.noHoldUntil, t.guess = tc.noHoldUntil, tc.guess
		if tc.hold != nil {
			hold := *tc.hold
			if a := s.agentOf(&hold); a != nil {
				hold.Agent = a.record
			}
			s.setHold(t, &hold)
		}
	}
	s.disableDevices()
	snap.reopenOffers(s)
	for _, mc := range snap.members {
		if mc.record != nil {
			m := s.memberLike(mc.record)
			m.grants, m.first = mc.grants, mc.first
			if m.user != nil {
				m.user.grants = mc.userGrants
			}
		}
	}
	for _, rc := range snap.roles {
		r := s.role(rc.settings.Role)
		r.grants, r.ownGrants = rc.grants, rc.ownGrants
	}
	s.offerSeq, s.shapes.mix = snap.offerSeq, snap.mix
	s.pasts.loading = false
	s.linkAllDependencies()
	s.doChores()
	return s
}

// memberLike returns the member that stands for one of another state.
func (s *State) memberLike(record *Member) *member {
	f, _ := s.frameworks.Get(record.Framework.ID)
	return f.members[record.Role]
}

func (snap *Snapshot) reopenOffers(s *State) {
	var offers []*Offer
	for slot, ac := range snap.agents {
		offers = append(offers, ac.offers...)
		for _, f := range ac.filters {
			m := s.memberLike(snap.members[f.member].record)
			s.linkFilter(&Filter{member: m.record.slot, refused: f.refused, Until: f.Until, agent: s.changes.agents.entries[slot]})
		}
	}
	slices.SortFunc(offers, func(a, b *Offer) int { return cmp.Compare(a.seq, b.seq) })
	for _, o := range offers {
		s.offerSeq = o.seq - 1
		s.openOffer(&Offer{Agent: s.changes.agents.entries[o.Agent.slot].record, Member: s.memberLike(o.Member).record, Grant: o.Grant})
	}
}

// cluster builds the agents, in their slots, and the roles' settings.
func (snap *Snapshot) cluster() *State {
	s := NewState(snap.options, snap.now)
	s.epoch, s.seq, s.whitelist = snap.epoch, snap.seq, snap.whitelist
	s.supposed = true
	s.restorePasts(snap.pasts)
	for _, ac := range snap.agents {
		if ac.record == nil {
			s.changes.agents.add(nil)
		} else {
			s.linkAgent(new(*ac.record))
		}
	}
	s.changes.agents.vacant = slices.Clone(snap.vacantSlots)
	for _, rc := range snap.roles {
		s.linkSettings(rc.settings)
	}
	s.followModels()
	return s
}

// Afresh builds a state with empty agents, in which the tasks that run or wait
// have all just been submitted. Those that are being killed or wait for others are left out.
// It is for package allocation only.
func (snap *Snapshot) Afresh() *State {
	s := snap.cluster()
	s.afresh = true
	s.disableDevices()
	for _, fc := range snap.frameworks {
		// Tasks that were launched on offers, or whose framework is inactive now, take part like all others.
		record := *fc.record
		record.Mode, record.Active, record.Silent = ModeTasks, true, false
		s.linkFramework(&record)
	}
	for _, tc := range snap.tasks {
		if t := tc.record; !t.State.Ended() && t.State != TaskKilling && !t.Blocked {
			f, _ := s.frameworks.Get(t.FrameworkID)
			fresh := t.unplaced()
			fresh.SubmittedAt = s.stamp()
			s.linkTask(f, fresh)
		}
	}
	// The tasks that ran count toward past use up to now.
	for _, record := range snap.pasts {
		p := s.pasts.byKey[record.pastKey]
		p.Own, p.Subtree = s.ended(record.Own), s.ended(record.Subtree)
	}
	s.pasts.loading = false
	return s
}

// SupposeEnd ends a placed task of a state that was built from a snapshot, as it is expected to end.
// It is for package allocation only.
func (s *State) SupposeEnd(record *Task) {
	t, err := s.task(record.FrameworkID, record.ID)
	switch {
	case err != nil || t.agent == nil:
	case t.record.State == TaskKilling && t.record.Reason != ReasonTimeLimit:
		s.finish(t, TaskKilled, "")
	default:
		s.finish(t, TaskFinished, "")
	}
}
