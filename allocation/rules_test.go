package allocation

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/allot/allot/allocation/internal/queue"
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
			after.checkLimitsPerUser(before)
			after.checkPlacements(before)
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
					used[role] = used[role].Plus(s.withModel(o.Resources.Unreserved.Scalars, o.Agent.ID))
				}
			}
		}
	}
	return used
}

func (s *sight) agent(id string) *store.AgentStatus {
	return &s.agents[slices.IndexFunc(s.agents, func(a store.AgentStatus) bool { return a.ID == id })]
}

// withModel counts GPUs on an agent under its model too.
func (s *sight) withModel(amount resources.Scalars, agentID string) resources.Scalars {
	return amount.With("gpus@"+s.agent(agentID).Attributes[resources.ModelAttribute], amount.GPUs())
}

// usedByUser returns what the user of a framework has under a role, in tasks and offers.
func (s *sight) usedByUser(framework, role string) (used resources.Scalars) {
	own := s.frameworks[framework]
	counts := func(id, in string) bool {
		return resources.InSubtree(in, role) && (id == framework || own.User != "" && s.frameworks[id].User == own.User)
	}
	for _, t := range s.tasks {
		if t.HoldsResources() && counts(t.FrameworkID, t.Role) {
			used = used.Plus(s.withModel(t.Grant.Resources.Scalars(), t.AgentID))
		}
	}
	for id := range s.frameworks {
		for _, o := range s.offers(id) {
			if counts(id, o.Member.Role) {
				used = used.Plus(s.withModel(o.Resources.Scalars(), o.Agent.ID))
			}
		}
	}
	return used
}

// placedSince returns the tasks that waited at an earlier sight, and have been placed.
func (s *sight) placedSince(before *sight) []store.TaskStatus {
	return slices.DeleteFunc(slices.Clone(s.tasks), func(t store.TaskStatus) bool {
		return !t.HoldsResources() || !slices.ContainsFunc(before.tasks, func(old store.TaskStatus) bool { return old.Seq == t.Seq && old.State == store.TaskPending })
	})
}

func (s *sight) checkLimitsPerUser(before *sight) {
	for _, t := range s.placedSince(before) {
		for _, r := range s.roles {
			// An offer may take a user over the limit with reserved resources, which it then cannot accept.
			used := s.usedByUser(t.FrameworkID, r.Role).Minus(r.Reserved)
			if resources.InSubtree(t.Role, r.Role) && !r.Rules.LimitsPerUser.Allows(new(used.Only(s.withModel(t.Grant.Resources.Scalars(), t.AgentID)))) {
				s.rt.Fatalf("%s took its user to %v under %s", t.ID, used, r.Role)
			}
		}
	}
}

// checkPlacements makes sure that new grants keep off disabled devices, and that a gang is placed or holds within one group.
func (s *sight) checkPlacements(before *sight) {
	groups := map[uint64]string{}
	inGroup := func(t *store.Task, agentID string) {
		var values []string
		for _, attribute := range t.Same {
			values = append(values, s.agent(agentID).Attributes[attribute])
		}
		if group := fmt.Sprint(values); cmp.Or(groups[t.Gang], group) != group {
			s.rt.Fatalf("the gang of %s is in %s and in %s", t.ID, groups[t.Gang], group)
		}
		groups[t.Gang] = fmt.Sprint(values)
	}
	for _, t := range s.placedSince(before) {
		if slices.ContainsFunc(t.Grant.GPUIndices, func(i int) bool { return slices.Contains(s.agent(t.AgentID).DisabledGPUs, i) }) {
			s.rt.Fatalf("%s was given a disabled GPU", t.ID)
		}
		inGroup(t.Task, t.AgentID)
	}
	for _, t := range s.tasks {
		if t.HoldAgentID != "" {
			inGroup(t.Task, t.HoldAgentID)
		}
	}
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
