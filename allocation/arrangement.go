package allocation

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/holds"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// arrangement is the [fit.Site] of the cluster as it stands. It books the tasks
// of a unit on trial, and notes where they go and what has to be taken back for that.
type arrangement struct {
	c *cluster
	holds.Asker
	// takeback is nil if nothing may be taken back.
	takeback *takeback
	// longest, if set, is supposed to be the time limit of any task that has a longer one or none.
	longest time.Duration

	tasks     []store.Assignment
	takenBack []*booking
	// why is set if the last task had room, and quota was in its way.
	why verdict.Obstacle
	// nextHeld counts the held agents that are known to have no room for the last task.
	nextHeld int
}

func (c *cluster) newArrangement(u *queue.Unit) arrangement {
	return arrangement{c: c, Asker: holds.Asker{Member: u.Member(), Unit: u}}
}

// turnTo makes a task the one that is asked for.
func (ar *arrangement) turnTo(t *queue.Task) {
	ar.Limit, ar.why = t.Record.TimeLimit, verdict.Obstacle{}
	if ar.longest > 0 && (ar.Limit == 0 || ar.Limit > ar.longest) {
		ar.Limit = ar.longest
	}
}

// Put implements [fit.Site].
func (ar *arrangement) Put(i int) bool {
	t := ar.Unit.Tasks[i]
	if i == 0 || !ar.Unit.Alike || len(ar.takenBack) > 0 || ar.c.quota.InUse() {
		ar.nextHeld = 0
	}
	ar.turnTo(t)
	found := ar.find(t)
	if found.agent == nil && ar.takeback != nil {
		found = ar.takeback.makeRoom(t, ar)
	}
	if found.agent != nil {
		ar.assign(t, &found)
	}
	return found.agent != nil
}

func (ar *arrangement) assign(t *queue.Task, at *spot) {
	if ar.tasks == nil {
		ar.tasks = make([]store.Assignment, 0, len(ar.Unit.Tasks))
	}
	ar.tasks = append(ar.tasks, store.Assignment{Task: &t.TaskBooks, Agent: at.agent.Record, Grant: at.grant})
	ar.Booked = ar.Booked.Plus(at.grant.Resources.Scalars())
	kept := &ar.tasks[len(ar.tasks)-1].Grant
	ar.c.try(&booking{agent: at.agent, member: ar.Member, grant: kept, preemptible: t.Record.Preemptible}, take)
}

// put books the unit's tasks, or none. It returns the least number of them that is known not to fit, which is above all if they do.
func (ar *arrangement) put() (failsAt int) {
	u := ar.Unit
	if len(u.Same()) == 0 || ar.c.holds.HasClaim(u) {
		return ar.putAll() + 1
	}
	if ar.putInOneGroup() {
		return len(u.Tasks) + 1
	}
	return len(u.Tasks)
}

// putAll books the unit's tasks, and returns how many found room. Unless that is all, it undoes them.
func (ar *arrangement) putAll() (placed int) {
	start := ar.c.mark()
	placed = fit.PlaceGang(len(ar.Unit.Tasks), ar)
	if placed < len(ar.Unit.Tasks) {
		ar.undo(start)
	}
	return placed
}

func (ar *arrangement) undo(start mark) {
	ar.c.undo(start)
	ar.tasks, ar.takenBack, ar.Booked = ar.tasks[:0], nil, resources.Scalars{}
}

// putInOneGroup books a gang with "same" in the tightest group that has room, or else in one where few grants are to be taken back.
func (ar *arrangement) putInOneGroup() bool {
	c, u, takeback := ar.c, ar.Unit, ar.takeback
	var quotaInTheWay verdict.Obstacle
	fits := func(g *fit.Group) bool {
		ar.Group = g
		placed := ar.putAll()
		quotaInTheWay = cmp.Or(quotaInTheWay, ar.why)
		ar.why = quotaInTheWay
		return placed == len(u.Tasks)
	}
	roomy, others := c.index.Tightest(u.Same(), u.Tasks[0].Demand, u.LikeFirst())
	ar.takeback = nil
	if slices.ContainsFunc(roomy, fits) {
		return true
	}
	ar.takeback = takeback
	if takeback == nil || !takeback.prepare() {
		return false
	}
	var best *fit.Group
	fewest, compared := math.MaxInt, 0
	for _, g := range slices.Concat(roomy, others) {
		start := c.mark()
		if compared == maxCompared || !c.index.CouldFitGang(u.Demands(), g) || !fits(g) {
			continue
		}
		compared++
		if len(ar.takenBack) < fewest {
			best, fewest = g, len(ar.takenBack)
		}
		ar.undo(start)
	}
	return best != nil && fits(best)
}

// maxCompared bounds the groups that are tried out for one gang's evictions.
const maxCompared = 8

// leavesRoom reports whether as much as the unit asks for is free in all, where it might go.
func (ar *arrangement) leavesRoom() bool {
	m := ar.c.mirror
	return ar.c.holds.LeavesRoom(&ar.Asker, new(ar.Unit.Ask.Standard()), m.Total.Plus(ar.c.quota.Claimed()).Minus(m.Roles[store.RootSlot].Held))
}
