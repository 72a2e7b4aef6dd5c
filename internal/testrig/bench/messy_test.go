package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// In these workloads the agents differ, or the tasks do, or both. docs/performance.md describes them.

// messy is a server with a seeded source of sizes.
type messy struct {
	*server
	random *rand.Rand
	shrink int
	serial int
}

// The frameworks of a messy cluster. Each is in a role of its own.
const (
	owner = iota
	other
	newcomer
	firstBorrower
	borrowers = 20
)

func newMessy(tb testing.TB, shrink int, flags ...string) *messy {
	m := &messy{server: newServer(tb, flags...), random: rand.New(rand.NewPCG(1, 2)), shrink: shrink}
	m.addFrameworks(firstBorrower+borrowers, store.ModeTasks, flat)
	return m
}

// addAgents adds a count of agents at full size, in racks of 20.
func (m *messy) addAgents(count int, size func(i int) string) {
	specs := make([]store.AgentSpec, count/m.shrink)
	for i := range specs {
		id := fmt.Sprint("agent-", i)
		specs[i] = store.AgentSpec{ID: id, Hostname: id, Resources: m.resources(size(i)), Attributes: map[string]string{"rack": fmt.Sprint(i / 20)}}
	}
	m.update(func(state *store.State) error {
		_, _, err := state.AddAgents(specs)
		return err
	})
}

// tasks returns count tasks like the given one, each of its own size.
func (m *messy) tasks(count int, like store.TaskSpec, size func(k int) string) []store.TaskSpec {
	specs := make([]store.TaskSpec, count)
	for k := range specs {
		m.serial++
		specs[k] = like
		specs[k].ID = fmt.Sprint("task-", m.serial)
		specs[k].Shape = &store.Shape{Request: resources.Request{Resources: m.resources(size(k))}}
		if like.Shape != nil {
			specs[k].Shape.Constraints = like.Shape.Constraints
		}
	}
	return specs
}

func (m *messy) queue(framework int, specs []store.TaskSpec, gang bool) {
	m.update(func(state *store.State) error {
		_, _, err := state.Submit(frameworkID(framework), specs, gang)
		return err
	})
}

func (m *messy) setQuota(role, guarantees, limits string) {
	g, err := m.input(guarantees).Scalars()
	m.must(err)
	l, err := m.input(limits).Limits()
	m.must(err)
	m.update(func(state *store.State) error {
		_, err := state.SetQuotas([]store.Quota{{Role: role, Guarantees: &g, Limits: &l}}, true)
		return err
	})
}

func (m *messy) inRack(rack int) store.TaskSpec {
	constraint, err := store.NewConstraint("rack", "in", []string{fmt.Sprint(rack)})
	m.must(err)
	return store.TaskSpec{Shape: &store.Shape{Constraints: store.Constraints{constraint}}}
}

func (m *messy) gpuAgent(int) string {
	return fmt.Sprintf("cpus:64;gpus:8;mem:%d", 262144-m.random.IntN(4096))
}

func (m *messy) gpuTask(int) string {
	return fmt.Sprintf("cpus:4;mem:%d;gpus:%v", 8192+m.random.IntN(57344), []float64{0.5, 1, 2}[m.random.IntN(3)])
}

func (m *messy) cpuAgent(int) string {
	return fmt.Sprintf("cpus:64;mem:%d", 262144-m.random.IntN(4096))
}

// timedRun times one run, which must place so many tasks.
func (m *messy) timedRun(placed int) float64 {
	defer m.flush()
	return timedAlone(func() { m.want("tasks placed", m.run().Placed, placed) })
}

// A messyCase sets a cluster up for a long run, and returns what times that.
type messyCase func(m *messy) (measure func() figures)

func (c messyCase) run(tb testing.TB, shrink int) figures {
	m := newMessy(tb, shrink)
	defer m.close()
	return c(m)()
}

// smallTask submits another role's task over HTTP just after the long run has begun, and times its placement.
func (c messyCase) smallTask(tb testing.TB, shrink int) figures {
	m := newMessy(tb, shrink)
	c(m)
	m.update(func(state *store.State) error {
		_, _, err := state.AddAgents([]store.AgentSpec{{ID: "small", Resources: m.resources("cpus:0.5;mem:512")}})
		return err
	})
	address, stop := m.serve()
	defer stop()
	client := m.connect(address)
	<-time.After(10 * time.Millisecond)
	return figures{"small-ms": ms(timed(func() { m.must(client.submit(newcomer, "?wait=60s", store.TaskStaging)) }))}
}

func v1(m *messy) func() figures {
	m.addAgents(5000, func(i int) string { return fmt.Sprintf("cpus:%d;mem:%d", 16+8*(i%7), 65536+16*i) })
	count := 10_000 / m.shrink
	m.queue(owner, m.tasks(count, store.TaskSpec{}, func(k int) string { return fmt.Sprintf("cpus:%d;mem:%d", 1+k%8, 1024+k) }), false)
	return func() figures { return figures{"run-ms": m.timedRun(count)} }
}

func v2(m *messy) func() figures {
	m.addAgents(2000, m.gpuAgent)
	m.queue(owner, m.tasks(6000/m.shrink, store.TaskSpec{}, m.gpuTask), false)
	return func() figures { return figures{"run-ms": m.timedRun(6000 / m.shrink)} }
}

func v3(m *messy) func() figures {
	m.addAgents(1000, m.gpuAgent)
	m.setQuota(flat(owner), "", "gpus:8")
	m.queue(owner, m.tasks(1, store.TaskSpec{}, func(int) string { return "cpus:4;gpus:8" }), false)
	m.timedRun(1)
	m.queue(owner, m.tasks(10_000/m.shrink, store.TaskSpec{}, func(k int) string { return fmt.Sprintf("cpus:4;gpus:1;mem:%d", 8192+k) }), false)
	return func() figures {
		first := m.timedRun(0)
		m.queue(other, m.tasks(2000/m.shrink, store.TaskSpec{}, func(int) string { return "cpus:6;gpus:1;mem:30000" }), false)
		return figures{"run-ms": first, "then-ms": m.timedRun(2000 / m.shrink)}
	}
}

// lend fills agents with the preemptible tasks of twenty roles, and then guarantees the owner half of the cpus.
func (m *messy) lend(agents int) {
	m.addAgents(agents, m.cpuAgent)
	each := 8 * agents / m.shrink / borrowers
	for i := range borrowers {
		m.queue(firstBorrower+i, m.tasks(each, store.TaskSpec{Preemptible: true}, func(int) string { return "cpus:8;mem:8192" }), false)
	}
	m.want("tasks placed", m.run().Placed, each*borrowers)
	m.setQuota(flat(owner), fmt.Sprint("cpus:", 32*agents/m.shrink), "")
}

func (m *messy) wantEvictions(count int) {
	m.store.Peek(func(state *store.State) { m.want("evictions", state.Census().Evictions, count) })
}

// v4 has the owner's tasks differ by step MiB.
func v4(step int) messyCase {
	return func(m *messy) func() figures {
		m.lend(5000)
		count := 5000 / m.shrink
		m.queue(owner, m.tasks(count, store.TaskSpec{}, func(k int) string { return fmt.Sprintf("cpus:32;mem:%d", 32768+step*k) }), false)
		return func() figures {
			defer m.wantEvictions(4 * count)
			return figures{"run-ms": m.timedRun(0), "then-ms": m.timedRun(0)}
		}
	}
}

func v5(m *messy) func() figures {
	m.lend(2000)
	m.queue(owner, m.tasks(2000/m.shrink, m.inRack(0), func(k int) string { return fmt.Sprintf("cpus:32;mem:%d", 32768+k) }), false)
	return func() figures {
		defer m.wantEvictions(4 * min(40, 2000/m.shrink))
		first := m.timedRun(0)
		return figures{"first-ms": first, "run-ms": median(5, func() time.Duration { return timed(func() { m.run() }) })}
	}
}

func v6(m *messy) func() figures {
	m.addAgents(2000, m.gpuAgent)
	for g := range 400 / m.shrink {
		size := func(int) string { return fmt.Sprintf("cpus:8;gpus:8;mem:%d", 65536+g) }
		m.queue(firstBorrower+g%borrowers, m.tasks(24, m.inRack(g/4), size), true)
	}
	return func() figures {
		first := m.timedRun(0)
		m.addFrameworks(firstBorrower+borrowers+1, store.ModeTasks, flat)
		return figures{"first-ms": first, "run-ms": m.timedRun(0)}
	}
}

// deep puts the frameworks in a binary tree of roles with 8 levels.
func deep(i int) string {
	return strings.Join(strings.Split(fmt.Sprintf("%08b", i%256), ""), "/")
}

// setDeepQuotas gives every role of the tree half of its equal part of the cpus as a guarantee, and twice that part as a limit.
func (m *messy) setDeepQuotas(cpus int) {
	for level := 1; level <= 8; level++ {
		for i := range 1 << level {
			m.setQuota(deep(i << (8 - level))[:2*level-1], fmt.Sprint("cpus:", cpus>>level/2), fmt.Sprint("cpus:", cpus>>level*2))
		}
	}
}

// v7 ends one task after another on a full cluster. The waiting tasks have so many sizes of memory.
func v7(sizes int) func(testing.TB, int) figures {
	return func(tb testing.TB, shrink int) figures {
		m := &messy{server: newServer(tb, "--hold_after=0", "--usage_half_life=168h"), random: rand.New(rand.NewPCG(1, 2)), shrink: shrink}
		defer m.close()
		const frameworks = 256
		m.addFrameworks(frameworks, store.ModeTasks, deep)
		m.addAgents(5000, m.cpuAgent)
		m.setDeepQuotas(64 * 5000 / shrink)
		submit := func(count int, size func(int) string) (ids []string) {
			specs := m.tasks(count, store.TaskSpec{}, size)
			m.update(func(state *store.State) (err error) {
				for k := 0; k < count && err == nil; k++ {
					specs[k].TimeLimit = time.Duration(1+m.random.IntN(24)) * time.Hour
					_, _, err = state.Submit(frameworkID(k%frameworks), specs[k:k+1], false)
					ids = append(ids, specs[k].ID)
				}
				return err
			})
			return ids
		}
		running := submit(40_000/shrink, func(int) string { return "cpus:8;mem:16384" })
		m.want("tasks placed", m.run().Placed, len(running))
		submit(100_000/shrink, func(int) string {
			return fmt.Sprintf("cpus:%d;mem:%d", 2<<m.random.IntN(5), 4096+m.random.IntN(sizes)*(20_000/sizes))
		})
		m.run()
		placed := 0
		took := median(1+200/shrink, func() time.Duration {
			k := m.random.IntN(len(running))
			m.update(func(state *store.State) error { return state.KillTask(frameworkID(k%frameworks), running[k], 0) })
			defer m.flush()
			return timed(func() { placed += m.run().Placed })
		})
		if placed == 0 {
			tb.Fatal("no successor was placed")
		}
		return figures{"run-ms": took}
	}
}
