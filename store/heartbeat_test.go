package store

import (
	"context"
	"testing"
	"time"

	"github.com/allot/allot/internal/policy"
)

const heartbeatTimeout = 10 * time.Second

// expectHeartbeats registers the agent "a" afresh, with a timeout.
func (s *site) expectHeartbeats() {
	s.do(func(st *State) {
		check(st.RemoveAgent("a"))
		_, _, err := st.AddAgents([]AgentSpec{{ID: "a", Resources: amount("cpus:8;cpus(ops):2"), HeartbeatTimeout: heartbeatTimeout}})
		check(err)
	})
}

func (s *site) wantState(id string, want TaskState) {
	s.t.Helper()
	var got TaskState
	s.Peek(func(st *State) { got = must(st.Task("f", id)).State })
	wantEqual(s.t, "state of "+id, got, want)
}

func (s *site) census() (c *Census) {
	s.do(func(st *State) { c = st.Census() })
	return c
}

func TestAnUnreachableAgentLeavesTheBooksAndReturns(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.expectHeartbeats()
		s.launch("eng/ml", "t", "cpus:3")
		s.launch("ops", "reserved", "cpus(ops):1")
		var before, after string
		s.do(func(st *State) {
			must(st.UpdateTask("f", "t", TaskRunning, ""))
			before = describeGrants(st)
			offer(st, "ops", "cpus:1")
			must(st.AgentHeartbeat("a"))
		})
		pass(heartbeatTimeout - 1)
		s.wantState("t", TaskRunning)
		pass(1)
		s.wantState("t", TaskUnreachable)
		c := s.census()
		wantEqual(t, "amounts that are left", c.Total.Plus(c.Cluster.Held()).Plus(c.Cluster.Consumed).String(), scalars("").String())
		wantEqual(t, "agents, unreachable ones, tasks, unreachable ones", [...]int{c.Agents, c.AgentsUnreachable, c.Tasks.Holding(), c.Tasks.Of(TaskUnreachable)}, [...]int{0, 1, 0, 2})
		wantEqual(t, "roles with demand", len(c.Frameworks[0].Demanding), 0)
		wantError(t, update(s.Store, func(st *State) error {
			return failure(st.SetQuotas([]Quota{{Role: "eng", Limits: limits("cpus:2")}}, false))
		}), ErrConflict, "already uses 3 cpus")

		s.do(func(st *State) {
			must(st.AgentHeartbeat("a"))
			st.judge(must(st.framework("f")), policy.Wanting)
			after = describeGrants(st)
		})
		wantEqual(t, "the books after its return", after, before)
		s.wantState("t", TaskRunning)
		s.wantState("reserved", TaskStaging)
		pass(heartbeatTimeout)
		s.wantState("t", TaskUnreachable)
	})
}

func TestLeasesRunOnWhileAnAgentIsUnreachable(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.expectHeartbeats()
		spec := taskSpec("t", "cpus:1")
		spec.Lease = 2 * heartbeatTimeout
		s.do(func(st *State) { must(st.Accept("f", []string{offer(st, "ops", "cpus:1").ID()}, []TaskSpec{spec}, 0)) })
		pass(spec.Lease - 1)
		s.wantState("t", TaskUnreachable)
		pass(1)
		s.do(func(st *State) { must(st.AgentHeartbeat("a")) })
		s.wantState("t", TaskLost)
		wantEqual(t, "nothing is allocated", s.census().Cluster.Allocated.IsZero(), true)
	})
}

func TestAPlanCannotGrantOnAnAgentThatFellSilent(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.expectHeartbeats()
		var plan *Plan
		s.do(func(st *State) { plan, _ = planOffer(st, "ops", "cpus:1") })
		pass(heartbeatTimeout)
		check(s.Apply(plan))
		wantEqual(t, "offers", plan.Offers, 0)
	})
}

func TestARestartGivesAnAgentItsWholeTimeout(t *testing.T) {
	atSite(t, func(_ *testing.T, s *site) {
		s.expectHeartbeats()
		s.launch("ops", "t", "cpus:1")
		pass(heartbeatTimeout - 1)
		s.restartAfter(time.Hour)
		pass(heartbeatTimeout - 1)
		s.wantState("t", TaskStaging)
		pass(1)
		s.wantState("t", TaskUnreachable)
	})
}

func TestARestartRevivesNobody(t *testing.T) {
	atSite(t, func(_ *testing.T, s *site) {
		s.expectHeartbeats()
		s.expectFrameworkHeartbeats()
		pass(heartbeatTimeout)
		s.restartAfter(time.Second)
		s.wantState("t", TaskUnreachable)
		s.wantActive(false)
		s.do(func(st *State) {
			must(st.AgentHeartbeat("a"))
			must(st.FrameworkHeartbeat("f"))
		})
		s.restartAfter(time.Second)
		s.wantState("t", TaskStaging)
		s.wantActive(true)
	})
}

// The records are spelled out, since later releases have to read them.
func TestStoredSilenceOpens(t *testing.T) {
	var stored records
	check(stored.decode("agent/a", []byte(`{"id":"a","hostname":"a","resources":{"*":{"cpus":1}},"heartbeat_timeout_ns":1000000000,"active":true,"registered_at":"2030-01-01T00:00:00Z","unreachable":true}`)))
	check(stored.decode("framework/f", []byte(`{"id":"f","name":"f","roles":["ops"],"mode":"tasks","heartbeat_timeout_ns":1000000000,"active":true,"registered_at":"2030-01-01T00:00:00Z","silent":true}`)))
	s := must(stored.restore(testOptions, time.Now()))
	check(s.Check())
	wantEqual(t, "why the agent is closed", must(s.Agent("a")).Closed, ClosedUnreachable)
	wantEqual(t, "the framework is connected", must(s.Framework("f")).Connected, false)
}

// expectFrameworkHeartbeats registers the framework "f" afresh, with a timeout and the task "t".
func (s *site) expectFrameworkHeartbeats() {
	s.do(func(st *State) {
		check(st.RemoveFramework("f"))
		_, _, err := st.AddFramework(FrameworkSpec{ID: "f", Roles: []string{"ops"}, HeartbeatTimeout: heartbeatTimeout})
		check(err)
		launch(st, "ops", "t", "cpus:1")
	})
}

func (s *site) wantActive(want bool) {
	s.t.Helper()
	wantEqual(s.t, "active", s.census().Frameworks[0].Active, want)
}

func TestASilentFrameworkLosesItsOffersAndKeepsItsTasks(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.expectFrameworkHeartbeats()
		s.do(func(st *State) { offer(st, "ops", "cpus:1") })
		pass(heartbeatTimeout - 1)
		// Plain reads are no sign of life.
		s.do(func(st *State) { must(st.Offers("f", "")) })
		s.wantActive(true)
		pass(1)
		s.wantActive(false)
		wantEqual(t, "offers", s.census().OpenOffers, 0)
		s.wantState("t", TaskStaging)
		s.do(func(st *State) { must(st.FrameworkHeartbeat("f")) })
		s.wantActive(true)
	})
}

func TestWhatKeepsAFrameworkAlive(t *testing.T) {
	for name, keep := range map[string]func(context.Context, *site){
		"a wait for offers": func(ctx context.Context, s *site) { check(s.AwaitOffers(ctx, "f", "")) },
		"a wait for a task": func(ctx context.Context, s *site) { check(s.AwaitTasks(ctx, "f", []string{"t"}, TaskStaging)) },
		"a stream": func(ctx context.Context, s *site) {
			stream, _, err := s.Subscribe(ctx, "f")
			check(err)
			<-ctx.Done()
			stream.Close()
		},
		"writes": func(ctx context.Context, s *site) {
			for ; ctx.Err() == nil; time.Sleep(time.Second) {
				s.do(func(st *State) { must(st.UpdateTask("f", "t", "", "")) })
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			atSite(t, func(t *testing.T, s *site) {
				s.expectFrameworkHeartbeats()
				pass(heartbeatTimeout)
				s.wantActive(false)
				ctx, cancel := context.WithCancel(t.Context())
				go keep(ctx, s)
				pass(5 * heartbeatTimeout)
				s.wantActive(true)
				cancel()
				pass(heartbeatTimeout - 1)
				s.wantActive(true)
				pass(1)
				s.wantActive(false)
			})
		})
	}
}
