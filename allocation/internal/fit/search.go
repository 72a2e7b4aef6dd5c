package fit

import (
	"cmp"
	"slices"

	"github.com/allot/allot/internal/resources"
)

// ratedPerKind is how many different agents of one kind a search rates.
const ratedPerKind = 8

// Choice narrows a search. The zero value leaves all agents.
type Choice struct {
	Group *Group
	// Models, unless it is nil, lists the models to choose among.
	Models []string
	// Permit, if set, is asked last.
	Permit func(*Agent) bool
}

func (c *Choice) hasModel(model string) bool {
	return c.Models == nil || slices.Contains(c.Models, model)
}

// Has reports whether an agent is in the group, and of one of the models.
func (c *Choice) Has(a *Agent) bool { return c.Group.Has(a) && c.hasModel(a.Model) }

// search looks for an agent for one task. It is shown those of one kind after another, in their order.
type search struct {
	ix     *Index
	d      *Demand
	choice Choice
	need   resources.Vector

	// rated counts the agents of this kind that it has rated, without and with a reservation to draw on. last is the latest.
	rated [2]int
	last  *Entry

	best  *Agent
	score score
}

// Best returns the agent on which a task of the demand is best placed now, or nil if it fits none.
// Of each kind, it rates the first few that fit and differ.
func (ix *Index) Best(d *Demand, choice Choice) *Agent {
	s := search{ix: ix, d: d, choice: choice, need: d.Size.Vector()}
	ix.update()
	switch named, few := ix.Named(d.Scope); {
	case ix.Exhaustive:
		s.among(ix.agents)
	case few:
		s.among(named)
	case choice.Group != nil && len(choice.Group.agents) <= maxNamed:
		s.among(choice.Group.agents)
	default:
		d.Scope.searched(len(ix.agents))
		for _, list := range ix.lists {
			if s.start(&list.kind) {
				s.through(list)
			}
		}
	}
	return s.best
}

// start turns to another kind, and reports whether one of its agents could be the best.
func (s *search) start(k *kind) bool {
	s.rated, s.last = [2]int{}, nil
	if !k.reserves || s.d.Terms.ReservedTo == "" {
		s.rated[1] = ratedPerKind
	}
	beaten := s.best != nil && (k.closes < s.score.closes || s.ix.keepsOffGPUs(s.d) && k.wholeGPUs >= 0 && s.score.tier < onGPUs)
	return !beaten && s.choice.hasModel(k.model)
}

func (s *search) through(list *list) {
	for i := range list.blocks {
		b := &list.blocks[i]
		if !b.most.Contains(&s.need) || s.last != nil && s.last.isLike(b.last()) {
			continue
		}
		for j := range b.entries {
			if e := &b.entries[j]; e.Free.Contains(&s.need) && !s.consider(e) {
				return
			}
		}
	}
}

// among searches some agents, without the help of the lists.
func (s *search) among(agents []*Agent) {
	fitting := make([]*Agent, 0, maxNamed)
	for _, a := range agents {
		listed := a.listed != nil && a.entry.Free.Contains(&s.need)
		if s.ix.Exhaustive {
			listed = a.Open && s.ix.Among(a)
		}
		if listed {
			fitting = append(fitting, a)
		}
	}
	for i := 0; s.ix.Exhaustive && i < len(fitting); i++ {
		s.ix.describe(fitting[i])
	}
	slices.SortFunc(fitting, func(a, b *Agent) int { return cmp.Or(a.kind.compare(&b.kind), a.entry.Compare(&b.entry)) })
	more := false
	for i, a := range fitting {
		if i == 0 || a.kind != fitting[i-1].kind {
			more = s.start(&a.kind)
		}
		more = more && s.consider(&a.entry)
	}
}

// consider rates an agent if it is among the first that fit, and reports whether to go on with its kind.
func (s *search) consider(e *Entry) bool {
	a, d := e.Agent, s.d
	if s.last != nil && s.last.isLike(e) {
		return true
	}
	rated := &s.rated[0]
	if a.kind.reserves {
		if _, reserved := d.usable(&a.Free); reserved {
			rated = &s.rated[1]
		}
	}
	if *rated == ratedPerKind || !s.choice.Group.Has(a) || !d.admitsOpen(a) || !d.Fits(&a.Free) || s.choice.Permit != nil && !s.choice.Permit(a) {
		return true
	}
	*rated++
	s.last = e
	if score := s.ix.rate(d, a); s.best == nil || cmp.Or(score.compare(&s.score), cmp.Compare(e.ID, s.best.entry.ID)) < 0 {
		s.best, s.score = a, score
	}
	return s.rated != [2]int{ratedPerKind, ratedPerKind}
}

// EachFree visits agents that are searched, with what is free there. It leaves out some for which worth, given no less than that, is false.
func (ix *Index) EachFree(worth func(*resources.Vector) bool, visit func(*Agent, *resources.Vector)) {
	ix.update()
	for _, list := range slices.Backward(ix.lists) {
		for i := range slices.Backward(list.blocks) {
			b := &list.blocks[i]
			for j := len(b.entries) - 1; j >= 0 && worth(&b.most); j-- {
				if e := &b.entries[j]; worth(&e.Free) {
					visit(e.Agent, &e.Free)
				}
			}
		}
	}
}
