package allocation

import (
	"maps"
	"slices"
	"testing"

	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// The checks here say whether a task has cause to wait, from what the API shows.

func (s *sight) mayUse(t *store.Task, a *store.AgentStatus) bool {
	if w := a.Maintenance; w != nil && t.TimeLimit > 0 && w.Start.Before(s.state.Now().Add(t.TimeLimit+s.planner.options.PreemptionGrace)) {
		return false
	}
	return a.Closed == 0 && a.Domain.Region == "" && t.Shape.Constraints.Unmet(a.Agent) == nil && s.frameworks[t.FrameworkID].Constraints.Unmet(a.Agent) == nil
}

func (s *sight) fitsNow(t *store.Task, a *store.AgentStatus) bool {
	return s.mayUse(t, a) && !s.held[a.ID] && fitsPool(t, a.Free) && !s.strands(t, a.Free)
}

// strands reports whether a task would leave fewer cpus than are kept for the free GPUs of a pool.
func (s *sight) strands(t *store.Task, pool resources.Pool) bool {
	ask, keep := t.Shape.Request.Resources.Scalars(), s.planner.options.KeepPerFreeGPU.CPUs()
	return ask.GPUs() == 0 && ask.CPUs() > 0 && keep > 0 && pool.Devices.Whole() > 0 &&
		pool.Resources.Unreserved.Scalars.CPUs()-ask.CPUs() < keep*pool.Devices.Whole()/resources.One
}

func fitsPool(t *store.Task, pool resources.Pool) bool {
	got, missing := t.Shape.Request.Draw(&pool.Resources, t.Role)
	if !missing.IsZero() || got.GPUs() == 0 {
		return missing.IsZero()
	}
	indices := pool.Devices.Pick(got.GPUs())
	opens := len(indices) > 0 && pool.Devices[indices[0]] == resources.One
	// Devices that another role has reserved stay whole.
	left := pool.Devices.Take(indices, got.GPUs()).Whole()
	for _, part := range pool.Resources.Reserved {
		if !part.Serves(t.Role) {
			left -= part.Bundle.Scalars.GPUs() / resources.One * resources.One
		}
	}
	return len(indices) > 0 && (!opens || left >= 0)
}

// clearOfQuota reports whether a task could run even if every guarantee were still owed in full, and all held quota were gone.
func (s *sight) clearOfQuota(t *store.Task) bool {
	var free, promised resources.Scalars
	for _, a := range s.agents {
		if plain := a.Free.Resources.Unreserved.Scalars; !s.held[a.ID] && a.Closed == 0 {
			free = free.Plus(s.withModel(plain.With(resources.GPUs, min(plain.GPUs(), a.Free.Devices.Whole())), a.ID))
		}
	}
	onAnyModel := func(amount resources.Scalars) resources.Scalars { return amount.OnModel("gpus@X").OnModel("gpus@Y") }
	ask := onAnyModel(t.Shape.Request.Resources.Scalars())
	for _, r := range s.roles {
		promised = promised.Plus(r.Guarantees.CoverModels(func(string) bool { return true }))
	}
	var heldAsks resources.Scalars
	for _, holder := range s.quotaHolders() {
		heldAsks = heldAsks.Plus(onAnyModel(holder.Shape.Request.Resources.Scalars()))
	}
	for _, r := range s.roles {
		if after := s.usedByUser(t.FrameworkID, r.Role).Plus(ask).Plus(heldAsks); resources.InSubtree(t.Role, r.Role) && !r.Rules.LimitsPerUser.Allows(&after) {
			return false
		}
		if after := s.used[r.Role].Plus(promised).Plus(promised).Plus(ask).Plus(heldAsks).Plus(s.stranded(r.Role)); resources.InSubtree(t.Role, r.Role) && !r.Limits.Allows(&after) {
			return false
		}
	}
	if gpus := ask.GPUs(); gpus > 0 {
		ask = onAnyModel(ask.With(resources.GPUs, max(gpus, resources.One)))
	}
	needed := ask.Plus(promised).Plus(promised).Plus(heldAsks).Only(ask).Only(promised)
	return free.Contains(&needed)
}

// stranded returns what a role's subtree has on unreachable agents, which counts against its limits.
func (s *sight) stranded(role string) (sum resources.Scalars) {
	for _, t := range s.tasks {
		unreachable := func(a store.AgentStatus) bool { return a.ID == t.AgentID && a.Unreachable }
		if t.HoldsResources() && resources.InSubtree(t.Role, role) && slices.ContainsFunc(s.agents, unreachable) {
			sum = sum.Plus(s.withModel(t.Grant.Resources.Unreserved.Scalars, t.AgentID))
		}
	}
	return sum
}

func (s *sight) quotaHolders() (tasks []*store.Task) {
	for t := range s.planner.cluster.waiting.Tasks() {
		if t.Hold != nil && t.Hold.Quota {
			tasks = append(tasks, t.Record)
		}
	}
	return tasks
}

// checkWaiting makes sure that no task waits needlessly, and that each is told something true.
func (s *sight) checkWaiting() {
	for _, t := range s.tasks {
		if t.State != store.TaskPending {
			continue
		}
		where := func(ok func(a *store.AgentStatus) bool) bool {
			return slices.ContainsFunc(s.agents, func(a store.AgentStatus) bool { return ok(&a) })
		}
		fitsNow := where(func(a *store.AgentStatus) bool {
			return s.fitsNow(t.Task, a)
		})
		e := s.explain(t.Task)
		if len(e.Reasons) == 0 {
			s.rt.Fatalf("%s waits for no reason", t.ID)
		}
		if fitsNow && t.Gang == 0 && t.HoldAgentID == "" && s.frameworks[t.FrameworkID].Active && s.clearOfQuota(t.Task) {
			s.rt.Fatalf("%s waits although it could be placed: %+v", t.ID, e)
		}
		if !s.isTrue(t, e.Reasons[0], fitsNow, where) {
			s.rt.Fatalf("the explanation of %s is false: %+v", t.ID, e)
		}
	}
}

func (s *sight) isTrue(t store.TaskStatus, why Reason, fitsNow bool, where func(func(*store.AgentStatus) bool) bool) bool {
	fitsEmpty := func(a *store.AgentStatus) bool { return fitsPool(t.Task, a.Pool()) }
	switch verdict.Code(why.Code) {
	case verdict.NoAgents:
		return len(s.agents) == 0
	case verdict.TooLarge:
		return !where(fitsEmpty) || len(t.Same) > 0 && s.gangIsBlocked(t.Task)
	case verdict.KeptForGPUs:
		return !fitsNow && where(func(a *store.AgentStatus) bool { return s.strands(t.Task, a.Free) })
	case verdict.ClusterFull, verdict.Fragmented:
		return !fitsNow || t.HoldAgentID != ""
	case verdict.Constraint, verdict.Region, verdict.Inactive, verdict.Maintenance:
		roomUntilWindow := func(a *store.AgentStatus) bool {
			return a.Maintenance != nil && !s.mayUse(t.Task, a) && fitsPool(t.Task, a.Free)
		}
		if verdict.Code(why.Code) == verdict.Maintenance && t.TimeLimit > 0 && where(roomUntilWindow) {
			return true
		}
		return !s.frameworks[t.FrameworkID].Active || !where(func(a *store.AgentStatus) bool { return s.mayUse(t.Task, a) && fitsEmpty(a) })
	case verdict.Reserved:
		return !fitsNow && (t.Shape.Request.Exact || where(func(a *store.AgentStatus) bool { return len(a.Resources.Reserved) > 0 }))
	case verdict.Held:
		if why.Resource != "" {
			return !s.clearOfQuota(t.Task) && slices.ContainsFunc(s.quotaHolders(), func(holder *store.Task) bool { return holder.Role == why.Role })
		}
		return where(func(a *store.AgentStatus) bool { return s.held[a.ID] && fitsPool(t.Task, a.Free) })
	case verdict.QuotaLimit, verdict.UserLimit:
		r, err := s.state.Role(why.Role)
		_, limited := r.Limits.Get(why.Resource)
		if verdict.Code(why.Code) == verdict.UserLimit {
			_, limited = r.Rules.LimitsPerUser.Get(why.Resource)
		}
		return err == nil && limited && resources.InSubtree(t.Role, why.Role) && !s.clearOfQuota(s.withMates(t.Task))
	case verdict.Headroom:
		return !s.clearOfQuota(t.Task)
	case verdict.Gang:
		return s.gangIsBlocked(t.Task)
	case verdict.Behind:
		// Right after a run, only an open offer can be what it is behind.
		return why.Agents > 0 && where(func(a *store.AgentStatus) bool { return new(a.Offered()).Overlaps(&a.Resources) })
	}
	return false
}

// gangIsBlocked reports whether a task has waiting mates, and they cannot all start. So that no
// arrangement need be searched for, it is true unless each has an agent to itself, clear of quota.
func (s *sight) gangIsBlocked(t *store.Task) bool {
	mates := s.matesOf(t)
	lacksAgents := func(mate *store.Task) bool {
		fitting := 0
		for _, a := range s.agents {
			// Every group that the tests ask for has all the agents of one rack and model, or none.
			inGroup := len(t.Same) == 0 || maps.Equal(a.Attributes, s.agents[0].Attributes)
			if inGroup && s.fitsNow(mate, &a) {
				fitting++
			}
		}
		return fitting < len(mates)
	}
	return (len(mates) > 1 || len(t.Same) > 0) && (slices.ContainsFunc(mates, lacksAgents) || !s.clearOfQuota(s.withMates(t)))
}

// matesOf returns the waiting tasks of a task's gang, itself included.
func (s *sight) matesOf(t *store.Task) (mates []*store.Task) {
	for _, other := range s.tasks {
		if t.Gang != 0 && other.Gang == t.Gang && other.State == store.TaskPending {
			mates = append(mates, other.Task)
		}
	}
	return mates
}

// withMates returns a task that asks for as much quota as one does with its gang.
func (s *sight) withMates(t *store.Task) *store.Task {
	mates := s.matesOf(t)
	if len(mates) < 2 {
		return t
	}
	together := *t
	together.Shape = &store.Shape{}
	for _, mate := range mates {
		together.Shape.Request.Resources.Add(&mate.Shape.Request.Resources)
	}
	// Each fraction may spoil a whole device.
	if all := &together.Shape.Request.Resources.Unreserved.Scalars; all.GPUs() > 0 {
		all.SetGPUs(all.GPUs() + resources.Quantity(len(mates))*resources.One)
	}
	return &together
}

func TestTheCheckOfGangsCanFail(t *testing.T) {
	for agents, blocked := range map[int]bool{1: true, 2: false} {
		w := &world{harness: newHarness(t, defaultOptions())}
		for range agents {
			_, _, err := w.state.AddAgents([]store.AgentSpec{{ID: w.id("m"), Resources: w.resources("cpus:1")}})
			w.must(err)
		}
		_, _, err := w.state.AddFramework(store.FrameworkSpec{ID: "f", Mode: store.ModeTasks})
		w.must(err)
		gang, _, err := w.state.Submit("f", []store.TaskSpec{{ID: "a", Shape: w.shape("cpus:1")}, {ID: "b", Shape: w.shape("cpus:1")}}, true)
		w.must(err)
		w.explain(gang[0].Task)
		if got := w.observe().gangIsBlocked(gang[0].Task); got != blocked {
			t.Errorf("a gang of 2 on %d agents: blocked is %v", agents, got)
		}
	}
}
