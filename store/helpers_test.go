package store

import (
	"context"
	"errors"
	"flag"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/internal/storage"
)

// TestMain seeds the property tests. Pass -rapid.seed=0 for fresh cases.
func TestMain(m *testing.M) {
	check(flag.Set("rapid.seed", "1"))
	os.Exit(m.Run())
}

var testOptions = Options{OfferTimeout: time.Minute, MaxCompletedFrameworks: 2, MaxCompletedTasksPerFramework: 3, UsageRetentionDays: 5}

// check and must are for set-up that has no reason to fail.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func amount(text string) resources.Resources {
	return must(must(resources.ParseText(text)).Resources())
}

func scalars(text string) *resources.Scalars { return new(amount(text).Unreserved.Scalars) }

func limits(text string) *resources.Limits {
	return new(must(must(resources.ParseText(text)).Limits()))
}

func taskSpec(id, text string) TaskSpec {
	want := amount(text)
	return TaskSpec{ID: id, Shape: &Shape{Request: resources.Request{Resources: want, Exact: len(want.Reserved) > 0}}}
}

func addAgent(s *State, id, text string) error {
	_, _, err := s.AddAgents([]AgentSpec{{ID: id, Resources: amount(text)}})
	return err
}

func addFramework(s *State, id string, mode Mode, roles ...string) error {
	_, _, err := s.AddFramework(FrameworkSpec{ID: id, Mode: mode, Roles: roles})
	return err
}

func setUser(s *State, frameworkID, user string) error {
	return failure(s.UpdateFramework(frameworkID, FrameworkPatch{User: &user}))
}

func ofModel(model string) map[string]string {
	return map[string]string{resources.ModelAttribute: model}
}

func submit(s *State, frameworkID string, specs ...TaskSpec) error {
	_, _, err := s.Submit(frameworkID, specs, false)
	return err
}

// submitGang submits copies of a task, whose ids end in their ranks.
func submitGang(s *State, frameworkID string, spec TaskSpec, size int) error {
	specs := slices.Repeat([]TaskSpec{spec}, size)
	for i := range specs {
		specs[i].ID += strconv.Itoa(i)
	}
	_, _, err := s.Submit(frameworkID, specs, true)
	return err
}

// planOffer returns a plan that offers part of the agent "a" to the framework "f".
func planOffer(s *State, role, text string) (*Plan, *Offer) {
	var m Mirror
	s.fill(&m, asking, true)
	a, grant := must(s.agent("a")), resources.Grant{Resources: amount(text)}
	grant.GPUIndices = a.free.Devices.Pick(grant.Resources.GPUs())
	o := &Offer{Agent: a.record, Member: must(s.framework("f")).members[role].record, Grant: grant}
	p := m.NewPlan()
	p.Steps = []Step{o}
	return p, o
}

func offer(s *State, role, text string) *Offer {
	p, o := planOffer(s, role, text)
	s.Apply(p, 1)
	if p.Offers != 1 {
		panic("the offer was rejected")
	}
	return o
}

// launch starts a task of the framework "f" on the agent "a".
func launch(s *State, role, taskID, text string) {
	o := offer(s, role, text)
	must(s.Accept("f", []string{o.ID()}, []TaskSpec{taskSpec(taskID, text)}, 0))
}

// newCluster returns the agent "a", with the offer framework "f" in the roles "eng/ml" and "ops".
func newCluster(t *testing.T, text string) *State {
	s := NewState(testOptions, time.Unix(1e9, 0))
	check(addAgent(s, "a", text))
	check(addFramework(s, "f", ModeOffers, "eng/ml", "ops"))
	t.Cleanup(func() {
		if err := s.Check(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func wantError(t *testing.T, err, kind error, words string) {
	t.Helper()
	if !errors.Is(err, kind) || err != nil && !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v, want %v with %q", err, kind, words)
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

type noObserver struct{}

func (noObserver) Committed(time.Duration, error) {}

// faults says how a fakeDisk misbehaves.
type faults struct {
	commit, load error
	// applied makes a failing commit take effect all the same.
	applied bool
	// gate holds each commit until it yields.
	gate chan struct{}
}

// fakeDisk is storage in memory that can stall and fail.
type fakeDisk struct {
	mu      sync.Mutex
	faults  faults
	records map[string][]byte
	commits int
}

func (d *fakeDisk) set(f faults) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.faults = f
}

func (d *fakeDisk) snapshot() (faults, map[string][]byte, int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.faults, maps.Clone(d.records), d.commits
}

func (d *fakeDisk) has(key string) bool {
	_, records, _ := d.snapshot()
	return records[key] != nil
}

func (d *fakeDisk) Load(_ context.Context, visit func(string, []byte) error) error {
	f, records, _ := d.snapshot()
	if f.load != nil {
		return f.load
	}
	for _, key := range slices.Sorted(maps.Keys(records)) {
		if err := visit(key, records[key]); err != nil {
			return err
		}
	}
	return nil
}

func (d *fakeDisk) Range(ctx context.Context, first, end string, visit func(string, []byte) error) error {
	return d.Load(ctx, func(key string, value []byte) error {
		if key < first || key >= end {
			return nil
		}
		return visit(key, value)
	})
}

func (d *fakeDisk) Commit(_ context.Context, batch []storage.Entry) error {
	f, _, _ := d.snapshot()
	if f.gate != nil {
		<-f.gate
	}
	if f.commit != nil && !f.applied {
		return f.commit
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.commits++
	for _, e := range batch {
		d.records[e.Key] = e.Value
		if e.Value == nil {
			delete(d.records, e.Key)
		}
	}
	return f.commit
}

func (*fakeDisk) Close() error { return nil }

func newDisk() *fakeDisk { return &fakeDisk{records: map[string][]byte{}} }

func openStore(t *testing.T) (*Store, *fakeDisk) {
	disk := newDisk()
	s := must(Open(t.Context(), disk, testOptions, noObserver{}))
	t.Cleanup(func() { check(s.Close()) })
	return s, disk
}

func update(s *Store, change func(*State) error) error { return s.Update(context.Background(), change) }

func register(s *Store, id string) error {
	return update(s, func(st *State) error { return addAgent(st, id, "cpus:8") })
}

func lookUp(s *Store, id string) error {
	return s.View(context.Background(), func(st *State) error {
		_, err := st.Agent(id)
		return err
	})
}

// begin runs call in the background. Its result has length 1 once it has returned.
func begin(call func() error) chan error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	return result
}
