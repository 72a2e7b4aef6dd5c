package store

import (
	"iter"
	"maps"
	"slices"

	"github.com/allot/allot/internal/resources"
)

// models is the GPU models that quotas and rules name. The GPUs of such a model are counted a second time,
// under its name, in the sums that quotas are measured against. Without such a quota that costs nothing.
type models struct {
	// named counts the settings that have each name, and custom the agents that have a resource of that name.
	named, custom map[string]int
	// stale says that one of those has changed since [State.followModels].
	stale bool
	// counted is the names in force, sorted. It is replaced and never changed.
	counted []string
	// total is the GPUs of each of those.
	total resources.Scalars
}

// isModel reports whether a name stands for a model. A custom resource keeps its meaning.
func (ms *models) isModel(name string) bool {
	_, ok := resources.ModelOf(name)
	return ok && ms.custom[name] == 0
}

// count enters in counts the names that could stand for models, or takes them out.
func (ms *models) count(counts map[string]int, amounts iter.Seq2[string, resources.Quantity], sign sign) {
	for name := range amounts {
		if _, ok := resources.ModelOf(name); !ok {
			continue
		}
		was := counts[name]
		counts[name] += int(sign)
		ms.stale = ms.stale || was == 0 || counts[name] == 0
		if counts[name] == 0 {
			delete(counts, name)
		}
	}
}

func (ms *models) countSettings(r *RoleSettings, sign sign) {
	ms.count(ms.named, r.Guarantees.All(), sign)
	ms.count(ms.named, r.Limits.All(), sign)
	ms.count(ms.named, r.Rules.LimitsPerUser.All(), sign)
}

// nameFor returns the name under which an agent's GPUs are counted a second time, or "".
func (ms *models) nameFor(a *Agent) string {
	if len(ms.counted) == 0 {
		return ""
	}
	if i, ok := slices.BinarySearch(ms.counted, resources.NameOfModel(a.Attributes[resources.ModelAttribute])); ok {
		return ms.counted[i]
	}
	return ""
}

// followModels counts everything under the right names, after a change in settings or agents.
func (s *State) followModels() {
	ms := &s.models
	if !ms.stale {
		return
	}
	ms.stale = false
	ms.counted = slices.DeleteFunc(slices.Sorted(maps.Keys(ms.named)), func(name string) bool { return !ms.isModel(name) })
	for _, r := range s.roles.Values() {
		s.promise(r)
	}
	for _, a := range s.agents.Values() {
		s.followModel(a)
	}
}

func (s *State) followModel(a *agent) {
	old, next := a.model, s.models.nameFor(a.record)
	if old == next {
		return
	}
	countGrants := func(sign sign) {
		for _, t := range a.tasks {
			s.countConsumed(t, sign)
		}
		for _, o := range a.offers {
			_, m := s.parties(o)
			m.countOffer(&o.Resources, a.model, sign)
			s.touch(m)
		}
	}
	countGrants(remove)
	a.model = next
	countGrants(add)
	s.countAgent(a, a.record, next, add)
	s.countAgent(a, a.record, old, remove)
	s.countCapacity(a)
	s.changes.agents.touch(a.record.slot)
	s.changes.bearOn(s.root)
}

// HasNone reports whether no agent has a resource, or GPUs of the model that its name stands for.
func (s *State) HasNone(name string) bool { return s.capacity().Get(name) == 0 }

// capacity returns what quotas can be met from.
func (s *State) capacity() resources.Scalars { return s.total.Plus(s.models.total) }
