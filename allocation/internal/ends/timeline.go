package ends

import (
	"slices"
	"time"

	"github.com/allot/allot/store"
)

// Timeline has the [Line] of each agent of a mirror. It works a line out when that is asked for, and logs which have changed.
type Timeline struct {
	mirror *store.Mirror
	keeps  bool
	agents []*agent // by slot; nil for one that has never been looked at
	// expires is a time before which no line that has been worked out changes by itself.
	expires time.Time
	// expiries has that time for each agent in microseconds, side by side, or zero if there is none to watch.
	expiries []int64
	// log has the slots of the latest changes, and logStart counts those before it.
	log      []int
	logStart int
	order    order
}

type agent struct {
	line Line
	// current says that line holds, until expires.
	current bool
	expires time.Time
	// planned has the tasks that this run has placed, which the mirror does not list yet.
	planned []Release
	// changed is the version that its last change made.
	changed int
}

// NewTimeline returns a timeline that has not seen the mirror's agents yet. keeps says that something is kept for free GPUs.
func NewTimeline(m *store.Mirror, keeps bool) *Timeline {
	return &Timeline{mirror: m, keeps: keeps, expires: Never}
}

// Sync takes in the agents that the last sync copied, and the time that has passed.
func (tl *Timeline) Sync() {
	m := tl.mirror
	known := len(tl.agents)
	tl.agents = append(tl.agents, make([]*agent, len(m.Agents)-known)...)
	tl.expiries = append(tl.expiries, make([]int64, len(m.Agents)-known)...)
	// Those who follow the log have not read the new lines. At first nobody does.
	for slot := known; known > 0 && slot < len(tl.agents); slot++ {
		tl.log = append(tl.log, slot)
	}
	if known == 0 {
		tl.logStart++
	}
	for _, slot := range m.ChangedAgents {
		if a := tl.agents[slot]; a != nil {
			a.planned = nil
		}
		tl.Changed(slot)
	}
	if m.Now.Before(tl.expires) {
		return
	}
	now, soonest := m.Now.UnixMicro(), Never.UnixMicro()
	for slot, at := range tl.expiries {
		// Within one microsecond, only the full time tells.
		if at != 0 && at <= now && !m.Now.Before(tl.agents[slot].expires) {
			tl.Changed(slot)
		} else if at != 0 {
			soonest = min(soonest, at)
		}
	}
	tl.expires = time.UnixMicro(soonest)
}

// Placed notes that the run has placed a task.
func (tl *Timeline) Placed(as *store.Assignment) {
	slot := as.Agent.Slot()
	r := Release{Start: tl.mirror.Now.UTC(), Grant: &as.Grant, Task: as.Task, Agent: slot}
	r.At, r.Basis = IfStarted(tl.mirror, as.Task.Member, as.Task.Record.TimeLimit)
	a := tl.agent(slot)
	a.planned = append(a.planned, r)
	tl.Changed(slot)
}

func (tl *Timeline) agent(slot int) *agent {
	if tl.agents[slot] == nil {
		tl.agents[slot] = &agent{}
	}
	return tl.agents[slot]
}

// Changed has an agent's line worked out anew, and logs that for those who have read it.
func (tl *Timeline) Changed(slot int) {
	a := tl.agents[slot]
	if a == nil || !a.current {
		return
	}
	if len(tl.log) > 2*len(tl.agents) {
		tl.logStart += len(tl.log)
		tl.log = tl.log[:0]
	}
	tl.log = append(tl.log, slot)
	a.current, a.changed, tl.expiries[slot] = false, tl.Version(), 0
}

// Version rises with each change to a line that has been read.
func (tl *Timeline) Version() int { return tl.logStart + len(tl.log) }

// CatchUp returns the slots of the agents that may have changed since a version, each once, and brings that version up to date.
// The caller must read their lines, or it is not told of their next changes.
func (tl *Timeline) CatchUp(version *int) (slots []int) {
	since := *version
	*version = tl.Version()
	if since >= tl.logStart {
		return slices.Compact(slices.Sorted(slices.Values(tl.log[since-tl.logStart:])))
	}
	for slot := range tl.agents {
		slots = append(slots, slot)
	}
	return slots
}

// HasChanged reports whether an agent's line has changed since it was read at a version.
func (tl *Timeline) HasChanged(slot, version int) bool { return tl.agent(slot).changed > version }

// Line returns the line of the agent in a slot. Nothing may be booked on trial.
func (tl *Timeline) Line(slot int) *Line {
	a := tl.agent(slot)
	if !a.current {
		tl.workOut(a, slot)
	}
	return &a.line
}

func (tl *Timeline) workOut(a *agent, slot int) {
	m, books := tl.mirror, &tl.mirror.Agents[slot]
	a.current, a.expires = true, Never
	expireAt := func(t time.Time) {
		if t.Before(a.expires) {
			a.expires = t
		}
	}
	releases := append(a.line.Releases[:0], a.planned...)
	for i := range books.Tasks {
		r := Of(m, &books.Tasks[i])
		r.Agent = slot
		if r.Basis != Limit && r.Task.NoHoldUntil.After(m.Now) {
			expireAt(r.Task.NoHoldUntil)
			continue
		}
		if r.Basis != Limit {
			expireAt(r.At)
		}
		releases = append(releases, r)
	}
	tl.expiries[slot] = a.expires.UnixMicro()
	if a.expires.Before(tl.expires) {
		tl.expires = a.expires
	}
	free := books.Free
	for _, o := range books.Offers {
		free.Return(&o.Grant)
	}
	a.line.Releases, a.line.uneven = releases, tl.keeps && len(free.Devices) > 0
	a.line.fill(free)
}
