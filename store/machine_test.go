package store

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/internal/storage"
)

// machine drives a store on bbolt with random calls.
type machine struct {
	dir     string
	options Options
	store   *Store
	mirror  Mirror
	// queue is the waiting tasks by Seq, as the mirror has been told of them.
	queue map[uint64]TaskBooks
	plan  *Plan
	// pastCPUs is each role's past use, worked out the plain way.
	pastCPUs map[string]float64
	// known has the last record seen of each task, by Seq.
	known map[uint64]*Task
	// seen counts outcomes over all cases, to show that the calls get somewhere.
	seen map[string]int
}

func TestRandomCallsKeepTheBooks(t *testing.T) {
	steps := flag.Lookup("rapid.steps").Value
	defer func(old string) { check(steps.Set(old)) }(steps.String())
	check(steps.Set("80"))
	root, seen := t.TempDir(), map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			m := &machine{dir: must(os.MkdirTemp(root, "")), seen: seen, pastCPUs: map[string]float64{}, known: map[uint64]*Task{}}
			m.options = pick(t, timedOptions(testHalfLife), timedOptions(time.Minute), testOptions)
			m.open()
			defer func() { check(errors.Join(m.store.Close(), os.RemoveAll(m.dir))) }()
			timeout, user := pick(t, 0, 5*time.Second), aUser(t)
			check(update(m.store, func(s *State) error {
				_, _, err := s.AddAgents([]AgentSpec{{ID: "a", Hostname: "a", Resources: amount(agentSizes[0]), Attributes: ofModel("X"), HeartbeatTimeout: timeout}})
				return errors.Join(err, addFramework(s, "f", ModeOffers, "eng/ml", "ops"), addFramework(s, "g", ModeTasks, "eng"), setUser(s, "f", user), setUser(s, "g", user))
			}))
			t.Repeat(map[string]func(*rapid.T){"": m.audit, "step": m.step})
			m.restart(t)
		})
	})
	outcomes := []string{
		"offered", "placed", "held", "launched", "stranded", "silent", "asked", "day stored", "timed out", "remembered", "guessed",
		"user changed", "limit ruled", "gang reprioritised", "gang stopped", "on a disabled GPU", "reserved GPU disabled", "model in use", "model is custom",
	}
	for name := range calls {
		outcomes = append(outcomes, name, name+" refused")
	}
	for _, outcome := range outcomes {
		if seen[outcome] == 0 && !t.Failed() {
			t.Errorf("no case came to %q", outcome)
		}
	}
	t.Log(seen)
}

func (m *machine) step(t *rapid.T) {
	// The remainder evens out rapid's leaning to small numbers.
	switch n := rapid.Uint32().Draw(t, "step") % 52; {
	case n >= 44:
		// These matter only while tasks run, which a draw from all calls seldom meets.
		m.call(t, pick(t, "disable GPUs", "submit gang", "fail task", "set model quota"))
	case n == 43:
		m.store.SetWhitelist(pick(t, nil, nil, Whitelist{}, Whitelist{"a": true}))
	case n == 42:
		m.restart(t)
	case n < 26:
		m.call(t, pick(t, slices.Sorted(maps.Keys(calls))...))
	case n < 29:
		m.call(t, "submit")
	case n < 32:
		m.call(t, "accept")
	case n < 38:
		// A plan that is left for later goes stale.
		if m.plan == nil {
			m.makePlan(t)
		}
		if n < 36 {
			m.applyPlan()
		}
	default:
		m.sleep(pick(t, time.Second, time.Second, 6*time.Second, 6*time.Second, 61*time.Second, 25*time.Hour))
	}
}

func (m *machine) open() {
	m.store = must(Open(context.Background(), must(storage.OpenBolt(m.dir)), m.options, noObserver{}))
}

func (m *machine) audit(t *rapid.T) {
	// A limit that was lowered into the past falls due at once.
	m.store.Advance()
	if err := m.store.View(context.Background(), func(s *State) error {
		m.note(s)
		return errors.Join(s.Check(), checkMeters(s), checkNotices(s), m.checkDeadlines(s), m.checkPasts(s), m.checkTasks(s), m.checkGangs(s), m.checkCapacity(s))
	}); err != nil {
		t.Fatal(err)
	}
}

// note counts the states that only time brings about.
func (m *machine) note(s *State) {
	m.seen["stranded"] += s.counters.Tasks.Of(TaskUnreachable)
	m.seen["day stored"] += len(s.meters.pastDays)
	for _, f := range s.frameworks.Values() {
		m.seen["asked"] += len(f.notices)
		if f.record.Silent {
			m.seen["silent"]++
		}
	}
}

// checkMeters reports a meter that does not run on just what its tasks hold.
func checkMeters(s *State) error {
	held := map[Account]resources.Scalars{}
	for account := range s.meters.byAccount {
		held[account] = resources.Scalars{}
	}
	for _, t := range s.LiveTasks(false) {
		account := Account{t.Role, t.FrameworkID, t.UsageType(), t.User, t.GPUModel}
		held[account] = held[account].Plus(t.Grant.Resources.Scalars())
	}
	for account, want := range held {
		if got := cmp.Or(s.meters.byAccount[account], &meter{}).held; !got.Equal(&want) {
			return fmt.Errorf("the meter of %v runs on %v, and its tasks hold %v", account, got, want)
		}
	}
	return nil
}

// checkNotices reports unless just the frameworks with tasks on an agent that has a window have been told.
func checkNotices(s *State) error {
	for _, a := range s.agents.Values() {
		got, want := map[*framework]int{}, map[*framework]int{}
		for f, n := range a.notices {
			got[f] = n.tasks
		}
		for _, t := range a.tasks {
			if a.window() != nil {
				want[t.framework]++
			}
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("the agent %q has the notices %v, want %v", a.record.ID, got, want)
		}
	}
	return nil
}

func (m *machine) describe() (text string) {
	m.store.Peek(func(s *State) { text = describeDurable(s) })
	return text
}

func (m *machine) restart(t *rapid.T) {
	// Silence is not stored, so a restart does what a heartbeat from each agent would.
	check(update(m.store, func(s *State) error {
		for _, a := range s.agents.Values() {
			s.heardFromAgent(a)
		}
		return nil
	}))
	before := m.describe()
	check(m.store.Close())
	m.open()
	if after := m.describe(); after != before {
		t.Fatalf("before the restart:\n%s\nafter it:\n%s", before, after)
	}
	m.audit(t)
}

func (m *machine) call(t *rapid.T, name string) {
	t.Log(name)
	var call func(*State) error
	// Draws may panic to end a case, so they stay out of Update.
	m.store.Peek(func(s *State) { call = calls[name](t, s) })
	var before, after string
	var launched bool
	err := update(m.store, func(s *State) error {
		seq := s.seq
		before = describeAll(s)
		err := call(s)
		launched = name == "accept" && s.seq > seq
		if err != nil {
			after = describeAll(s)
		}
		return err
	})
	if launched {
		m.seen["launched"]++
	}
	if err == nil {
		m.seen[name]++
		return
	}
	m.seen[name+" refused"]++
	if _, ok := errors.AsType[*Error](err); !ok || errors.Is(err, ErrUnavailable) || after != before {
		t.Fatalf("refused with %v; before:\n%s\nafter:\n%s", err, before, after)
	}
}

// sync checks that a mirror which takes only changes ends up like a fresh one.
func (m *machine) sync(t *rapid.T) {
	check(m.store.Sync(&m.mirror))
	if m.mirror.Reset {
		m.queue = map[uint64]TaskBooks{}
	}
	for _, b := range m.mirror.ChangedTasks {
		m.queue[b.Record.Seq] = b
		if b.Record.State != TaskPending {
			delete(m.queue, b.Record.Seq)
		}
	}
	var fresh Mirror
	m.store.Peek(func(s *State) { s.fill(&fresh, asking, true) })
	if got, want := describeMirror(&m.mirror), describeMirror(&fresh); got != want {
		t.Fatalf("the mirror has:\n%s\na fresh one:\n%s", got, want)
	}
	m.store.Peek(func(s *State) {
		rebuilt := s.Snapshot().State()
		if got, want := describeGrants(rebuilt), describeGrants(s); got != want || rebuilt.Check() != nil {
			t.Fatalf("a snapshot has (%v):\n%s\nits original:\n%s", rebuilt.Check(), got, want)
		}
		if err := s.Snapshot().Afresh().Check(); err != nil {
			t.Fatal("with its tasks submitted afresh: ", err)
		}
	})
	if len(fresh.ChangedTasks) != len(m.queue) || slices.ContainsFunc(fresh.ChangedTasks, func(b TaskBooks) bool { return m.queue[b.Record.Seq] != b }) {
		t.Fatalf("the mirror's queue is %v, and a fresh one's %v", m.queue, fresh.ChangedTasks)
	}
}

// makePlan plans steps that each suit the mirror, but may clash with one another.
func (m *machine) makePlan(t *rapid.T) {
	m.sync(t)
	m.plan = m.mirror.NewPlan()
	for _, a := range m.mirror.Agents {
		for _, seq := range slices.Sorted(maps.Keys(m.queue)) {
			if a.Open {
				m.planTask(t, a, m.queue[seq])
			}
		}
		for _, b := range m.mirror.Members {
			if a.Open && b.Record != nil && b.Record.Active && b.Record.Subscribed && b.Record.Framework.Mode == ModeOffers {
				m.planOffer(t, a, b.Record)
			}
		}
	}
}

func (m *machine) planOffer(t *rapid.T, a AgentBooks, to *Member) {
	size := taskSpec("size", pick(t, taskSizes...))
	if grant, err := carve(&a.Free, &size, a.Record, to.Role); err == nil && size.check(&TaskSpec{}) == nil {
		m.plan.Steps = append(m.plan.Steps, &Offer{Agent: a.Record, Member: to, Grant: grant})
	}
}

func (m *machine) planTask(t *rapid.T, a AgentBooks, b TaskBooks) {
	switch pick(t, "place", "rescind", "hold", "evict", "pass") {
	case "place":
		a.Offers = nil
		fallthrough
	case "rescind":
		for _, o := range a.Offers {
			a.Free.Return(&o.Grant)
		}
		if grant, err := carve(&a.Free, &b.Record.TaskSpec, a.Record, b.Record.Role); err == nil {
			m.plan.Steps = append(m.plan.Steps, &Placement{Member: m.mirror.Members[b.Member].Record, Rescind: a.Offers, Tasks: []Assignment{{Task: &b, Agent: a.Record, Grant: grant}}})
		}
	case "hold":
		a.Yielding = nil
		fallthrough
	case "evict":
		b.Hold = &Hold{Agent: a.Record}
		change := &HoldChange{Tasks: []TaskBooks{b}, Grace: pick(t, 0, 5*time.Second)}
		for _, victim := range a.Yielding {
			change.Evict = append(change.Evict, &victim)
		}
		m.plan.Steps = append(m.plan.Steps, change)
	}
}

func (m *machine) applyPlan() {
	check(m.store.Apply(m.plan))
	m.seen["offered"] += m.plan.Offers
	m.seen["placed"] += m.plan.Placed
	// A real run books its offers in its mirror. Having them copied comes to the same.
	check(update(m.store, func(s *State) error {
		m.seen["held"] += s.holds
		for _, step := range m.plan.Steps {
			if o, ok := step.(*Offer); ok && o.seq != 0 {
				s.changes.agents.touch(o.Agent.slot)
				s.reject(o.Member)
			}
		}
		return nil
	}))
	m.plan = nil
}
