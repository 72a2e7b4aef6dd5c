package fit

import (
	"github.com/allot/allot/internal/resources"
)

// Site is where a gang is placed: the cluster as it stands, or [Pools].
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

// Pools is a [Site] of agents on which given amounts are supposed to be free. It fills one after another.
type Pools struct {
	// Chosen has the agent of each task that was put. Tasks on one agent are next to each other.
	Chosen []*Agent

	demands []*Demand
	options []Option
	// next is the first option that the last task's demand has not ruled out.
	next int
	// left is what the tasks leave of the last agent in Chosen.
	left resources.Pool
}

// Option is an agent, and what is supposed to be free there.
type Option struct {
	Agent *Agent
	Free  *resources.Pool
}

// NewPools returns a site for a gang with the given demands. It uses the options up, in their order.
func NewPools(demands []*Demand, options []Option) *Pools {
	return &Pools{demands: demands, options: options, Chosen: make([]*Agent, 0, len(demands))}
}

// Put implements [Site].
func (s *Pools) Put(i int) bool {
	d := s.demands[i]
	var a *Agent
	if i > 0 {
		a = s.Chosen[i-1]
		if d != s.demands[i-1] {
			s.next = 0
		}
	}
	if a == nil || !d.Fits(&s.left) || !d.Admits(a) {
		for s.next < len(s.options) && !s.options[s.next].takes(d) {
			s.next++
		}
		if s.next == len(s.options) {
			return false
		}
		a, s.left = s.options[s.next].Agent, *s.options[s.next].Free
		s.options[s.next] = Option{}
	}
	grant, _ := d.Grant(&s.left)
	s.left.Take(&grant)
	s.Chosen = append(s.Chosen, a)
	return true
}

func (o *Option) takes(d *Demand) bool { return o.Agent != nil && d.Fits(o.Free) && d.Admits(o.Agent) }
