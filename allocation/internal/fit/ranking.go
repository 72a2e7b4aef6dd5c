package fit

import (
	"cmp"
	"slices"

	"github.com/allot/allot/store"
)

const (
	// rankingSize is how many agents a ranking remembers.
	rankingSize = 16
	// classesPerRating is about how many full classes a search passes over in the time that it takes to rate one.
	classesPerRating = 16
)

// score is how much a demand likes a class. A later window is better, and of the rest lower is.
type score struct {
	closes        int64
	tier          int
	first, second float64
}

// criteria says which of the agents that a task fits a ranking is of.
type criteria struct {
	group *Group
	// class and agent, if set, pick among the classes and the agents.
	class func(*class) bool
	agent func(*Agent) bool
}

func (by *criteria) rate(ix *Index, d *Demand, c *class) (score, bool) {
	if by.class != nil && !by.class(c) {
		return score{}, false
	}
	return ix.ratePlacement(d, c)
}

func (by *criteria) accept(d *Demand, a *Agent) bool {
	return by.group.Has(a) && d.Admits(a) && d.Fits(&a.Free) && (by.agent == nil || by.agent(a))
}

type candidate struct {
	score score
	id    string
	arrival
}

func compareCandidates(a, b candidate) int {
	switch {
	case a.score.closes != b.score.closes:
		return cmp.Compare(b.score.closes, a.score.closes)
	case a.score.tier != b.score.tier:
		return cmp.Compare(a.score.tier, b.score.tier)
	case a.score.first != b.score.first:
		return cmp.Compare(a.score.first, b.score.first)
	case a.score.second != b.score.second:
		return cmp.Compare(a.score.second, b.score.second)
	}
	return cmp.Compare(a.id, b.id)
}

// ranking remembers the best few agents for a demand. It is kept true by reading
// the index's log, so asking again costs as much as has changed since. In
// particular a demand that fits nowhere costs nothing until some agent changes.
type ranking struct {
	// best is every agent that ranks before bound, or if !bounded every agent, in order.
	best    []candidate
	bound   candidate
	bounded bool
	// read is how much of the log has been read, and cost the work that the last full search took.
	read, cost int
	mix        *store.Mix
}

// top returns the best agent, or nil.
func (rk *ranking) top(ix *Index, d *Demand, by *criteria) *Agent {
	if ix.Exhaustive {
		return ix.rateAll(d, by)
	}
	ix.update()
	end, mix := ix.logStart+len(ix.log), ix.scoredMix()
	farBehind := rk.cost == 0 || rk.read < ix.logStart || end-rk.read > rk.cost
	// New scores cannot make an agent fit, so an empty ranking outlives its mix.
	rescored := rk.mix != mix && (rk.bounded || len(rk.best) > 0)
	if farBehind || rescored {
		rk.search(ix, d, by)
	} else {
		for _, e := range ix.log[rk.read-ix.logStart:] {
			if e.current() {
				rk.rateAgent(ix, d, by, e.agent)
			}
		}
	}
	rk.read, rk.mix = end, mix
	if len(rk.best) > 0 && !rk.best[0].current() {
		rk.sweep()
	}
	if len(rk.best) == 0 && rk.bounded {
		rk.search(ix, d, by)
	}
	if len(rk.best) == 0 {
		return nil
	}
	return rk.best[0].agent
}

func (rk *ranking) search(ix *Index, d *Demand, by *criteria) {
	rk.best, rk.bounded, rk.cost = rk.best[:0], false, 1
	named, few := ix.namedBy(slices.Concat(d.Shape.Constraints, d.Terms.Constraints))
	if by.group != nil && !few {
		named, few = by.group.agents, true
	}
	if few {
		for _, a := range named {
			rk.rateAgent(ix, d, by, a)
		}
		rk.cost += len(named)
		return
	}
	least := d.Size.Vector()
	for position := range ix.free {
		if ix.free[position].Contains(&least) {
			rk.searchClass(ix, d, by, ix.classes[position])
		}
	}
	rk.cost += len(ix.free) / classesPerRating
}

func (rk *ranking) searchClass(ix *Index, d *Demand, by *criteria, c *class) {
	s, ok := by.rate(ix, d, c)
	rk.cost++
	for i := len(c.agents) - 1; ok && i >= 0; i-- {
		ok = rk.consider(d, by, candidate{s, c.ids[i], arrival{c.agents[i], c.agents[i].version}})
		rk.cost++
	}
}

// rateAgent considers one agent, if it is in the index.
func (rk *ranking) rateAgent(ix *Index, d *Demand, by *criteria, a *Agent) {
	if a.class == nil {
		return
	}
	if s, ok := by.rate(ix, d, a.class); ok {
		rk.consider(d, by, candidate{s, a.indexedAs, arrival{a, a.version}})
	}
}

// consider takes a candidate in if it belongs, and reports whether it ranks before the bound.
func (rk *ranking) consider(d *Demand, by *criteria, c candidate) bool {
	if rk.bounded && compareCandidates(c, rk.bound) >= 0 {
		return false
	}
	if !by.accept(d, c.agent) {
		return true
	}
	if len(rk.best) == rankingSize {
		rk.sweep()
	}
	i, _ := slices.BinarySearchFunc(rk.best, c, compareCandidates)
	rk.best = slices.Insert(rk.best, i, c)
	if len(rk.best) > rankingSize {
		rk.bound, rk.bounded = rk.best[rankingSize], true
		rk.best = rk.best[:rankingSize]
	}
	return true
}

func (rk *ranking) sweep() {
	rk.best = slices.DeleteFunc(rk.best, func(c candidate) bool { return !c.current() })
}

// rateAll is what a ranking must agree with: the best of all agents, each rated alone.
func (ix *Index) rateAll(d *Demand, by *criteria) *Agent {
	var best candidate
	for _, a := range ix.agents {
		if !a.Open || !ix.Among(a) {
			continue
		}
		s, ok := by.rate(ix, d, newClass(a))
		c := candidate{s, a.Record.ID, arrival{agent: a}}
		if ok && by.accept(d, a) && (best.agent == nil || compareCandidates(c, best) < 0) {
			best = c
		}
	}
	return best.agent
}
