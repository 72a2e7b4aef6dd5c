package holds

import (
	"cmp"
	"math"

	"github.com/allot/allot/allocation/internal/ends"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
)

// scout finds the agents on which a unit could start soonest. It changes no hold.
type scout struct {
	Parts
	table  *Table
	survey survey
	future future
}

// search is the last look for better agents for a hold: the timeline's version then, and the prospect that nothing beat.
type search struct {
	version int
	prospect
}

func (p prospect) compare(other prospect) int {
	return cmp.Or(p.at.Compare(other.at), cmp.Compare(p.missing, other.missing))
}

// choice is the best agent so far for a single task.
type choice struct {
	agent *fit.Agent
	prospect
}

func noChoice() choice { return choice{prospect: prospect{at: ends.Unknown, missing: math.Inf(1)}} }

func (c *choice) agents() []*fit.Agent {
	if c.agent == nil {
		return nil
	}
	return []*fit.Agent{c.agent}
}

// consider makes an agent the choice if the task would fit there sooner. It reports whether the agent is at least as soon.
func (sc *scout) consider(best *choice, t *queue.Task, a *fit.Agent) bool {
	d, line := t.Demand, sc.Ends.Line(a.Slot)
	at := line.When(d.Fits, best.at)
	if at.After(best.at) || !d.Admits(a) || sc.table.Closes(a, at, t.Record.TimeLimit) || !sc.table.Reach.modelSuits(t.Unit, a) {
		return false
	}
	p := prospect{at, d.Missing(line.Now())}
	if order := p.compare(best.prospect); order < 0 || order == 0 && best.agent != nil && a.Record.ID < best.agent.Record.ID {
		*best = choice{a, p}
	}
	return true
}

// better returns agents that no other hold has, and that would serve a hold better than its own, or nil.
func (sc *scout) better(h *Hold) []*fit.Agent {
	u, own, last := h.Unit, h.room.prospect, h.searched
	h.searched = search{sc.Ends.Version(), own}
	// Time alone makes no agent better. Quota on a model can come free without a change in any.
	if last.version == h.searched.version && own.compare(last.prospect) == 0 && !sc.Index.Exhaustive && len(sc.Mirror.Models) == 0 {
		return nil
	}
	if u.Gang {
		return sc.betterForGang(h)
	}
	t, best := u.Tasks[0], noChoice()
	if own.compare(best.prospect) < 0 {
		best.prospect = own
	}
	// Room that is free already goes by the fair order.
	sc.considerOpen(&best, t, func(a *fit.Agent) bool { return !t.Demand.Fits(sc.Ends.Line(a.Slot).Now()) })
	return best.agents()
}
