package allocation

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// The checks here read only what the API shows, and share no code with the planner.

func TestRunsKeepTheRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, false)
		t.Repeat(map[string]func(*rapid.T){"step": func(*rapid.T) {
			w.change()
			before := w.observe()
			// An eviction without a grace period frees room that only the next run can use.
			for w.run(); w.state.Wakeups().Urgent; {
				w.run()
			}
			w.must(w.state.Check())
			after := w.observe()
			after.checkLimits(before)
			after.checkGangsAndEvictions()
			after.checkHolds()
			after.checkWaiting()
		}})
		w.checkEvictionsStop()
	})
}

// sight is a cluster as its users see it at one moment.
type sight struct {
	*world
	agents     []store.AgentStatus
	tasks      []store.TaskStatus
	frameworks map[string]store.FrameworkStatus
	roles      []store.RoleStatus
	held       map[string]bool
	used       map[string]resources.Scalars
}

func (w *world) observe() *sight {
	s := &sight{world: w, tasks: w.tasks(store.TaskFilter{}), frameworks: map[string]store.FrameworkStatus{}, held: map[string]bool{}}
	s.agents, _ = w.state.Agents(everything)
	s.roles, _ = w.state.Roles(everything)
	frameworks, _ := w.state.Frameworks(false, everything)
	for _, f := range frameworks {
		s.frameworks[f.ID] = f
	}
	for _, t := range s.tasks {
		s.held[t.HoldAgentID] = t.HoldAgentID != ""
	}
	s.used = s.quotaUse()
	return s
}

// quotaUse returns what counts against the quota of each role, open offers included.
func (s *sight) quotaUse() map[string]resources.Scalars {
	used := map[string]resources.Scalars{}
	for _, r := range s.roles {
		used[r.Role] = r.Consumed
	}
	for id := range s.frameworks {
		for _, o := range s.offers(id) {
			for role := range used {
				if resources.InSubtree(o.Member.Role, role) {
					used[role] = used[role].Plus(o.Resources.Unreserved.Scalars)
				}
			}
		}
	}
	return used
}

func (s *sight) checkLimits(before *sight) {
	for _, r := range s.roles {
		for name, limit := range r.Limits.All() {
			if now := s.used[r.Role].Get(name); now > limit && now > before.used[r.Role].Get(name) {
				s.rt.Fatalf("a run took %s to %v %s, over its limit of %v", r.Role, now, name, limit)
			}
		}
	}
}

func (s *sight) checkGangsAndEvictions() {
	waits := map[uint64]bool{}
	for _, t := range s.tasks {
		if t.Reason == store.ReasonPreempted && !t.Preemptible {
			s.rt.Fatalf("%s was evicted, but is not preemptible", t.ID)
		}
		if t.Gang == 0 || t.State.Ended() {
			continue
		}
		if others, seen := waits[t.Gang]; seen && others != (t.State == store.TaskPending) {
			s.rt.Fatalf("only part of the gang of %s is placed", t.ID)
		}
		waits[t.Gang] = t.State == store.TaskPending
	}
}

func (s *sight) checkHolds() {
	singles, gangs, distant := 0, 0, 0
	for _, h := range s.planner.cluster.holds.All() {
		switch u := h.Unit; {
		case slices.ContainsFunc(u.Tasks, func(t *queue.Task) bool { return t.Hold == nil }):
			s.rt.Fatalf("only part of the gang of %s holds agents", u.Tasks[0].Record.ID)
		case h.Claim, u.Tasks[0].Hold.Agent == nil:
		case u.Gang:
			gangs++
		case distant < 3 && s.planner.options.OverdueAfter > 0 && s.state.Now().Sub(u.Tasks[0].Record.SubmittedAt) >= s.planner.options.OverdueAfter:
			distant++
		default:
			singles++
		}
	}
	if gangs > 1 || singles > max(len(s.agents)/20, 1) {
		s.rt.Fatalf("%d gangs and %d single tasks hold some of %d agents", gangs, singles, len(s.agents))
	}
}

func (s *sight) mayUse(t *store.Task, a *store.AgentStatus) bool {
	if w := a.Maintenance; w != nil && t.TimeLimit > 0 && w.Start.Before(s.state.Now().Add(t.TimeLimit+s.planner.options.PreemptionGrace)) {
		return false
	}
	return a.Closed == 0 && a.Domain.Region == "" && t.Shape.Constraints.Unmet(a.Agent) == nil && s.frameworks[t.FrameworkID].Constraints.Unmet(a.Agent) == nil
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
		if plain := a.Free.Resources.Unreserved.Scalars; !s.held[a.ID] && !a.Unreachable {
			free = free.Plus(plain.With(resources.GPUs, min(plain.GPUs(), a.Free.Devices.Whole())))
		}
	}
	ask := t.Shape.Request.Resources.Scalars()
	for _, r := range s.roles {
		promised.Add(&r.Guarantees)
	}
	var heldAsks resources.Scalars
	for _, holder := range s.quotaHolders() {
		heldAsks = heldAsks.Plus(holder.Shape.Request.Resources.Scalars())
	}
	for _, r := range s.roles {
		if after := s.used[r.Role].Plus(promised).Plus(promised).Plus(ask).Plus(heldAsks).Plus(s.stranded(r.Role)); resources.InSubtree(t.Role, r.Role) && !r.Limits.Allows(&after) {
			return false
		}
	}
	if gpus := ask.GPUs(); gpus > 0 {
		ask.SetGPUs(max(gpus, resources.One))
	}
	needed := ask.Plus(promised).Plus(promised).Plus(heldAsks).Only(ask).Only(promised)
	return free.Contains(&needed)
}

// stranded returns what a role's subtree has on unreachable agents, which counts against its limits.
func (s *sight) stranded(role string) (sum resources.Scalars) {
	for _, t := range s.tasks {
		unreachable := func(a store.AgentStatus) bool { return a.ID == t.AgentID && a.Unreachable }
		if t.HoldsResources() && resources.InSubtree(t.Role, role) && slices.ContainsFunc(s.agents, unreachable) {
			sum.Add(&t.Grant.Resources.Unreserved.Scalars)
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
			return s.mayUse(t.Task, a) && !s.held[a.ID] && fitsPool(t.Task, a.Free)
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
	fitsEmpty := func(a *store.AgentStatus) bool { return fitsPool(t.Task, resources.NewPool(a.Resources)) }
	switch verdict.Code(why.Code) {
	case verdict.NoAgents:
		return len(s.agents) == 0
	case verdict.TooLarge:
		return !where(fitsEmpty)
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
	case verdict.QuotaLimit:
		r, err := s.state.Role(why.Role)
		_, limited := r.Limits.Get(why.Resource)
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
			if s.mayUse(mate, &a) && !s.held[a.ID] && fitsPool(mate, a.Free) {
				fitting++
			}
		}
		return fitting < len(mates)
	}
	return len(mates) > 1 && (slices.ContainsFunc(mates, lacksAgents) || !s.clearOfQuota(s.withMates(t)))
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

// checkEvictionsStop submits each evicted task again, as a client would, until that is no longer needed.
func (w *world) checkEvictionsStop() {
	seen := map[string]bool{}
	// Each eviction places a task that cannot be evicted, so there are no more rounds than those.
	for round := range len(w.tasks(store.TaskFilter{Active: true})) + 2 {
		w.wait(31 * time.Second)
		evicted := 0
		for _, t := range w.tasks(store.TaskFilter{}) {
			if t.Reason == store.ReasonPreempted && !seen[t.ID] {
				seen[t.ID] = true
				spec := t.TaskSpec
				spec.ID = fmt.Sprint(t.ID, ".", round)
				_, _, _ = w.state.Submit(t.FrameworkID, []store.TaskSpec{spec}, false)
				evicted++
			}
		}
		if evicted == 0 {
			return
		}
	}
	w.rt.Fatal("evictions do not stop")
}
