package allocation

import (
	"cmp"
	"slices"

	"github.com/allot/allot/internal/resources"
)

func (r *run) agentsForGang(u *unit) []*agent {
	if !r.gangCouldFit(u) {
		return nil
	}
	agents := r.spreadGang(u, func(a *agent) (resources.Pool, bool) { return a.Free, !a.cooling && !a.isHeld() || r.mayTakeOver(u, a) })
	if agents != nil && missingOn(u, agents) == 0 && !slices.ContainsFunc(agents, (*agent).isHeld) {
		return nil
	}
	return agents
}

// gangCouldFit reports whether a gang would fit the cluster with nothing else on it.
func (p *Planner) gangCouldFit(u *unit) bool {
	if asOf := p.mirror.Loosened + 1; u.couldFitAsOf != asOf {
		empty := func(a *agent) (resources.Pool, bool) { return resources.NewPool(a.Record.Resources), true }
		u.couldFit, u.couldFitAsOf = p.spreadGang(u, empty) != nil, asOf
	}
	return u.couldFit
}

// spreadGang assigns the tasks of a gang to agents as if those were empty, or
// returns nil if it cannot. It prefers the agents that have the most room, as room tells it.
func (p *Planner) spreadGang(u *unit, room func(*agent) (pool resources.Pool, available bool)) []*agent {
	type option struct {
		agent   *agent
		missing float64
		room    int64
		used    bool
	}
	tasks := u.tasks
	var options []option
	for _, a := range p.agents {
		if !a.Open {
			continue
		}
		if pool, available := room(a); available {
			free, _ := tasks[0].demand.usable(&pool)
			options = append(options, option{agent: a, missing: tasks[0].demand.missing(&pool), room: free.Copies(&tasks[0].demand.standard)})
		}
	}
	slices.SortFunc(options, func(a, b option) int {
		return cmp.Or(cmp.Compare(a.missing, b.missing), cmp.Compare(b.room, a.room), cmp.Compare(a.agent.Record.ID, b.agent.Record.ID))
	})
	agents := make([]*agent, 0, len(tasks))
	var current *agent
	var pool resources.Pool
	next := 0
	for i, t := range tasks {
		if i > 0 && t.demand != tasks[i-1].demand {
			next = 0
		}
		for current == nil || p.admitsTask(t.demand, current) != "" || !t.demand.fits(&pool) {
			for next < len(options) && (options[next].used || !p.couldFit(t.demand, options[next].agent)) {
				next++
			}
			if next == len(options) {
				return nil
			}
			current, options[next].used = options[next].agent, true
			pool = resources.NewPool(current.Record.Resources)
		}
		grant, _ := t.demand.grant(&pool)
		pool.Take(&grant)
		agents = append(agents, current)
	}
	return agents
}
