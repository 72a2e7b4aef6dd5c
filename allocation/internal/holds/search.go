package holds

import (
	"cmp"
	"math"
	"time"

	"github.com/allot/allot/allocation/internal/ends"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
)

// This file finds the agents on which a unit could start soonest.

// search is the last look for better agents for a hold: the timeline's version then, and the prospect that nothing beat.
type search struct {
	version int
	prospect
}

func (p prospect) compare(other prospect) int {
	return cmp.Or(p.at.Compare(other.at), cmp.Compare(p.missing, other.missing))
}

// Closes reports whether an agent's maintenance window rules out a task with a limit, or with none, that starts at a time.
func (tb *Table) Closes(a *fit.Agent, start time.Time, limit time.Duration) bool {
	w := a.Record.Maintenance
	if w == nil {
		return false
	}
	if !ends.Known(start) || start.IsZero() {
		start = tb.Mirror.Now
	}
	if w.Duration > 0 && !w.Start.Add(w.Duration).After(start) {
		return false
	}
	if limit > 0 {
		start = start.Add(limit).Add(tb.Mirror.Grace)
	}
	return w.Start.Before(start)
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
func (tb *Table) consider(best *choice, t *queue.Task, a *fit.Agent) bool {
	d, line := t.Demand, tb.Ends.Line(a.Slot)
	at := line.When(d.Fits, best.at)
	if at.After(best.at) || !d.Admits(a) || tb.Closes(a, at, t.Record.TimeLimit) || !tb.modelSuits(t.Unit, a) {
		return false
	}
	p := prospect{at, d.Missing(line.Now())}
	if order := p.compare(best.prospect); order < 0 || order == 0 && best.agent != nil && a.Record.ID < best.agent.Record.ID {
		*best = choice{a, p}
	}
	return true
}

// better returns agents that no other hold has, and that would serve a hold better than its own, or nil.
func (tb *Table) better(h *Hold) []*fit.Agent {
	u, own, last := h.Unit, h.room.prospect, h.searched
	h.searched = search{tb.Ends.Version(), own}
	// Time alone makes no agent better. Quota on a model can come free without a change in any.
	if last.version == h.searched.version && own.compare(last.prospect) == 0 && !tb.Index.Exhaustive && len(tb.Mirror.Models) == 0 {
		return nil
	}
	if u.Gang {
		return tb.betterForGang(h)
	}
	t, best := u.Tasks[0], noChoice()
	if own.compare(best.prospect) < 0 {
		best.prospect = own
	}
	// Room that is free already goes by the fair order.
	tb.considerOpen(&best, t, func(a *fit.Agent) bool { return !t.Demand.Fits(tb.Ends.Line(a.Slot).Now()) })
	return best.agents()
}
