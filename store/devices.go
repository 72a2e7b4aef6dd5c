package store

import (
	"fmt"

	"github.com/allot/allot/internal/resources"
)

// Pool returns what would be free on the agent with nothing granted there. It is for package allocation only.
func (a *Agent) Pool() resources.Pool {
	pool := resources.NewPool(a.Resources)
	pool.Disable(a.GPUsOut())
	return pool
}

func checkDisabledGPUs(a *Agent) error {
	devices := int(a.Resources.GPUs() / resources.One)
	for n, i := range a.DisabledGPUs {
		if n > 0 && i <= a.DisabledGPUs[n-1] {
			return invalid("disabled_gpus", "must be in rising order")
		}
		if i < 0 || i >= devices {
			return invalid("disabled_gpus", fmt.Sprintf("the agent %q has no GPU %d: it has %d, which are numbered from 0", a.ID, i, devices))
		}
	}
	return nil
}

// pool returns what an agent's tasks leave of it, and the disabled GPUs that have left that.
func (a *agent) pool() (free resources.Pool, out resources.Resources) {
	free = resources.NewPool(a.record.Resources)
	for _, t := range a.tasks {
		free.Take(&t.record.Grant)
	}
	out = free.Disable(a.record.GPUsOut())
	return free, out
}

// recountFree works out anew what is free on an agent, and what it adds to the totals.
func (s *State) recountFree(a *agent) {
	free, out := a.pool()
	if !out.Equal(&a.out) {
		s.rescindAll(a.offers)
	}
	for _, o := range a.offers {
		free.Take(&o.Grant)
	}
	a.free, a.out = free, out
	s.countCapacity(a)
}

// countCapacity brings an agent's part of the cluster's totals up to date.
func (s *State) countCapacity(a *agent) {
	s.uncountCapacity(a)
	if a.record.Unreachable {
		return
	}
	a.capacity = a.record.Resources.Scalars().Minus(a.out.Scalars())
	if a.model != "" {
		a.modelCapacity = resources.Scalars{}.With(a.model, a.capacity.GPUs())
	}
	s.total.Add(&a.capacity)
	s.models.total.Add(&a.modelCapacity)
}

func (s *State) uncountCapacity(a *agent) {
	s.total.Sub(&a.capacity)
	s.models.total.Sub(&a.modelCapacity)
	a.capacity, a.modelCapacity = resources.Scalars{}, resources.Scalars{}
}

// disableDevices ends a load. Until then disabled devices are open, since tasks may still be on them.
func (s *State) disableDevices() {
	for _, a := range s.agents.Values() {
		s.disableDevicesOf(a)
	}
}

func (s *State) disableDevicesOf(a *agent) {
	if len(a.record.GPUsOut()) > 0 {
		s.recountFree(a)
	}
}
