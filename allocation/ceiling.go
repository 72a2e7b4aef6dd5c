package allocation

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/allot/allot/allocation/internal/ends"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/internal/resources"
)

// ceilings turns away, without a search, the tasks that are larger than any room in their scope.
// Room only shrinks until a hold ends or the pass does, so a ceiling that is out of date is merely too high.
type ceilings struct {
	c        *cluster
	takeback *takeback
	byScope  map[*fit.Scope]*ceiling
}

// ceiling is the largest rooms on the agents of one scope: none of them is contained in another.
type ceiling struct {
	rooms []room
	// least is a size below which a room is of no use to any task.
	least resources.Vector
	known bool
	// misses counts the searches that have failed since it was measured, which was at a version of the shares.
	misses  int
	version uint64
}

// room is the most that a task could have on some agent, if it is expected to end within so long.
type room struct {
	size   resources.Vector
	within time.Duration
}

const (
	forever = time.Duration(math.MaxInt64)
	// maxRooms bounds a ceiling. Further rooms are merged into the last.
	maxRooms = 32
	// agentsPerMiss is about how many agents can be measured in the time that a failed search takes.
	agentsPerMiss = 256
)

func (cl *ceiling) has(size *resources.Vector, runTime time.Duration) bool {
	for i := range cl.rooms {
		if r := &cl.rooms[i]; r.size.Contains(size) && runTime <= r.within {
			return true
		}
	}
	return !cl.known
}

// lacks reports whether a room would add to the ceiling.
func (cl *ceiling) lacks(size *resources.Vector, within time.Duration) bool {
	return size.Contains(&cl.least) && !cl.has(size, within)
}

func (cl *ceiling) add(next room) {
	if !cl.lacks(&next.size, next.within) {
		return
	}
	cl.rooms = slices.DeleteFunc(cl.rooms, func(r room) bool { return next.size.Contains(&r.size) && r.within <= next.within })
	if last := len(cl.rooms) - 1; last == maxRooms {
		cl.rooms[last].size.Raise(&next.size)
		cl.rooms[last].within = max(cl.rooms[last].within, next.within)
		return
	}
	cl.rooms = append(cl.rooms, next)
}

func (cs *ceilings) of(scope *fit.Scope) *ceiling {
	if cs.byScope[scope] == nil {
		cs.byScope[scope] = &ceiling{}
	}
	return cs.byScope[scope]
}

// admit reports whether a task may have room somewhere, whatever holds say. Nothing may be booked on trial for its unit.
func (cs *ceilings) admit(d *fit.Demand) bool {
	if cs.c.exhaustive {
		return true
	}
	cl := cs.of(d.Scope)
	// Victims cost more to list than a ceiling does to measure.
	if !cl.known && cs.takeback.evicting {
		cs.measure(cl, d)
	}
	return cl.has(new(d.Size.Vector()), 0)
}

// missed notes that a task has not been placed, and measures its scope when that has become worth it.
func (cs *ceilings) missed(d *fit.Demand) {
	cl, agents := cs.of(d.Scope), cs.c.index.Count()
	if named, few := cs.c.index.Named(d.Scope); few {
		agents = len(named)
	}
	cl.misses++
	if cl.misses > agents/agentsPerMiss && (!cl.known || cl.version != cs.c.shares.Version()) && !cs.c.exhaustive {
		cs.measure(cl, d)
	}
}

func (cs *ceilings) measure(cl *ceiling, d *fit.Demand) {
	c := cs.c
	*cl = ceiling{rooms: cl.rooms[:0], least: *c.waiting.Least(), known: true, version: c.shares.Version()}
	agents, few := c.index.Named(d.Scope)
	if !few && (c.mirror.OpenOffers > 0 || cs.takeback.evicting) {
		agents = c.index.Agents()
	} else if !few {
		agents = c.holds.Agents()
		c.index.EachFree(func(free *resources.Vector) bool { return cl.lacks(free, forever) }, func(a *fit.Agent, free *resources.Vector) {
			if d.Admits(a) && d.Scope.HasExtras(&a.Free) {
				cl.add(room{*free, forever})
			}
		})
	}
	for _, a := range agents {
		if a.Open && d.Admits(a) && (cs.takeback.evicting || len(a.Offers) > 0 || d.Scope.HasExtras(&a.Free)) {
			cs.measureAgent(cl, a)
		}
	}
}

func (cs *ceilings) measureAgent(cl *ceiling, a *fit.Agent) {
	roomIn := func(pool *resources.Pool, within time.Duration) room {
		r := room{new(pool.Resources.Scalars()).Vector(), within}
		r.size.Add(cs.takeback.mostOn(a))
		return r
	}
	switch h := cs.c.holds.On(a); {
	case h == nil || cs.takeback.evicting:
		cl.add(roomIn(&a.Free, forever))
	case !h.Claim:
		beside, within := cs.c.holds.Beside(a)
		cl.add(roomIn(beside, forever))
		cl.add(roomIn(&a.Free, within))
	}
}

// skipAfter moves the cursor of a queue, from a unit that has been skipped, past those that cannot be served in this pass.
func (cs *ceilings) skipAfter(u *queue.Unit) {
	c, member := cs.c, u.Member()
	most, outranks, guess := cs.mostAllowed(u.Member()), c.holds.MayOutrankAfter(u), ends.Guessed(c.mirror, member)
	var scope *fit.Scope
	cl := &ceiling{}
	u.Queue.SkipUntil(func(n queue.Need) bool {
		if n.Scope != scope {
			scope, cl = n.Scope, cs.of(n.Scope)
		}
		runTime := cmp.Or(guess, forever)
		switch {
		case outranks || n.Limit == 0 && n.IsLeast:
			runTime = 0
		case n.Limit > 0:
			runTime = min(n.Limit, forever-c.mirror.Grace) + c.mirror.Grace
		}
		return most.Contains(&n.Size) && cl.has(&n.Size, runTime)
	})
}

// mostAllowed returns a size beyond which quota allows no task of a member, on any agent.
func (cs *ceilings) mostAllowed(member int) resources.Vector {
	c := cs.c
	if !c.quota.InUse() || c.mirror.OpenOffers > 0 || cs.takeback.evicting || c.member(member).terms.ReservedTo != "" {
		return new(resources.Limits).Vector()
	}
	m := c.quota.Member(member)
	most := m.Unused()
	if !c.quota.Owed().IsZero() && len(c.mirror.Models) == 0 && !c.waiting.Of(member).Borrows {
		al := c.quota.Allowance(m, quota.Task, "", c.quota.Withheld())
		headroom := m.LeftBy(c.quota.Root(), quota.Task, &al)
		most.Lower(new(headroom.Vector()))
	}
	return most
}
