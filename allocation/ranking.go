package allocation

import (
	"cmp"
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

const (
	// rankingSize is how many agents a ranking remembers.
	rankingSize = 16
	// classesPerRating is about how many full classes a search passes over in the time that it takes to rate one.
	classesPerRating = 16
)

// score is how much a demand likes a class. Lower is better.
type score struct {
	tier          int
	first, second float64
}

// criteria says which agents a ranking is of. An agent passes rate by its class, and then accept itself.
type criteria struct {
	rate   func(*Planner, *demand, *class) (score, bool)
	accept func(*Planner, *demand, *agent) bool
	// mustFit says that rate passes only classes in which the demand fits now.
	mustFit bool
}

type candidate struct {
	score score
	id    string
	arrival
}

func compareCandidates(a, b candidate) int {
	switch {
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

// top returns the best agent, or nil. Scores must not have changed for as long as mix has not.
func (rk *ranking) top(p *Planner, d *demand, by *criteria, mix *store.Mix) *candidate {
	ix := &p.index
	ix.update()
	end := ix.logStart + len(ix.log)
	// New scores cannot make an agent fit, so an empty ranking outlives its mix.
	if rk.cost == 0 || rk.read < ix.logStart || end-rk.read > rk.cost || rk.mix != mix && (rk.bounded || len(rk.best) > 0) {
		rk.search(p, d, by)
	} else {
		for _, e := range ix.log[rk.read-ix.logStart:] {
			if e.current() {
				rk.rateAgent(p, d, by, e.agent)
			}
		}
	}
	rk.read, rk.mix = end, mix
	if len(rk.best) > 0 && !rk.best[0].current() {
		rk.sweep()
	}
	if len(rk.best) == 0 && rk.bounded {
		rk.search(p, d, by)
	}
	if len(rk.best) == 0 {
		return nil
	}
	return &rk.best[0]
}

func (rk *ranking) search(p *Planner, d *demand, by *criteria) {
	ix := &p.index
	rk.best, rk.bounded, rk.cost = rk.best[:0], false, 1
	if named, ok := p.namedBy(slices.Concat(d.shape.Constraints, d.constraints)); ok {
		for _, a := range named {
			rk.rateAgent(p, d, by, a)
		}
		rk.cost += len(named)
		return
	}
	var least resources.Vector
	if by.mustFit {
		least = d.size.Vector()
	}
	for position := range ix.free {
		if ix.free[position].Contains(&least) {
			rk.searchClass(p, d, by, ix.classes[position])
		}
	}
	rk.cost += len(ix.free) / classesPerRating
}

func (rk *ranking) searchClass(p *Planner, d *demand, by *criteria, c *class) {
	s, ok := by.rate(p, d, c)
	rk.cost++
	for i := len(c.agents) - 1; ok && i >= 0; i-- {
		ok = rk.consider(p, d, by, candidate{s, c.ids[i], arrival{c.agents[i], c.agents[i].version}})
		rk.cost++
	}
}

// rateAgent considers one agent, if it is in the index.
func (rk *ranking) rateAgent(p *Planner, d *demand, by *criteria, a *agent) {
	if a.class == nil {
		return
	}
	if s, ok := by.rate(p, d, a.class); ok {
		rk.consider(p, d, by, candidate{s, a.indexedAs, arrival{a, a.version}})
	}
}

// consider takes a candidate in if it belongs, and reports whether it ranks before the bound.
func (rk *ranking) consider(p *Planner, d *demand, by *criteria, c candidate) bool {
	if rk.bounded && compareCandidates(c, rk.bound) >= 0 {
		return false
	}
	if !by.accept(p, d, c.agent) {
		return true
	}
	if len(rk.best) == rankingSize {
		rk.sweep()
	}
	i, _ := slices.BinarySearchFunc(rk.best, c, compareCandidates)
	if rk.best = slices.Insert(rk.best, i, c); len(rk.best) > rankingSize {
		rk.best, rk.bound, rk.bounded = rk.best[:rankingSize], rk.best[rankingSize], true
	}
	return true
}

func (rk *ranking) sweep() {
	rk.best = slices.DeleteFunc(rk.best, func(c candidate) bool { return !c.current() })
}
