package fit

import (
	"cmp"
	"slices"

	"github.com/allot/allot/internal/resources"
)

// Site is where a gang is placed: the cluster as it stands, or [EmptyAgents].
type Site interface {
	// Put finds room for the gang's i-th task and sets it aside, or reports that there is none.
	Put(i int) bool
}

// PlaceGang puts the n tasks of a gang on a site, one after another and without
// backtracking. It returns how many found room; a caller that needs all undoes the rest.
// Runs, holds and explanations all place gangs by it, and a single task is a gang of one.
func PlaceGang(n int, site Site) (placed int) {
	for placed < n && site.Put(placed) {
		placed++
	}
	return placed
}

// EmptyAgents is a [Site] of agents that are supposed to have been drained. It fills
// one after another, starting with those that are nearest to that already.
type EmptyAgents struct {
	// Chosen has the agent of each task that was put. Tasks on one agent are next to each other.
	Chosen []*Agent

	demands []*Demand
	options []option
	// next is the first option that the last task's demand has not ruled out.
	next int
	// left is what the tasks leave of the last agent in Chosen.
	left resources.Pool
}

type option struct {
	agent   *Agent
	missing float64
	copies  int64
	used    bool
}

// EmptyAgents returns a site for a gang with the given demands. free says whether an agent may be used, and what is free there.
func (ix *Index) EmptyAgents(demands []*Demand, free func(*Agent) (resources.Pool, bool)) *EmptyAgents {
	site, first := &EmptyAgents{demands: demands}, demands[0]
	for _, a := range ix.agents {
		if !a.Open {
			continue
		}
		if pool, ok := free(a); ok {
			usable, _ := first.usable(&pool)
			site.options = append(site.options, option{agent: a, missing: first.Missing(&pool), copies: usable.Copies(&first.Standard)})
		}
	}
	slices.SortFunc(site.options, func(a, b option) int {
		return cmp.Or(cmp.Compare(a.missing, b.missing), cmp.Compare(b.copies, a.copies), cmp.Compare(a.agent.Record.ID, b.agent.Record.ID))
	})
	return site
}

// Put implements [Site].
func (s *EmptyAgents) Put(i int) bool {
	d := s.demands[i]
	var a *Agent
	if i > 0 {
		a = s.Chosen[i-1]
		if d != s.demands[i-1] {
			s.next = 0
		}
	}
	if a == nil || !d.Admits(a) || !d.Fits(&s.left) {
		for s.next < len(s.options) && (s.options[s.next].used || !d.CouldFit(s.options[s.next].agent)) {
			s.next++
		}
		if s.next == len(s.options) {
			return false
		}
		s.options[s.next].used = true
		a = s.options[s.next].agent
		s.left = a.Empty()
	}
	grant, _ := d.Grant(&s.left)
	s.left.Take(&grant)
	s.Chosen = append(s.Chosen, a)
	return true
}
