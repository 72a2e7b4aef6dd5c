package store

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// An agent or framework may have more tasks than can end in one hold of the mutex. So its removal starts by marking its
// record, after which it takes no calls and no grants. The mark is stored, and a load finishes what a crash has cut short.

// RemoveFramework kills a framework's tasks and moves it to the history.
func (s *State) RemoveFramework(id string) error { return s.removeWhole(s.startRemovingFramework(id)) }

// RemoveAgent forgets an agent. Its tasks are lost.
func (s *State) RemoveAgent(id string) error { return s.removeWhole(s.startRemovingAgent(id)) }

// RemoveFramework is [State.RemoveFramework] in slices, so that others get the mutex in between. may runs under it first, and can refuse.
func (s *Store) RemoveFramework(ctx context.Context, id string, may func(*State) error) error {
	return s.removeInSlices(ctx, id, may, (*State).startRemovingFramework)
}

// RemoveAgent is [State.RemoveAgent] in the manner of [Store.RemoveFramework].
func (s *Store) RemoveAgent(ctx context.Context, id string, may func(*State) error) error {
	return s.removeInSlices(ctx, id, may, (*State).startRemovingAgent)
}

// removal ends up to so many tasks, and if none is left then, finishes.
type removal func(budget int) (done bool)

func (*State) removeWhole(proceed removal, err error) error {
	if err == nil {
		proceed(math.MaxInt)
	}
	return err
}

func (s *Store) removeInSlices(ctx context.Context, id string, may func(*State) error, start func(*State, string) (removal, error)) error {
	// A caller that leaves does not stop it half way.
	ctx = context.WithoutCancel(ctx)
	var startedOn *State
	var proceed removal
	var done bool
	err := s.Update(ctx, func(st *State) (err error) {
		if err := may(st); err != nil {
			return err
		}
		startedOn = st
		proceed, err = start(st, id)
		done = err == nil && proceed(sliceSize)
		return err
	})
	for err == nil && !done {
		err = s.Update(ctx, func(st *State) error {
			done = st != startedOn || proceed(sliceSize)
			return nil
		})
	}
	return err
}

// finishRemovals ends a load.
func (s *State) finishRemovals() {
	for _, f := range s.frameworks.Values() {
		if f.record.Removing {
			s.sweepFramework(f, math.MaxInt)
		}
	}
	for _, a := range s.agents.Values() {
		if a.record.Removing {
			s.sweepAgent(a, math.MaxInt)
		}
	}
}

func (s *State) startRemovingFramework(id string) (removal, error) {
	f, err := s.framework(id)
	if err != nil {
		return nil, err
	}
	for _, o := range f.offers.after(0) {
		s.closeOffer(o)
	}
	next := *f.record
	next.Active, next.Removing = false, true
	s.replaceFramework(f, next)
	return func(budget int) bool { return s.sweepFramework(f, budget) }, nil
}

func (s *State) sweepFramework(f *framework, budget int) (done bool) {
	var tasks []*task
	done = true
	f.tasks.Ascend(f.sweptTo, func(id string, t *task) bool {
		f.sweptTo, done = id, len(tasks) < budget
		if done {
			tasks = append(tasks, t)
		}
		return done
	})
	for _, t := range tasks {
		if !t.record.State.Ended() {
			s.endTask(t, TaskKilled, ReasonFrameworkRemoved)
		}
	}
	if done {
		s.completeFramework(f)
	}
	return done
}

func (s *State) completeFramework(f *framework) {
	for _, m := range f.members {
		s.clearFilters(m)
	}
	s.disarm(&f.idleTimer)
	s.disarm(&f.heartbeatTimer)
	next := *f.record
	next.Removing = false
	next.CompletedAt = s.stamp()
	next.CompletedSeq = s.nextSeq()
	s.replaceFramework(f, next)
	s.countCall(f, CallTeardown)
	s.emit(f, Event{Kind: EventRemoved})
	s.completed = append(s.completed, f)
	s.trimFrameworks()
}

func (s *State) startRemovingAgent(id string) (removal, error) {
	a, err := s.agent(id)
	if err != nil {
		return nil, err
	}
	s.rescindAll(a.offers)
	s.dropFilters(a.filters)
	s.releaseHolds(a)
	next := *a.record
	next.Removing = true
	a.record = &next
	s.changes.agents.touch(next.slot)
	s.save(a.record)
	s.touchWork(a)
	return func(budget int) bool { return s.sweepAgent(a, budget) }, nil
}

func (s *State) sweepAgent(a *agent, budget int) (done bool) {
	s.lose(slices.Clone(a.tasks[:min(budget, len(a.tasks))]), ReasonAgentRemoved)
	if len(a.tasks) > 0 {
		return false
	}
	s.countAgent(a, a.record, a.model, remove)
	s.uncountCapacity(a)
	s.counters.AgentRemovals++
	s.disarm(&a.heartbeatTimer)
	s.disarm(&a.windowTimer)
	s.agents.Delete(a.record.ID)
	s.changes.agents.remove(a.record.slot)
	s.erase(a.record)
	s.followModels()
	return true
}

func errRemoving(kind error, what, id string) error {
	return refuse(kind, fmt.Sprintf("the %s %q is being deleted; it can be registered again when that is done", what, id))
}
